"""The host's state as a guest knows it, rebuilt from updates of which none is trusted."""

import numpy as np

from greylight.level.value import Level
from greylight.limits import MAX_SAVE_BYTES, MAX_STRAY_M
from greylight.net import delta
from greylight.net.protocol import Dropped, Marks, Own, Status, Update, Why, inflated, need
from greylight.net.view import FAST_M_S, Inspector, View
from greylight.world import marks
from greylight.world.state import Player

MAX_MARKS = MAX_SAVE_BYTES // marks.RECORD.itemsize  # no world that can be saved has more


class Replica:
    def __init__(self, level: Level) -> None:
        self.pages: tuple[bytes, ...] = ()
        """The marks. They outlast a connection, and all else is replaced on the next."""
        self.view: View | None = None
        self.me: Player | None = None
        self.status: Status | None = None
        self.done = 0
        self._inspector = Inspector(level)
        self._keys = {key.id for key in level.of_kind("key")}
        self._surfaces = frozenset(node.id for node in level.nodes)

    def restart(self, same_game: bool) -> None:
        self.view = self.me = self.status = None
        self.pages = self.pages if same_game else ()

    def update(self, update: Update, name: str) -> View:
        view, first_mark, packed = delta.decode(self.view, update.shared)
        self._inspector.check(view)
        own, status = update.own, update.status or self.status
        need(status is not None and name in view.names, "it says nothing of this player")
        assert status is not None
        need(_in_range(own, status), "a number is out of range")
        need(self._keys.issuperset(status.keys), "it gives a key that the level lacks")
        id = list(view.poses)[view.names.index(name)]
        if packed and first_mark == marks.count(self.pages):  # else older ones are still to come
            self._extend(packed)
        self.view, self.status, self.done = view, status, own.done
        self.me = Player(
            name, id, own.position, own.yaw, own.pitch, status.home, status.home_yaw,
            own.velocity, own.ground_y, own.next_shot, health=status.health, ammo=status.ammo,
            keys=status.keys, stride=own.stride, using=own.using,
        )  # fmt: skip
        return view

    def add_marks(self, message: Marks) -> None:
        if message.start != marks.count(self.pages):
            raise Dropped(Why.STALLED, "some marks are missing")
        self._extend(inflated(message.deflated))

    def _extend(self, packed: bytes) -> None:
        more = delta.unpacked_marks(packed)
        need(self._surfaces.issuperset(more["id"].tolist()), "a mark is on no surface")
        need(marks.count(self.pages) + len(more) <= MAX_MARKS, "it has too many marks")
        self.pages = marks.extended(self.pages, more.tobytes())


def _in_range(own: Own, status: Status) -> bool:
    """NaN is not."""
    limits = (
        ((*own.position, *status.home, own.ground_y or 0.0), MAX_STRAY_M),
        (own.velocity, FAST_M_S),
        ((own.yaw, status.home_yaw, 2 * own.pitch, 180 * own.stride), 180.001),
    )
    return all((np.abs(values) <= limit).all() for values, limit in limits)
