"""What the HUD shows of a snapshot, and where."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.looks.hud import sprites
from greylight.looks.hud.sprites import BRASS, GREEN, GREY, RED, WHITE, Ink
from greylight.scene.colors import player_color
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.spawning import DEAD_TICKS
from greylight.world.state import TICK_S

UNIT_ROWS = 540  # the crosshair's strokes gain a pixel for each this many rows of picture
TEXT_MIN_SIZE = (240, 135)  # a smaller picture would be mostly HUD, so it gets the crosshair alone
KICK_TICKS, HIT_TICKS, WOUND_TICKS = 5, 12, 20  # each lasts a frame or more at 13 a second
LOW_HEALTH, LOW_AMMO = 25, 5
LINE_EMS = 24  # the least room for a line at the top, which a goal needs
BOARD_ROWS = 6
MAX_KEYS = 6

Piece = tuple[Array, int, int]  # a sprite, its left and its top


@dataclass(frozen=True)
class Hud:
    size: tuple[int, int]
    pieces: tuple[Piece, ...]

    def paint(self, image: Array) -> None:
        """Copy it over (H, W, 3) uint8 pixels."""
        for window, sprite in self._clipped():
            np.copyto(image[window], sprite[..., :3], where=sprite[..., 3:] > 0)

    def mask(self) -> Array:
        """(H, W) bool: the pixels that it covers."""
        covered = np.zeros(self.size[::-1], bool)
        for window, sprite in self._clipped():
            covered[window] |= sprite[..., 3] > 0
        return covered

    def _clipped(self) -> Iterator[tuple[tuple[slice, slice], Array]]:
        width, height = self.size
        for sprite, left, top in self.pieces:
            x0, x1 = max(left, 0), min(left + sprite.shape[1], width)
            y0, y1 = max(top, 0), min(top + sprite.shape[0], height)
            if x0 < x1 and y0 < y1:
                yield np.s_[y0:y1, x0:x1], sprite[y0 - top : y1 - top, x0 - left : x1 - left]


def hud_of(size: tuple[int, int], pose: PlayerPose, snapshot: Snapshot) -> Hud:
    width, height = int(size[0]), int(size[1])
    em = max(9, round(min(height, width * 9 / 16) / 28))
    pieces = list(_sights(width, height, em, pose, snapshot))
    if width >= TEXT_MIN_SIZE[0] and height >= TEXT_MIN_SIZE[1]:
        pieces += _supplies(width, height, em, pose)
        pieces += _lines(width, em, pose, snapshot)
        pieces += _messages(width, height, em, pose, snapshot)
    return Hud((width, height), tuple(pieces))


def _sights(width: int, height: int, em: int, pose: PlayerPose, now: Snapshot) -> Iterator[Piece]:
    """The crosshair kicks at a shot and turns red at a hit. Brackets show a wound."""
    if not pose.alive:
        return
    spread = 2 if now.tick - pose.shot_at <= KICK_TICKS else 0
    ink = RED if now.tick - pose.hit_at <= HIT_TICKS else WHITE
    shown = [sprites.crosshair(max(1, round(height / UNIT_ROWS)), spread, ink)]
    if now.tick - pose.hurt_at <= WOUND_TICKS:
        shown.append(sprites.wound(em))
    for sprite in shown:
        yield _centred(sprite, width, (height - len(sprite)) // 2)


def _supplies(width: int, height: int, em: int, pose: PlayerPose) -> Iterator[Piece]:
    """Health at the bottom left. Ammunition, then keys, from the bottom right."""
    health = sprites.gauge("cross", pose.health, em, RED if pose.health <= LOW_HEALTH else GREEN)
    top, right = height - em - len(health), width - em
    yield health, em, top
    carried = [sprites.key(em, _ink(color)) for color in pose.keys[-MAX_KEYS:]]
    if pose.ammo is not None:
        ink = RED if pose.ammo <= LOW_AMMO else BRASS
        carried.insert(0, sprites.gauge("rounds", pose.ammo, em, ink))
    for sprite in carried:
        yield sprite, right - sprite.shape[1], top
        right -= sprite.shape[1] + em // 3


def _lines(width: int, em: int, pose: PlayerPose, now: Snapshot) -> Iterator[Piece]:
    """At the top left: the standing, the goal, then the news."""
    lines: list[tuple[str, Ink]] = []
    if len(now.players) > 1:
        place = 1 + sum(other.score > pose.score for other in now.players)
        standing = f"{pose.name}  ·  score {pose.score}  ·  place {place} of {len(now.players)}"
        lines.append((standing, _ink(player_color(pose.color))))
    lines += [(now.goal, WHITE)] if now.goal else []
    lines += [(text, GREY) for text in now.news]
    top = em * 2 // 3
    for text, ink in lines:
        sprite = sprites.label(text, em, ink, max(width // 2, LINE_EMS * em))
        yield sprite, em - 2, top
        top += len(sprite)


def _messages(width: int, height: int, em: int, pose: PlayerPose, now: Snapshot) -> Iterator[Piece]:
    """Down the middle: the round's result, or else what concerns this player now."""
    if now.winner is not None:
        board = _board(em, pose, now)
        yield _centred(board, width, (height - len(board)) // 2)
        return
    shown = []
    if not pose.alive:
        left_s = max(1, ceil((pose.died_at + DEAD_TICKS - now.tick) * TICK_S))
        shown.append(sprites.label("You died", 2 * em, RED, width))
        shown.append(sprites.label(f"Back in {left_s}", em, WHITE, width))
    if pose.prompt:
        shown.append(sprites.prompt("E", pose.prompt, em))
    if pose.notice:
        shown.append(sprites.label(pose.notice, em + em // 4, WHITE, width - 2 * em))
    top = height // 2 + (3 * em if pose.alive else -2 * em)
    for sprite in shown:
        yield _centred(sprite, width, top)
        top += len(sprite) + em // 3


def _board(em: int, pose: PlayerPose, now: Snapshot) -> Array:
    ranked = sorted(now.players, key=lambda p: (p.name != now.winner, -p.score, p.deaths))
    best = ranked[:BOARD_ROWS]
    if all(player.id != pose.id for player in best):
        best[-1:] = [pose]
    rows = tuple((_ink(player_color(p.color)), p.name, p.score) for p in best)
    title = "You win" if now.winner == pose.name else f"{now.winner} wins"
    return sprites.board(title, BRASS, rows, em)


def _centred(sprite: Array, width: int, top: int) -> Piece:
    return sprite, (width - sprite.shape[1]) // 2, top


def _ink(linear: Vec3) -> Ink:
    """A little toward white, so that the darkest colour still reads on a plate."""
    red, green, blue = (round(255 * (0.04 + 0.96 * min(max(c, 0), 1)) ** (1 / 2.2)) for c in linear)
    return red, green, blue
