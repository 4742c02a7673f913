"""What the page and the server say to each other. `static/link.js` is the other end."""

import json
from typing import Annotated, Literal

import msgspec

from greylight.limits import MAX_NAME_CHARACTERS, MAX_PROMPT_CHARACTERS
from greylight.scene.buffers import BUFFERS

Button = Literal[
    "forward", "back", "left", "right", "turn_left", "turn_right", "jump", "fire", "use"
]
Degrees = Annotated[float, msgspec.Meta(ge=-360, le=360)]  # bounds also refuse NaN and infinity
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Scope = Literal["object", "alike"]  # the picked surface, or all of its material and class
Codec = Literal["jpeg", "h264"]

CLOSE_MALFORMED = 1008  # WebSocket's "policy violation"
CLOSE_FULL = 1013  # WebSocket's "try again later"
CLOSE_REPLACED = 4001  # another page has the player now, so this one must not come back unasked
CLOSE_ENDED = 4002  # the game was stopped, and its link will never work again


class _Message(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag=str.lower):
    """JSON with the class's name, in lower case, under "type"."""


class Join(_Message, frozen=True):
    """From the page, first."""

    name: Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARACTERS)] = ""
    token: str | None = None  # from an earlier `Seated`
    left: str | None = None  # the token of this browser's last tab, in case that one has closed
    host: str | None = None  # the host's secret
    video: bool = False  # it can decode H.264
    nearby: bool = False  # it was opened through a loopback address: a hint, which grants nothing


class Video(_Message, frozen=True):
    """From the page: its decoder has stopped. It needs a key frame, or else JPEG from now on."""

    works: bool


class Pong(_Message, frozen=True):
    """From the page, as soon as it gets a `Ping`."""


class Keep(_Message, frozen=True):
    """From the host's page: save the game now."""


class Keys(_Message, frozen=True):
    """From the page, on every press and release: all that is now held."""

    held: frozenset[Button]


class Aim(_Message, frozen=True):
    """From the page: how far the mouse has moved since the last of these."""

    turn: Degrees
    pitch: Degrees


class View(_Message, frozen=True):
    """From the page: what it wants to be shown."""

    classic: bool = False
    split: bool = False
    buffer: str | None = None
    stats: bool = False

    def __post_init__(self) -> None:
        if self.buffer is not None and self.buffer not in BUFFERS:
            raise ValueError("unknown buffer")


class Shown(_Message, frozen=True):
    """From the page: this picture is on the screen."""

    number: int
    held_ms: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 0.0  # since it arrived


class Pick(_Message, frozen=True):
    """From the art panel, as is all of `Art`: a click, in shares of the picture's sides."""

    at: tuple[Share, Share] | None  # None picks nothing


class Reach(_Message, frozen=True):
    scope: Scope


class Restyle(_Message, frozen=True):
    style: str  # a key of `Panel.styles`


class Strength(_Message, frozen=True):
    strength: Share | None  # None goes back to the style's
    held: bool = False  # the slider is still moving: show it, but keep nothing yet


class Wear(_Message, frozen=True):
    prompt: Annotated[str, msgspec.Meta(max_length=MAX_PROMPT_CHARACTERS)]


class Reroll(_Message, frozen=True):
    pass


class Lock(_Message, frozen=True):
    locked: bool


class Reset(_Message, frozen=True):
    pass


class Undo(_Message, frozen=True):
    pass


class Save(_Message, frozen=True):
    """Try again, after a failure. Otherwise every change is saved unasked."""


Art = Pick | Reach | Restyle | Strength | Wear | Reroll | Lock | Reset | Undo | Save
FromPage = Join | Video | Pong | Keep | Keys | Aim | View | Shown | Art


class Picked(msgspec.Struct, frozen=True):
    """A surface, and what it wears."""

    node: str
    material: str
    surface_class: str
    prompt: str | None
    ignored: str | None  # names the prompt's words that mean nothing
    texture: str | None
    seed: int
    locked: bool
    chosen_for: Scope | None  # None where the style decides
    fixed: str | None  # why it cannot be changed


class Panel(_Message, frozen=True):
    """To the host's page, whenever any of it changes."""

    styles: dict[str, str]  # each one's title
    style: str
    strength: float
    strength_is_chosen: bool
    making: int
    can_undo: bool
    file: str
    file_is_made: bool
    unsaved: str | None  # why the last change is not in the file
    problem: str | None  # with this page's last request
    scope: Scope
    picked: Picked | None


class BufferLabel(msgspec.Struct, frozen=True):
    name: str
    title: str
    legend: str


class Hello(_Message, frozen=True):
    """To the page, first."""

    view: View
    hosts: bool  # it may save and invite
    invitation: str | None  # for the host
    is_shared: bool  # the invitation works on other computers
    may_rename: bool
    buffers: tuple[BufferLabel, ...] = tuple(
        BufferLabel(name, buffer.title, buffer.legend) for name, buffer in BUFFERS.items()
    )


class Seated(_Message, frozen=True):
    """To the page, once it has a player."""

    player: str
    token: str


class Ping(_Message, frozen=True):
    """To the page, to time the round trip."""


class Kept(_Message, frozen=True):
    """To the page, in answer to `Keep`."""

    text: str
    failed: bool = False


class Score(msgspec.Struct, frozen=True):
    name: str
    color: str  # as CSS writes it
    score: int
    deaths: int


class Scores(_Message, frozen=True):
    """To the page, whenever any of it changes."""

    goal: str
    winner: str | None
    players: tuple[Score, ...]  # the leader first


class Status(_Message, frozen=True):
    """To the page, whenever any of it changes."""

    level: str = ""
    working: tuple[str, ...] = ()  # slow steps now under way; a second line says more
    warnings: tuple[str, ...] = ()
    failure: str | None = None


class Stats(_Message, frozen=True):
    """To a page that has asked, a few times a second: what the host's frames cost, in ms."""

    stages: dict[str, float]  # in a frame's order
    frames: tuple[float, ...]  # the latest last
    budget_ms: float | None
    step: int  # the budget guard's, from 0 for the best
    steps: int
    network_every: int
    is_classic: bool


class Caption(msgspec.Struct, frozen=True):
    """What is known about one picture."""

    number: int
    tick: int
    looks: tuple[str, ...]  # those really used, left to right
    buffer: str | None
    draw_ms: float
    settled: float
    making: int  # materials still to come
    eye: tuple[float, float, float]
    size: tuple[int, int]  # H.264 adds a row or column to an odd side
    codec: Codec = "jpeg"
    key: bool = True  # it can be decoded without those before it


_decoder = msgspec.json.Decoder(FromPage)


def decode(text: str) -> FromPage:
    """A page's message. Anything else raises `msgspec.DecodeError`."""
    message: FromPage = _decoder.decode(text)
    return message


def encode(message: Hello | Seated | Ping | Kept | Scores | Status | Stats | Panel) -> str:
    # A file name that is not UTF-8 holds code points that JSON cannot carry.
    text = json.dumps(msgspec.to_builtins(message), ensure_ascii=False)
    return text.encode(errors="replace").decode()


def pack_picture(caption: Caption, data: bytes) -> bytes:
    """A binary message: the caption's length in four little-endian bytes, the caption, the data."""
    header = msgspec.json.encode(caption)
    return len(header).to_bytes(4, "little") + header + data
