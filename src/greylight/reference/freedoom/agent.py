"""A player who explores, looks about and fights, so that recordings hold many kinds of view."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
import shapely

from greylight.arrays import Vec3
from greylight.level.dice import Dice
from greylight.level.outlines import PlanPoint
from greylight.reference.freedoom.sectors import Tile
from greylight.world.inputs import Input

Square = tuple[int, int]

SQUARE_M = 0.25
CLEARANCE_M = 0.42  # Doom's bodies are square
STEP_UNITS = 17
AHEAD_SQUARES = 3
MOST_TURN = 12.0  # degrees a frame
DOOR_M = 1.9
STUCK_FRAMES, STUCK_M = 24, 0.3
_MOODS = ("walk", "walk", "walk", "glance", "fight", "fight", "stalk", "survey", "rest")
_AROUND = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Ground:
    """The squares that can be walked to from a start."""

    def __init__(self, tiles: list[Tile], start: PlanPoint) -> None:
        west, north, east, south = shapely.total_bounds([tile.shape for tile in tiles]) / SQUARE_M
        squares = np.mgrid[int(west) : int(east) + 1, int(north) : int(south) + 1].reshape(2, -1).T
        tree, floors = shapely.STRtree([t.shape for t in tiles]), np.array([t.floor for t in tiles])
        low, high = np.full(len(squares), np.inf), np.full(len(squares), -np.inf)
        for offset in np.mgrid[-1:2, -1:2].reshape(2, -1).T * CLEARANCE_M:
            here, tile = tree.query(shapely.points(squares * SQUARE_M + offset), "intersects")
            height = np.full(len(squares), 1e6)
            height[here] = floors[tile]
            low, high = np.minimum(low, height), np.maximum(high, height)
        self._free = set(map(tuple, squares[(high - low <= STEP_UNITS) & (high < 1e6)].tolist()))
        self._free = set(self.steps_to(self.square_of(start)))
        self.squares: list[Square] = sorted(self._free)

    def square_of(self, point: PlanPoint) -> Square:
        x, z = point[0] / SQUARE_M, point[1] / SQUARE_M
        if (square := (round(x), round(z))) in self._free:
            return square
        return min(self._free, key=lambda s: ((s[0] - x) ** 2 + (s[1] - z) ** 2, s))

    def steps_to(self, goal: Square) -> dict[Square, Square]:
        """For each square, the next on the way."""
        onward, queue = {goal: goal}, deque([goal])
        while queue:
            x, z = here = queue.popleft()
            for dx, dz in _AROUND if (x + z) % 2 else _AROUND[::-1]:
                if (there := (x + dx, z + dz)) in self._free and there not in onward:
                    onward[there] = here
                    queue.append(there)
        return onward


def bearing(eye: Vec3, point: PlanPoint) -> float:
    return math.degrees(math.atan2(point[0] - eye[0], eye[2] - point[1]))


class Agent:
    def __init__(self, ground: Ground, dice: Dice) -> None:
        self._ground, self._dice = ground, dice
        self._onward: dict[Square, Square] = {}
        self._trail: deque[Vec3] = deque(maxlen=STUCK_FRAMES)
        self._mood, self._left, self._aside, self._pace, self._turn = "walk", 0, 0.0, 1.0, 0.0
        self._used = False

    def act(self, eye: Vec3, yaw: float, seen: Sequence[Vec3], shut_doors: Sequence[Vec3]) -> Input:
        """`seen` are the living opponents in the picture."""
        dice, self._left = self._dice, self._left - 1
        if self._left < 0:
            self._mood, self._left = dice.pick(_MOODS), dice.whole(8, 36)
            self._aside, self._pace = dice.between(-1, 1), dice.pick((0.5, 1.0, 1.0))
        heading, pace, fire = self._heading(eye), self._pace, dice.chance(0.02)
        gaze = heading + (130 if self._mood == "glance" else 15) * self._aside
        foe = min(seen, key=lambda at: math.dist(at, eye), default=None)
        door = min(shut_doors, key=lambda at: math.dist(at, eye), default=None)
        self._used = bool(door and math.dist(door, eye) < DOOR_M and not self._used)
        if foe and self._mood in ("fight", "stalk"):
            gaze = bearing(eye, foe[::2]) + (25 * self._aside if self._mood == "stalk" else 0)
            heading = gaze + (0 if math.dist(foe, eye) > 2.6 else math.copysign(100, self._aside))
            fire = self._mood == "fight" and abs(math.remainder(gaze - yaw, 360)) < 8
        elif self._mood in ("survey", "rest"):
            gaze, pace = yaw + (30 * self._aside if self._mood == "survey" else 0), 0.0
            self._left -= 1
        wanted = min(max(math.remainder(gaze - yaw, 360) / 2.5, -MOST_TURN), MOST_TURN)
        self._turn += 0.6 * (wanted - self._turn)
        off = math.radians(heading - yaw)
        forward, strafe = pace * math.cos(off), pace * math.sin(off)
        if self._pace == 1.0:  # as with keys
            forward, strafe = (float(round(1.3 * part)) for part in (forward, strafe))
        return Input(forward, strafe, self._turn, fire=fire, use=self._used)

    def _heading(self, eye: Vec3) -> float:
        square = self._ground.square_of(eye[::2])
        self._trail.append(eye)
        is_stuck = len(self._trail) == STUCK_FRAMES and math.dist(self._trail[0], eye) < STUCK_M
        if is_stuck or self._onward.get(square, square) == square:
            self._onward = self._ground.steps_to(self._dice.pick(self._ground.squares))
            self._trail.clear()
        for _ in range(AHEAD_SQUARES):
            square = self._onward[square]
        return bearing(eye, (square[0] * SQUARE_M, square[1] * SQUARE_M))
