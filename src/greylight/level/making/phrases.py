"""Groups a sentence's words into phrases: a noun, and the words that say which or how many."""

from collections.abc import Container
from dataclasses import dataclass, field

from greylight.level.making import words
from greylight.level.making.tokens import Token

MATERIAL_SORTS = ("kind", "colour", "finish")
_NOUNS = {
    *words.ROLE_WORDS, *words.THEME_WORDS, *words.FEATURES, *words.SURFACES, *words.ROOM_WORDS,
    *words.LEVEL_WORDS,
}  # fmt: skip
_VERBS = ("want", "need", "have", "be")  # a "no" runs on through these
_BREAKS = {"with", "but", "or", "nor", "in", "at", "for"}


@dataclass
class Phrase:
    noun: Token | None = None
    others: list[Token] = field(default_factory=list)
    denial: Token | None = None  # the "no" that it falls under

    def take(self, table: Container[str] = (), sorts: tuple[str, ...] = ()) -> list[Token]:
        """Remove and return its words that are in `table`, or of one of `sorts`."""
        taken = [t for t in self.others if t.sort in sorts or t.word in table]
        self.others = [token for token in self.others if token not in taken]
        return taken


def phrases_of(tokens: list[Token]) -> list[Phrase]:
    phrases, denial = [Phrase()], None

    def close() -> None:
        if phrases[-1].noun or phrases[-1].others:
            phrases.append(Phrase())

    for at, token in enumerate(tokens):
        word, phrase, rest = token.word, phrases[-1], tokens[at + 1 :]
        if word in words.NEGATIONS:
            close()
            denial = token
        elif word in words.ARTICLES | words.FILLERS.keys() or token.sort == "stop":
            if word in _BREAKS or word == "." or (word in words.ARTICLES and phrase.others):
                close()
            if denial and _ends_denial(token, tokens[at - 1], denial, rest):
                close()
                denial = None
        elif _is_afterword(tokens, at) and len(phrases) > 1 and not phrase.others:
            phrases[-2].others.append(token)
        else:
            phrase.denial = denial
            if token.sort == "word" and word in _NOUNS and not _is_adjective(token, rest):
                phrase.noun = token
                close()
            else:
                phrase.others.append(token)
    return [phrase for phrase in phrases if phrase.noun or phrase.others]


def _ends_denial(token: Token, before: Token, denial: Token, rest: list[Token]) -> bool:
    """A "no" runs on through "pillars, beams or lifts", and "without" through "and" too."""
    if before is denial or before.word in ("or", "nor", *_VERBS):
        return False
    if token.word == ",":
        ends = (t.word for t in rest if t.word in {"or", "nor", *words.ARTICLES, *words.NEGATIONS})
        return next(ends, "") not in ("or", "nor")
    if token.word == "and":
        return denial.word != "without"
    return token.word not in ("or", "nor", "any", "of", *_VERBS)


def _is_adjective(token: Token, rest: list[Token]) -> bool:
    """As "gothic" is in "a mossy gothic castle"."""
    return token.word in words.THEME_WORDS and bool(rest) and rest[0].word in words.THEME_WORDS


def _is_afterword(tokens: list[Token], at: int) -> bool:
    """Whether this is about the noun before it: "walls of brick", "a vault that is locked"."""
    if not _describes(tokens[at]):
        return False
    before = next((token.word for token in tokens[:at][::-1] if not _describes(token)), "")
    after = next((token.word for token in tokens[at:] if not _describes(token)), "")
    return before in ("of", "is", "are") and after not in _NOUNS


def _describes(token: Token) -> bool:
    return token.sort in MATERIAL_SORTS or token.word in {*words.GATES, *words.AMOUNTS}
