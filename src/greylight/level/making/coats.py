"""The material words of a phrase, as coats for the surfaces that it names."""

from greylight.level.making import words
from greylight.level.making.brief import Coat
from greylight.level.making.phrases import MATERIAL_SORTS, Phrase
from greylight.level.making.tokens import ReadMaterial, Token

_SHADES = {"dark", "bright"}  # before a surface. Anywhere else they are moods


def coats_of(
    phrase: Phrase, read_material: ReadMaterial, on: str | None, room: str | None
) -> tuple[Coat, ...]:
    """It takes the words that it uses. With no surface named, a kind is for walls or floors."""
    tokens = phrase.take(words.AMOUNTS | (_SHADES if on else set()), MATERIAL_SORTS)
    unused = read_material(_text(tokens)).ignored
    phrase.others += [token for token in tokens if token.word in unused]
    body, finish, amounts = list[Token](), list[Token](), list[Token]()
    for token in (token for token in tokens if token.word not in unused):
        if token.word in words.AMOUNTS:
            amounts.append(token)
        else:
            (finish if token.sort == "finish" else body).extend([*amounts, token])
            amounts = []
    phrase.others += amounts
    coats = []
    if body:
        has_kind = any(token.sort == "kind" for token in body)
        part = on or ("floor" if read_material(_text(body)).kind in words.UNDERFOOT else "wall")
        coats.append(Coat(_text(body), part, room, has_kind, has_colour=not has_kind))
    if finish:
        coats.append(Coat(_text(finish), on, room))
    return tuple(coats)


def _text(tokens: list[Token]) -> str:
    return " ".join(token.word for token in tokens)
