"""What a play server drives: a world of its own (`Table`) or one that it has joined (`Guest`)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from greylight.level.value import Level
from greylight.scene.snapshot import Snapshot
from greylight.world.inputs import Input


@dataclass(eq=False)
class Place:
    """One connection's hold on a player."""

    name: str  # of the player, which may differ from the one asked for
    token: str  # shown again, it gets this player back
    lost: bool = False  # a newer connection has shown the token, or the rules refused the join


class Session(Protocol):
    """`sit` and `stand` are quick, and any thread may call them. One thread calls the rest."""

    @property
    def level(self) -> Level:
        """The newest, in the look that the host has chosen."""

    @property
    def played(self) -> Level:
        """The one that the last tick's snapshot is of. An edit replaces it, and a look does not."""

    def sit(self, name: str, token: str | None = None) -> Place:
        """The player is in a snapshot soon after. Raises `GreylightError` if there is no room."""

    def stand(self, place: Place) -> None:
        """The connection has ended. The player is kept for its token."""

    def can_fire(self, name: str) -> bool:
        """Whether the weapon is ready in the next tick. False for a player who is not in play."""

    def tick(self, inputs: Mapping[str, Input]) -> Snapshot:
        """Advance 1/64 s with the inputs of those who sat here, and return what to draw."""


class Wire(Protocol):
    """A WebSocket, as far as the host needs one."""

    async def receive(self) -> bytes | None:
        """The next binary message: None once closed, and b"" for a text message."""

    async def send(self, data: bytes) -> None: ...

    async def close(self, code: int, reason: str) -> None: ...
