"""What a line's special does, in Doom's and Boom's numbers and in Hexen's and ZDoom's."""

from dataclasses import dataclass, replace

from greylight.level.doom.records import DoomMap, Line


@dataclass(frozen=True)
class Action:
    """`move` is "door", "lift", "stairs", "donut", "exit", or a floor's goal in `movers.py`."""

    move: str
    how: str  # "use", "walk" or "shoot"
    amount: float = 0.0  # added to a floor's goal; the rise of one stair
    key: str = ""  # a colour
    tag: int | None = None  # None is the sector behind the line


_DOOM_ROWS: tuple[tuple[str, float, tuple[int, ...], tuple[int, ...], tuple[int, ...]], ...] = (
    # move, amount, and the numbers that do it by use, by walking over and by a shot
    ("door", 0, (29, 61, 63, 103, 111, 112, 114, 115), (2, 4, 86, 90, 105, 106, 108, 109), (46,)),
    ("ceiling", 0, (166, 186), (40, 151), ()),
    ("lift", 0, (21, 62, 122, 123, 162, 181), (10, 53, 87, 88, 120, 121), ()),
    ("lowest", 0, (23, 60, 159, 177), (37, 38, 82, 84), ()),
    ("highest", 0, (45, 102), (19, 83), ()),
    ("highest", 8, (70, 71), (36, 98), ()),
    ("below", 0, (221, 222, 233, 234), (219, 220, 231, 232), ()),
    ("above", 0, (18, 20, 68, 69, 131, 132, 229, 230), (22, 95, 119, 128, 129, 130, 227, 228), (47,)),  # noqa: E501
    ("roof", 0, (64, 101), (5, 91), (24,)),
    ("roof", -8, (55, 65), (56, 94), ()),
    ("by", 24, (15, 66, 160, 161, 179, 180), (58, 59, 92, 93, 143, 148), ()),
    ("by", 32, (14, 67), (144, 149), ()),
    ("by", 512, (140, 178), (142, 147), ()),
    ("stairs", 8, (7, 258), (8, 256), ()),
    ("stairs", 16, (127, 259), (100, 257), ()),
    ("donut", 0, (9, 191), (146, 155), ()),
    ("exit", 0, (11, 51), (52, 124), (197, 198)),
)  # fmt: skip
_DOOM = {
    number: Action(move, how, amount)
    for move, amount, *groups in _DOOM_ROWS
    for how, numbers in zip(("use", "walk", "shoot"), groups, strict=True)
    for number in numbers
}
_DOOM_LOCKS = {"blue": (26, 32, 99, 133), "red": (28, 33, 134, 135), "yellow": (27, 34, 136, 137)}
_DOOM |= {n: Action("door", "use", key=key) for key, own in _DOOM_LOCKS.items() for n in own}
_DOOM |= dict.fromkeys((1, 31, 117, 118), Action("door", "use"))
_BY_HAND = (1, 26, 27, 28, 31, 32, 33, 34, 117, 118)  # these open the sector behind the line

_BOOM_STAIRS, _BOOM_LIFT, _BOOM_LOCKED, _BOOM_DOOR = 0x3000, 0x3400, 0x3800, 0x3C00
_BOOM_CEILING, _BOOM_FLOOR, _BOOM_END = 0x4000, 0x6000, 0x8000
_COLOURS = {1: "red", 2: "blue", 3: "yellow", 4: "red", 5: "blue", 6: "yellow"}  # cards, skulls

# A move, which argument gives its amount, and times what.
_HEXEN: dict[int, tuple[str, int, int]] = {
    **dict.fromkeys((11, 12, 13, 14, 202), ("door", 0, 0)),
    **dict.fromkeys((60, 62, 63, 203, 206, 207), ("lift", 0, 0)),
    **dict.fromkeys((74, 75, 243, 244), ("exit", 0, 0)),
    **dict.fromkeys((21, 241), ("lowest", 0, 0)),
    **dict.fromkeys((25, 228), ("above", 0, 0)),
    **dict.fromkeys((24, 242), ("highest", 0, 0)),
    **dict.fromkeys((27, 217), ("stairs", 2, 1)),
    20: ("by", 2, -1), 23: ("by", 2, 1), 239: ("by", 2, 1), 35: ("by", 2, 8), 230: ("by", 2, 8),
    36: ("by", 2, -8), 22: ("below", 0, 0), 26: ("stairs", 2, -1), 238: ("roof", 0, 0),
    250: ("donut", 0, 0), 252: ("ceiling", 0, 0),
}  # fmt: skip
_LOWER_TO_HIGHEST, _NO_ADJUSTMENT = 242, 128
_LOCK_ARGUMENT = {13: 3, 14: 3, 202: 4}

# What is not done, for the notes: a name, then Doom's numbers and Hexen's.
_SKIPPED: tuple[tuple[str, tuple[int, ...], tuple[int, ...]], ...] = (
    ("teleport", (39, 97, 174, 195, 207, 208, 209, 210, 243, 244, 262, 263), (70, 71, 154, 215)),
    ("run scripts", (270, 273, 274, 275, 276, 277), (80, 81, 82, 83, 84, 85, 226)),
    ("crush", (6, 25, 44, 49, 57, 72, 73, 74, 77, 141), (28, 42, 43, 44, 45, 205)),
    ("shut doors", (3, 16, 42, 50, 75, 76, 107, 110, 113, 116), (10, 249)),
    ("change lights", (12, 13, 17, 35, 79, 80, 81, 104, 138, 139), tuple(range(109, 118))),
    ("scroll", (48, 85, 255), (100, 101, 102, 103, 225)),
    ("make slopes or 3D floors", (281, *range(340, 348)), (118, 160, 181)),
    ("make polyobjects", (), tuple(range(1, 9))),
    ("teleport monsters", (125, 126, 264, 265, 266, 267, 268, 269), ()),
)


def action_of(doom: DoomMap, line: Line) -> Action | None:
    if doom.hexen_specials:
        return _hexen(line)
    if _BOOM_STAIRS <= line.special < _BOOM_END:
        return _boom(line.special, line.args[0])
    action = _DOOM.get(line.special)
    return action and replace(action, tag=None if line.special in _BY_HAND else line.args[0])


def purpose_of(doom: DoomMap, line: Line) -> str:
    """What a line without an action was for, to follow "lines that"."""
    found = (row[0] for row in _SKIPPED if line.special in row[2 if doom.hexen_specials else 1])
    return next(found, "do something else")


def _hexen(line: Line) -> Action | None:
    if line.special not in _HEXEN or not line.activation:
        return None
    move, argument, factor = _HEXEN[line.special]
    amount = line.args[argument] * factor
    if line.special == _LOWER_TO_HIGHEST:
        amount = line.args[2] - _NO_ADJUSTMENT
    lock = line.args[_LOCK_ARGUMENT[line.special]] if line.special in _LOCK_ARGUMENT else 0
    key = _COLOURS.get((lock or line.lock) % 128, "")  # 128 more takes a card or a skull
    return Action(move, line.activation, amount, key, line.args[0] or None)


def _boom(special: int, tag: int) -> Action | None:
    """Boom's generalised specials, whose bits say what they do."""
    trigger = special >> 1 & 3
    action = Action("", ("walk", "use", "shoot", "use")[trigger], tag=None if trigger == 3 else tag)
    if special >= _BOOM_FLOOR:
        way = 1 if special & 0x40 else -1
        moves = ("highest", "lowest", "above" if way > 0 else "below", "roof", "roof", "by", "by")
        goal = special >> 7 & 7
        amount = way * {6: 24, 7: 32}.get(goal, 0)
        return None if goal == 5 else replace(action, move=moves[min(goal, 6)], amount=amount)
    if special >= _BOOM_CEILING:
        return replace(action, move="ceiling") if special & 0x3C0 == 0x40 else None
    if special >= _BOOM_DOOR:
        return None if special & 0x40 else replace(action, move="door")
    if special >= _BOOM_LOCKED:
        return replace(action, move="door", key=_COLOURS.get(special >> 6 & 7, ""))
    if special >= _BOOM_LIFT:
        return replace(action, move="lift")
    rise = (4, 8, 16, 24)[special >> 6 & 3]
    return replace(action, move="stairs", amount=rise if special & 0x100 else -rise)
