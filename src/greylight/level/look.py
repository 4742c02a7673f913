"""A level's look apart from its shape, for a game in which either may change."""

from dataclasses import replace

from greylight.level.choices import Direction
from greylight.level.value import Level


def look_of(level: Level) -> Direction:
    return Direction(level.style, level.strength, level.choices)


def with_look(level: Level, look: Direction) -> Level:
    """The same object, if it has that look already."""
    return level if look_of(level) == look else replace(level, **vars(look))


def followed(shown: Direction, before: Direction, after: Direction) -> Direction:
    """What is `shown`, with each part that an edit has changed between `before` and `after`.

    So `--style`, or a choice that could not be saved, outlasts an edit of the walls.
    """
    return Direction(
        shown.style if after.style == before.style else after.style,
        shown.strength if after.strength == before.strength else after.strength,
        shown.choices if after.choices == before.choices else after.choices,
    )


def merged(base: Direction, ours: Direction, theirs: Direction) -> Direction:
    """Both sides' changes since `base`. Where both changed one thing, ours holds."""
    choices = ours.choices
    if theirs.choices != base.choices:
        known, kept = set(base.choices), set(theirs.choices)
        added = [choice for choice in ours.choices if choice not in known]
        gone = known.difference(ours.choices)
        replaced = {(choice.target, choice.style) for choice in added if choice not in kept}
        choices = (
            *(c for c in theirs.choices if c not in gone and (c.target, c.style) not in replaced),
            *(choice for choice in added if choice not in kept),
        )
    return Direction(
        theirs.style if ours.style == base.style else ours.style,
        theirs.strength if ours.strength == base.strength else ours.strength,
        choices,
    )
