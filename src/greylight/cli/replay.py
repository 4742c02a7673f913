"""`greylight replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greylight.cli import options
from greylight.cli.progress import progress
from greylight.cli.report import complain, warn
from greylight.wording import printable

if TYPE_CHECKING:
    from greylight.world.replay.differences import Difference
    from greylight.world.replay.playback import Playback
    from greylight.world.replay.reader import Replay

EXIT_DIFFERS, EXIT_DAMAGED = 1, 2
MAX_LISTED = 20  # players, or fields that differ
_STRIDE_TICKS = 64  # between moves of the progress bar


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Made by `play --record`.")],
    rules: options.Rules = None,
) -> None:
    """Simulate a recorded game again, and name the first tick and field that differ."""
    from greylight.world.replay.playback import Playback
    from greylight.world.replay.reader import Replay

    opened = Replay(file)
    playback = Playback(opened, rules)
    _say(_summary(opened))
    for caveat in playback.caveats:
        warn(caveat)
    ticks = range(opened.first_tick, opened.last_tick, _STRIDE_TICKS)
    with progress("Replaying", len(ticks)) as advance:
        for tick in ticks:
            playback.advance(tick + _STRIDE_TICKS)
            advance()
    if playback.rules_failure:
        warn(playback.rules_failure)
    _say(_verdict(playback))
    for warning in opened.warnings:
        (complain if opened.damage else warn)(warning)
    if playback.differences or opened.damage:
        raise typer.Exit(EXIT_DIFFERS if playback.differences else EXIT_DAMAGED)


def _say(lines: list[str]) -> None:
    """Text from the file must not be able to steer the terminal."""
    for line in lines:
        print(printable(line, "?"), flush=True)


def _summary(opened: "Replay") -> list[str]:
    minutes, seconds = divmod(int(opened.seconds), 60)
    length = f"{minutes} min {seconds} s" if minutes else f"{opened.seconds:.1f} s"
    names = [f"{name} (bot)" if who.bot else name for name, who in opened.players.items()]
    header = opened.header
    edits = {0: "", 1: ", edited once"}.get(opened.edits, f", edited {opened.edits:,} times")
    return [
        f"Level:      {opened.level.name}{edits}",
        f"Length:     {length}, ticks {opened.first_tick} to {opened.last_tick}",
        f"Players:    {_listed(names) or 'none'}",
        f"Simulation: version {header.simulation}"
        + (f", with the rules {header.rules}" if header.rules else ""),
    ]


def _verdict(playback: "Playback") -> list[str]:
    opened = playback.replay
    if not playback.differences:
        return [
            f"All {opened.last_tick - opened.first_tick} ticks match the recording.",
            f"Digest:     {playback.world.digest()}",
        ]
    from greylight.world.state import TICK_S

    first, *others = playback.differences
    seconds = (first.tick - opened.first_tick) * TICK_S
    lines = [f"First difference at tick {first.tick} ({seconds:.2f} s): {first.path}"]
    lines += _values(first)
    if playback.later:
        lines += [
            f"At the next stored state, tick {playback.later.tick}:",
            *_values(playback.later),
        ]
    if others:
        lines.append(f"Also in that tick: {_listed([other.path for other in others])}")
    lines.append(
        f"Played on to tick {playback.world.tick}, snapping to the stored states "
        f"({playback.snaps} differed)."
    )
    return lines


def _values(difference: "Difference") -> list[str]:
    return [
        f"  recorded:  {difference.recorded or 'only its checksum is kept'}",
        f"  simulated: {difference.simulated or 'another checksum'}",
    ]


def _listed(names: list[str]) -> str:
    more = len(names) - MAX_LISTED
    return ", ".join(names[:MAX_LISTED]) + (f" and {more} more" if more > 0 else "")
