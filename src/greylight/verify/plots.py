"""Plots of a value for each frame, as inline SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from greylight.verify.walk import FPS

Series = Sequence[float | None]

HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 190, 40, 10, 10, 24
NARROW, WIDE = 380, 780
STAGE_COLOURS = "#7d8597", "#8f7bf0", "#4fa3f7", "#3fd0c9", "#9bdc6a", "#ffc47a", "#f58aa8"


def stage_colour(index: int) -> str:
    return STAGE_COLOURS[index % len(STAGE_COLOURS)]


class _Axes:
    """From zero to a round number over `highest`, and over all of the path."""

    def __init__(self, width: int, frames: int, highest: float) -> None:
        self._width, self._last = width, max(frames - 1, 1)
        self._step = _round_step(max(highest, 1e-6) / 4)
        self._top = self._step * max(math.ceil(highest / self._step), 1)

    def x(self, frame: float) -> float:
        return round(LEFT + (self._width - LEFT - RIGHT) * frame / self._last, 1)

    def y(self, value: float) -> float:
        return round(HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * value / self._top, 1)

    def points(self, values: Series) -> list[str]:
        return [f"{self.x(i)},{self.y(v)}" for i, v in enumerate(values) if v is not None]

    def svg(self, label: str, marks: str, limit: float | None) -> str:
        parts, end = [], self._width - RIGHT
        for value in np.arange(round(self._top / self._step) + 1) * self._step:
            y = self.y(value)
            parts.append(f'<path class="grid" d="M{LEFT} {y}H{end}"/>')
            parts.append(f'<text x="{LEFT - 7}" y="{y + 4}" text-anchor="end">{value:g}</text>')
        seconds = self._last / FPS
        for second in np.arange(0, seconds, _round_step(seconds / 6)):
            place = f'x="{self.x(second * FPS)}" y="{HEIGHT - 6}" text-anchor="middle"'
            parts.append(f"<text {place}>{second:g} s</text>")
        parts.append(marks)
        if limit is not None and limit <= self._top:
            y = self.y(limit)
            parts.append(f'<path class="limit" d="M{LEFT} {y}H{end}"/>')
            parts.append(
                f'<text class="limit" x="{end}" y="{y + (14 if y < 30 else -5)}" '
                f'text-anchor="end">limit {limit:g}</text>'
            )
        box = f'viewBox="0 0 {self._width} {HEIGHT}"'
        return f'<svg {box} role="img" aria-label="{escape(label)}">{"".join(parts)}</svg>'


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 2.5, 5, 10, 20) if step * power >= least)


def line(label: str, values: Series, limit: float | None, earlier: Series = ()) -> str:
    """`earlier` is the baseline's, drawn in grey behind."""
    earlier = earlier[: len(values)]
    known = [value for value in (*values, *earlier) if value is not None]
    highest = max(known, default=0)
    if limit is not None and (limit < 4 * highest or limit <= 100):  # or it would flatten the line
        highest = max(highest, limit)
    axes, marks = _Axes(NARROW, len(values), highest), ""
    if points := axes.points(values):
        first, last = (point.partition(",")[0] for point in (points[0], points[-1]))
        marks = (
            f'<polygon class="area" points="{first},{axes.y(0)} {" ".join(points)} '
            f'{last},{axes.y(0)}"/>'
            f'<polyline class="earlier" points="{" ".join(axes.points(earlier))}"/>'
            f'<polyline class="now" points="{" ".join(points)}"/>'
        )
    return axes.svg(label, marks, limit)


def stacked(label: str, layers: Mapping[str, Series], limit: float | None) -> str:
    table = np.array([[value or 0.0 for value in values] for values in layers.values()])
    tops = table.cumsum(0)
    highest = float(tops.max())
    if limit is not None and limit < 4 * highest:
        highest = max(highest, limit)
    axes, marks = _Axes(WIDE, table.shape[1], highest), ""
    for index, (name, top, own) in enumerate(zip(layers, tops, table, strict=True)):
        outline = " ".join(axes.points(list(top)) + axes.points(list(top - own))[::-1])
        marks += (
            f'<polygon fill="{stage_colour(index)}" points="{outline}">'
            f"<title>{escape(name)}</title></polygon>"
        )
    return axes.svg(label, marks, limit)
