"""Ctrl-C, `kill` and a closed terminal unwind the command quietly, so that its files are whole."""

import _thread
import signal
import sys
import threading
from types import FrameType

RETRY_S = 0.05  # long enough to have left the finaliser


def unwind_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, _hang_up)  # Ctrl-Break


def _hang_up(number: int, frame: FrameType | None) -> None:
    """A closing terminal sends this twice, and the second must not cut the unwinding short."""
    signal.signal(number, signal.SIG_IGN)
    _interrupt(signal.SIGTERM, frame)


def _interrupt(number: int, _frame: FrameType | None) -> None:
    def unraisable(event: "sys.UnraisableHookArgs") -> None:
        """Half-built GPU objects may fail to finalise, which no longer matters. But a finaliser or
        a driver's callback also swallows an interrupt that lands in it, so that is sent again.
        """
        if isinstance(event.exc_value, KeyboardInterrupt):
            again = threading.Timer(RETRY_S, _thread.interrupt_main, [number])
            again.daemon = True
            again.start()

    sys.unraisablehook = unraisable
    raise KeyboardInterrupt
