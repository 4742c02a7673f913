"""Jobs for other processes, which find them by importing this."""

import os
import signal
import time
from pathlib import Path

from greylight.files import replacing


def square(number):
    time.sleep(0.2 * (number == 0))  # later jobs finish first
    return number * number


def die_once(mark):
    if isinstance(mark, Path) and not mark.exists():
        mark.touch()
        os._exit(1)
    return mark


def write_or_die(path, mark):
    """It dies in the middle of its file: once if `mark` is a path, and every time if it is None."""
    with replacing(path) as scratch:
        scratch.write_text("whole")
        if mark is None:
            die(mark)
        die_once(mark)


def hang_up(job):
    signal.raise_signal(getattr(signal, "SIGHUP", signal.SIGINT))
    return job


def die(_):
    os._exit(1)


def invert(number):
    return 1 / number
