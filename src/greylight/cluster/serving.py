"""A worker's side of a job."""

import pickle
import traceback
from functools import cache, lru_cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from greylight.errors import GreylightError

_PACKAGE = Path(__file__).parents[1]
_DECIDING = {".py", ".wgsl", ".toml", ".onnx"}  # the kinds of file that a job's result depends on

_work_of = lru_cache(maxsize=1)(pickle.loads)


def serve(work: bytes, job: bytes, place: str = "") -> bytes:
    """The pickled result, or else a pickled `GreylightError`, which starts with `place`."""
    try:
        return pickle.dumps(_work_of(work)(pickle.loads(job)))
    except GreylightError as error:
        cause = str(error)
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(last.filename).name}, line {last.lineno}"
        cause = f"A job failed in {where}: {type(error).__name__}: {error}"
    return pickle.dumps(GreylightError(place + cause))


@cache
def edition() -> str:
    """The version, and a hash of the code and weights: two commits may share a version."""
    digest = sha256()
    names = (path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("[!.]*"))
    for name in sorted(name for name in names if Path(name).suffix in _DECIDING):
        digest.update(name.encode() + (_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('greylight')} ({digest.hexdigest()[:8]})"
