import json
import shutil
import sys
from pathlib import Path

import pytest

from greylight.verify import room

FIXTURES = Path(__file__).parents[1] / "fixtures"
EARLIER = FIXTURES / "report-1.json"
QUICK = "--look", "classic", "--style", "plain", "--size", "64x36", "--seconds", 0.25


@pytest.fixture
def verify(greylight):
    def run(*more, level=FIXTURES / "level-1.toml"):
        return greylight("verify", level, *QUICK, "--out", "out", *more)

    return run


@pytest.fixture
def no_room(monkeypatch):
    monkeypatch.setattr(room, "CHECKS", ())


def report():
    return json.loads(Path("out/report.json").read_bytes(), parse_constant=pytest.fail)


def test_it_writes_both_reports_and_they_serve_as_a_baseline(verify):
    result = verify()
    assert result.status == 0, result.out
    checks, unchecked = report()["checks"], {one["name"] for one in report()["unchecked"]}
    assert all(c["passed"] is True and c["value"] >= 0 and c["limit"] >= 0 for c in checks)
    assert {check["name"][:4] for check in checks} >= {f"law{number}" for number in range(1, 6)}
    assert "reference.psnr" in unchecked - {check["name"] for check in checks}
    assert f"{len(checks)} passed, 0 failed" in result.out
    assert sorted(path.name for path in Path("out").iterdir()) == ["report.html", "report.json"]

    Path("out").rename("first")
    result = verify("--baseline", "first", "--budget", 1e-6)
    checks = {check["name"]: check for check in report()["checks"]}
    assert result.status == 1 and "FAILED      cost.frame_time" in result.out
    assert checks["baseline.picture"]["value"] == 100 and not report()["passed"]


def test_a_version_1_report_opens_as_a_baseline_however_it_was_saved(verify, no_room):
    Path("a.json").write_bytes(b"\xef\xbb\xbf" + EARLIER.read_bytes().replace(b"\n", b"\r\n"))
    assert verify("--baseline", "a.json").status in (0, 1)
    checks = {check["name"]: check for check in report()["checks"]}
    assert checks["baseline.picture"]["value"] > 20
    assert "Against the baseline" in Path("out/report.html").read_text(encoding="utf-8")


def test_a_bare_triangle_says_what_it_could_not_check(verify, no_room):
    Path("a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    result = verify("--size", "16x16", level="a.obj")
    assert result.status == 0, result.out
    assert "not checked law3.lamps" in result.out and "not checked picture.structure" in result.out


def test_broken_weights_fail_with_their_name(verify):
    Path("weights").mkdir()
    Path("weights/light.onnx").write_bytes(b"not a model")
    result = verify("--look", "neural", "--models", "weights")
    assert result.status == 1 and "light.onnx" in result.err
    assert "0 passed, 1 failed" in result.out


def edited(**keys):
    return json.dumps(json.loads(EARLIER.read_bytes()) | keys)


def with_view(**keys):
    return edited(views=[json.loads(EARLIER.read_bytes())["views"][0] | keys])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: "", "empty"),
        (lambda: EARLIER.read_text()[:900], "not a report"),
        (lambda: "[" * 100_000, "not a report"),
        (lambda: '{"format": 1}', "not a report"),
        (lambda: edited(format=2), "Upgrade"),
        (lambda: edited(views=[]), "no pictures"),
        (lambda: edited(checks=[{"value": 1e308}]), "checks[0].value"),
        (lambda: with_view(png="AAAA"), "views[0] is damaged"),
        (lambda: with_view(position=[1e30, 0, 0]), "views[0] is damaged"),
    ],
)
def test_a_bad_baseline_is_refused(verify, text, cause):
    Path("a.json").write_text(text())
    result = verify("--baseline", "a.json")
    assert result.status == 2 and result.err.startswith("a.json: ") and cause in result.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--baseline", EARLIER, "--size", "96x54"), "has size 64x36, but this run has 96x54"),
        (("--baseline", EARLIER, "--look", "dream"), "the same --look"),
        (("--baseline", EARLIER, "--seconds", 1), "the same --seconds"),
        (("--baseline", "."), "report.json: no such file"),
        (("--seconds", "nan"), "--seconds nan"),
        (("--budget", 0), "--budget 0"),
        (("--memory", "inf"), "--memory inf"),
        (("--samples", 4), "only with --reference"),
        (("--models", "nowhere"), "no such folder"),
        (("--models", "x" * 300), "cannot be read"),
        (("--baseline", "x" * 300), "cannot be read"),
        (("--out", EARLIER), "not a folder"),
        (("--reference",), "greylight[reference]"),
    ],
)
def test_bad_options_are_refused(verify, flags, cause, monkeypatch):
    monkeypatch.setitem(sys.modules, "flip_evaluator", None)
    result = verify(*flags)
    assert result.status == 2 and cause in result.err and not Path("out").exists()


@pytest.mark.parametrize("given", ["out", "out/report.json", "out/../out"])
def test_the_baseline_is_never_overwritten(verify, given):
    Path("out").mkdir()
    shutil.copy(EARLIER, "out/report.json")
    result = verify("--baseline", given)
    assert result.status == 2 and "would overwrite" in result.err
    assert Path("out/report.json").read_bytes() == EARLIER.read_bytes()


@pytest.mark.parametrize("name", ["report.json", "report.html"])
def test_another_programs_report_is_never_overwritten(verify, name):
    Path("out").mkdir()
    Path("out", name).write_text('{"tests": ["greylight"]}')
    result = verify()
    assert result.status == 2 and name in result.err and "did not write this" in result.err
    assert [path.read_text() for path in Path("out").iterdir()] == ['{"tests": ["greylight"]}']


def test_a_folder_is_used_again_and_may_hold_the_baseline_under_another_name(verify, no_room):
    assert verify().status == 0
    kept = Path(shutil.copy("out/report.json", "out/accepted.json")).read_bytes()
    assert verify("--baseline", "out/accepted.json").status == 0
    assert "baseline.picture" in {check["name"] for check in report()["checks"]}
    assert Path("out/accepted.json").read_bytes() == kept
