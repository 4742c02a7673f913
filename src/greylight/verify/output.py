"""The report's folder: checked before the work starts, and written at its end."""

from collections.abc import Iterable
from pathlib import Path

from greylight.errors import GreylightError
from greylight.files import check_folder_of, is_among, replacing, writing
from greylight.verify.page import page
from greylight.verify.record import FILE_NAME, MOST_BYTES, encoded
from greylight.verify.run import Outcome

PAGE_NAME = "report.html"


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    inputs = list(inputs)
    with writing(folder):
        if folder.exists() and not folder.is_dir():
            raise GreylightError(f"{folder}: this exists and is not a folder. Give another --out.")
        for path in (folder / FILE_NAME, folder / PAGE_NAME):
            if is_among(path, inputs):
                raise GreylightError(
                    f"{path}: this run reads that file, and would overwrite it. "
                    "Give another --out, or copy the file to another name and give that."
                )
            if path.exists() and not path.is_file():
                raise GreylightError(f"{path}: this exists and is not a file. Give another --out.")
            if path.exists() and not _is_ours(path):
                raise GreylightError(
                    f"{path}: `greylight verify` did not write this, and would overwrite it. "
                    "Move it, or give another --out."
                )
            check_folder_of(path)


def _is_ours(path: Path) -> bool:
    """Or empty. It goes by a check's name, which outlasts reformatting and a botched merge."""
    with path.open("rb") as file:
        data = file.read(MOST_BYTES)
    return not data or b"look.drawn" in data


def write_report(folder: Path, outcome: Outcome) -> None:
    """Neither file is replaced until both are written."""
    with replacing(folder / FILE_NAME) as record, replacing(folder / PAGE_NAME) as html:
        record.write_bytes(encoded(outcome.record))
        html.write_bytes(page(outcome).encode())
