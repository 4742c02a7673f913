"""Working through a plan. Any number of threads may join in, and leave, at any time."""

from greylight.arrays import Array
from greylight.kernels import exact_kernel
from greylight.native import add_one, call, copy_bytes, newest, word_at, zero_bytes
from greylight.render.software import tables as t
from greylight.render.software.bands import BAND_ROWS, Waiting, draw_band
from greylight.render.software.triangles import Batch, set_up

RUN_INVOCATIONS = 256  # of a compute shader, to a job
COPIED_ROWS = 64
# A job takes less time than sleeping and waking do, so a thread spins for another's last one. After
# this many turns, about half a millisecond, the other has probably lost its core.
MOST_SPINS = 1_000_000


@exact_kernel
def _invocations(given: Array) -> tuple[int, int, int]:
    """A dispatch's width and height, and the jobs in each row."""
    width, height = word_at(given[2]) * given[3], word_at(given[2] + 4) * given[4]
    return width, height, -(-width // RUN_INVOCATIONS)


@exact_kernel
def _count(kind: int, given: Array) -> int:
    if kind == t.SET_UP:
        return int(given[1] - given[0])
    if kind == t.COMPUTE:
        _, height, runs = _invocations(given)
        return height * runs
    return int(-(-given[2] // BAND_ROWS) if kind == t.BANDS else -(-given[0] // COPIED_ROWS))


@exact_kernel
def _copy(given: Array, job: int) -> None:
    for row in range(job * COPIED_ROWS, min((job + 1) * COPIED_ROWS, given[0])):
        if given[4]:
            copy_bytes(given[2] + row * given[3], given[4] + row * given[5], given[1])
        else:
            zero_bytes(given[2] + row * given[3], given[1])


@exact_kernel
def _clear(given: Array, band: int) -> None:
    """Just before a band is drawn, which leaves it in the cache of the core that draws it."""
    for column in (3, 5):
        start, pitch = given[column], given[column + 1]
        zero_bytes(start + band * pitch, min(BAND_ROWS, given[2] - band) * pitch)


@exact_kernel
def work(phases: Array, batch: Batch, waiting: Waiting, scratch: Array) -> bool:
    """Returns whether all is done. If not, it tired of waiting: sleep a little, and call again."""
    for phase in phases:
        kind, given = phase[t.KIND], phase[t.GIVEN :]
        count = _count(kind, given)
        while newest(phase, t.TAKEN) < count:
            job = add_one(phase, t.TAKEN)
            if job >= count:
                break
            if kind == t.SET_UP:
                set_up(batch, batch.pieces[given[0] + job], scratch)
            elif kind == t.BANDS:
                _clear(given, job * BAND_ROWS)
                draw_band(batch, given[0], given[1], waiting, job * BAND_ROWS)
            elif kind == t.COMPUTE:
                width, _, runs = _invocations(given)
                first, draw = job % runs * RUN_INVOCATIONS, batch.draws[given[1]].ctypes.data
                call(given[0], (draw, job // runs, first, min(first + RUN_INVOCATIONS, width)))
            else:
                _copy(given, job)
            add_one(phase, t.DONE)
        spins = 0
        while newest(phase, t.DONE) < count:
            spins += 1
            if spins > MOST_SPINS:
                return False
    return True
