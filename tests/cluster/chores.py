"""Jobs for other processes, which find them by importing this."""

import os
import time
from pathlib import Path


def square(number):
    time.sleep(0.2 * (number == 0))  # later jobs finish first
    return number * number


def die_once(mark):
    if isinstance(mark, Path) and not mark.exists():
        mark.touch()
        os._exit(1)
    return mark


def die(_):
    os._exit(1)


def invert(number):
    return 1 / number
