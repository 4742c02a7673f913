"""From a view's samples to their light hints: bounce, a glossy lobe and a mirror ray."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.lanes import WIDTH, load, spread, store
from greylight.light.cache import ProbeCache
from greylight.light.harmonics import COEFFICIENTS, MATTE_BANDS, TERMS, basis
from greylight.light.lattice import Scratch, Stencils, locate
from greylight.light.legacy import Legacy
from greylight.light.mirrors import reflected, trace_mirrors, traced
from greylight.light.remains import Remains
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import along, put, row, scale, sub, unit
from greylight.scene.samples import Samples
from greylight.workers import run_all, spans

MIRROR_COARSER = 2  # what a mirror ray hits takes its bounce from coarser probes
STAND_IN_COARSER = 2  # while fine probes are traced, these few stand in
# Jobs are of fixed sizes, whatever the cores, so that every machine draws the same picture.
ROWS_A_JOB, RAYS_A_JOB = 12, 500
BLANK = COEFFICIENTS  # a column after a probe's harmonics: 1 if it has none yet
URGENT_DRAWS = 8  # after a break or an edit, so that it holds for each of a host's viewers


class Hints(NamedTuple):
    """Per point, all float32. Light is radiance: what matte white, or a perfect mirror, shows."""

    bounce: Array  # (N, 3)
    lobe: Array  # (N, 3) the probes' light about the reflected direction
    mirror: Array  # (N, 4) light along the reflected ray, then its length; 0 long if not traced
    quality: Array  # (N, 3), as in `Stencils`
    settled: float


@dataclass(eq=False)
class _Query:
    """Some points, the probes that they need, and what those have given so far."""

    points: Samples
    stencils: Stencils
    probes: Array  # (K, 32): the harmonics and BLANK, for each of the stencils' keys
    missing: Array  # (K,) bool
    light: Array  # (N, 7): bounce, lobe, and the share of the stencil that was ready

    @property
    def blank(self) -> Array:
        """(K,) bool: missing, with nothing from before a break to stand in."""
        return self.probes[:, BLANK] > 0


@inlined_kernel
def _look_up(mixed: Array, way: Vec3, first: float, second: float) -> Vec3:
    terms = basis(way, first, second)
    red = green = blue = 0.0
    for term in range(TERMS):
        red += mixed[term] * terms[term]
        green += mixed[TERMS + term] * terms[term]
        blue += mixed[2 * TERMS + term] * terms[term]
    return max(red, 0.0), max(green, 0.0), max(blue, 0.0)


@kernel
def _evaluate(
    points: Samples, eye: Vec3, stencils: Stencils, probes: Array, mixed: Array, out: Array
) -> None:
    for index in range(len(points.range)):
        low = high = spread(0.0)
        for cell in range(stencils.cells[index]):
            for corner in range(8):
                probe, weight = (
                    stencils.probes[index, cell, corner],
                    stencils.weights[index, cell, corner],
                )
                low += load(probes, 2 * probe) * weight
                high += load(probes, 2 * probe + 1) * weight
        store(mixed, 0, low)
        store(mixed, 1, high)
        out[index, 6] = 1.0 - mixed[BLANK]
        if points.range[index] <= 0.0:
            continue
        normal, roughness = row(points.normal, index), points.roughness[index]
        lobe = _look_up(mixed, normal, MATTE_BANDS[0], MATTE_BANDS[1])
        put(out, index, 0, lobe)
        if roughness < 1.0:  # a rough lobe is wider, and leans from the mirror towards the normal
            width = roughness * roughness
            way = reflected(
                unit(sub(eye, row(points.position, index))), normal, row(points.plane, index)
            )
            way = unit(along(scale(way, 1.0 - width), normal, width))
            lobe = _look_up(mixed, way, 0.9 - 0.23 * width, 0.65 - 0.4 * width)
        put(out, index, 3, lobe)


class HintSource:
    """Light hints for one stage, from any camera and in any state."""

    def __init__(self, stage: Stage, remains: Remains, seed: int) -> None:
        self.cache = ProbeCache(stage, remains, seed)
        self._gone: frozenset[int] = frozenset()
        self._urgent = 0

    @property
    def stage(self) -> Stage:
        return self.cache.stage

    def inherit(self, earlier: "HintSource", legacy: Legacy) -> None:
        """Before the first draw: take what still holds of the light from before an edit."""
        self.cache.inherit(earlier.cache, legacy)
        self._urgent = URGENT_DRAWS

    def follow(self, broken: frozenset[int]) -> None:
        """Before each draw: which props and walls are gone."""
        self._urgent = URGENT_DRAWS if broken != self._gone else max(self._urgent - 1, 0)
        self._gone = broken
        self.cache.follow(broken)

    def hints(self, samples: Samples, eye: Vec3, now: Switches, wait: bool) -> Hints:
        """One hint a sample, row by row. Without `wait`, missing probes are only asked for."""
        points, width = samples.flat(), samples.range.shape[1]
        glossy = np.flatnonzero(traced(points))
        found, hits = np.zeros((len(glossy), 4), np.float32), Samples.zeros(len(glossy))

        direct, mirrored = Stencils.empty(len(points.range)), Stencils.empty(len(glossy))
        stage, sight = self.stage, (self.stage.rays, now.doors)

        def look(run: slice) -> None:
            locate(*sight, points, run.start, run.stop, 0, direct, Scratch.empty(width))

        def reflect(run: slice) -> None:
            trace_mirrors(stage, now, points, glossy[run], width, eye, found[run], hits.take(run))
            locate(*sight, hits, run.start, run.stop, MIRROR_COARSER, mirrored, Scratch.empty())

        run_all(look, spans(len(points.range), ROWS_A_JOB * width))
        # Reading the probes is one core's work, so the others trace mirror rays meanwhile.
        jobs: list[Callable[[], Any]] = [partial(self._query, points, direct, eye, now)]
        jobs += [partial(reflect, run) for run in spans(len(glossy), RAYS_A_JOB)]
        seen: _Query = run_all(lambda job: job(), jobs)[0]
        queries = [seen, bounced := self._query(hits, mirrored, eye, now)]
        settled = self._settle(queries, eye, now) if wait else self._stand_in(queries, eye, now)
        found[:, :3] += hits.albedo * bounced.light[:, :3]
        mirror = np.zeros((len(points.range), 4), np.float32)
        mirror[glossy] = found
        return Hints(
            seen.light[:, :3].copy(),
            seen.light[:, 3:6].copy(),
            mirror,
            seen.stencils.quality,
            settled,
        )

    def _query(self, points: Samples, stencils: Stencils, eye: Vec3, now: Switches) -> _Query:
        stencils = stencils.trimmed()
        probes = np.zeros((len(stencils.keys), 2 * WIDTH), np.float32)
        light = np.zeros((len(points.range), 7), np.float32)
        query = _Query(points, stencils, probes, np.ones(len(probes), bool), light)
        self._read(query, slice(None), eye, now)
        return query

    def _read(self, query: _Query, asked: slice | Array, eye: Vec3, now: Switches) -> None:
        query.probes[asked, :BLANK], ready, known = self.cache.read(query.stencils.keys[asked], now)
        query.missing[asked], query.probes[asked, BLANK] = ~ready, ~known
        mixed = np.empty(2 * WIDTH, np.float32)
        _evaluate(query.points, eye, query.stencils, query.probes, mixed, query.light)

    def _settle(self, queries: list[_Query], eye: Vec3, now: Switches) -> float:
        """Each query keeps what it has read, so it settles even if the cache cannot hold it all."""
        while queries := [query for query in queries if query.missing.any()]:
            self.cache.trace(_by_need(queries))
            for query in queries:
                self._read(query, np.flatnonzero(query.missing), eye, now)
        return 1.0

    def _stand_in(self, queries: list[_Query], eye: Vec3, now: Switches) -> float:
        """Fill what is missing from coarse probes, and ask for those and then the nearest rest."""
        waiting = [query for query in queries if query.missing.any()]
        if not waiting:
            return 1.0

        def coarsely(query: _Query) -> tuple[Array, _Query]:
            short = np.flatnonzero(query.light[:, 6] < 1.0)
            points, stencils = query.points.take(short), Stencils.empty(len(short))
            given = 0, len(short), STAND_IN_COARSER, stencils, Scratch.empty()
            locate(self.stage.rays, now.doors, points, *given)
            return short, self._query(points, stencils, eye, now)

        # At the start, and where a break has laid something bare, the picture would flash dark.
        if self._urgent or not len(self.cache):
            self.cache.trace(_by_need([coarsely(query)[1] for query in waiting], blank=True))

        def fill(query: _Query) -> _Query:
            short, coarse = coarsely(query)
            ready = query.light[short, 6:]
            both = query.light[short, :6] + (1.0 - ready) * coarse.light[:, :6]
            query.light[short, :6] = both / np.maximum(
                ready + (1.0 - ready) * coarse.light[:, 6:], 1e-3
            )
            return coarse

        coarse = [query for query in run_all(fill, waiting) if query.missing.any()]
        missing = _by_need(waiting)
        self.cache.want(np.concatenate([_by_need(coarse), _by_need(waiting, blank=True), missing]))
        needed = len(np.unique(np.concatenate([query.stencils.keys for query in queries])))
        return 1.0 - len(missing) / needed


def _by_need(queries: list[_Query], blank: bool = False) -> Array:
    """The keys of the missing probes, or only of the blank ones, each once, nearest first."""
    parts = [(query.stencils, query.blank if blank else query.missing) for query in queries]
    keys = np.concatenate([np.zeros(0, np.int64), *(own.keys[which] for own, which in parts)])
    ranges = np.concatenate([np.zeros(0), *(own.ranges[which] for own, which in parts)])
    keys, first = np.unique(keys, return_index=True)
    return keys[np.argsort(ranges[first], kind="stable")]
