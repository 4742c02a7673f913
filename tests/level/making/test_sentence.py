import random

import pytest

from greylight.errors import GreylightError
from greylight.level.making import words
from greylight.level.making.brief import Brief, Coat, Wanted
from greylight.level.making.sentence import read_sentence
from greylight.level.making.summary import understood
from greylight.materials.prompt import parse_prompt


def read(sentence, has_plan=False):
    return read_sentence(sentence, lambda text: parse_prompt(text, False), has_plan)


def test_a_mossy_dungeon_with_eight_rooms_and_a_locked_vault():
    reading = read("A mossy dungeon with eight rooms and a locked vault.")
    vault = Wanted("vault", "vault", gate="locked")
    assert reading.brief == Brief("dungeon", rooms=8, wanted=(vault,), coats=(Coat("mossy"),))
    assert reading.ignored == ()


@pytest.mark.parametrize(
    ("sentence", "said", "ignored"),
    [
        ("twenty-one small rooms", "21 rooms, small rooms", ""),
        ("a 12-room factory for 6 players", "the industrial theme, 12 rooms, 6 spawns", ""),
        ("two dozen chambers, high ceilings", "24 rooms, high ceilings", ""),
        ("a huge dark rainy place", "dark, rainy, more rooms", ""),
        ("two tall towers and three libraries", "2 tall towers, 3 libraries", ""),
        ("a throne room that is locked", "1 locked throne room", ""),
        ("a secret door, 3 keys, an elevator", "1 secret room, 3 locks, 1 lift", ""),
        ("no pillars, beams or lifts, and a pit", "1 pit, no beams, no lifts, no pillars", ""),
        ("no pillars and stairs", "stairs, no pillars", ""),
        ("without pillars and stairs", "no pillars, no stairs", ""),
        ("I don't want any courtyards", "no courtyard", ""),
        ("no locked doors, no moss", "no locks, no moss", ""),
        ("walls of red brick and wooden floors", "red brick walls, wooden floors", ""),
        ("very rusty, dark floors", "dark floors, very rusty floors", ""),
        ("a cobbled yard", "1 yard, cobbled floors in the yard", ""),
        ("a dragon in a crypt of doom 🐉", "the dungeon theme", "dragon doom 🐉"),
        ("a dark bright castle factory", "the dungeon theme, dark", "bright factory"),
        ("a hall and no hall", "1 hall", "no hall"),
        ("not dark, no brick", "", "not dark no brick"),
        ("seven pillars and a red key", "1 lock, pillars", "seven red"),
        ("a red key and a blue key", "2 locks", "red blue"),
        ("two keys for two locked doors, a lift and a lift", "2 locks, 2 lifts", ""),
        ("a crypt that isn’t mossy", "the dungeon theme, no mossy", ""),
        ("it shouldn't be rusty; avoid lifts", "no lifts, no rusty", ""),
        ("neither pillars nor beams", "no beams, no pillars", ""),
        ("a sci-fi place with a boss room", "the industrial theme, 1 boss room", ""),
        ("-3 rooms or 2.5 rooms", "", "-3 2.5"),
    ],
)
def test_what_is_understood_and_what_is_ignored(sentence, said, ignored):
    reading = read(sentence)
    assert (", ".join(understood(reading.brief)), " ".join(reading.ignored)) == (said, ignored)


def test_rooms_are_counted_in_english():
    said = understood(read("two porches, two barracks, two libraries and two messes").brief)
    assert said == ["2 porches", "2 barracks", "2 libraries", "2 messes"]


def test_a_misspelt_word_is_named_with_the_nearest():
    assert read("a courtyrd").ignored_text == "'courtyrd' (did you mean 'courtyard'?)"
    assert read("an engine").ignored_text == "'engine'"  # which is no slip for "nine"


def test_a_picture_settles_the_layout():
    reading = read(
        "a mossy dungeon of eight large rooms, a tower and a locked vault", has_plan=True
    )
    assert reading.brief == Brief("dungeon", locks=1, coats=(Coat("mossy"),))
    assert reading.ignored == ("eight", "large", "rooms", "tower")


def test_an_unknown_word_is_named_wherever_it_stands():
    luck, known = random.Random(0), sorted(words.KNOWN - {*words.NUMBERS, *words.MULTIPLES})
    for _ in range(200):
        typed = luck.choices([*known, "mossy", "red", "brick", ",", "3"], k=8)
        typed.insert(luck.randint(0, 8), "xyzzy")
        assert "xyzzy" in read(" ".join(typed)).ignored


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ("a hundred rooms", "100 rooms, and the most is 64"),
        ("999999999 towers", "the most is 64"),
        ("seven keys", "the most is 6"),
        ("zero rooms", "one or more"),
        ("a " * 501, "1,002 characters"),
    ],
)
def test_too_much_is_refused(sentence, cause):
    with pytest.raises(GreylightError, match=cause):
        read(sentence)
