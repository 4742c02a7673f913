"""A level's weathering. After an edit a sketch stands in, while the background bakes it anew."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.light.embree import RayScene
from greylight.light.weathering import plain_stains, weathering
from greylight.render.rack import ATLAS, SKETCH, Stains, stains_texture
from greylight.render.transfer import write_texture
from greylight.scene.charts import Chart, Charts, find_charts
from greylight.scene.mesh import SceneMesh

SKETCH_SIDE = 160  # texels across, for all that has changed: a few hundredths of a second
PAUSE_S = 0.3  # before baking, in which a drag sends its next edit


class _Baked(NamedTuple):
    """The last weathering that was finished, of this level or of one before some edits."""

    key: tuple[object, ...]
    stains: Stains
    starts: dict[bytes, int]  # each shape's first vertex


def _bake(
    mesh: SceneMesh, scene: RayScene, seed: int, stop: threading.Event
) -> tuple[Charts, Array]:
    """On one thread, so that drawing keeps the others."""

    def each(bake: Callable[[Chart], None], charts: Iterable[Chart]) -> None:
        for chart in charts:
            if stop.is_set():
                raise CancelledError
            bake(chart)

    if stop.wait(PAUSE_S):
        raise CancelledError
    charts = find_charts(mesh)
    return charts, weathering(scene.rays, charts, seed, each)


class Ageing:
    """Nothing is baked until `stains` is called, which a plain greybox never needs."""

    def __init__(
        self, mesh: SceneMesh, scene: RayScene, seed: int, earlier: "Ageing | None" = None
    ) -> None:
        self._mesh, self._scene, self._seed = mesh, scene, seed
        self._key = scene, seed, [surface.piece.shape for surface in mesh.surfaces]
        self._baked: _Baked | None = earlier._baked if earlier else None
        self._pool: ThreadPoolExecutor = (
            earlier._pool if earlier else ThreadPoolExecutor(1, "greylight-weathering")
        )
        self._stop, self._waits = threading.Event(), True
        self._sketch: Stains | None = None
        self._job: Future[tuple[Charts, Array]] | None = None
        if earlier:
            earlier._stop.set()

    @property
    def settled(self) -> bool:
        return self._sketch is None

    def begin_frame(self, wait: bool) -> None:
        """The stains change only here, so that all of a frame's pictures agree."""
        self._waits = wait
        if self._job and (wait or self._job.done()):
            job, self._job, self._sketch = self._job, None, None
            self._keep(*(job.result() if job.done() else self._bake_now()))

    def stains(self) -> Stains:
        if self._sketch:
            return self._sketch
        if self._baked and self._baked.key == self._key:
            return self._baked.stains
        if self._waits or not self._baked:
            return self._keep(*self._bake_now())
        self._sketch = self._sketched(self._baked)
        self._job = self._pool.submit(_bake, self._mesh, self._scene, self._seed, self._stop)
        return self._sketch

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown(wait=False)

    def _bake_now(self) -> tuple[Charts, Array]:
        self._stop.set()
        charts = find_charts(self._mesh)
        return charts, weathering(self._scene.rays, charts, self._seed)

    def _keep(self, charts: Charts, atlas: Array) -> Stains:
        mesh, texture = self._mesh, stains_texture(atlas, plain_stains(self._seed))
        layers = np.full(len(mesh.positions), ATLAS, np.uint8)
        stains = Stains(texture, charts.frames, charts.places, charts.posts, layers)
        starts = np.searchsorted(mesh.vertex_surface, np.arange(len(mesh.surfaces))).tolist()
        self._baked = _Baked(self._key, stains, dict(zip(self._key[2], starts, strict=True)))
        return stains

    def _sketched(self, baked: _Baked) -> Stains:
        """What the edit left keeps its old weathering, and the rest is baked coarsely."""
        mesh, old = self._mesh, baked.stains
        starts = np.array([baked.starts.get(shape, -1) for shape in self._key[2]], np.int64)
        firsts = np.searchsorted(mesh.vertex_surface, np.arange(len(starts)))
        new = (starts < 0)[mesh.vertex_surface]
        was = (np.arange(len(new)) + (starts - firsts)[mesh.vertex_surface])[~new]
        frames, places, posts = (
            np.zeros((len(new), *own.shape[1:]), own.dtype)
            for own in (old.frames, old.places, old.posts)
        )
        frames[~new], places[~new] = old.frames.take(was, 0), old.places.take(was, 0)
        posts[~new] = old.posts[was]
        if new.any():
            changed = SceneMesh.of([mesh.surfaces[index] for index in np.flatnonzero(starts < 0)])
            charts = find_charts(changed, (SKETCH_SIDE,))
            atlas = weathering(self._scene.rays, charts, self._seed)
            write_texture(old.texture, atlas, layer=SKETCH)
            frames[new], posts[new] = charts.frames, charts.posts
            places[new] = charts.places * (SKETCH_SIDE / old.texture.width)
        layers = np.where(new, SKETCH, ATLAS).astype(np.uint8)
        return Stains(old.texture, frames, places, posts, layers)
