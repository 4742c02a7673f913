"""The one error that users see."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a terminal would act on these
_FLOOD = re.compile(r"(\S{300})\S+(\S{60})")  # no real word or path is so long


class GreylightError(Exception):
    """Bad input. The message names the file, the place, the cause and the mend, in two lines."""

    def __init__(self, message: str = "") -> None:
        super().__init__(_CONTROL.sub("\ufffd", _FLOOD.sub(r"\1...\2", message)))


def suggest(word: str, known: Iterable[str]) -> str:
    """The mend for an unknown word: the nearest known one, or else all of them."""
    choices = sorted(known)
    near = get_close_matches(word, choices, n=1)
    near = near or [choice for choice in choices if choice.casefold() == word.casefold()]
    if near:
        return f"Did you mean {near[0]!r}?"
    if not choices:
        return "There are none."
    more = ", ..." if len(choices) > 20 else "."
    shown = (choice if choice.isprintable() else repr(choice) for choice in choices[:20])
    return f"Choose from: {', '.join(shown)}{more}"
