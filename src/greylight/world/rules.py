"""A designer's rules file: plain Python, run only when it is named, never by a level or a save."""

from collections.abc import Callable
from hashlib import sha256
from inspect import iscoroutinefunction, isgeneratorfunction, signature
from pathlib import Path

from greylight import files
from greylight.errors import GreylightError, suggest
from greylight.level.value import Entity
from greylight.limits import MAX_TEXT_BYTES
from greylight.usercode import blamed, run_module
from greylight.wording import encodable
from greylight.world.live import Live
from greylight.world.referee import Referee, keep_state
from greylight.world.state import EntityState, Player

HOOKS = {
    "on_start": (),
    "on_tick": (),
    "on_round": (),
    "on_join": ("player",),
    "on_leave": ("player",),
    "on_respawn": ("player",),
    "on_win": ("player",),
    "on_hurt": ("player", "by"),
    "on_death": ("player", "by"),
    "on_take": ("player", "item"),
    "on_use": ("player", "entity"),
    "on_enter": ("player", "trigger"),
    "on_break": ("player", "entity"),
}
"""Each function that a file may define, with what it is given after `game`."""

_MAX_EVENTS = 10_000  # in one tick: more is two rules setting each other off


class Rules:
    def __init__(self, path: Path) -> None:
        source = files.read_bytes(path, MAX_TEXT_BYTES)
        self.path = path
        self.name = encodable(path.name)
        self.fingerprint = sha256(source).hexdigest()
        module = run_module("greylight_rules", source, path)
        self._hooks = {
            name: self._checked(name, hook)
            for name, hook in vars(module).items()
            if name.startswith("on_") and callable(hook)
        }
        if not self._hooks:
            raise GreylightError(f"{path}: it defines no rule. Start with `def on_tick(game):`.")

    def hear(self, live: Live) -> None:
        """Call a function for each of the world's events, and for those that they cause."""
        referee = Referee(live)
        with blamed(self.path):
            for count, (name, about) in enumerate(live.events):
                if count == _MAX_EVENTS:
                    raise GreylightError(f"{name} keeps setting rules off. Break the circle.")
                if hook := self._hooks.get(name):
                    hook(referee, *(_now(live, thing) for thing in about))
            keep_state(referee)

    def _checked(self, name: str, hook: Callable[..., object]) -> Callable[..., object]:
        if name not in HOOKS:
            raise GreylightError(f"{self.path}: nothing calls `{name}`. {suggest(name, HOOKS)}")
        given = ("game", *HOOKS[name])
        mend = f"Write `def {name}({', '.join(given)}):`."
        if iscoroutinefunction(hook) or isgeneratorfunction(hook):
            raise GreylightError(f"{self.path}: `{name}` cannot wait or yield. {mend}")
        try:
            signature(hook).bind(*given)
        except TypeError:
            raise GreylightError(f"{self.path}: `{name}` has other arguments. {mend}") from None
        return hook


def _now(live: Live, thing: Player | Entity | None) -> Player | EntityState | None:
    if isinstance(thing, Entity):
        return live.entity_state(thing)
    return None if thing is None else live.players.get(thing.name, thing)
