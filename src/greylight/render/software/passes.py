"""Render and compute passes: recorded through wgpu's interface, and run when they are submitted."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from greylight.arrays import Array
from greylight.kernels import exact_kernel
from greylight.lanes import WIDTH
from greylight.native import call, take_next
from greylight.render.software import tables as t
from greylight.render.software.bands import Waiting, draw_bands
from greylight.render.software.pipelines import ComputePipeline, RenderPipeline
from greylight.render.software.resources import (
    HEADER_BYTES,
    BindGroup,
    Buffer,
    Texture,
    aligned_zeros,
)
from greylight.render.software.triangles import Batch, set_up
from greylight.render.software.wgsl.stages import Traits
from greylight.workers import run_together

PIECE_INDICES = 768  # a thread's share at a time: whole triangles, lines and vectors
BATCH_PIECES = 96  # drawn at once, so that their shaded vertices stay in the CPU's cache
FEW_INDICES, FEW_PIXELS = 1500, 4000  # waking another thread takes longer than these do
RUN_INVOCATIONS = 256
_NO_GROUP = BindGroup([])
_scratch = threading.local()


def _room(name: str, size: int) -> Array:
    """This thread's bytes for some purpose, as they were left."""
    if len(getattr(_scratch, name, ())) < size:
        setattr(_scratch, name, aligned_zeros(2 * size))
    return np.asarray(getattr(_scratch, name)[:size])


def _share_out(work: Callable[[Array], None], is_small: bool) -> None:
    """`work` takes its jobs from a counter."""
    counter = np.zeros(1, np.int64)
    work(counter) if is_small else run_together(partial(work, counter))


class _Pass:
    def __init__(self) -> None:
        self._groups = [_NO_GROUP] * t.MOST_GROUPS
        self._held: list[Any] = []  # all whose addresses are recorded
        self._pipeline: Any = None

    def set_pipeline(self, pipeline: RenderPipeline | ComputePipeline) -> None:
        self._pipeline = pipeline
        self._held.append(pipeline)

    def set_bind_group(self, index: int, group: BindGroup) -> None:
        self._groups[index] = group
        self._held.append(group)

    def end(self) -> None:
        """It is run with its encoder."""

    def _bound(self) -> tuple[Traits, list[int]]:
        """What the pipeline is compiled for, and a draw's columns up to BUFFERS."""
        addresses, groups = [0] * t.BUFFERS, self._groups[: self._pipeline.groups]
        for first, group in zip(range(0, t.BUFFERS, t.MOST_BINDINGS), groups, strict=False):
            addresses[first : first + len(group.addresses)] = group.addresses
        return tuple(group.traits for group in groups), addresses


class RenderPass(_Pass):
    def __init__(
        self, colour: Texture | None, depth: Texture | None, cleared: list[Texture]
    ) -> None:
        super().__init__()
        some = colour or depth
        assert some
        self._size, self._cleared = (some.width, some.height), cleared
        self._targets = [
            column
            for own in (colour, depth)
            for column in ((own.address + HEADER_BYTES, own.pitch) if own else (0, 0))
        ]
        self._held += colour, depth
        self._viewport, self._scissor = [0, 0, *self._size], [0, 0, *self._size]
        self._buffers = [0] * t.MOST_BUFFERS
        self._indices = Buffer(0)
        self._draws: list[list[int]] = []
        self._runs: list[tuple[int, int, range]] = []  # each draw's indices, count and instances

    def set_viewport(self, left: int, top: int, width: int, height: int, *depths: float) -> None:
        self._viewport = [left, top, width, height]

    def set_scissor_rect(self, left: int, top: int, width: int, height: int) -> None:
        right, bottom = min(left + width, self._size[0]), min(top + height, self._size[1])
        self._scissor = [max(left, 0), max(top, 0), right, bottom]

    def set_vertex_buffer(self, slot: int, buffer: Buffer) -> None:
        self._buffers[slot] = buffer.address
        self._held.append(buffer)

    def set_index_buffer(self, buffer: Buffer, format_: str) -> None:
        assert format_ == "uint32"
        self._indices = buffer
        self._held.append(buffer)

    def draw(self, count: int, instances: int = 1) -> None:
        self._held.append(indices := np.arange(count + WIDTH, dtype=np.uint32))
        self._record(indices.ctypes.data, count, range(instances))

    def draw_indexed(
        self, count: int, instances: int = 1, first: int = 0, base: int = 0, instance: int = 0
    ) -> None:
        assert not base and 4 * (first + count) <= self._indices.size
        start = self._indices.address + HEADER_BYTES + 4 * first
        self._record(start, count, range(instance, instance + instances))

    def _record(self, indices: int, count: int, instances: range) -> None:
        traits, row = self._bound()
        row += self._buffers + self._targets + self._pipeline.columns(traits)
        self._draws.append([*row, *self._viewport, *self._scissor, 0, 0])
        self._runs.append((indices, count, instances))

    def _pieces(self) -> Iterator[tuple[int, int, int, int]]:
        for draw, (indices, count, instances) in enumerate(self._runs):
            for instance in instances:
                for first in range(0, count, PIECE_INDICES):
                    yield draw, indices + 4 * first, min(count - first, PIECE_INDICES), instance

    def __call__(self) -> None:
        for texture in self._cleared:
            texture.rows().fill(0)
        draws, pieces, indices = np.array(self._draws, np.int64), [], 0
        for piece in self._pieces():
            pieces.append(piece)
            if (indices := indices + piece[2]) >= BATCH_PIECES * PIECE_INDICES:
                self._draw_batch(draws, pieces)
                pieces, indices = [], 0
        if pieces:
            self._draw_batch(draws, pieces)

    def _draw_batch(self, draws: Array, given: list[tuple[int, int, int, int]]) -> None:
        rows, spans, size, end = [], {}, 0, 0
        for draw, indices, count, instance in given:
            columns = self._draws[draw]
            rows.append((draw, indices, count, instance, size, end, 0, 0, 0))
            size += 4 * columns[t.VERTEX_WORDS] * (count + -count % WIDTH)
            first, end = end, end + (count if columns[t.FLAGS] & t.LINES else count // 3)
            spans[draw] = spans.get(draw, (first,))[0], end
        draws[list(spans), t.DRAW_FIRST : t.DRAW_END + 1] = list(spans.values())
        pieces = np.array(rows, np.int64)
        pieces[:, t.VERTICES] += _room("vertices", size).ctypes.data
        triangles = _room("triangles", 8 * t.TRIANGLE_COLUMNS * (end + 1)).view(np.float64)
        boxes = _room("boxes", 16 * (end + 1)).view(np.int32)
        batch = Batch(draws, pieces, triangles.reshape(end + 1, -1), boxes.reshape(-1, 4))
        _share_out(partial(set_up, batch), 3 * end < FEW_INDICES)
        width, height = self._size
        _share_out(
            lambda counter: draw_bands(batch, Waiting.empty(width), height, counter),
            width * height < FEW_PIXELS,
        )


@exact_kernel
def _invoke(shader: int, draw: Array, width: int, height: int, counter: Array) -> None:
    runs = -(-width // RUN_INVOCATIONS)
    while True:
        number = take_next(counter)
        if number >= runs * height:
            return
        first = number % runs * RUN_INVOCATIONS
        call(shader, (draw.ctypes.data, number // runs, first, min(first + RUN_INVOCATIONS, width)))


class ComputePass(_Pass):
    def __init__(self) -> None:
        super().__init__()
        self._dispatches: list[tuple[tuple[int, int, int], Array, Array]] = []

    def dispatch_workgroups(self, across: int, down: int = 1) -> None:
        self._dispatch(np.array([across, down]))

    def dispatch_workgroups_indirect(self, buffer: Buffer, offset: int) -> None:
        self._dispatch(buffer.data[offset : offset + 8].view(np.uint32))

    def _dispatch(self, counts: Array) -> None:
        traits, row = self._bound()
        self._dispatches.append((self._pipeline.compiled(traits), np.array(row, np.int64), counts))

    def __call__(self) -> None:
        for (shader, wide, high), draw, counts in self._dispatches:
            width, height = wide * int(counts[0]), high * int(counts[1])
            _share_out(
                partial(_invoke, shader, draw, width, height), width * height < FEW_PIXELS // 4
            )
