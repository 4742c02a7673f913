"""What `greylight render` films: a tour, one camera, or a replay."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from greylight.capture.film import View
from greylight.cli.report import warn
from greylight.errors import GreylightError
from greylight.level.look import look_of, with_look
from greylight.level.value import Level
from greylight.limits import MAX_TOUR_FRAMES
from greylight.scene.camera import Camera
from greylight.scene.snapshot import Snapshot


@dataclass(frozen=True)
class Shot:
    """What the command's options say of any subject."""

    camera: Camera | None
    fov: float | None
    fps: int
    frames: int | None  # None for all that there is
    seconds: float | None


@dataclass(frozen=True)
class Subject:
    level: Level
    count: int
    views: Callable[[], Iterable[View]]
    warnings: Callable[[], list[str]] = list  # once it is filmed


def toured(level: Level, shot: Shot) -> Subject:
    from greylight.scene.tour import TourStop, tour

    count = 1 if shot.camera else shot.frames or 1

    def views() -> Iterable[View]:
        stops = [TourStop(shot.camera, Snapshot())] if shot.camera else tour(level, count, shot.fps)
        return (View(s.snapshot, replace(s.camera, fov=shot.fov or s.camera.fov)) for s in stops)

    return Subject(level, count, views)


def replayed(
    path: Path,
    dressed: Level | None,
    shot: Shot,
    player: str | None,
    start_s: float | None,
    rules: Path | None,
) -> Subject:
    """`dressed` is the replay's level, as it began or ended, with other art."""
    from greylight.capture.footage import Footage
    from greylight.world import saves
    from greylight.world.replay.playback import Playback
    from greylight.world.replay.reader import Replay

    replay = Replay(path)

    def is_dressed(level: Level) -> bool:
        return dressed is not None and saves.fingerprint(dressed) == saves.fingerprint(level)

    if dressed and not (is_dressed(replay.level) or is_dressed(replay.last_level())):
        raise GreylightError(
            f"{path}: it was not played on {dressed.name} as that is now. "
            "Leave the level out: a replay holds its own."
        )
    footage = Footage.of(replay, player, shot.camera, shot.fov, start_s, shot.seconds)
    if shot.frames == 1:
        footage = replace(footage, ticks=footage.ticks[:1])
    count = min(footage.frame_count(shot.fps), shot.frames or MAX_TOUR_FRAMES + 1)
    if count > MAX_TOUR_FRAMES:
        raise GreylightError(
            f"{path}: at {shot.fps} frames a second, one film holds {MAX_TOUR_FRAMES // shot.fps} "
            f"of its {replay.seconds:.0f} seconds. Choose a part with --start and --seconds."
        )
    playback = Playback(replay, rules, footage.ticks.start)
    for warning in filter(None, [*replay.warnings, *playback.caveats, footage.absence(replay)]):
        warn(warning)

    def drift() -> list[str]:
        failures = [playback.rules_failure] if playback.rules_failure else []
        return failures + [
            f"{path}: from tick {first.tick} on, {first.path} is not as recorded, so the film "
            "snaps to each stored state and may drift between them."
            for first in playback.differences[:1]
        ]

    def shown(level: Level) -> Level:
        if dressed is None:
            return level
        return dressed if is_dressed(level) else with_look(level, look_of(dressed))

    def views() -> Iterable[View]:
        for view in footage.views(playback, shot.fps, count):
            yield view._replace(edited=shown(view.edited)) if view.edited else view

    return Subject(shown(playback.world.level), count, views, drift)
