"""Small Doom maps, drawn as outlines and written in each of the three formats."""

import struct
from dataclasses import dataclass, field

import numpy as np

FORMATS = ("doom", "hexen", "udmf")
UNIT, RISE = 1 / 32, 1.2 / 32


def at(x, y, height=0):
    """A point of a map, in the world."""
    return x * UNIT, height * RISE, -y * UNIT


def box(west, south, east, north):
    """Clockwise, so that its lines face inward."""
    return [(west, south), (west, north), (east, north), (east, south)]


def wad(lumps, kind=b"PWAD"):
    body, listing = b"", b""
    for name, data in lumps:
        listing += struct.pack("<ii8s", 12 + len(body), len(data), name.encode())
        body += data
    return struct.pack("<4sii", kind, len(lumps), 12 + len(body)) + body + listing


def patch(indices):
    """Doom's picture format, from (H, W) palette indices. -1 is a hole."""
    height, width = np.shape(indices)
    columns = [
        b"".join(bytes([top, 1, 0, v, 0]) for top, v in enumerate(column) if v >= 0) + b"\xff"
        for column in np.transpose(indices).tolist()
    ]
    starts = 8 + 4 * width + np.cumsum([0, *map(len, columns[:-1])])
    return struct.pack(f"<4h{width}I", width, height, 0, 0, *starts) + b"".join(columns)


def art():
    """A palette of reds; the texture HALVES, 64 square and brighter on its right and its top; the
    texture GRILLE, with holes; and the flat RAMP, brighter to the south."""
    palette = np.zeros((256, 3), np.uint8)
    palette[:, 0] = np.arange(256)
    half = np.repeat([[100], [20]], 32, axis=0).repeat(32, axis=1)
    textures = [
        struct.pack("<8s4xhh4xh" + "hhH4x" * 2, b"HALVES", 64, 64, 2, 0, 0, 0, 32, 0, 1),
        struct.pack("<8s4xhh4xhhhH4x", b"GRILLE", 32, 64, 1, 0, 0, 2),
    ]
    return [
        ("PLAYPAL", palette.tobytes()),
        ("PNAMES", struct.pack("<i8s8s8s", 3, b"left", b"RIGHT", b"HOLES")),
        ("TEXTURE1", struct.pack("<3i", 2, 12, 12 + len(textures[0])) + b"".join(textures)),
        ("LEFT", patch(half)),
        ("RIGHT", patch(half + 120)),
        ("HOLES", patch(np.where(np.arange(32) < 16, half, -1))),
        ("F_START", b""),
        ("RAMP", np.arange(64, dtype=np.uint8).repeat(64).tobytes()),
        ("F_END", b""),
    ]


@dataclass
class Sketch:
    """`lines` maps a pair of points to a line's keys. Its front is on the right."""

    sectors: list = field(default_factory=list)
    lines: dict = field(default_factory=dict)
    things: list = field(default_factory=list)

    def room(self, outline, floor=0, ceiling=128, inside=None, wall="STARTAN2", **keys):
        """A sector with a clockwise outline. It opens onto rooms that share an edge with it."""
        number = len(self.sectors)
        usual = {"below": "FLOOR4_8", "above": "CEIL3_5", "light": 160, "special": 0, "tag": 0}
        self.sectors.append({"floor": floor, "ceiling": ceiling, **usual, **keys})
        for start, end in zip(outline, outline[1:] + outline[:1], strict=True):
            if (end, start) in self.lines:
                self.lines[end, start]["back"] = number
            else:
                self.lines[start, end] = {"front": number, "back": inside, "wall": wall}
        return number

    def line(self, start, end, **keys):
        """Change the line between two points, and turn it to run from the first."""
        if (end, start) in self.lines:
            old = self.lines.pop((end, start))
            self.lines[start, end] = old | {"front": old["back"], "back": old["front"]}
        self.lines.setdefault((start, end), {"back": None, "wall": "STARTAN2"}).update(keys)

    def thing(self, kind, x, y, angle=0, flags=7):
        self.things.append((x, y, angle, kind, flags))

    def save(self, folder, format="doom", extra=(), name="test.wad"):
        (folder / name).write_bytes(wad([*self.lumps(format), *extra]))
        return folder / name

    def lumps(self, format="doom", name="MAP01", namespace="zdoom"):
        points = list(dict.fromkeys(point for pair in self.lines for point in pair))
        number = {point: index for index, point in enumerate(points)}
        sides, lines = [], []
        for (start, end), keys in self.lines.items():
            is_open, own = keys["back"] is not None, []
            middle = keys.get("middle", "-") if is_open else keys["wall"]
            for sector in (keys["front"], keys["back"])[: 1 + is_open]:
                own.append(len(sides))
                steps = keys["wall"] if is_open else "-"
                sides.append((*keys.get("offsets", (0, 0)), steps, steps, middle, sector))
            args = (*keys.get("args", (keys.get("tag", 0),)), 0, 0, 0, 0)[:5]
            flags = keys.get("flags", 0) | (4 if is_open else 1)
            special = keys.get("special", 0)
            lines.append((number[start], number[end], flags, special, args, *[*own, -1][:2]))
        if format == "udmf":
            text = self._text(points, lines, sides, namespace)
            return [(name, b""), ("TEXTMAP", text.encode()), ("ENDMAP", b"")]
        if format == "hexen":
            things = [(0, x, y, 0, a, kind, f | 0x100) for x, y, a, kind, f in self.things]
            layouts = "<7h6x", "<3H6B2h"
            lines = [(*line[:4], *line[4], *line[5:]) for line in lines]
        else:
            things, layouts = self.things, ("<5h", "<5H2h")
            lines = [(*line[:4], line[4][0], *line[5:]) for line in lines]
        order = "floor", "ceiling", "below", "above", "light", "special", "tag"
        return [
            (name, b""),
            ("THINGS", _packed(layouts[0], things)),
            ("LINEDEFS", _packed(layouts[1], lines)),
            ("SIDEDEFS", _packed("<hh8s8s8sH", sides)),
            ("VERTEXES", _packed("<hh", points)),
            ("SECTORS", _packed("<hh8s8shHH", [[s[key] for key in order] for s in self.sectors])),
            *[("BEHAVIOR", b"")][: format == "hexen"],
        ]

    def _text(self, points, lines, sides, namespace):
        blocks = [("vertex", {"x": float(x), "y": float(y)}) for x, y in points]
        for start, end, flags, special, args, front, back in lines:
            keys = {"v1": start, "v2": end, "sidefront": front, "sideback": back}
            keys |= {"special": special} | {f"arg{n}": value for n, value in enumerate(args)}
            bits = {"blocking": 1, "twosided": 4, "dontpegtop": 8, "dontpegbottom": 16}
            keys |= {key: bool(flags & bit) for key, bit in (bits | {"playeruse": 0x400}).items()}
            blocks.append(("linedef", keys | {"playercross": not flags & 0x400}))
        names = "offsetx", "offsety", "texturetop", "texturebottom", "texturemiddle", "sector"
        blocks += [("sidedef", dict(zip(names, side, strict=True))) for side in sides]
        renamed = {
            "floor": "heightfloor", "ceiling": "heightceiling", "below": "texturefloor",
            "above": "textureceiling", "light": "lightlevel", "tag": "id",
        }  # fmt: skip
        blocks += [("sector", {renamed.get(k, k): v for k, v in s.items()}) for s in self.sectors]
        for x, y, angle, kind, flags in self.things:
            keys = {"x": x, "y": y, "angle": angle, "type": kind, "single": not flags & 16}
            blocks.append(("thing", keys | {"skill3": bool(flags & 2)}))
        return f'namespace = "{namespace}";\n' + "".join(
            f"{kind}\n{{\n" + "".join(f"{k} = {_word(v)};\n" for k, v in keys.items()) + "}\n"
            for kind, keys in blocks
        )


def _word(value):
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def _packed(layout, rows):
    return b"".join(
        struct.pack(layout, *(v.encode() if isinstance(v, str) else v for v in row)) for row in rows
    )


def corridor(*rooms):
    """Rooms in a row from x = 0 eastward, 128 wide, each a length and its keys. Player 1 starts 64
    units into the first, facing east."""
    sketch, west = Sketch(), 0
    for length, keys in rooms:
        sketch.room(box(west, -64, west + length, 64), **keys)
        west += length
    sketch.thing(1, 64, 0)
    return sketch
