"""What the editor's page and the host say over `/edit/socket?key=KEY`, as JSON.

The page says `Hello`, and hears `Schema`, `Document` and `Findings`; the last two again whenever
they change. Every request with an `id` is answered by a `Document` whose `ack` is that id or a
later one, after a `Refused` if it failed. `Probe` is answered by `Heights` instead.

A message longer than `PART_BYTES` as UTF-8 is sent as binary frames of exactly that length, and a
shorter one, perhaps empty, to end it. So the server's small cap on a frame holds for every socket.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from greylight.arrays import Vec3
from greylight.level.schema import Degrees, Metres, PlanPoint
from greylight.limits import MAX_EDIT_CHANGES, MAX_ENTITIES

PART_BYTES = 8_000
CLOSE_NOT_HOST = 4003  # the secret is wrong, so trying again is useless

Names = Annotated[tuple[str, ...], Meta(max_length=MAX_ENTITIES)]
Severity = Literal["error", "warning"]  # with an error, the game keeps the last good level


class _Message(Struct, frozen=True, forbid_unknown_fields=True, tag=str.lower):
    """JSON with the class's name, in lower case, under "type"."""


class _Request(_Message, frozen=True, kw_only=True):
    id: int = 0  # counts up from 1. One that its page has sent before is not done again


# From the page.


class Hello(_Message, frozen=True):
    host: str | None = None  # the host's secret
    page: Annotated[str, Meta(max_length=64)] = ""  # random, and the same after a lost connection


class Change(Struct, frozen=True, forbid_unknown_fields=True):
    """`set` and `insert` make any table or list that is missing on the way.

    `set` keeps the text of all that stays equal, so a whole outline or table may be sent.
    `insert` and `remove` end their path with an index; inserting at the length appends.
    """

    op: Literal["set", "unset", "insert", "remove"]
    path: Annotated[tuple[str | int, ...], Meta(min_length=1, max_length=6)]
    value: Any = None  # setting null is `unset`


class Edit(_Request, frozen=True, kw_only=True):
    """One undo step: all of its changes, in order, or none.

    Edits may be sent without waiting. One is refused if, since `base`, anything but this page's
    own edits changed the draft, or one of those was refused.

    The host adds what follows from it, and never moves a room or an entity in its list: wiring
    and choices follow a new name and go with what is removed, a numbered name that they use is
    written down before it can shift, and a first light is followed by the placed ones.
    """

    base: int  # the `revision` that the page had last heard
    changes: Annotated[tuple[Change, ...], Meta(max_length=MAX_EDIT_CHANGES)]
    label: Annotated[str, Meta(max_length=200)] = ""
    merge: bool = False  # joins the last step, if that is this page's and has the same label


class Undo(_Request, frozen=True):
    pass


class Redo(_Request, frozen=True):
    pass


class Save(_Request, frozen=True):
    overwrite: bool = False  # needed while `Document.conflict`


class Revert(_Request, frozen=True):
    """Back to the file as it is on disk now. It can be undone."""


class Recover(_Request, frozen=True):
    """The answer to `Document.recovery`. Taking it can be undone."""

    take: bool = True


class Adopt(_Request, frozen=True, kw_only=True):
    """Make `Other`s the file's own, under the same names, at the end of its entities."""

    names: Names


class Drop(_Request, frozen=True, kw_only=True):
    """Leave `Other`s out of the level."""

    names: Names


class Put(_Message, frozen=True):
    """Play from here."""

    at: Annotated[tuple[Metres, ...], Meta(min_length=2, max_length=3)]  # feet, or [x, z]
    yaw: Degrees = 0.0


class Probe(_Request, frozen=True, kw_only=True):
    """Asks for the height of the floor that the map shows at each [x, z]."""

    points: Annotated[tuple[PlanPoint, ...], Meta(max_length=MAX_ENTITIES)]
    below: Metres | None = None  # as for `Backdrop.url`


FromPage = Hello | Edit | Undo | Redo | Save | Revert | Recover | Adopt | Drop | Put | Probe


# From the host.

FieldType = Literal[
    "number", "integer", "bool", "text",
    "choice",  # one of `choices`
    "color",  # "#rrggbb"; a file may also hold "#rgb" or linear [r, g, b]
    "point",  # [x, y, z]: a place
    "vector",  # [x, y, z]: a direction or an offset
    "plan",  # [x, z]
    "size",  # [x, y, z], or one number for all three
    "outline",  # [[x, z], ...]
    "material",  # one of `Schema.materials`, or a key of the file's `material` table
    "key",  # the name of a key entity
    "targets",  # a name, or a list of names, of doors, lifts, lamps and what has `health`
]  # fmt: skip


class Field(Struct, frozen=True):
    key: str
    type: FieldType
    help: str
    default: Any = None  # None: there is none, or `help` says what it depends on
    required: bool = False
    min: float | None = None
    max: float | None = None
    choices: tuple[str, ...] = ()


class Kind(Struct, frozen=True):
    help: str
    fields: tuple[Field, ...]


class Schema(_Message, frozen=True):
    entities: dict[str, Kind]
    tables: dict[str, tuple[Field, ...]]  # level, room, material, sun, sky, game, dress, amend
    styles: tuple[str, ...]
    default_style: str
    classes: tuple[str, ...]
    materials: tuple[str, ...]  # built in, so they need no table
    material_kinds: tuple[str, ...]  # words that a `prompt` understands
    step_m: float  # the highest that a player walks up
    jump_m: float
    player: tuple[float, float]  # radius and height


class Document(_Message, frozen=True):
    revision: int
    ack: int  # the last `id` of this page's that has been dealt with
    data: dict[str, Any]  # the TOML, which a text editor may have left in any shape
    names: dict[str, list[str]]  # for "room" and "entity": each one's name, given or numbered
    dirty: bool
    can_undo: bool
    can_redo: bool
    undo_label: str
    redo_label: str
    file: str
    made: bool  # else `file` is the name that the first save will take
    read_only: bool
    conflict: bool  # the file changed on disk under unsaved edits: `Save(overwrite)` or `Revert`
    recovery: str | None  # a sentence that offers an earlier run's unsaved draft: `Recover`


class Problem(Struct, frozen=True):
    severity: Severity
    text: str
    table: str | None = None  # "room", "entity", "dress", "material", "sun", ...
    index: int | None = None
    key: str | None = None
    at: PlanPoint | None = None
    name: str | None = None  # of the `Other`, or the `material` or `amend` table, that it is about


class Other(Struct, frozen=True):
    """An entity that the file does not hold."""

    name: str
    kind: str
    origin: Literal["imported", "placed"]
    at: Vec3
    size: Vec3  # of its bounds along the world's axes
    yaw: float
    adoptable: bool  # else it has a shape of its own: set ["amend", name, key] for a key of `amend`
    amend: dict[str, Any]  # the keys that an `amend` table may give it, with their present values
    key: str | None = None
    targets: tuple[str, ...] = ()
    workable: bool = False  # it may be a target
    color: str | None = None


class Backdrop(Struct, frozen=True):
    url: str  # of a PNG, clear where there is nothing. Add "&below=Y" to hide floors above Y
    bounds: tuple[float, float, float, float]  # least x, least z (its top left), most x, most z
    heights: tuple[float, float]  # the source's lowest and highest


class Findings(_Message, frozen=True):
    """Follows a `Document` once its level is built, and again if anything is out of reach."""

    revision: int
    problems: tuple[Problem, ...] = ()
    others: tuple[Other, ...] = ()
    backdrop: Backdrop | None = None
    running: bool = True  # the game has this revision's level


class Heights(_Message, frozen=True):
    id: int
    heights: tuple[float | None, ...]  # None where there is no floor


class Player(Struct, frozen=True):
    name: str
    at: Vec3
    yaw: float
    color: int
    host: bool  # `Put` moves this one


class Players(_Message, frozen=True):
    players: tuple[Player, ...]


class Notice(_Message, frozen=True):
    """What a request did besides what it asked."""

    text: str


class Refused(_Message, frozen=True):
    id: int
    text: str


ToPage = Schema | Document | Findings | Heights | Players | Notice | Refused

_decoder = msgspec.json.Decoder(FromPage)


def decode(data: str | bytes) -> FromPage:
    """A page's message. Anything else raises `msgspec.DecodeError`."""
    message: FromPage = _decoder.decode(data)
    return message


def encode(message: ToPage) -> str:
    return msgspec.json.encode(message).decode()
