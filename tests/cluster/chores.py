"""Jobs for other processes, which find them by importing this."""

import os
import subprocess
import sys
import time
from pathlib import Path

from greylight.files import replacing, write_bytes

STUBBORN = """
import signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)  # as ViZDoom will not go either
print(flush=True)
time.sleep(600)
"""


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


def start_a_child(note):
    """The first to do this job notes its child and itself, and then waits to be ended."""
    if not note.exists():
        child = subprocess.Popen([sys.executable, "-c", STUBBORN], stdout=subprocess.PIPE)
        child.stdout.readline()
        try:
            write_bytes(note, b"%d %d" % (os.getpid(), child.pid))
            child.wait(600)  # with a limit it polls, and so cannot miss a signal
        finally:
            child.kill()


def die(_):
    os._exit(1)


def invert(number):
    return 1 / number
