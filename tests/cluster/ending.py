"""Whether processes end. In a container nothing may reap an orphan, so a zombie has ended."""

import time
from contextlib import suppress

import psutil


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def survivors(processes):
    """Those that are still alive after a minute, which are then killed."""
    deadline = time.monotonic() + 60
    while (left := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in left:
        process.kill()
    return left
