"""An earlier run as the standard for this one."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import reading
from greylight.level.value import Level
from greylight.metrics.psnr import PERFECT_DB, psnr
from greylight.scene.camera import Camera
from greylight.scene.snapshot import Snapshot
from greylight.scene.tour import TourStop
from greylight.verify import judging
from greylight.verify.findings import Findings
from greylight.verify.pictures import LONGEST_PX, fitted
from greylight.verify.record import FILE_NAME, Costs, Record, Setup, View, read_record
from greylight.verify.subject import Easel

LEAST_DB = 40.0  # another graphics API draws the same picture to 42 dB or more
# What may be lost before it counts: a share of the earlier value, and an amount. The measures
# repeat exactly on one machine, so this is room for another's rounding and for small edits.
MARGINS = {
    "picture.structure": (-0.05, 0.0),
    "picture.invented": (0.25, 0.02),
    "picture.flicker": (0.15, 0.05),
    "reference.psnr": (0.0, -0.5),
    "reference.ssim": (0.0, -0.005),
    "reference.flip": (0.05, 0.002),
}
MOST_SLOWING = 1.5  # loose, because CI machines are shared
FEWEST_TIMED = 48  # frames. One hiccup moves the median of a few
MEMORY_MARGIN = 0.25, 512.0  # a run that must compile its kernels holds more


@dataclass(frozen=True)
class Baseline:
    path: Path
    record: Record
    pictures: list[Array]  # of its views


def read_baseline(given: Path) -> Baseline:
    with reading(given):
        path = given / FILE_NAME if given.is_dir() else given
    record, pictures = read_record(path), []
    if not record.views:
        raise GreylightError(f"{path}: that run drew no pictures. Give one that did.")
    for number, view in enumerate(record.views):
        try:
            Camera(view.position, view.target)
            with Image.open(io.BytesIO(view.png), formats=["PNG"]) as image:
                if max(image.size) > LONGEST_PX:
                    raise ValueError
                pictures.append(np.asarray(image.convert("RGB")))
        except (OSError, ValueError, SyntaxError, GreylightError, Image.DecompressionBombError):
            raise GreylightError(
                f"{path}: views[{number}] is damaged. Make the baseline again."
            ) from None
    return Baseline(path, record, pictures)


def refuse_unlike(baseline: Baseline, setup: Setup) -> None:
    """The style, the weights and the level's contents may differ: they are what is being tried."""
    for key in ("level", "look", "size", "frames"):
        if (theirs := getattr(baseline.record.setup, key)) != (ours := getattr(setup, key)):
            flag = {"level": "LEVEL", "frames": "--seconds"}.get(key, f"--{key}")
            theirs, ours = ("{}x{}".format(*v) if key == "size" else v for v in (theirs, ours))
            raise GreylightError(
                f"{baseline.path}: has {key} {theirs}, but this run has {ours}. "
                f"Give the same {flag}, or make a new baseline."
            )
    shape = np.asarray(fitted(np.zeros((*setup.size[::-1], 3), np.uint8))).shape
    if any(picture.shape != shape for picture in baseline.pictures):
        raise GreylightError(f"{baseline.path}: a view is of the wrong size. Make it again.")


def views_of(level: Level, stops: Sequence[TourStop], images: dict[int, Array]) -> list[View]:
    """Entities go by name, because an edit may change their ids."""
    names, views = {entity.id: entity.name for entity in level.entities}, []
    for index, image in images.items():
        camera, state, png = stops[index].camera, stops[index].snapshot, io.BytesIO()
        fitted(image).save(png, "PNG")
        openness = {names[id_]: share for id_, share in state.openness}
        broken, gone = (sorted(names[id_] for id_ in ids) for ids in (state.broken, state.gone))
        place = camera.position, camera.target
        views.append(View(index, *place, state.tick, openness, broken, gone, png.getvalue()))
    return views


def _state_of(view: View, level: Level) -> Snapshot:
    things = level.entities
    return Snapshot(
        view.tick,
        frozenset(e.id for e in things if e.kind == "lamp" and e.name in view.broken),
        tuple(
            (e.id, view.openness[e.name]) for e in things if e.slides and e.name in view.openness
        ),
        gone=frozenset(e.id for e in things if e.vanishes and e.name in view.gone),
    )


def compare_pictures(easel: Easel, baseline: Baseline, findings: Findings) -> None:
    """From the baseline's own cameras, so that they line up even if an edit has moved the path."""
    least = judging.DREAM_DB if easel.subject.look == "dream" else LEAST_DB
    for number, (view, was) in enumerate(
        zip(baseline.record.views, baseline.pictures, strict=True)
    ):
        frame = easel.draw(_state_of(view, easel.subject.level), Camera(view.position, view.target))
        now = np.asarray(fitted(frame.image))
        decibels = min(psnr(now, was), PERFECT_DB)
        findings.judge("baseline.picture", decibels, least)
        title = f"View {number + 1}: " + ("same" if (now == was).all() else f"{decibels:.1f} dB")
        maps = judging.change_maps(was, now)
        findings.show("baseline", title, {"baseline": was, "now": now}, *maps)


def compare_measures(earlier: Record, setup: Setup, costs: Costs, findings: Findings) -> None:
    for source, (share, amount) in MARGINS.items():
        name = f"baseline.{source.partition('.')[2]}"
        was, now = earlier.value(source), findings.checks.get(source)
        if was is None or now is None or now.value is None:
            findings.skip(name, f"{source} was not measured in both runs")
        elif earlier.setup.path != setup.path:
            findings.skip(name, "the path has changed with the level")
        else:
            findings.judge(name, now.value, was * (1 + share) + amount)
    if not (then := earlier.costs) or then.machine != costs.machine:
        for name in ("baseline.frame_time", "baseline.memory"):
            findings.skip(name, "the baseline was made on another kind of machine")
        return
    slowing = costs.frame_ms / max(then.frame_ms, 1e-3)
    if then.cpu_ms and costs.cpu_ms and not costs.has_gpu:
        # Other programs lengthen a frame but not its work, all of which is on the CPU here.
        slowing = min(slowing, costs.cpu_ms / then.cpu_ms)
    if setup.frames < FEWEST_TIMED:
        findings.skip("baseline.frame_time", "the path is too short; give more --seconds")
    else:
        findings.judge("baseline.frame_time", slowing, MOST_SLOWING)
    share, amount = MEMORY_MARGIN
    findings.judge("baseline.memory", costs.memory_mb, round(then.memory_mb * (1 + share) + amount))
