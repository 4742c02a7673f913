"""Small Quake maps, written as TrenchBroom writes them. Lengths are Quake's units, +Z up."""

import numpy as np

STANDARD, VALVE = "0 0 0 1 1", "[ 1 0 0 0 ] [ 0 -1 0 0 ] 0 1 1"


def metres(x, y, z):
    return x / 31, z / 31, -y / 31


def side(a, b, c, texture="wall", tail=STANDARD):
    points = " ".join("( {} {} {} )".format(*point) for point in (a, b, c))
    return f"{points} {texture} {tail}\n"


def box(low, high, texture="wall", tail=STANDARD, top=None, turn=None):
    """`top` is the upper face's texture, and `turn` a 3×3 matrix about the origin."""
    sides, axes = [], np.eye(3, dtype=int)
    for axis in range(3):
        u, v = axes[(axis + 1) % 3], axes[(axis + 2) % 3]
        for at, one, other in ((np.array(low), u, v), (np.array(high), v, u)):
            points = np.array([at, at + one, at + other])
            is_top = top and axis == 2 and one is v
            points = points if turn is None else points @ np.transpose(turn)
            sides.append(side(*points.tolist(), top if is_top else texture, tail))
    return "{\n" + "".join(sides) + "}\n"


def room(low=(-256, -256, 0), high=(256, 256, 192), roof="wall", tail=STANDARD):
    """Six brushes that overlap at the corners, around that much air. The last is the roof."""
    brushes = []
    for axis in range(3):
        for is_far in (False, True):
            a, b = [v - 16 for v in low], [v + 16 for v in high]
            if is_far:
                a[axis] = high[axis]
            else:
                b[axis] = low[axis]
            brushes.append(box(a, b, roof if axis == 2 and is_far else "wall", tail))
    return brushes


def entity(classname, *brushes, **keys):
    words = {k: " ".join(map(str, v)) if isinstance(v, tuple) else v for k, v in keys.items()}
    pairs = "".join(f'"{key}" "{value}"\n' for key, value in words.items())
    return f'{{\n"classname" "{classname}"\n{pairs}{"".join(brushes)}}}\n'


def start(x=0, y=0, z=24, angle=0):
    return entity("info_player_start", origin=(x, y, z), angle=angle)


def text(brushes, *entities, **keys):
    every = entity("worldspawn", *brushes, **keys), *entities
    return "// Game: Quake\n" + "".join(f"// entity {n}\n{one}" for n, one in enumerate(every))
