"""One cloud as the state leaves it: carved, marked by bullets, and run through its programs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np

from greylight.arrays import Array
from greylight.level.clouds.skin import bulk_bounds
from greylight.level.value import Cloud
from greylight.render.marks import RADIUS_M
from greylight.render.splats import stock as s
from greylight.render.splats.blots import Batch
from greylight.render.view import View
from greylight.scene import splat_effects
from greylight.scene.splat_effects import Now, Seen
from greylight.splats.value import Splats
from greylight.world import marks
from greylight.world.state import Hole

MARK_AHEAD_M = 0.3  # a mark is drawn so much nearer: it lies on the collider, among the splats
_STOCKS: WeakKeyDictionary[Splats, s.Stock] = WeakKeyDictionary()


class Shown:
    def __init__(self, cloud: Cloud) -> None:
        if cloud.splats not in _STOCKS:
            _STOCKS[cloud.splats] = s.stock_of(cloud.splats)
        self.cloud, self._stock = cloud, _STOCKS[cloud.splats]
        self._bounds = bulk_bounds(cloud.splats)
        self._carved: tuple[tuple[Hole, ...], Array] = (), self._stock.rows
        self._marked: tuple[object, Array] = None, np.zeros(0, marks.RECORD)

    def batch(self, view: View, now: Now, program: Callable[[Seen], None] | None) -> Batch:
        """A program of the user's may move a splat anywhere, so nothing is culled for one."""
        cloud, rows, harmonics = self.cloud, self._rows(now.holes), self._stock.harmonics
        margin_m = np.inf if program else sum(map(splat_effects.reach_m, cloud.effects))
        spans = self._stock.select(view.eye, view.planes, view.focal, margin_m)
        if not (program or cloud.effects):
            return Batch(cloud.id, rows, harmonics, spans)
        which, lengths = _numbers(spans), spans[:, 1] - spans[:, 0]
        rows = rows.take(which, axis=0)
        with self._opened(rows) as seen:
            for effect in cloud.effects:
                splat_effects.apply(effect, seen, now)
            if program:
                program(seen)
        packed = lengths.cumsum()[:, None] - lengths[:, None] * [1, 0]
        return Batch(cloud.id, rows, harmonics.take(which, axis=0), packed)

    def marks(self, view: View) -> Batch:
        """Dark discs, each brought towards the eye and shrunk alike, so that it looks the same."""
        found = self._marks(view.snapshot.marks, view.snapshot.holes)
        offsets, normals = found["position"] - view.eye, found["normal"]
        kept = np.maximum(1 - MARK_AHEAD_M / (np.linalg.norm(offsets, axis=1) + 1e-9), 0.5)
        rows = np.zeros((len(found), s.COLUMNS), np.float32)
        rows[:, :3], rows[:, s.COLOR : s.NOISE] = view.eye + offsets * kept[:, None], 0.04
        rows[:, s.OPACITY] = 0.9 * (np.einsum("ij,ij->i", offsets, normals) < 0)
        for column, (i, j) in enumerate(s.PAIRS, s.COVARIANCE):
            rows[:, column] = (kept * RADIUS_M / 2) ** 2 * (
                (i == j) - normals[:, i] * normals[:, j]
            )
        plain = np.zeros((len(rows), 0, 3), np.float32)
        return Batch(self.cloud.id, rows, plain, np.array([[0, len(rows)]]))

    def _marks(self, pages: tuple[bytes, ...], holes: tuple[Hole, ...]) -> Array:
        if self._marked[0] != (pages, holes):
            found = marks.records(pages)
            found = found[found["id"] == self.cloud.id]
            for hole in holes:
                found = found[hole.depths(*found["position"].T) <= 0]
            self._marked = (pages, holes), found
        return self._marked[1]

    def _rows(self, holes: tuple[Hole, ...]) -> Array:
        """Only the holes that are new are carved, unless it is shown another history."""
        (known, rows), stock = self._carved, self._stock
        if holes[: len(known)] != known:
            known, rows = (), stock.rows
        for hole in holes[len(known) :]:
            rows = rows.copy() if rows is stock.rows else rows
            which = _numbers(stock.around(np.array(hole.centre), hole.radius + splat_effects.RIM_M))
            near = rows[which]
            with self._opened(near) as seen:
                splat_effects.carve_hole(seen, hole)
            rows[which] = near
        self._carved = holes, rows
        return rows

    @contextmanager
    def _opened(self, rows: Array) -> Iterator[Seen]:
        """Columns are copied apart, since NumPy is several times faster along one than across."""
        columns = rows.T.copy()
        position, color = columns[:3].T, columns[s.COLOR : s.NOISE].T
        opacity, size, noise = (columns[k] for k in (s.OPACITY, s.SPREAD, s.NOISE))
        yield Seen(position, color, opacity, size, noise, self.cloud.name, self._bounds.copy())
        growth = columns[s.SPREAD] / np.maximum(rows[:, s.SPREAD], 1e-20)
        columns[s.COVARIANCE : s.OPACITY] *= growth * growth
        np.minimum(columns[s.OPACITY], 1, out=columns[s.OPACITY])
        rows[:] = columns.T


def _numbers(spans: Array) -> Array:
    """Every row in the spans."""
    lengths = spans[:, 1] - spans[:, 0]
    return np.asarray(np.repeat(spans[:, 1] - lengths.cumsum(), lengths) + np.arange(lengths.sum()))
