"""From a sentence to a brief. It is matched against tables: no language model reads it."""

from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from greylight.errors import GreylightError
from greylight.level.making import words
from greylight.level.making.brief import Brief, Coat, Wanted
from greylight.level.making.coats import coats_of
from greylight.level.making.phrases import Phrase, phrases_of
from greylight.level.making.quest import KEY_COLOURS
from greylight.level.making.tokens import ReadMaterial, Token, tokens_of
from greylight.limits import MAX_NEW_ROOMS, MAX_NEW_SPAWNS, MAX_PROMPT_CHARACTERS

_PLURAL, _PLENTY, _PLENTY_OF_ROOMS = 2, 3, 14
_MOST = {"rooms": MAX_NEW_ROOMS, "spawns": MAX_NEW_SPAWNS, "locks": len(KEY_COLOURS), "lifts": 8}
_OF_THE_PLAN = {"stairs", "lifts", "loops", "pillars"}  # features that a picture settles


@dataclass(frozen=True)
class Reading:
    brief: Brief
    ignored: tuple[str, ...]  # as typed; a word that was known but had no effect is here too

    @property
    def ignored_text(self) -> str:
        names = []
        for word in self.ignored:
            is_known = word in words.KNOWN or word.removesuffix("s") in words.KNOWN
            alike = sorted(known for known in words.KNOWN if abs(len(known) - len(word)) <= 1)
            near = [] if is_known else get_close_matches(word, alike, 1, 0.8)
            names.append(f"{word!r} (did you mean {near[0]!r}?)" if near else repr(word))
        return ", ".join(names)


def read_sentence(sentence: str, read_material: ReadMaterial, has_plan: bool = False) -> Reading:
    """With `has_plan`, words about the layout are ignored: the picture gives it."""
    if len(sentence) > MAX_PROMPT_CHARACTERS:
        raise GreylightError(
            f"The sentence has {len(sentence):,} characters. Keep it to {MAX_PROMPT_CHARACTERS:,}."
        )
    reader = _Reader(read_material, has_plan)
    tokens = tokens_of(sentence, read_material)
    for phrase in phrases_of(tokens):
        reader.read(phrase)
    brief = reader.brief
    counts = {"rooms": max(brief.rooms or 0, len(brief.wanted)), "spawns": brief.spawns}
    counts |= {"locks": max(brief.locks or 0, sum(r.gate == "locked" for r in brief.wanted))}
    for key, count in (counts | {"lifts": brief.lifts}).items():
        _check(key, count or 0)
    unused = {id(token) for token in reader.ignored}
    return Reading(brief, tuple(dict.fromkeys(t.typed for t in tokens if id(t) in unused)))


def _check(what: str, count: int) -> None:
    if count > _MOST[what]:
        raise GreylightError(
            f"The sentence asks for {count:,} {what}, and the most is {_MOST[what]}. Ask for fewer."
        )


class _Reader:
    """Each step takes the words that it acts on from a phrase. What is left is ignored."""

    def __init__(self, read_material: ReadMaterial, has_plan: bool) -> None:
        self.brief = Brief()
        self.ignored: list[Token] = []
        self._read_material, self._has_plan = read_material, has_plan
        self._totals: Counter[str] = Counter()  # by noun: two keys add up, a key and its door not

    def read(self, phrase: Phrase) -> None:
        noun = phrase.noun.word if phrase.noun else ""
        if phrase.denial:
            is_used = self._deny(phrase, noun)
        else:
            self._whole_level(phrase)
            if noun in words.FEATURES:
                is_used = self._feature(phrase, words.FEATURES[noun])
            elif noun in words.ROLE_WORDS:
                is_used = self._rooms(phrase, words.ROLE_WORDS[noun], noun)
            elif noun in words.SURFACES:
                is_used = self._surface(phrase, words.SURFACES[noun])
            elif noun in words.ROOM_WORDS:
                is_used = self._any_rooms(phrase)
            else:
                is_used = self._level(phrase, noun)
        self.ignored += phrase.others + ([phrase.noun] if phrase.noun and not is_used else [])

    def _set(self, **changes: Any) -> None:
        self.brief = replace(self.brief, **changes)

    def _once(self, key: str, value: object, token: Token) -> None:
        """The first word about a thing holds."""
        if getattr(self.brief, key) in (getattr(Brief(), key), value):
            self._set(**{key: value})
        else:
            self.ignored.append(token)

    def _lack(self, feature: str) -> bool:
        brief = self.brief
        asked = {*brief.having, *(part for room in brief.wanted for part in (room.role, room.gate))}
        asked |= {key for key in ("locks", "lifts") if getattr(brief, key)}
        asked |= {"locks", "doors"} if {"locked", "locks"} & asked else set()
        if feature in ("lamps", "spawns", *asked) or (self._has_plan and feature == "loops"):
            return False
        self._set(without=self.brief.without | {feature})
        if feature in ("locks", "lifts"):
            self._set(**{feature: 0})
        if feature == "doors" and self.brief.locks is None:
            self._set(locks=0)
        if feature == "sky":
            self._set(without=self.brief.without | {"courtyard"})
        return True

    def _deny(self, phrase: Phrase, noun: str) -> bool:
        gates = phrase.take(words.GATES)
        lacks = [self._lack(words.GATES[token.word].replace("locked", "locks")) for token in gates]
        if not all(lacks):
            phrase.others, gates, noun = phrase.others + gates, [], ""
        finishes = phrase.take(sorts=("finish",))
        self._set(coats=(*self.brief.coats, *(Coat(f"no {token.word}") for token in finishes)))
        name = words.FEATURES.get(noun) or words.ROLE_WORDS.get(noun)
        is_used = bool(gates) or (name is not None and self._lack(name))
        if phrase.denial and not (is_used or finishes):
            self.ignored.append(phrase.denial)
        return is_used

    def _whole_level(self, phrase: Phrase) -> None:
        """Words that are about the level wherever they stand."""
        for token in phrase.take(words.LACKS):
            if not self._lack(words.LACKS[token.word]):
                self.ignored.append(token)
        for token in phrase.take(words.THEME_WORDS):
            self._once("theme", words.THEME_WORDS[token.word], token)
        if phrase.take(words.RAIN):
            self._set(is_rainy=True)
        noun = phrase.noun.word if phrase.noun else ""
        if noun not in words.SURFACES:  # "dark walls" are a colour
            for token in phrase.take(words.MOOD_WORDS):
                self._once("mood", words.MOOD_WORDS[token.word], token)

    def _count(self, phrase: Phrase, plenty: int = _PLENTY) -> int | None:
        numbers = phrase.take(sorts=("number",))
        self.ignored += numbers[:-1]
        return numbers[-1].number if numbers else plenty if phrase.take(words.PLENTY) else None

    def _factor(self, phrase: Phrase, table: dict[str, float]) -> tuple[float, Token | None]:
        tokens = [] if self._has_plan else phrase.take(table)
        self.ignored += tokens[1:]
        return (table[tokens[0].word], tokens[0]) if tokens else (1.0, None)

    def _scale(self, phrase: Phrase, key: str, table: dict[str, float], power: int = 1) -> None:
        factor, token = self._factor(phrase, table)
        if token:
            self._once(key, factor * factor if power == 2 else factor, token)

    def _level(self, phrase: Phrase, noun: str) -> bool:
        if phrase.noun and noun in words.THEME_WORDS:
            self._once("theme", words.THEME_WORDS[noun], phrase.noun)
        self._scale(phrase, "extent", words.SIZES, power=2)
        self._scale(phrase, "headroom", words.HEIGHTS)
        if not phrase.noun and any(token.word in words.GATES for token in phrase.others):
            self._rooms(phrase, "closet", "")
        self._coat(phrase)
        return True

    def _any_rooms(self, phrase: Phrase) -> bool:
        if any(token.word in words.GATES for token in phrase.others):
            return self._rooms(phrase, "closet", "")
        count = None if self._has_plan else self._count(phrase, _PLENTY_OF_ROOMS)
        if count == 0:
            raise GreylightError("The sentence asks for no rooms. Ask for one or more.")
        if count and phrase.noun:
            self._once("rooms", count, phrase.noun)
        self._scale(phrase, "scale", words.SIZES)
        self._scale(phrase, "headroom", words.HEIGHTS)
        self._coat(phrase)
        return not self._has_plan

    def _rooms(self, phrase: Phrase, role: str, name: str) -> bool:
        if self._has_plan and phrase.take({"locked", "sealed"}):
            self._set(locks=(self.brief.locks or 0) + (self._count(phrase) or 1))
            return role == "vault" or not name
        if self._has_plan or role in self.brief.without:
            return False
        gates = phrase.take(words.GATES)
        self.ignored += gates[1:]
        gate = words.GATES[gates[0].word] if gates else None
        is_plural = (phrase.noun or gates[0]).is_plural
        count = self._count(phrase)
        count = (_PLURAL if is_plural else 1) if count is None else count
        _check("rooms", count)
        scale, height = self._factor(phrase, words.SIZES)[0], self._factor(phrase, words.HEIGHTS)[0]
        room = Wanted(role, name or f"{gate} room", scale, gate, height)
        self._set(wanted=self.brief.wanted + (room,) * count)
        self._coat(phrase, room=room.name)
        return bool(count) or self._lack(role)

    def _surface(self, phrase: Phrase, part: str) -> bool:
        before = self.brief
        if part != "floor":
            self._scale(phrase, "headroom", words.HEIGHTS)
        self._coat(phrase, on=part)
        return self.brief != before

    def _feature(self, phrase: Phrase, feature: str) -> bool:
        gates = [words.GATES[token.word] for token in phrase.others if token.word in words.GATES]
        if feature == "doors" and gates == ["secret"]:
            return self._rooms(phrase, "closet", "")
        if feature == "doors" and "locked" in gates:
            phrase.take({"locked", "sealed"})
            feature = "locks"
        if feature in self.brief.without or (self._has_plan and feature in _OF_THE_PLAN):
            return False
        if feature in ("locks", "lifts", "spawns") and phrase.noun:
            count = self._count(phrase)
            if count is None and feature == "spawns":
                return True
            usual = _PLURAL if phrase.noun.is_plural else 1
            count = usual if count is None else count
            self._totals[noun := phrase.noun.word] += count
            self._set(**{feature: max(self._totals[noun], getattr(self.brief, feature) or 0)})
            return bool(count) or feature != "spawns"
        phrase.take(words.PLENTY)
        self._set(having=self.brief.having | {feature})
        if feature == "pillars":
            self._coat(phrase, on="pillar")
        return True

    def _coat(self, phrase: Phrase, on: str | None = None, room: str | None = None) -> None:
        self._set(coats=self.brief.coats + coats_of(phrase, self._read_material, on, room))
