"""A picture of a floor plan as a `Layout`. The picture's right is +X and its foot is +Z."""

import math
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import shapely

from greylight.errors import GreylightError
from greylight.level.making.layout import Layout
from greylight.level.making.tracing import shapes
from greylight.level.making.tracing.ink import find_ink
from greylight.level.making.tracing.islands import sort_islands
from greylight.level.making.tracing.picture import read_greys
from greylight.level.making.tracing.regions import OUTSIDE, find_regions
from greylight.level.making.tracing.sketch import DOOR_M, Sketch
from greylight.level.making.tracing.straighten import aligned, straightened
from greylight.limits import MAX_NEW_ROOMS, MAX_PLAN_WIDTH_M

_PASSAGE_M, _ROOM_M = 2.0, 7.0  # what a guess of the scale takes these to be
_NARROWEST_M = 0.7
_TOLERANCE = 0.12  # of the usual doorway
_TOLERANCE_PX = (2.0, 6.0)


@dataclass(frozen=True)
class Trace:
    layout: Layout
    width_m: float  # from its leftmost floor to its rightmost
    notes: tuple[str, ...]  # what was guessed, added and left out


def trace(path: Path, width_m: float | None = None) -> Trace:
    if width_m is not None and not 1 <= width_m <= MAX_PLAN_WIDTH_M:
        raise GreylightError(
            f"--width {width_m:g}: give the plan's width in metres, from 1 to {MAX_PLAN_WIDTH_M:,}."
        )
    ink = find_ink(read_greys(path))
    walls, pillars = sort_islands(ink)
    regions = find_regions(walls, not ink.is_filled, MAX_NEW_ROOMS)
    ragged = shapes.ragged_shapes(regions) if regions else {}
    if regions is None or len(ragged) > MAX_NEW_ROOMS:
        raise GreylightError(
            f"{path}: the picture has over {MAX_NEW_ROOMS} rooms and corridors, the limit. "
            "Crop it, or rub out its grid or hatching."
        )
    if not ragged:
        raise GreylightError(
            f"{path}: no rooms were found in the picture. Draw each room as a closed outline with "
            "gaps for its doors, or fill its floor, on a plain ground."
        )
    inner = [opening.width for opening in regions.openings if OUTSIDE not in opening.sides]
    door_px = median(inner) if inner else None
    tolerance = min(max(_TOLERANCE * (door_px or 40), _TOLERANCE_PX[0]), _TOLERANCE_PX[1])
    labels = sorted(ragged, key=lambda label: (label in regions.corridors, -ragged[label].area))
    tidy = aligned([straightened(ragged[label], tolerance) for label in labels], 1.5 * tolerance)
    blocks = shapes.block_shapes(list(ragged.values()), pillars, tolerance)
    sketch = Sketch(dict(zip(labels, tidy, strict=True)), blocks, regions, ink.thickness)

    notes = [f"Turned the picture {abs(ink.turned):g}° to square it."] * bool(ink.turned)
    if door_px:
        what, usual_m = "usual doorway", _PASSAGE_M if ink.is_filled else DOOR_M
    else:
        what, usual_m = "largest room", _ROOM_M
    scale = usual_m / (door_px or math.sqrt(tidy[0].area))
    # What nothing leads to is left out, and is no part of the plan's width.
    built = sketch.build(scale, tidy)
    if built is None:
        raise GreylightError(f"{path}: no room is wide enough for a player. Draw them wider.")
    x0, _, x1, _ = shapely.total_bounds(built.outlines).tolist()
    if width_m is None:
        notes.append(f"Guessed the scale: its {what} is {usual_m:g} m across. --width sets it.")
        return Trace(built.layout, (x1 - x0) * scale, (*notes, *built.notes))
    least_m = _NARROWEST_M * (x1 - x0) / (door_px or math.sqrt(tidy[0].area) / 3)
    built = sketch.build(width_m / (x1 - x0), built.outlines) if width_m >= least_m else None
    if built is None:
        raise GreylightError(
            f"{path}: at {width_m:g} m wide, the plan is too small for players. "
            f"Give --width {math.ceil(max(least_m, width_m + 1))} or more, or leave it out."
        )
    return Trace(built.layout, width_m, (*notes, *built.notes))
