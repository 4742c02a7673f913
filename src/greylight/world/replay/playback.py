"""Plays a replay by simulating it again, and checks every tick against the recording."""

from dataclasses import replace

from greylight.errors import GreylightError
from greylight.files import FilePath
from greylight.world import editing, sanity
from greylight.world.changes import Change, Stepped
from greylight.world.replay import differences
from greylight.world.replay.checks import WORLD, Checker
from greylight.world.replay.differences import Difference
from greylight.world.replay.entries import Check, Join, Leave, Move, Step, inputs_of
from greylight.world.replay.reader import Edit, Keyframe, Replay
from greylight.world.state import SIMULATION, State
from greylight.world.world import World, watching


class Playback:
    """A `world` that follows a replay from `tick` on. Only `rules` can run any code.

    Until something differs, bots think for themselves and every tick is checked. After that, they
    are given their recorded inputs and the world is put to each stored state as it is reached.
    """

    def __init__(
        self, replay: Replay, rules: FilePath | None = None, tick: int | None = None
    ) -> None:
        if rules is not None and replay.header.rules is None:
            raise GreylightError(f"{replay.path}: it was made without rules. Leave --rules out.")
        self.replay = replay
        self.differences: list[Difference] = []
        """All that differed at the first tick at which anything did, causes first."""
        self.later: Difference | None = None
        """The first of those at the next stored state, if it had only a checksum until then."""
        self.snaps = 0
        """How many stored states the world has been put to."""
        self.rules_failure: str | None = None
        self._same_simulation = replay.header.simulation == SIMULATION
        self._entries = replay.entries(tick)
        first = next(self._entries, None)
        if not isinstance(first, Keyframe):
            raise replay.damaged("it changed while it was being read")
        self.world = World(first.level, first.state.seed, rules)
        self.caveats = self._caveats()
        """Why it may not play as it was recorded."""
        self._restore(first.state)
        self._state = first.state
        self._checker = Checker(replay.header.layout, first.state)
        self._next = next(self._entries, None)
        self.advance(replay.first_tick if tick is None else tick)

    def advance(self, tick: int) -> None:
        """Play on to `tick`, with the joins, leaves and edits that came before its step."""
        tick = min(tick, self.replay.last_tick)
        while (entry := self._next) is not None:
            if isinstance(entry, Keyframe):
                self._meet(entry)
            elif isinstance(entry, Step) and self.world.tick >= tick:
                break
            else:
                self._play(entry)
            self._next = next(self._entries, None)
        if self.world.tick < tick:
            raise self.replay.damaged("it holds fewer ticks than it says")

    def _caveats(self) -> list[str]:
        header, rules, said = self.replay.header, self.world.rules, []
        if not self._same_simulation:
            said.append(
                f"it was made with simulation version {header.simulation}, and this Greylight "
                f"has version {SIMULATION}."
            )
        if header.rules is not None and rules is None:
            said.append(
                f"it was made with rules, which a replay does not hold. "
                f"To check it, give --rules {header.rules}"
            )
        elif rules is not None and rules.fingerprint != header.rules_fingerprint:
            said.append(
                f"{rules.path} is not the {header.rules} that it was made with, whose SHA-256 "
                f"starts {header.rules_fingerprint!s:.12}."
            )
        return [f"{self.replay.path}: {line}" for line in said]

    def _play(self, entry: Edit | Join | Leave | Move | Step) -> None:
        world, thinking = self.world, self._same_simulation and not self.differences
        heard: list[Change] = []
        try:
            with watching(world, heard.append):
                _apply(world, entry, thinking)
        except GreylightError as error:
            place = f"{self.replay.path}, tick {world.tick:,}"
            if world.rules is None or not (self.differences or self.caveats):
                raise GreylightError(f"{place}: {error}") from None
            # Edited rules may well fail on the memory that the old ones left.
            self.rules_failure = f"{place}: it plays on without the rules, which failed. {error}"
            self.world = World(world.level)
            self._restore(world.state)
            self._play(entry)
            return
        if self.differences:
            return
        if thinking and isinstance(entry, Step) and isinstance(heard[0], Stepped):
            recorded, chosen = inputs_of(entry.bot_inputs), heard[0].bot_inputs
            if recorded != chosen:
                self.differences += differences.in_inputs(world.tick, recorded, chosen)
        self._check(entry.check)

    def _check(self, recorded: Check) -> None:
        before, self._state = self._state, self.world.state
        simulated = self._checker.check(self._state)
        if simulated != recorded:
            found = differences.in_checks(
                recorded, simulated, self._checker.layout, before, self._state
            )
            # Another release's bots are not asked to think, so their minds say nothing.
            self.differences += [d for d in found if self._same_simulation or d.field != "mind"]

    def _meet(self, keyframe: Keyframe) -> None:
        stored, state = keyframe.state, self.world.state
        if stored.tick != state.tick:
            raise self.replay.damaged("a stored state does not belong where it is")
        if self.differences:
            self._add_values(stored, state)
        elif self._same_simulation and (digest := self.world.digest()) != keyframe.digest:
            self.differences += differences.in_states(stored, state)
            self.differences.append(
                Difference(state.tick, WORLD, "digest", keyframe.digest, digest)
            )
        if stored != state:
            self._restore(stored)
            self.snaps += bool(self.differences)
            self._state, self._checker = stored, Checker(self._checker.layout, stored)

    def _add_values(self, stored: State, state: State) -> None:
        """The first stored state after a difference has the value that the check had a sum of."""
        first = self.differences[0]
        if self.snaps or first.recorded is not None or first.simulated is None:
            return
        was, now = (differences.shown_in(s, first.owner, first.field) for s in (stored, state))
        if stored.tick == first.tick:
            self.differences[0] = replace(first, recorded=was)
        elif was != now:
            self.later = replace(first, tick=stored.tick, recorded=was, simulated=now)

    def _restore(self, state: State) -> None:
        try:
            self.world.restore(state)
        except GreylightError:
            raise self.replay.damaged(str(sanity.fault(state, self.world.level))) from None


def _apply(world: World, entry: Edit | Join | Leave | Move | Step, thinking: bool) -> None:
    if isinstance(entry, Join):
        world.join(entry.name, entry.at, entry.toward, entry.bot)
    elif isinstance(entry, Leave):
        world.leave(entry.name, entry.park)
    elif isinstance(entry, Move):
        editing.put(world, entry.name, entry.at, entry.yaw)
    elif isinstance(entry, Edit):
        editing.relevel(world, entry.level)
    else:
        world.step(inputs_of(entry.inputs if thinking else entry.inputs | entry.bot_inputs))
