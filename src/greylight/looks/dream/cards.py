"""Players, pickups and the viewer's weapon, as cards that face the camera.

A card says where a thing is, and which pose and side of it is seen. Its outline is the model's.
"""

import math
from typing import NamedTuple

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.level.value import Entity
from greylight.light.vectors import along, dot, row, sub
from greylight.looks.dream import sheets
from greylight.looks.dream.casting import TAP_PLACES, TAPS, Canvas, Lens, cell_at, ray_through
from greylight.scene.camera import FALL_TICKS
from greylight.scene.colors import player_color
from greylight.scene.figure.stance import FLASH_TICKS, FLINCH_TICKS, RECOIL_TICKS, is_flashing
from greylight.scene.snapshot import PlayerPose

LAYERS = 4  # of cards over one pixel; the farthest are left out
FIGURE_SIZE_M, FIGURE_MIDDLE_M = (1.72, 2.06), 0.88  # the middle is above the feet
PICKUP_SIZE_M = (1.0, 1.2)
WEAPON_SIZE = (0.36, 0.46)  # in heights of the picture, at the middle of its lower edge
HURT_TICKS = FLINCH_TICKS // 2
WALKING_M_S = 0.5
NEAREST_M = 0.15
BEFORE_M, BEYOND_M = 0.7, 0.5  # a surface within these of a card hides it only if it is between


class Card(NamedTuple):
    sheet: int
    centre: Vec3
    size_m: tuple[float, float]
    glows: bool = False
    tint: Vec3 = (0.0, 0.0, 0.0)  # about sRGB


class Pile(NamedTuple):
    """The cards over each pixel, nearest first."""

    counts: Array  # (H, W) int32
    cells: Array  # (H, W, LAYERS, TAPS) int32
    cards: Array  # (H, W, LAYERS) int32, from 1


def figure_pose(pose: PlayerPose, tick: int) -> str:
    if not pose.alive:
        last = len(sheets.FALLING_POSES) - 1
        return sheets.FALLING_POSES[min(max(tick - pose.died_at, 0) * last // FALL_TICKS, last)]
    if is_flashing(pose, tick):
        return "fire"
    if 0 <= tick - pose.hurt_at <= HURT_TICKS:
        return "hurt"
    if math.hypot(pose.velocity[0], pose.velocity[2]) < WALKING_M_S:
        return "aim"
    return f"step {int(pose.stride * 4) % 4}"


def tint_of(color: int) -> Vec3:
    red, green, blue = (part ** (1 / 2.2) for part in player_color(color))
    return red, green, blue


def figure_card(pose: PlayerPose, tick: int, eye: Vec3) -> Card:
    (x, y, z), name = pose.position, figure_pose(pose, tick)
    glows = name == "fire"
    if pose.alive:
        to_eye = math.degrees(math.atan2(eye[0] - x, z - eye[2]))
        name += f" {round((to_eye - pose.yaw) * sheets.TURNS / 360) % sheets.TURNS}"
    centre = x, y + FIGURE_MIDDLE_M, z
    return Card(sheets.NUMBERS[name], centre, FIGURE_SIZE_M, glows, tint_of(pose.color))


def is_card(entity: Entity | None) -> bool:
    return bool(entity and entity.kind in sheets.PICKUPS and not entity.protected)


def pickup_card(entity: Entity) -> Card:
    return Card(sheets.NUMBERS[entity.kind], entity.at, PICKUP_SIZE_M)


def weapon_card(viewer: PlayerPose, tick: int) -> Card:
    """It is lit as her eye is."""
    since = tick - viewer.shot_at
    pose = 1 if 0 <= since <= FLASH_TICKS else 2 if 0 <= since < RECOIL_TICKS else 0
    return Card(sheets.NUMBERS[sheets.WEAPON_POSES[pose]], viewer.eye, (0.0, 0.0))


@kernel
def _is_hidden(canvas: Canvas, lens: Lens, x: int, y: int, centre: Vec3, depth: float) -> bool:
    behind: float = canvas.depth[y, x] + 0.0
    if behind > depth + BEYOND_M or depth == 0.0:
        return False
    point = along(lens.eye, ray_through(lens, x + 0.5, y + 0.5), behind)
    return behind < depth - BEFORE_M or dot(sub(centre, point), row(canvas.normals[y], x)) < 0.0


@kernel
def lay(
    pile: Pile, canvas: Canvas, lens: Lens, starts: Array, sides: Array, number: int, sheet: int,
    box: tuple[float, float, float, float], centre: Vec3, depth: float,
) -> None:  # fmt: skip
    """Put a card under those already laid. `box` is left, top, width and height, in pixels."""
    left, top, width, height = box
    side = sides[sheet]
    detail = math.log2(side / (2 * math.sqrt(width * height)))
    for y in range(max(int(top), 0), min(math.ceil(top + height), len(pile.counts))):
        for x in range(max(int(left), 0), min(math.ceil(left + width), pile.counts.shape[1])):
            layer = pile.counts[y, x]
            if layer == LAYERS or _is_hidden(canvas, lens, x, y, centre, depth):
                continue
            pile.counts[y, x], pile.cards[y, x, layer] = layer + 1, number
            for tap in range(TAPS):
                u = (x + TAP_PLACES[tap, 0] - left) / width * side
                v = (y + TAP_PLACES[tap, 1] - top) / height * side
                if 0.0 <= u < side and 0.0 <= v < side:
                    pile.cells[y, x, layer, tap] = cell_at(starts, sides, sheet, u, v, detail, tap)
