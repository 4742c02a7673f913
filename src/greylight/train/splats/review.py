"""How well splats show views that they were not taught, in numbers and as a picture."""

from pathlib import Path

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.files import replacing
from greylight.metrics.psnr import PERFECT_DB, psnr
from greylight.train.splats.fitters import Fitter
from greylight.train.splats.views import View

SHEET_VIEWS = 4


def pictures(fitter: Fitter, views: list[View]) -> list[Array]:
    """As a viewer shows them: over black, in eight bits."""
    drawn = (fitter.picture(view.camera)[..., :3] for view in views)
    return [np.rint(255 * picture.clip(0, 1)).astype(np.uint8) for picture in drawn]


def decibels(drawn: list[Array], views: list[View]) -> list[float]:
    """Each one's PSNR, in which a perfect picture counts as 100."""
    pairs = zip(drawn, views, strict=True)
    return [round(min(psnr(ours, view.pixels[..., :3]), PERFECT_DB), 3) for ours, view in pairs]


def write_sheet(path: Path, drawn: list[Array], views: list[View]) -> None:
    """The truth on the left and the splats on the right, from the best view down to the worst."""
    ranked = np.argsort(decibels(drawn, views))[::-1]
    chosen = ranked[
        np.linspace(0, len(views) - 1, min(SHEET_VIEWS, len(views))).round().astype(int)
    ]
    rows = [np.hstack([views[index].pixels[..., :3], drawn[index]]) for index in chosen]
    width = max(row.shape[1] for row in rows)
    sheet = np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows])
    with replacing(path) as scratch:
        Image.fromarray(sheet).save(scratch, compress_level=1)
