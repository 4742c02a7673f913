"""How a run is going: scores and a sample sheet from free rollouts, and their curves."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

from greylight.files import replacing, write_bytes
from greylight.metrics.psnr import psnr
from greylight.metrics.ssim import ssim
from greylight.train.devices import device_of
from greylight.train.dream.network import Dream
from greylight.train.dream.rollout import Episode, Rollout, batched

FRAMES, SHOWN, MOST_EPISODES = 32, 6, 4
_WIDTH, _HEIGHT, _MARGIN = 320, 200, 44  # of one plot


class Point(NamedTuple):
    step: int
    loss: float
    psnr: float
    ssim: float


@torch.no_grad()
def review(model: Dream, episodes: Sequence[Episode], sheet: Path) -> tuple[float, float]:
    """Mean PSNR and SSIM after one true frame. In the sheet, each true row is over the model's."""
    rows, scores = [], []
    for episode in episodes[:MOST_EPISODES]:
        rollout, pairs = Rollout(episode, model.design, 0), []
        for number in range(min(FRAMES, len(episode.shard))):
            given = batched([rollout.inputs(episode.shard.moment(number))], device_of(model))
            picture, truth = model(*given)[0].contiguous().cpu().numpy(), episode.truth(number)
            pairs.append(np.vstack([truth, picture[..., :3]]))
            if number == 0:
                picture[..., :3] = truth
            else:
                scores.append((psnr(picture[..., :3], truth), ssim(picture[..., :3], truth)))
            rollout.remember(picture)
        rows.append(np.hstack([pairs[n] for n in np.linspace(0, len(pairs) - 1, SHOWN, dtype=int)]))
    with replacing(sheet) as scratch:
        Image.fromarray((np.vstack(rows) * 255 + 0.5).astype(np.uint8)).save(scratch)
    mean_psnr, mean_ssim = np.mean(scores, 0)
    return float(mean_psnr), float(mean_ssim)


def write_curves(curve: Sequence[Point], folder: Path) -> None:
    lines = [",".join(Point._fields), *(",".join(f"{v:.6g}" for v in point) for point in curve)]
    write_bytes(folder / "curves.csv", "\n".join([*lines, ""]).encode())
    steps, *series = np.nan_to_num(curve).T
    titles = "Training loss", "Held-out PSNR", "Held-out SSIM"
    plots = [
        _plot(n, title, steps, v) for n, (title, v) in enumerate(zip(titles, series, strict=True))
    ]
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{3 * _WIDTH}" height="{_HEIGHT}" '
        f'font-family="sans-serif" font-size="11" style="background:white">{"".join(plots)}</svg>\n'
    )
    write_bytes(folder / "curves.svg", picture.encode())


def _plot(place: int, title: str, steps: np.ndarray, values: np.ndarray) -> str:
    left, right, top, bottom = _MARGIN + 8, _WIDTH - 12, 28, _HEIGHT - 24
    least, most = values.min(), values.max()
    xs = left + steps / steps[-1] * (right - left)
    ys = bottom - (values - least) / (most - least or 1) * (bottom - top)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    labels = [(left - 4, top + 4, most), (left - 4, bottom, least), (right, bottom + 16, steps[-1])]
    return (
        f'<g transform="translate({place * _WIDTH})"><text x="{left}" y="16">{title}</text>'
        f'<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="#999"/>'
        f'<polyline points="{points}" fill="none" stroke="#1e6fd9" stroke-width="2"/>'
        + "".join(f'<text x="{x}" y="{y}" text-anchor="end">{v:.4g}</text>' for x, y, v in labels)
        + "</g>"
    )
