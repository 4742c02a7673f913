"""The processes that `torchrun` starts for one training. Without it, a team of one.

Rank 0 leads: it alone makes examples, reads and writes checkpoints, and prints. Every exchange
begins with `meet`, so a fault or a signal on any rank stops all of them at the same place.
"""

import atexit
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from greylight.errors import GreylightError

Value = TypeVar("Value")

PATIENCE = timedelta(days=7)  # the leader may trace for hours, and a rank that dies is seen at once
_GO_ON, _STOP, _FAULT = range(3)
_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_asked_to_stop = threading.Event()


class _TeamStop(KeyboardInterrupt):
    """Raised on every rank at once."""


class _TeamFault(GreylightError):
    """Raised on every rank at once."""


class _Broken(GreylightError):
    """No exchange can be made any more."""


def size() -> int:
    return distributed.get_world_size() if _has_joined() else 1


def rank() -> int:
    return distributed.get_rank() if _has_joined() else 0


def leads() -> bool:
    return rank() == 0


def _has_joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


@contextmanager
def together() -> Iterator[None]:
    """Round one training. If it fails, the other ranks leave quietly and with status 0: `torchrun`
    would otherwise stop the leader before it had saved and spoken."""
    if size() == 1:
        yield
        return
    try:
        with nullcontext() if leads() else deferring():
            try:
                yield
            except (_TeamFault, _TeamStop, _Broken):
                raise
            except GreylightError as error:
                with suppress(_Broken):
                    meet(str(error))
                raise
            except KeyboardInterrupt:
                _asked_to_stop.set()
            meet()
    except (_TeamFault, _TeamStop):
        if leads():
            raise
        raise SystemExit(0) from None


def join() -> None:
    """As `torchrun`'s environment variables say."""
    if not _has_joined():
        has_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
        distributed.init_process_group("cpu:gloo,cuda:nccl" if has_nccl else "gloo", None, PATIENCE)
        atexit.register(distributed.destroy_process_group)


@contextmanager
def deferring() -> Iterator[None]:
    """Put off Ctrl-C and its kin until the next `meet`."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            if signal.getsignal(number) not in (None, signal.SIG_IGN):
                before[number] = signal.signal(number, lambda *_: _asked_to_stop.set())
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _exchanging() -> Iterator[None]:
    with deferring():
        try:
            yield
        except RuntimeError:  # which is all that gloo raises
            raise _Broken("Another process of this training has died. Run it again.") from None


def meet(fault: str | None = None) -> None:
    """Wait for all ranks. If any has a fault or was asked to stop, that is raised on each."""
    news = torch.tensor(_FAULT if fault else _STOP if _asked_to_stop.is_set() else _GO_ON)
    faults: list[Any] = [fault] * size()
    if size() > 1:
        with _exchanging():
            distributed.all_reduce(news, distributed.ReduceOp.MAX)
            if news == _FAULT:
                distributed.all_gather_object(faults, fault)
    if news == _FAULT:
        first = next(number for number, text in enumerate(faults) if text)
        raise _TeamFault(f"On rank {first}: " * (first > 0) + faults[first])
    if news == _STOP:
        _asked_to_stop.clear()
        raise _TeamStop


def share(make: Callable[[], Value]) -> Value:
    """What the leader makes. The other ranks need none of its files."""
    if size() == 1:
        return make()
    box: list[Any] = [make() if leads() else None]
    with deferring():
        meet()
        with _exchanging():
            distributed.broadcast_object_list(box, 0, device=torch.device("cpu"))
    return box[0]


def combine(tensors: Sequence[Tensor], mean: bool) -> None:
    """Put the sum or the mean over all ranks in place of each."""
    if size() == 1:
        return
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    with deferring():
        meet()
        with _exchanging():
            distributed.all_reduce(flat)
    parts = (flat / size() if mean else flat).split([tensor.numel() for tensor in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view(tensor.shape))
