"""Tells that a file is in another game's use, so that two never take turns to save over it."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl


class Claim:
    """An advisory lock on the file itself, which ends with the process and leaves nothing behind.

    It does nothing on Windows, where an open file cannot be replaced, or on a disk without locks.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: BinaryIO | None = None

    def renew(self) -> bool:
        """Claim the file that is now at the path, if any. False if another has claimed it."""
        if sys.platform != "win32":
            with suppress(OSError):
                found = self._path.stat()
                if not (self._file and os.path.samestat(os.fstat(self._file.fileno()), found)):
                    self.release()
                    self._file = self._path.open("rb")
                try:
                    fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return False
        return True

    def release(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
