"""A Greylight replay, drawn again as shards of a data set."""

import glob
import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.capture.easel import Easel, Parcelled
from greylight.capture.footage import Footage
from greylight.capture.shard import Header, write_shard
from greylight.cluster.pool import Pool
from greylight.errors import GreylightError
from greylight.level import parcel
from greylight.level.value import Level
from greylight.looks.dream.look import LEAST_SIZE
from greylight.scene.camera import Camera, camera_of
from greylight.scene.moment import Moment
from greylight.scene.publish import snapshot_of
from greylight.scene.style import DEFAULT_STYLE, DREAM_THEMES, load_style
from greylight.train.dream.recording import Warn, is_recorded
from greylight.world.changes import Change, Stepped
from greylight.world.inputs import Input
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay
from greylight.world.state import TICKS_PER_S
from greylight.world.world import watching

TICKS, FINE = 4, 2  # to a frame; and how many times as wide it is drawn


class _Order(NamedTuple):
    """For one shard."""

    header: Header
    shown: Parcelled
    parcel: bytes  # of the level as it was played, whatever style it is shown in
    moments: list[Moment]


class Refilming:
    def __init__(
        self, path: Path, player: str | None, look: str, style: str | None, rules: Path | None,
        warn: Warn,
    ) -> None:  # fmt: skip
        replay = Replay(path)
        footage = Footage.of(replay, player)
        self._playback = Playback(replay, rules, footage.ticks.start)
        self._player, self._ticks = str(footage.player), footage.ticks[::TICKS]
        self._look, self._style, self._warn = look, style, warn
        self.count, self._shards = len(self._ticks), 0
        for text in (*replay.warnings, *self._playback.caveats):
            warn(text)
        # Two games may be saved under one name, and one game may be drawn in many ways.
        told = repr((self._playback.world.digest(), replay.last_tick, self._player, look, style))
        self._stem = f"{path.stem[:64]}-{crc32(told.encode()):08x}"

    def write(
        self, folder: Path, frames: int, advance: Callable[[], None], pool: Pool | None = None
    ) -> tuple[int, int]:
        """How many shards were new, and how many there are. An edit or an absence ends one."""
        for other in folder.glob(f"{glob.escape(self._stem)}-*.zip"):
            if not other.name.endswith(f"-of{frames}.zip"):
                raise GreylightError(
                    f"{other}: holds this game, cut by another --frames. Give another --out."
                )
        size, pool = (LEAST_SIZE[0] * FINE, LEAST_SIZE[1] * FINE), pool or Pool()
        easel = Easel(self._playback.world.level, size, self._look, self._style)
        work = partial(_film_shard, easel, None if pool.is_remote else advance)
        new, warnings = 0, dict[str, None]()
        with closing(easel), pool.write(work, self._orders(easel, folder, frames, advance)) as made:
            for count, news in made:
                new, warnings = new + 1, warnings | dict.fromkeys(news)
                for _ in range(count if pool.is_remote else 0):
                    advance()
        for text in warnings:
            self._warn(text)
        return new, self._shards

    def _orders(
        self, easel: Easel, folder: Path, frames: int, advance: Callable[[], None]
    ) -> Iterator[tuple[Path, _Order]]:
        """For the shards that are missing."""
        packed = None
        for (level, first), run in groupby(self._moments(frames), lambda pair: pair[0]):
            moments, self._shards = [moment for _, moment in run], self._shards + 1
            path = folder / f"{self._stem}-{first:09}-of{frames}.zip"
            if is_recorded(path, len(moments), self._warn):
                for _ in moments:
                    advance()
                continue
            if level is not packed:
                packed, shown, data = level, easel.parcelled(level), parcel.pack(level)
            style = load_style(self._style or level.style or DEFAULT_STYLE)
            theme = style.dream or DREAM_THEMES[level.seed % len(DREAM_THEMES)]
            header = Header(LEAST_SIZE, Camera.fov, TICKS_PER_S / TICKS, theme)
            yield path, _Order(header, shown, data, moments)

    def _moments(self, most: int) -> Iterator[tuple[tuple[Level, int], Moment]]:
        """Each comes with its shard's level and first tick."""
        playback, name = self._playback, self._player
        shard, count = (playback.world.level, -1), most
        for tick in self._ticks:
            heard: list[Change] = []
            with watching(playback.world, heard.append):
                playback.advance(tick)
            snapshot, level = snapshot_of(playback.world), playback.world.level
            own = next((pose for pose in snapshot.players if pose.name == name), None)
            if own is None:
                count = most
                continue
            if count == most or level is not shard[0]:
                shard, count = (level, tick), 0
            count += 1
            steps = [{**s.bot_inputs, **s.inputs} for s in heard if isinstance(s, Stepped)]
            action = _merged([step.get(name, Input()) for step in steps] or [Input()])
            others = tuple(pose for pose in snapshot.players if pose is not own)
            camera = camera_of(own, tick)
            pitch = math.degrees(math.asin(camera.axes[2, 1]))
            state = replace(snapshot, players=others, marks=())
            yield shard, Moment(state, camera.position, own.yaw, pitch, action)


def _merged(inputs: list[Input]) -> Input:
    forward, strafe, turn, pitch, *pressed = np.sum(
        [(i.forward, i.strafe, i.turn, i.pitch, i.jump, i.fire, i.use) for i in inputs], 0
    ).tolist()
    jump, fire, use = (count > 0 for count in pressed)
    return Input(forward / len(inputs), strafe / len(inputs), turn, pitch, jump, fire, use)


def _film_shard(
    easel: Easel, advance: Callable[[], None] | None, path: Path, order: _Order
) -> tuple[int, list[str]]:
    """Its number of frames, and any warnings."""
    renderer = easel.renderer(order.shown)
    renderer.forget()  # a dream's shard must not depend on which was drawn before it

    def drawn() -> Iterator[tuple[Array, Moment]]:
        for moment in order.moments:
            image = renderer.draw(moment.snapshot, moment.camera(Camera.fov)).image
            yield np.asarray(Image.fromarray(image).reduce(FINE)), moment
            if advance:
                advance()

    write_shard(path, order.header, order.shown.level, {"level.parcel": order.parcel}, drawn())
    return len(order.moments), easel.news()
