"""The views that film a replay: whose eyes, which stretch, and what is shown between ticks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from greylight.arrays import Vec3
from greylight.capture.film import View
from greylight.errors import GreylightError, suggest
from greylight.level.value import Level
from greylight.scene.camera import Camera, camera_of
from greylight.scene.publish import snapshot_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay
from greylight.world.state import EYE_HEIGHT_M, TICK_S, TICKS_PER_S
from greylight.world.world import World

_LEAP_M = 1.5  # in one tick, which is more than any fall: a respawn or a teleport
_Moment = tuple[Snapshot, Level]


@dataclass(frozen=True)
class Footage:
    """What is to be filmed of one replay."""

    ticks: range
    player: str | None
    camera: Camera | None  # in place of a player
    fov: float | None = None

    @classmethod
    def of(
        cls,
        replay: Replay,
        player: str | None = None,
        camera: Camera | None = None,
        fov: float | None = None,
        start_s: float | None = None,
        seconds: float | None = None,
    ) -> "Footage":
        """By default, the first person's view, from when they first join until they last leave."""
        first, stop = replay.first_tick, replay.last_tick + 1
        if camera is None:
            player = _chosen_player(replay, player)
            spans = [span for span in replay.players[player].spans if span]
            first, stop = spans[0].start, spans[-1].stop
        if start_s is not None:
            if not 0 <= start_s <= round(replay.seconds, 1) + 0.05:
                raise GreylightError(
                    f"--start {start_s:g}: {replay.path} is {replay.seconds:.1f} s long. "
                    "Give a time from 0 up to that."
                )
            first = min(replay.first_tick + round(start_s * TICKS_PER_S), replay.last_tick)
        if seconds is not None or first >= stop:
            stop = replay.last_tick + 1
        if seconds is not None:
            stop = min(stop, first + math.ceil(seconds * TICKS_PER_S) + 1)
        return cls(range(first, stop), player, camera, fov)

    def frame_count(self, fps: int) -> int:
        """Each frame stands for the time that follows it, so one second holds `fps` of them."""
        return max(1, -(-(len(self.ticks) - 1) * fps // TICKS_PER_S))

    def absence(self, replay: Replay) -> str | None:
        """A warning, if the player is out of the game for any of it."""
        if self.player is None:
            return None
        start, stop = self.ticks.start, self.ticks.stop
        spans = replay.players[self.player].spans
        away = len(self.ticks) - sum(
            len(range(max(s.start, start), min(s.stop, stop))) for s in spans
        )
        if not away:
            return None
        share = "any" if away == len(self.ticks) else f"{away * TICK_S:.1f} s"
        return (
            f"{self.player} is not in the game for {share} of this. "
            "The camera then stands still, with no HUD."
        )

    def views(self, playback: Playback, fps: int, count: int) -> Iterator[View]:
        """`playback` is at the first tick."""
        fov = self.fov or Camera.fov
        waiting = replace(self.camera or _waiting_camera(playback.world, self.player), fov=fov)
        drawn = playback.world.level
        for snapshot, level in _moments(playback, self.ticks.start, fps, count):
            edited, drawn = None if level is drawn else level, level
            pose = next((pose for pose in snapshot.players if pose.name == self.player), None)
            if pose is None:
                yield View(snapshot, waiting, edited=edited)
            else:
                waiting = replace(camera_of(pose, snapshot.tick), fov=fov)
                yield View(snapshot, waiting, pose.name, edited)


def _chosen_player(replay: Replay, name: str | None) -> str:
    present = {name: who for name, who in replay.players.items() if any(who.spans)}
    if not present:
        raise GreylightError(f"{replay.path}: nobody plays in it. Give --camera and --target.")
    if name is None:
        return min(present, key=lambda name: present[name].bot)
    if name not in present:
        raise GreylightError(
            f"{replay.path}: no player in it is named {name!r}. {suggest(name, present)}"
        )
    return name


def _waiting_camera(world: World, name: str | None) -> Camera:
    """For one who is absent from the start: where they were parked, or else at the first spawn."""
    for player in world.state.away:
        if player.name == name:
            return Camera.facing(player.eye, player.yaw, player.pitch)
    spawn = next(iter(world.level.of_kind("spawn")), None)
    x, y, z = spawn.at if spawn else (0.0, 0.0, 0.0)
    return Camera.facing((x, y + EYE_HEIGHT_M, z), spawn.yaw if spawn else 0.0, 0.0)


def _moments(playback: Playback, first: int, fps: int, count: int) -> Iterator[_Moment]:
    """Few frame rates divide 64, and frames held to whole ticks would judder."""
    kept: dict[int, _Moment] = {}

    def at(tick: int) -> _Moment:
        if tick not in kept:
            playback.advance(tick)
            kept[tick] = snapshot_of(playback.world), playback.world.level
        return kept[tick]

    for frame in range(count):
        ticks, share = divmod(Fraction(frame * TICKS_PER_S, fps), 1)
        tick = first + ticks
        kept = {kept_tick: moment for kept_tick, moment in kept.items() if kept_tick >= tick}
        now, level = at(tick)
        if share and at(tick + 1)[1] is level:  # across an edit, the ids are of other things
            now = _between(now, at(tick + 1)[0], float(share))
        yield now, level


def _between(now: Snapshot, then: Snapshot, share: float) -> Snapshot:
    """Players, doors and lifts are moved a `share` of the way on. All else is as it is `now`."""
    later, was, will = {p.id: p for p in then.players}, dict(now.openness), dict(then.openness)
    return replace(
        now,
        players=tuple(_moved(pose, later.get(pose.id, pose), share) for pose in now.players),
        openness=tuple(
            (id, _mixed(was.get(id, 0.0), will.get(id, 0.0), share)) for id in sorted(was | will)
        ),
    )


def _moved(now: PlayerPose, then: PlayerPose, share: float) -> PlayerPose:
    if now.alive != then.alive or math.dist(now.position, then.position) > _LEAP_M:
        return now
    return replace(
        now,
        position=_along(now.position, then.position, share),
        eye=_along(now.eye, then.eye, share),
        yaw=now.yaw + share * math.remainder(then.yaw - now.yaw, 360.0),
        pitch=_mixed(now.pitch, then.pitch, share),
        stride=(now.stride + share * math.remainder(then.stride - now.stride, 1.0)) % 1.0,
    )


def _along(a: Vec3, b: Vec3, share: float) -> Vec3:
    return _mixed(a[0], b[0], share), _mixed(a[1], b[1], share), _mixed(a[2], b[2], share)


def _mixed(a: float, b: float, share: float) -> float:
    return a + (b - a) * share
