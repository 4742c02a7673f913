from dataclasses import replace as changed
from pathlib import Path

import numpy as np
import pytest
from broken_looks import HALL, hall, painting
from msgspec.structs import replace

import greylight as gl
from greylight.scene.tour import tour
from greylight.verify import baseline
from greylight.verify.claims import CLAIMS
from greylight.verify.findings import Findings
from greylight.verify.record import Check, encoded

EARLIER = baseline.read_baseline(Path(__file__).parents[1] / "fixtures" / "report-1.json").record
SETUP = replace(EARLIER.setup, frames=96)
MEASURES = {  # as it was, and what a regression makes of it
    "picture.structure": (70, 60),
    "picture.invented": (0, 0.05),
    "picture.flicker": (1, 1.4),
    "reference.psnr": (36, 35),
    "reference.ssim": (0.97, 0.96),
    "reference.flip": (0.05, 0.06),
}


def compared(worse=None, setup=SETUP, **costs):
    checks = [Check(name, True, was, 0) for name, (was, _) in MEASURES.items()]
    findings = Findings()
    for name, values in MEASURES.items():
        findings.judge(name, values[name == worse], 0)
    earlier = replace(EARLIER, checks=checks)
    baseline.compare_measures(earlier, setup, replace(EARLIER.costs, **costs), findings)
    return {name: c.passed for name, c in findings.checks.items() if name.startswith("baseline")}


def failed(results):
    return [name for name, passed in results.items() if not passed]


@pytest.mark.parametrize("name", baseline.MARGINS)
def test_each_measure_that_gets_worse_fails(name):
    assert failed(compared(name)) == [f"baseline.{name.partition('.')[2]}"]


def test_the_same_measures_pass():
    names = [name for name in CLAIMS if name.startswith("baseline") and name != "baseline.picture"]
    assert compared() == dict.fromkeys(names, True)


def test_slower_frames_and_more_memory_fail_but_a_busy_machine_does_not():
    was = EARLIER.costs
    assert failed(compared(frame_ms=2 * was.frame_ms, cpu_ms=2 * was.cpu_ms)) == [
        "baseline.frame_time"
    ]
    assert failed(compared(memory_mb=was.memory_mb + 1024)) == ["baseline.memory"]
    assert failed(compared(frame_ms=3 * was.frame_ms)) == []
    assert failed(compared(frame_ms=3 * was.frame_ms, has_gpu=True)) == ["baseline.frame_time"]


def test_what_cannot_be_compared_is_not_passed():
    assert "baseline.frame_time" not in compared(machine="another")
    assert "baseline.flicker" not in compared(setup=replace(SETUP, path="moved"))
    assert "baseline.frame_time" not in compared(setup=replace(SETUP, frames=3))


def test_a_changed_picture_fails_from_the_baselines_own_cameras(tmp_path):
    stop = next(tour(HALL, 1))
    gate = gl.World(HALL).entity("gate").id
    stop = changed(stop, snapshot=changed(stop.snapshot, openness=((gate, 1.0),)))
    with hall().easel() as easel:
        views = baseline.views_of(HALL, [stop], {0: easel.draw(stop.snapshot, stop.camera).image})
    (tmp_path / "report.json").write_bytes(encoded(replace(EARLIER, views=views)))
    earlier = baseline.read_baseline(tmp_path)

    def check(make):
        with hall(make).easel() as easel:
            baseline.compare_pictures(easel, earlier, findings := Findings())
        assert findings.exhibits[0].labels == ("baseline", "now")
        return findings.checks["baseline.picture"]

    assert check(gl.Renderer).value == 100
    assert not check(painting(lambda _, frame: frame.image * np.array([0.9, 1, 1]))).passed
