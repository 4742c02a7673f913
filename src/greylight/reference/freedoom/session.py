"""One arena, played in ViZDoom by the agent, and read back in Greylight's terms."""

import math
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from greylight.arrays import Array, Vec3
from greylight.level.dice import Dice
from greylight.level.doom.site import UNIT_M
from greylight.level.faults import Faults
from greylight.level.levelfile import NO_SOURCE, build
from greylight.level.schema import FORMAT, LevelSpec
from greylight.level.value import Entity
from greylight.looks.dream import cards, sheets
from greylight.looks.dream.guide import guider_of
from greylight.reference.freedoom import art, udmf
from greylight.reference.freedoom.agent import SQUARE_M, Agent, Ground
from greylight.reference.freedoom.arena import RISE_M, arena_text
from greylight.reference.freedoom.sectors import tiles_of
from greylight.reference.vizdoom_game import new_game, start
from greylight.scene.camera import FALL_TICKS
from greylight.scene.figure.stance import FLASH_TICKS
from greylight.scene.moment import Moment
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.tomlfile import Document
from greylight.world.inputs import Input
from greylight.world.state import EYE_HEIGHT_M, NEVER, TICK_S

SIZE, FINE = (160, 120), 4  # Doom draws it so many times as wide, and it is averaged down
FOV = 90.0
TICS = 2  # of Doom's 35 a second, to a frame
FRAME_S = TICS / 35
THRUST = 14  # of Doom's 50, which gives Greylight's running speed
RIVALS_PER_M2 = 0.045
BROKEN_CHANCE, WEAPON_CHANCE = 0.15, 0.7
DOOR_LIP = 4  # units of an open door that still show
_WAKING_TICS = 10
_BUTTONS = "MOVE_FORWARD_BACKWARD_DELTA MOVE_LEFT_RIGHT_DELTA TURN_LEFT_RIGHT_DELTA ATTACK USE"
_VARIABLES = (
    "CAMERA_POSITION_X CAMERA_POSITION_Y CAMERA_POSITION_Z CAMERA_ANGLE SELECTED_WEAPON_AMMO"
)


class Arena:
    """The same seed and theme give the same map and the same play."""

    def __init__(self, seed: int, theme: str) -> None:
        self.text, self._seed = arena_text(seed), seed
        document, dice = Document(self.text, f"arena-{seed}"), Dice(seed).fork().fork()
        built = build(document.decode(LevelSpec, FORMAT), document, NO_SOURCE, Path(), Faults())
        self.level = level = built.level
        lamps = level.of_kind("lamp")
        self._broken = frozenset(lamp.id for lamp in lamps if dice.chance(BROKEN_CHANCE))
        self._shows_weapon = dice.chance(WEAPON_CHANCE)
        self._doors = level.of_kind("door")
        self._pickups = [entity for entity in level.entities if cards.is_card(entity)]
        tiles, spawn = tiles_of(level, built.cells), level.of_kind("spawn")[0]
        self._ground = ground = Ground(tiles, spawn.at[::2])

        def somewhere(kind: int) -> udmf.Block:
            x, z = dice.pick(ground.squares)
            return udmf.thing(kind, x * SQUARE_M, z * SQUARE_M, dice.between(0, 360))

        x, z = ground.square_of(spawn.at[::2])
        things = [udmf.thing(1, x * SQUARE_M, z * SQUARE_M, spawn.yaw)]
        rivals = 2 + round(len(ground.squares) * SQUARE_M**2 * RIVALS_PER_M2)
        things += [somewhere(art.RIVAL_TYPE + dice.whole(0, art.COLORS - 1)) for _ in range(rivals)]
        things += [udmf.thing(art.GAUGE_TYPE, *door.at[::2]) for door in self._doors]
        things += [udmf.thing(art.PICKUP_TYPES[e.kind], *e.at[::2]) for e in self._pickups]
        text = udmf.textmap(tiles, guider_of(level, theme), Snapshot(broken=self._broken), things)
        self.wad = udmf.wad_of(text, art.lumps(theme))

    def play(self, frames: int) -> Generator[tuple[Array, Moment], None, None]:
        agent, action = Agent(self._ground, Dice(self._seed)), Input()
        with TemporaryDirectory(prefix="greylight-vizdoom-") as folder:
            wad = Path(folder, "arena.wad")
            wad.write_bytes(self.wad)
            game = new_game(
                wad, "MAP01", Path(folder), _BUTTONS.split(), _VARIABLES.split(), "640X480"
            )
            game.set_seed(self._seed % 2**31)
            game.set_objects_info_enabled(True)
            game.set_render_weapon(self._shows_weapon)
            try:
                start(game, wad, "MAP01", Path(folder))
                game.make_action([0] * len(_BUTTONS.split()), _WAKING_TICS)
                for number in range(frames):
                    state = game.get_state()
                    moment = self._moment(state, round(number * FRAME_S / TICK_S), action)
                    yield np.asarray(Image.fromarray(state.screen_buffer).reduce(FINE)), moment
                    action = self._next(agent, state, moment)
                    moves = round(action.forward * THRUST), round(action.strafe * THRUST)
                    game.make_action([*moves, action.turn / TICS, action.fire, action.use], TICS)
            finally:
                game.close()

    def _next(self, agent: Agent, state: Any, moment: Moment) -> Input:
        labelled = {label.object_id for label in state.labels}
        seen = [p.eye for p in moment.snapshot.players if p.alive and p.id in labelled]
        moving = dict(moment.snapshot.openness)
        shut = [door.at for door in self._doors if door.id not in moving]
        return agent.act(moment.eye, moment.yaw, seen, shut)

    def _moment(self, state: Any, tick: int, action: Input) -> Moment:
        east, north, height, angle, shells = state.game_variables.tolist()
        players, openness, gone = [], [], {entity.id for entity in self._pickups}
        for thing in state.objects:
            at = _metres(thing.position_x, thing.position_y, thing.position_z)
            if "Rival" in thing.name:  # a dead one's name starts with "Dead"
                players.append(_rival(thing, at, tick))
            elif thing.name == "Gauge":
                door = _nearest(self._doors, at)
                if (share := _openness(thing, door)) > 0:
                    openness.append((door.id, share))
            elif thing.name in ("HealthBox", "AmmoCrate"):
                gone.discard(_nearest(self._pickups, at).id)
        snapshot = Snapshot(
            tick, self._broken, tuple(sorted(openness)), tuple(players), gone=frozenset(gone)
        )
        shot_at = {2: tick, 3: tick - FLASH_TICKS - 1}.get(round(shells), NEVER)
        eye, yaw = _metres(east, north, height), math.remainder(90 - angle, 360)
        return Moment(snapshot, eye, yaw, 0.0, action, shot_at if self._shows_weapon else None)


def _metres(east: float, north: float, height: float) -> Vec3:
    return east * UNIT_M, height * RISE_M, -north * UNIT_M


def _nearest(entities: list[Entity], at: Vec3) -> Entity:
    return min(entities, key=lambda entity: math.dist(entity.at[::2], at[::2]))


def _openness(gauge: Any, door: Entity) -> float:
    """A gauge reads the gap before the door moves in a tic. Its angle is its last reading."""
    gap = round((2 * gauge.pitch - gauge.angle) * art.GAUGE_UNITS)
    return min(gap * RISE_M, door.size[1] - DOOR_LIP * RISE_M) / door.size[1]


def _rival(thing: Any, at: Vec3, tick: int) -> PlayerPose:
    """A state in which `cards.figure_pose` gives the pose that Doom shows."""
    shown, yaw = art.POSES[round(thing.pitch)], math.remainder(90 - thing.angle, 360)
    eye, color = (at[0], at[1] + EYE_HEIGHT_M, at[2]), int(thing.name.partition("Rival")[2])
    pose = PlayerPose(f"rival {thing.id}", thing.id, at, eye, yaw, 0.0, color)
    match shown.split():
        case ["step", number]:
            ahead = math.sin(math.radians(yaw)), 0.0, -math.cos(math.radians(yaw))
            return replace(pose, velocity=ahead, stride=(int(number) + 0.5) / 4)
        case ["fall", number]:
            ticks = math.ceil(int(number) * FALL_TICKS / (len(sheets.FALLING_POSES) - 1))
            return replace(pose, alive=False, died_at=tick - ticks)
        case ["fire"]:
            return replace(pose, shot_at=tick)
        case ["hurt"]:
            return replace(pose, hurt_at=tick)
    return pose
