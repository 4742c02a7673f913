"""Drawing a cloud and stepping it toward a view, on all the CPU's cores."""

from itertools import pairwise

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.train.splats.cloud import ROW, Cloud, Lesson, aligned
from greylight.train.splats.raster.descent import descend
from greylight.train.splats.raster.projection import (
    DEPTH_BITS,
    MOST_TILES,
    PAIR_BITS,
    TILE,
    list_pairs,
    project,
)
from greylight.train.splats.raster.tiles import BLOCKS, PLANES, Pairs, compare_tiles, draw_tiles
from greylight.train.splats.views import Pinhole, View
from greylight.workers import CORES, run_all, spans

JOBS = 6 * CORES  # in each pass: enough to even out the cores, and few enough to cost little


class CpuFitter:
    """The result does not depend on the number of cores."""

    name = "cpu"

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self._states = aligned(JOBS, BLOCKS * PLANES, ROW)
        self._blots, self._sources = aligned(0, ROW), np.zeros(0, np.int32)
        self._totals = aligned(0, ROW)

    def picture(self, camera: Pinhole) -> Array:
        """(H, W, 4) float32, premultiplied."""
        pairs, _ = self._pairs(camera)
        picture = np.empty((camera.size[1], camera.size[0], 4), np.float32)
        run_all(lambda job: draw_tiles(pairs, *job, picture), self._tile_jobs(pairs))
        return picture

    def step(self, view: View, lesson: Lesson) -> None:
        (pairs, ranges), camera = self._pairs(view.camera), view.camera
        run_all(
            lambda job: compare_tiles(pairs, *job, view.pixels, lesson.background),
            self._tile_jobs(pairs),
        )
        run_all(
            lambda part: descend(self.cloud, camera, pairs, self._sources, *part, lesson.rates),
            ranges,
        )

    def _tile_jobs(self, pairs: Pairs) -> list[tuple[Array, Array]]:
        """The fullest tiles come first, so that the last job to end is a short one."""
        tiles = np.argsort(-np.diff(pairs.starts))
        return list(zip(np.array_split(tiles, JOBS), self._states, strict=True))

    def _pairs(self, camera: Pinhole) -> tuple[Pairs, list[tuple[int, int]]]:
        """Also ranges of the pairs that share no splat, the longest first."""
        across, down = (-(-side // TILE) for side in camera.size)
        if across * down > MOST_TILES:  # a photograph keeps to the area of `size`, not its sides
            raise GreylightError("A view of {}×{} is too large. Lower --size.".format(*camera.size))
        values, harmonics, *_ = self.cloud
        if len(self._blots) < len(values):
            self._blots = aligned(2 * len(values), ROW)
            self._sources = np.zeros(len(self._blots), np.int32)
        blots, sources, parts = (
            self._blots,
            self._sources,
            spans(len(values), len(values) // JOBS + 1),
        )
        found = run_all(
            lambda part: project(values, harmonics, camera, part.start, part.stop, blots, sources),
            parts,
        )
        firsts = np.cumsum([0, *(count for _, count in found)]).tolist()
        if (count := firsts[-1]) > 1 << PAIR_BITS:
            raise GreylightError("One view has too many splats in it. Lower --splats or --size.")
        if len(self._totals) < count:
            self._totals = aligned(2 * count, ROW)
        keys, owners = np.empty(count, np.uint64), np.empty(count, np.int32)
        for part, (end, _), first in zip(parts, found, firsts, strict=False):
            list_pairs(blots, part.start, end, first, across, keys, owners)
        keys.sort()
        tiles = np.arange(across * down, dtype=np.uint64) << np.uint64(DEPTH_BITS + PAIR_BITS)
        starts = np.append(keys.searchsorted(tiles), count)
        pairs = Pairs(blots, keys, starts, owners, np.zeros(count, np.int64), self._totals)
        return pairs, sorted(pairwise(firsts), key=lambda ends: ends[0] - ends[1])
