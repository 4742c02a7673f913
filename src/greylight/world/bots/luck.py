"""A bot's dice. Each decision has its own, so that no two go together."""

from enum import IntEnum, auto


class Die(IntEnum):
    AMBITION = auto()
    CURIOSITY = auto()
    THRIFT = auto()
    PICKUP = auto()
    FAR_THING = auto()
    ORDER = auto()
    CONTROL = auto()
    LANDMARK = auto()
    GIVING_UP = auto()
    SPOT = auto()
    WANDER = auto()
    MISS = auto()
    BURST = auto()
    SIDE = auto()
    STAND = auto()


DICE = len(Die) + 1
