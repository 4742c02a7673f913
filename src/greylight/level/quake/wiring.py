"""Follows `target` to `targetname`, through relays, to what a switch or a trigger can set off."""

from collections.abc import Iterable
from itertools import chain, islice

from greylight import limits
from greylight.level.quake.source import MapEntity
from greylight.level.schema import MAX_TARGETS

_TARGET_KEYS = ("target", "target2", "target3", "target4", "killtarget")
_RELAYS = (
    "trigger_relay", "trigger_counter", "trigger_once", "trigger_multiple", "target_relay",
    "target_delay", "func_door", "func_door_secret",
)  # fmt: skip


class Wiring:
    def __init__(self, entities: Iterable[MapEntity]) -> None:
        self._answers: dict[str, dict[str, bool]] = {}
        self._onward: dict[str, dict[str, None]] = {}
        for entity in entities:
            if entity.classname in _RELAYS and (name := entity.text("targetname")):
                self._onward.setdefault(name, {}).update(dict.fromkeys(aimed_at(entity)))

    def answers(self, targetnames: Iterable[str], name: str, stays: bool = False) -> None:
        """The level's entity `name` is set off by each of these. One that `stays` never returns."""
        for targetname in filter(None, targetnames):
            self._answers.setdefault(targetname, {})[name] = stays

    def targets(self, source: MapEntity) -> tuple[tuple[str, ...], bool]:
        """The names of what it sets off, and whether there are some and all of them stay."""
        reached = aimed_at(source)
        known = set(reached)
        for targetname in reached:
            onward = islice(self._onward.get(targetname, ()), MAX_TARGETS - len(reached))
            reached += (fresh := [name for name in onward if name not in known])
            known.update(fresh)
        answers = chain.from_iterable(self._answers.get(name, {}).items() for name in reached)
        found = dict(islice(answers, MAX_TARGETS))
        return tuple(sorted(found)), bool(found) and all(found.values())

    @staticmethod
    def message(source: MapEntity) -> str:
        text = " ".join(source.text("message").replace("\\n", " ").split())
        return "".join(filter(str.isprintable, text[: limits.MAX_NOTICE_CHARACTERS]))


def aimed_at(source: MapEntity) -> list[str]:
    return [source.text(key) for key in _TARGET_KEYS if source.text(key)]
