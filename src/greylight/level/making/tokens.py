"""A sentence as a list of words, each with what kind of word it is."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from greylight.level.making import words

_WORD = re.compile(
    r"#[0-9a-f]+\b|\bsci-fi\b|(?<!\w)-\d+|\d+(?:[.,]\d+)+|"
    r"[^\W_]+(?:'[^\W_]+)?|[,;.]|[^\w\s\"'!?():-]+"
)
_MOST_DIGITS = 9


class MaterialReading(Protocol):
    """What the material generator makes of some words. It is handed in: it lies above levels."""

    @property
    def kind(self) -> str: ...
    @property
    def colours(self) -> tuple[str, ...]: ...
    @property
    def effects(self) -> Mapping[str, float]: ...
    @property
    def ignored(self) -> tuple[str, ...]: ...


ReadMaterial = Callable[[str], MaterialReading]


@dataclass(frozen=True)
class Token:
    typed: str
    word: str  # in the singular
    sort: str  # "word", "number", "stop", "kind", "colour", "finish" or "unknown"
    number: int = 0

    @property
    def is_plural(self) -> bool:
        return self.typed != self.word


def tokens_of(sentence: str, read_material: ReadMaterial) -> list[Token]:
    tokens: list[Token] = []
    for typed in _WORD.findall(sentence.lower().replace("’", "'")):
        token, last = _token(typed, read_material), tokens[-1] if tokens else None
        if last and (joined := _joined(last, token)):
            tokens[-1] = joined
        else:
            tokens.append(token)
    return tokens


def _token(typed: str, read_material: ReadMaterial) -> Token:
    if typed in ",;.":
        return Token(typed, typed, "stop")
    if typed.isdecimal() and len(typed) <= _MOST_DIGITS:
        return Token(typed, typed, "number", int(typed))
    if (number := (words.NUMBERS | words.MULTIPLES | words.VAGUE_NUMBERS).get(typed)) is not None:
        return Token(typed, typed, "number", number)
    forms = (typed, typed.removesuffix("s"), typed.removesuffix("es"), re.sub("ies$", "y", typed))
    for word in forms:
        if word in words.KNOWN and (word == typed or len(word) > 2):
            return Token(typed, word, "word")
    alone, on_brick = read_material(typed), read_material(f"{typed} brick")
    if alone.ignored or (alone == read_material("") and "plaster" not in typed):
        return Token(typed, typed, "unknown")
    if alone.colours:
        return Token(typed, typed, "colour")
    is_finish = on_brick.kind == "brick" and on_brick.effects != read_material("brick").effects
    return Token(typed, typed, "finish" if is_finish else "kind")


def _joined(first: Token, second: Token) -> Token | None:
    """One token for "throne room", "twenty one" or "two dozen"."""
    typed, phrase = f"{first.typed} {second.typed}", f"{first.word} {second.word}"
    if phrase in words.ROLE_WORDS:
        return Token(typed, phrase, "word")
    if first.sort == second.sort == "number":
        if second.word in words.MULTIPLES:
            return Token(typed, typed, "number", first.number * second.number)
        if first.word in words.NUMBERS and first.number >= 20 and 0 < second.number < 10:
            return Token(typed, typed, "number", first.number + second.number)
    return None
