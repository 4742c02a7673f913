"""What a bot remembers between ticks. It is saved and hashed with its player."""

from typing import Annotated

from msgspec import Meta, Struct

Number = Annotated[int, Meta(ge=-(2**62), le=2**62)]
Metres = Annotated[float, Meta(ge=-1e9, le=1e9)]
Degrees = Annotated[float, Meta(ge=-180.0, le=180.0)]
Point = tuple[Metres, Metres, Metres]


class Mind(Struct, frozen=True, forbid_unknown_fields=True):
    """Every field has a default, which is a bot that has just joined.

    Numbers that name something may come from another version of the mesh, so each is checked
    where it is used, and one that names nothing is dropped.
    """

    # What its hands do, until it thinks again.
    think_at: Number = 0
    goto: Point | None = None
    pace: Annotated[float, Meta(ge=0.0, le=1.0)] = 1.0
    look: Point | None = None  # else at its foe, else where it is going
    miss: tuple[Degrees, Degrees] = (0.0, 0.0)  # how far its aim is off, in yaw and pitch
    fire: bool = False
    use: bool = False
    jump: bool = False

    # What it is about.
    errand: Number = 0  # an entity's id, or the number of a landmark as -1, -2, ...; 0 is none
    errand_until: Number = 0
    leap: Number = -1  # the drop, jump or ride that it is making
    leap_since: Number = 0
    aloft: bool = False  # it has left the ground, or boarded
    foe: Number = 0  # the id of the player whom it sees
    foe_since: Number = 0

    # How it notices that it is stuck, and gets away.
    anchor: Point | None = None
    anchor_since: Number = 0
    wander_until: Number = 0
