"""The walk along the path: out, to measure the pictures, and back, to time and revisit them."""

from collections.abc import Callable, Sequence

import numpy as np

from greylight.arrays import Array
from greylight.scene.style import load_style
from greylight.scene.tour import TourStop
from greylight.verify import judging
from greylight.verify.costs import Meter
from greylight.verify.findings import Findings
from greylight.verify.pictures import difference
from greylight.verify.quality import Quality
from greylight.verify.subject import Easel

FPS = 12  # a slow machine's rate, where a frame moves enough to show what swims
VIEWS = 6
EDGES_EVERY = 4


def chosen_frames(count: int, views: int = VIEWS) -> list[int]:
    """Spread along the path. None is the first, which has no flicker."""
    return sorted({round(place) for place in np.linspace(1, count - 1, views)})


def walk_out(
    easel: Easel, stops: Sequence[TourStop], findings: Findings, advance: Callable[[], None]
) -> dict[int, Array]:
    """Returns the pictures at the chosen frames."""
    subject, chosen, views = easel.subject, chosen_frames(len(stops)), {}
    quality, limits = Quality(subject), load_style(subject.worn).limits
    before = easel.classic(stops[0].snapshot, stops[0].camera).image
    for index, stop in enumerate(stops):
        classic = easel.classic(stop.snapshot, stop.camera)  # first, so that it has the motion
        frame = easel.draw(stop.snapshot, stop.camera)
        is_chosen = index in chosen
        is_searched = is_chosen or index % EDGES_EVERY == 0
        maps = quality.add(frame, classic, is_searched, is_chosen)
        judging.judge_kept(findings, frame, classic, limits, f"at {index / FPS:.2f} s")
        if is_searched and (over := judging.over_limits(frame, classic, limits)) is not None:
            if over.any() and not findings.has_failed("law4.style"):
                pair = {"classic": classic.image, f"{subject.look} look": frame.image}
                findings.show(
                    "law4", "Over the style's limits", pair, judging.over_map(frame, over)
                )
            findings.judge("law4.style", over.sum(), 0)
        if is_chosen:
            views[index] = frame.image
            pair = {"classic": classic.image, f"{subject.look} look": frame.image}
            findings.show("picture", f"{index / FPS:.1f} s", pair, *maps)
        advance()
    quality.judge(findings)
    findings.skip("law4.style", "the style bounds nothing in view; law4.limits tries strict limits")
    if subject.look != "classic":
        after = easel.classic(stops[0].snapshot, stops[0].camera).image
        findings.judge("law5.classic", judging.differing(before, after), 0)
    return views


def walk_back(
    easel: Easel, stops: Sequence[TourStop], views: dict[int, Array], findings: Findings,
    advance: Callable[[], None],
) -> Meter:  # fmt: skip
    """The light has settled by now, so this is what frames cost in steady play."""
    meter, again = Meter(), {index: image.copy() for index, image in views.items()}
    for index in reversed(range(len(stops))):
        with meter.frame():
            image = easel.draw(stops[index].snapshot, stops[index].camera).image
        if index in again:
            again[index][:] = image  # into memory that is already counted
        advance()
    for index, image in again.items():
        judging.judge_same(findings, "law2.revisit", easel.subject.look, views[index], image)
    worst = max(views, key=lambda index: difference(views[index], again[index]).mean())
    pair = {"on the way out": views[worst], "on the way back": again[worst]}
    findings.show("law2", "The worst revisit", pair, *judging.change_maps(*pair.values()))
    return meter
