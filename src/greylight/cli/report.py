"""Errors and warnings on the terminal, as plain text."""

import io
import re
import sys

# A name in someone else's level file must not be able to steer the terminal.
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def tolerate_any_letter() -> None:
    """A pipe on Windows has a code page. A letter outside it must not stop the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def complain(text: str) -> None:
    print(_CONTROL_CODES.sub("?", text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    complain(f"warning: {text}")
