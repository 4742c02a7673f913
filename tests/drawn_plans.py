"""Floor plans whose truth is known, drawn in several hands, and a score for a trace of one."""

import io
import random
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage
from shapely import affinity

from greylight.level.making.brief import Brief
from greylight.level.making.design import design
from greylight.level.making.layout import CORRIDOR

LABELS = ["KITCHEN", "Bed 1", "HALL", "store", "Office 3.2 x 4", "BOSS", "loot", "WC"]


@dataclass
class Plan:
    """In metres."""

    rooms: list
    links: set  # pairs of rooms that a doorway or a corridor joins
    gaps: list  # the floor of those
    pillars: list
    wall: float
    swings: tuple = ()  # (hinge, along, out) for each door

    @property
    def floor(self):
        return shapely.union_all(self.rooms + self.gaps).difference(shapely.union_all(self.pillars))


def house(seed, wall=0.25):
    """A building cut up into rooms, with one corner room missing and pillars in the largest."""
    luck = random.Random(seed)
    cells = [(0, 0, luck.uniform(17, 23), luck.uniform(12, 15))]
    for _ in range(luck.randint(5, 7)):
        x0, y0, x1, y1 = cell = max(cells, key=lambda c: (c[2] - c[0]) * (c[3] - c[1]))
        share = luck.uniform(0.38, 0.62)
        x, y = x0 + share * (x1 - x0), y0 + share * (y1 - y0)
        cells.remove(cell)
        is_wide = x1 - x0 > y1 - y0
        cells += (
            [(x0, y0, x, y1), (x, y0, x1, y1)] if is_wide else [(x0, y0, x1, y), (x0, y, x1, y1)]
        )
    boxes = [shapely.box(*cell) for cell in cells if cell[:2] != (0, 0)]
    groups, links, gaps, swings = list(range(len(boxes))), set(), [], []
    for one, other in combinations(range(len(boxes)), 2):
        shared = boxes[one].intersection(boxes[other])
        if shared.length < 2.4 or (groups[one] == groups[other] and luck.random() < 0.6):
            continue
        start = luck.uniform(0.6, shared.length - 1.7)
        a, b = (np.array(shared.interpolate(start + d).coords[0]) for d in (0, 1.1))
        gaps.append(shapely.LineString([a, b]).buffer(wall / 2 + 0.001, cap_style="flat"))
        swings.append((a, b - a, np.array([a[1] - b[1], b[0] - a[0]])))
        links.add((one, other))
        groups = [groups[one] if group == groups[other] else group for group in groups]
    rooms = [box.buffer(-wall / 2, join_style="mitre") for box in boxes]
    x, y = max(rooms, key=lambda room: room.area).centroid.coords[0]
    pillars = [shapely.Point(x + d, y + 0.9).buffer(0.25, cap_style="square") for d in (-1, 1)]
    return Plan(rooms, links, gaps, pillars, wall, tuple(swings))


def dungeon(seed):
    """Round, eight-sided and cross-shaped rooms joined by corridors."""
    layout = design(Brief(rooms=7, without=frozenset({"secret"})), seed).layout
    shapes = [shapely.Polygon(room.outline) for room in layout.rooms]
    count = layout.room_count
    gaps = [shapely.Polygon(way.outline) for way in layout.ways]
    gaps += [shape.buffer(-0.5, join_style="mitre") for shape in shapes[count:]]
    for bend in range(count, len(shapes)):
        for way in layout.ways_of(bend):
            reach = shapely.LineString([way.mouths[0], shapes[bend].centroid.coords[0]])
            gaps.append(reach.buffer(1, cap_style="flat"))
    return Plan(shapes[:count], links_of(layout), gaps, [], 0.5)


def links_of(layout):
    """The pairs of rooms that lead to each other directly, or through corridors alone."""
    rooms = [at for at, room in enumerate(layout.rooms) if room.role != CORRIDOR]
    return {
        (one, other)
        for one, other in combinations(rooms, 2)
        if other in layout.hops(one, [at for at in rooms if at not in (one, other)])
    }


class Sheet:
    def __init__(self, plan, side, paper, mode="RGB"):
        x0, y0, x1, y1 = plan.floor.bounds
        self.scale = 0.8 * side / max(x1 - x0, y1 - y0)
        self.origin = np.array([x0, y0]) - 0.1 * side / self.scale
        size = [round(span * self.scale + 0.2 * side) for span in (x1 - x0, y1 - y0)]
        self.image, self.paper = Image.new(mode, size, paper), paper
        self.pen = ImageDraw.Draw(self.image)

    def at(self, points):
        return [tuple(point) for point in (np.array(points) - self.origin) * self.scale]

    def fill(self, shape, colour):
        for part in sorted(
            shapely.get_parts(shape), key=lambda p: -shapely.Polygon(p.exterior).area
        ):
            self.pen.polygon(self.at(part.exterior.coords), colour)
            for hole in part.interiors:
                self.pen.polygon(self.at(hole.coords), self.paper)

    def label(self, plan, colour, metres, numbers=False):
        font = ImageFont.load_default(metres * self.scale)
        for number, room in enumerate(plan.rooms):
            text = str(number + 11) if numbers else LABELS[number % len(LABELS)]
            x, y = room.centroid.coords[0]
            self.pen.text(self.at([(x, y - 0.4)])[0], text, colour, font, "mm")


def walls_of(plan):
    return (
        shapely.union_all(plan.rooms + plan.gaps).buffer(plan.wall, join_style="mitre") - plan.floor
    )


def saved(image, form="PNG", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def lines(plan, paper="white", ink="black", mode="RGB", side=1000):
    sheet = Sheet(plan, side, paper, mode)
    sheet.fill(walls_of(plan), ink)
    return sheet


def architect(plan, paper="white", ink="#202020", swing_px=2):
    """Thick walls, with hairlines for swings, windows, furniture and dimensions."""
    sheet = lines(plan, paper, ink, side=1800)
    for hinge, along, out in plan.swings:
        turns = np.linspace(0, np.pi / 2, 16)
        arc = [hinge + along * np.cos(turn) + out * np.sin(turn) for turn in turns]
        sheet.pen.line(sheet.at([*arc, hinge]), ink, swing_px)
    left, top, right, foot = plan.floor.bounds
    for room in plan.rooms:
        x0, y0, x1, y1 = room.bounds
        if y1 > foot - 0.01:
            pane = [((x0 + x1) / 2 - 0.9, y1), ((x0 + x1) / 2 + 0.9, y1 + plan.wall)]
            sheet.pen.rectangle(sheet.at(pane), paper, ink, 2)
        if plan.wall > 0.2:
            sheet.pen.rectangle(sheet.at([(x0 + 0.1, y0 + 0.1), (x0 + 1, y0 + 0.6)]), None, ink, 2)
    sheet.pen.line(
        sheet.at([(left, top - 0.4), (left, top - 1), (right, top - 1), (right, top - 0.4)]), ink, 2
    )
    sheet.label(plan, ink, 0.36)
    return sheet.image


def photo(plan, seed):
    """Wobbly pencil on paper, askew on a table, in uneven light and a shadow, on its side."""
    noise = np.random.default_rng(seed)
    sheet = lines(plan, 255, 0, "L", side=1400)
    sheet.label(plan, 0, 0.5)
    height, width = sheet.image.height, sheet.image.width

    def waves(cells):
        field = Image.fromarray(noise.normal(size=(cells, cells)).astype(np.float32))
        return np.asarray(field.resize((width, height), Image.Resampling.BICUBIC))

    rows, columns = np.indices((height, width), np.float32)
    wobbled = [rows + 3 * waves(14) + waves(50), columns + 3 * waves(14) + waves(50)]
    lead = (
        1 - ndimage.map_coordinates(np.asarray(sheet.image), wobbled, order=1, mode="nearest") / 255
    )
    paper = Image.fromarray(
        (235 * (1 - lead * np.clip(0.45 + 0.1 * waves(40), 0.2, 1))).astype(np.uint8)
    )
    image = paper.rotate(noise.uniform(-7, 7), Image.Resampling.BILINEAR, True, fillcolor=90)
    rows, columns = np.indices((image.height, image.width), np.float32) / image.width
    shadow = np.clip((columns + 0.6 * rows - noise.uniform(0.6, 1)) * 25, 0, 1)
    light = (1 - 0.35 * columns) * (1 - 0.3 * shadow)
    greys = np.asarray(image.filter(ImageFilter.GaussianBlur(1))) * light
    greys = np.clip(greys + noise.normal(0, 4, greys.shape), 0, 255)
    image = Image.fromarray((greys[..., None] * [1, 0.95, 0.85]).astype(np.uint8))
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=80, exif=exif)


def filled(plan, ground, floor, grid=None, side=1000):
    sheet = Sheet(plan, side, ground)
    sheet.fill(plan.floor, floor)
    if grid:
        for at in np.arange(0, side, 2 * sheet.scale):
            sheet.pen.line([(at, 0), (at, side)], grid)
            sheet.pen.line([(0, at), (side, at)], grid)
        sheet.label(plan, grid, 1.2, numbers=True)
    return saved(sheet.image)


HANDS = {
    "clean": lambda seed: (plan := house(seed, 0.1), saved(lines(plan).image)),
    "architect": lambda seed: (plan := house(seed), saved(architect(plan))),
    "pen": lambda seed: (plan := house(seed, 0.07), saved(architect(plan, swing_px=5))),
    "blueprint": lambda seed: (
        plan := house(seed),
        saved(architect(plan, "#17407a", "white"), "JPEG"),
    ),
    "transparent": lambda seed: (
        plan := house(seed, 0.15),
        saved(lines(plan, (0, 0, 0, 0), ("black", "white")[seed % 2], "RGBA", 500).image),
    ),
    "photo": lambda seed: (plan := house(seed, 0.08), photo(plan, seed)),
    "outlined dungeon": lambda seed: (plan := dungeon(seed), saved(lines(plan).image)),
    "blue dungeon": lambda seed: (
        plan := dungeon(seed),
        filled(plan, "#3a7cc0", "white", "#3a7cc0"),
    ),
    "black dungeon": lambda seed: (plan := dungeon(seed), filled(plan, "white", "black", side=400)),
}


@dataclass
class Score:
    iou: float  # the mean over the true rooms, of each with its best match
    rooms: bool  # as many were found as there are
    links: bool  # and the same ones lead to each other
    pillars: bool
    corners: float  # found, for each true one


def width_of(plan):
    x0, _, x1, _ = plan.floor.bounds
    return x1 - x0


def score(plan, layout):
    """Of a trace that was given the plan's width. Only its origin is moved."""
    x0, y0, _, _ = plan.floor.bounds
    found = {
        at: affinity.translate(shapely.Polygon(room.outline), x0, y0)
        for at, room in enumerate(layout.rooms)
        if room.role != CORRIDOR
    }

    def iou(room, at):
        return (room & found[at]).area / (room | found[at]).area

    matches = [max(found, key=lambda at: iou(room, at)) for room in plan.rooms]
    links = {tuple(sorted((matches[one], matches[other]))) for one, other in plan.links}
    return Score(
        float(np.mean([iou(room, at) for room, at in zip(plan.rooms, matches, strict=True)])),
        len(found) == len(set(matches)) == len(plan.rooms),
        links == links_of(layout),
        sum(len(room.pillars) for room in layout.rooms) == len(plan.pillars),
        sum(len(shape.exterior.coords) - 1 for shape in found.values())
        / sum(len(room.exterior.coords) - 1 for room in plan.rooms),
    )
