"""The words of a sentence, besides those of rooms and themes in `kinds.toml`. Plurals work too."""

from typing import TypeVar

from greylight.level.making.catalogue import ROLES, THEMES

Meaning = TypeVar("Meaning")


def _each(*groups: tuple[str, Meaning]) -> dict[str, Meaning]:
    return {word: meaning for words, meaning in groups for word in words.split()}


_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: number for number, word in enumerate(_UNITS.split())}
NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS.split(), start=2)}
MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000}
VAGUE_NUMBERS = _each(("single", 1), ("couple pair", 2), ("few", 3), ("several", 4))
PLENTY = {"many", "lot", "plenty"}

SIZES = _each(
    ("tiny", 0.6),
    ("small little cramped tight compact cosy cozy", 0.8),
    ("medium", 1.0),
    ("large big grand great spacious wide", 1.25),
    ("huge vast giant enormous massive sprawling", 1.5),
)
HEIGHTS = _each(("tall high lofty", 1.35), ("low", 0.8))
MOOD_WORDS = _each(
    ("dark gloomy dim night moonlit spooky creepy haunted shadowy", "dark"),
    ("bright sunny day daylight daytime cheerful", "bright"),
)
RAIN = {"rainy", "rain", "raining", "stormy", "storm"}
GATES = _each(("locked sealed", "locked"), ("secret hidden", "secret"))
FEATURES = _each(
    ("pillar column colonnade pillared", "pillars"),
    ("beam rafter girder", "beams"),
    ("stair staircase stairway step", "stairs"),
    ("lift elevator", "lifts"),
    ("loop looping circuit", "loops"),
    ("door gate", "doors"),
    ("key lock", "locks"),
    ("prop furniture furnished clutter", "props"),
    ("pickup health ammo ammunition", "pickups"),
    ("goal exit", "goal"),
    ("sky skylight outdoor", "sky"),
    ("spawn player", "spawns"),
    ("lamp lit", "lamps"),
)
LACKS = _each(
    ("flat", "stairs"),
    ("linear", "loops"),
    ("empty bare unfurnished", "props"),
    ("indoor underground", "sky"),
    ("deathmatch", "goal"),
)
"""Each of these says "no" to a feature."""

SURFACES = _each(
    ("wall walled", "wall"), ("floor floored flooring", "floor"), ("ceiling roof", "ceiling")
)
UNDERFOOT = _each(
    ("flagstone cobble setts paving floorboards parquet asphalt terracotta tread fabric", None),
    ("grass meadow dirt sand gravel", None),
)
"""Kinds of material that are for the floor, unless the sentence says otherwise."""

ROOM_WORDS = {"room", "chamber", "roomed"}
LEVEL_WORDS = {"level", "map", "layout", "place"}
NEGATIONS = {"no", "not", "without", "never", "non", "neither", "avoid", "except"} | {
    verb + ending for verb in ("do", "does", "is", "are", "should") for ending in ("n't", "nt")
}
AMOUNTS = {"very", "slightly", "heavily", "lightly", "extremely"}
ARTICLES = {"a", "an", "the", "some", "with", "but"}
"""These end a "no"."""
FILLERS = _each(
    (
        "and or nor of in on at to for from that which it its is are be has have having any all",
        None,
    ),
    ("i me we want need like would please make made build create generate give full", None),
)

ROLE_WORDS = {word: name for name, role in ROLES.items() for word in role.words}
THEME_WORDS = {word: name for name, theme in THEMES.items() for word in theme.words}

KNOWN = {
    *NUMBERS, *MULTIPLES, *VAGUE_NUMBERS, *PLENTY, *SIZES, *HEIGHTS, *MOOD_WORDS, *RAIN, *GATES,
    *FEATURES, *LACKS, *SURFACES, *ROOM_WORDS, *LEVEL_WORDS, *NEGATIONS, *AMOUNTS, *ARTICLES,
    *FILLERS, *ROLE_WORDS, *THEME_WORDS,
}  # fmt: skip
