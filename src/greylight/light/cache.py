"""The probes traced so far, shared by every view, and the thread that refines them in live play."""

import threading
import time
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.kernels import kernel
from greylight.light.doors import channel_weight
from greylight.light.embree import RayScene
from greylight.light.harmonics import COEFFICIENTS
from greylight.light.lattice import near_box
from greylight.light.legacy import Legacy
from greylight.light.probes import Traced, trace_probes
from greylight.light.remains import Remains
from greylight.light.stage import Stage, Switches
from greylight.workers import CORES, run_all, spans

MOST_ROWS = 1_000_000  # a row is one channel of one probe, 116 bytes; when full, the oldest go
BATCH = 16  # probes between looks at what is wanted: a few milliseconds
# Live tracing rests this long for each second of work where it would take a core from drawing.
REST = 0.5 if CORES <= 2 else 0.0
ERAS = 3  # kept at once, so that going back to a save or a new round traces nothing again
MOST_INHERITED = 40_000  # probes from before an edit, the latest first: several views' worth
_COUNT_BITS = 8


@dataclass(eq=False)
class _Era:
    """The level with one set of props broken, and the probes traced in it."""

    stage: Stage
    scene: RayScene  # which must outlive every use of the stage
    places: dict[int, int] = field(default_factory=dict)  # key to first row and count


@kernel
def _resolve(places: Array, channels: Array, light: Array, now: Switches, out: Array) -> None:
    """Sum each probe's channels as the state weighs them."""
    for probe in range(len(places)):
        start = places[probe] >> _COUNT_BITS
        for line in range(start, start + (places[probe] & (2**_COUNT_BITS - 1))):
            weight = np.float32(channel_weight(channels[line], now.lit, now.openness))
            for term in range(COEFFICIENTS):
                out[probe, term] += weight * light[line, term]


class ProbeCache:
    """Forgetting a probe is always safe: tracing it again gives the same numbers."""

    _era: _Era  # the present one

    def __init__(self, stage: Stage, remains: Remains, seed: int) -> None:
        self.whole, self._remains, self._seed = stage, remains, seed
        self._eras: dict[frozenset[int], _Era] = {}  # by what is broken; the last is the present
        self._stand_ins: dict[int, int] = {}  # from earlier eras
        self._channels = np.zeros(MOST_ROWS, np.int64)
        self._light = np.zeros((MOST_ROWS, COEFFICIENTS), np.float32)
        self._rows = 0
        self._lock = threading.Condition()
        self._wanted = np.zeros(0, np.int64)
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._failure: Exception | None = None
        self.follow(frozenset())

    def __len__(self) -> int:
        return len(self._era.places) + len(self._stand_ins)

    @property
    def stage(self) -> Stage:
        return self._era.stage

    def follow(self, gone: frozenset[int]) -> None:
        """From now on, trace and read probes without these things."""
        gone &= self._remains.ids
        before = next(reversed(self._eras), None)
        if gone == before:
            return
        if not (era := self._eras.get(gone)):
            scene, kept = self._remains.without(gone)
            faces = self.whole.faces[kept] if gone else self.whole.faces
            era = _Era(self.whole._replace(rays=scene.rays, faces=faces), scene)
        with self._lock:
            if before is not None:
                self._stand_ins |= self._era.places
                keys = np.fromiter(self._stand_ins, np.int64, len(self._stand_ins))
                changed = [self._remains.bounds(id_) for id_ in gone ^ before]
                for key in keys[near_box(keys, changed)].tolist():  # these would show its ghost
                    del self._stand_ins[key]
            others = [item for item in self._eras.items() if item[0] != gone]
            # The whole level's era is the last to go, since every round starts from it.
            others.sort(key=lambda item: not item[0])
            self._era, self._eras = era, dict([*others[1 - ERAS :], (gone, era)])

    def inherit(self, earlier: "ProbeCache", legacy: Legacy) -> None:
        """While still empty: take the probes from before an edit, as they are or to stand in."""
        earlier.close()
        whole = earlier._eras.get(frozenset())
        if legacy.exact and whole and earlier._era is whole:
            self._channels, self._light, self._rows = (
                earlier._channels,
                earlier._light,
                earlier._rows,
            )
            self._era.places, self._stand_ins = whole.places, earlier._stand_ins
            return
        known = earlier._stand_ins | earlier._era.places
        keys, places = (np.fromiter(part, np.int64, len(known)) for part in (known, known.values()))
        kept = np.argsort(places, kind="stable")[-MOST_INHERITED:]
        kept = kept[~near_box(keys[kept], legacy.spoiled)]
        counts = places[kept] & 2**_COUNT_BITS - 1
        starts = np.cumsum(counts) - counts
        rows = np.repeat((places[kept] >> _COUNT_BITS) - starts, counts) + np.arange(counts.sum())
        self._rows = len(rows)
        self._channels[: len(rows)], lost = legacy.renumbered(earlier._channels[rows])
        earlier._light.take(rows, 0, self._light[: len(rows)], "clip")
        self._light[np.flatnonzero(lost)] = 0.0
        places = starts << _COUNT_BITS | counts
        self._stand_ins = dict(zip(keys[kept].tolist(), places.tolist(), strict=True))

    def read(self, keys: Array, now: Switches) -> tuple[Array, Array, Array]:
        """These probes' (N, 27) harmonics in a state, which of them are traced yet, and which at
        least have the light of an earlier era."""
        light = np.zeros((len(keys), COEFFICIENTS), np.float32)
        with self._lock:
            found = map(self._era.places.get, keys.tolist(), repeat(-1))
            places = np.fromiter(found, np.int64, len(keys))
            ready = places >= 0
            if self._stand_ins:
                places[~ready] = [self._stand_ins.get(key, -1) for key in keys[~ready].tolist()]
            _resolve(np.maximum(places, 0), self._channels, self._light, now, light)
        return light, ready, places >= 0

    def trace(self, keys: Array) -> None:
        """Trace these probes now, on all cores."""
        run_all(lambda span: self._trace(keys[span]), spans(len(keys), BATCH))

    def want(self, keys: Array) -> None:
        """Trace these in the background, first to last, in place of what was wanted before."""
        if self._failure:
            raise GreylightError(f"Tracing the light failed: {self._failure!r}.")
        with self._lock:
            self._wanted = keys
            while len(keys) and len(self._threads) < max(1, CORES - 2):
                thread = threading.Thread(target=self._refine, name="greylight-light", daemon=True)
                self._threads.append(thread)
                thread.start()
            self._lock.notify_all()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._lock.notify_all()
        for thread in self._threads:
            if thread is not threading.current_thread():  # the collector may call from any thread
                thread.join()

    def _refine(self) -> None:
        while True:
            with self._lock:
                self._lock.wait_for(lambda: self._closed or len(self._wanted))
                if self._closed:
                    return
                keys, self._wanted = self._wanted[:BATCH], self._wanted[BATCH:]
            started = time.perf_counter()
            try:
                self._trace(keys)
            except Exception as error:  # told to the next draw, or the light would never settle
                self._failure = error
                return
            time.sleep(REST * (time.perf_counter() - started))

    def _trace(self, keys: Array) -> None:
        era = self._era
        keys = np.array([key for key in keys.tolist() if key not in era.places], np.int64)
        self._store(era, keys, trace_probes(era.stage, keys, self._seed))

    def _store(self, era: _Era, keys: Array, traced: Traced) -> None:
        with self._lock:
            if self._rows + len(traced.channels) > MOST_ROWS:
                self._forget_older_half()
            end = self._rows + len(traced.channels)
            self._channels[self._rows : end] = traced.channels
            self._light[self._rows : end] = traced.light
            starts = self._rows + np.cumsum(traced.counts) - traced.counts
            places = starts << _COUNT_BITS | traced.counts
            era.places.update(zip(keys.tolist(), places.tolist(), strict=True))
            self._rows = end

    def _forget_older_half(self) -> None:
        cut = self._rows // 2
        shift = cut << _COUNT_BITS

        def later(places: dict[int, int]) -> dict[int, int]:
            return {key: place - shift for key, place in places.items() if place >= shift}

        self._stand_ins = later(self._stand_ins)
        for era in self._eras.values():
            era.places = later(era.places)
        self._channels[: self._rows - cut] = self._channels[cut : self._rows]
        self._light[: self._rows - cut] = self._light[cut : self._rows]
        self._rows -= cut
