"""Each check fails on a look that is broken on purpose. `looks/test_laws.py` has the real looks."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from broken_looks import HALL, blind_to, drawing, hall, lighting, painting, seeing
from clouds import level_with, yard
from scipy.ndimage import gaussian_filter

import greylight as gl
from greylight import stopwatch
from greylight.looks.neural import light_network
from greylight.models.network import SHIPPED
from greylight.scene.tour import tour
from greylight.verify import baseline, laws, room, traced, walk, weights
from greylight.verify.claims import CLAIMS
from greylight.verify.findings import Findings
from greylight.verify.run import Plan, verify
from greylight.verify.subject import FellBackError, Subject

GATE = gl.World(room.in_room(hall()).level).entity("gate").id


@cache
def stops():
    return list(tour(HALL, 36, walk.FPS))[-12:]


def on_the_path(subject, findings, budget_ms=None, memory_mb=None):
    with subject.easel() as easel:
        views = walk.walk_out(easel, stops(), findings, lambda: None)
        meter = walk.walk_back(easel, stops(), views, findings, lambda: None)
    return meter.judge(findings, subject.size, budget_ms, memory_mb)


def in_a_game(subject, findings):
    with subject.easel() as easel:
        laws.check_game(easel, findings)


def with_its_lamps(subject, findings):
    with subject.easel() as easel:
        laws.check_lamps(easel, stops()[:1], findings)


@drawing
def steps_the_world(_, real, state, camera, **options):
    state.step()
    return real(state, camera, **options)


@painting
def ages(renderer, frame):
    """By one level in one pixel."""
    frame.image[0, 0, 0] ^= renderer.count > 3 and (renderer.count % 2 or renderer.count < 12)
    return frame.image


@drawing
def fades_with_time(_, real, state, camera, wait, **options):
    """It also settles to another picture than waiting gives."""
    frame = real(state, camera, wait=True, **options)
    frame.image = frame.image // 2 if state.tick > 10_000 or not wait else frame.image
    return frame


@painting
def ghosts(renderer, frame):
    """As temporal anti-aliasing does."""
    last = frame.image if renderer.kept is None else renderer.kept
    renderer.kept = 0.85 * frame.image + 0.15 * last
    return renderer.kept


@drawing
def keeps_bounce(_, real, state, camera, **options):
    frame = real(state, camera, **options)
    if getattr(state, "broken", None):
        whole = real(replace(state, broken=frozenset()), camera, **options)
        light = (frame.image / 255) ** 2.2 + 0.2 * whole.albedo * whole.indirect
        frame.image = (255 * light.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)
    return frame


@painting
def boils(_, frame):
    """The same view gets the same noise, so the second law does not catch it."""
    chance = np.random.default_rng(abs(hash(frame.camera)))
    return frame.image + chance.normal(0, 8, (9, 16, 1)).repeat(10, 0).repeat(10, 1)


@painting
def invents(_, frame):
    frame.image[20:60, 20:50] = 255
    return frame.image


@painting
def paints_over_everything(_, frame):
    frame.protected = frame.hud = np.zeros_like(frame.protected)  # and says that nothing is owed
    return frame.image + 1.0


@painting
def leaks(renderer, frame):
    renderer.kept = [renderer.kept, np.ones(12 * 2**20, np.uint8)]
    return frame.image


class StyledClassic(gl.Renderer):
    def __init__(self, level, size, look, style, models):
        super().__init__(level, size, look, style, models)
        self.tint = len(style)

    def draw(self, *given, **options):
        frame = super().draw(*given, **options)
        frame.image[0, 0] = self.tint
        return frame


class NeverOff(gl.Renderer):
    """It loads a model at once, keeps some of the other look, and says nothing of bad weights."""

    def __init__(self, *given):
        super().__init__(*given)
        self.network, self.was_on = light_network(None), False

    def draw(self, *given, **options):
        frame = super().draw(*given, **options)
        self.was_on |= frame.look != "classic"
        frame.image[0, 0, 0] ^= self.was_on
        self.warnings.clear()
        return frame


ajar = seeing(lambda _, state: replace(state, openness=state.openness or ((GATE, 0.25),)))
shifted = painting(lambda _, frame: np.roll(frame.image, (3, 3), (0, 1)))
blurred = painting(lambda _, frame: gaussian_filter(frame.image, (2, 2, 0)))
flat = painting(lambda _, frame: np.full_like(frame.image, 128))
wobbling = painting(lambda renderer, frame: frame.image * (1 + 0.1 * (renderer.count % 2)))

CASES = {
    "it steps the world": (steps_the_world, in_a_game, {"law1.digest"}),
    "a pixel ages in play": (ages, in_a_game, {"law2.reload"}),
    "a pixel ages on the path": (ages, on_the_path, {"law2.revisit"}),
    "it fades": (fades_with_time, room.check_time, {"law2.later", "law2.live"}),
    "lamps do not break": (blind_to(broken=frozenset()), with_its_lamps, {"law3.lamps"}),
    "bounce outlives a lamp": (keeps_bounce, room.check_state, {"law3.lamp"}),
    "doors stand ajar": (ajar, room.check_state, {"law3.door"}),
    "it ghosts": (ghosts, room.check_state, {"law3.lamp", "law3.door", "law3.gone"}),
    "nothing goes or is marked": (
        blind_to(marks=(), gone=frozenset()), room.check_state, {"law3.gone", "law3.mark"},
    ),
    "it paints over everything": (
        paints_over_everything, room.check_limits, {"law4.protected", "law4.hud", "law4.limits"},
    ),
    "classic is styled": (StyledClassic, room.check_limits, {"law4.classic"}),
    "it is never off": (
        NeverOff, room.check_switching_off, {"law5.classic", "law5.no_model", "law5.fallback"},
    ),
    "it is shifted": (shifted, on_the_path, {"picture.structure"}),
    "it is blurred": (blurred, on_the_path, {"picture.structure"}),
    "it is flat": (flat, on_the_path, {"picture.structure"}),
    "it invents a panel": (invents, on_the_path, {"picture.invented"}),
    "its exposure wobbles": (wobbling, on_the_path, {"picture.flicker"}),
    "its noise follows the camera": (boils, on_the_path, {"picture.flicker"}),
    "it leaks": (leaks, on_the_path, {"cost.memory_growth"}),
}  # fmt: skip
ELSEWHERE = {"look.drawn", "look.light", "law4.style", "cost.frame_time", "cost.memory"}
ELSEWHERE |= set(traced.NAMES)


def failed(findings):
    return {name for name, check in findings.checks.items() if not check.passed}


@pytest.mark.parametrize("fault", CASES)
def test_a_broken_look_fails(fault):
    (make, check, names), findings = CASES[fault], Findings()
    check(hall(make), findings)
    assert names <= failed(findings), findings.checks


def test_every_check_has_a_broken_look():
    """The baseline's are in `test_baseline.py`."""
    against_earlier = {"baseline.picture", "baseline.frame_time", "baseline.memory"}
    against_earlier |= {f"baseline.{name.partition('.')[2]}" for name in baseline.MARGINS}
    tried = set().union(*(names for *_, names in CASES.values()))
    assert tried | ELSEWHERE | against_earlier == set(CLAIMS)


def test_a_look_that_ignores_the_styles_own_limits_fails(tmp_path):
    (tmp_path / "a.toml").write_text("[limits]\nclass.wall = { lightness = 0.01 }")

    def unbounded(level, size, look, _, models):
        return gl.Renderer(level, size, look, "plain", models)

    on_the_path(hall(unbounded, style=str(tmp_path / "a.toml")), findings := Findings())
    assert failed(findings) == {"law4.style"}


def test_the_dream_may_differ_a_little_on_a_revisit_and_no_more():
    darkening = painting(lambda renderer, frame: frame.image * 0.98**renderer.count)
    for make, passes in ((ages, True), (darkening, False)):
        on_the_path(hall(make, "dream"), findings := Findings())
        check = findings.checks["law2.revisit"]
        assert (check.passed, check.limit, check.unit) == (passes, 35, "dB")


def with_weights(name, folder, change):
    """The shipped network, in `folder`, after `change(onnx, graph)`."""
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    model = onnx.load(SHIPPED / f"{name}.onnx")
    change(onnx, model.graph)
    onnx.save(model, folder / f"{name}.onnx")
    return folder


def shuffle(onnx, graph):
    for tensor in (one for one in graph.initializer if len(one.dims) == 4):
        values = np.random.default_rng(0).permuted(onnx.numpy_helper.to_array(tensor))
        tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))


def test_a_broken_dream_fails_the_dreams_looser_limits(tmp_path):
    scrambled = replace(hall(look="dream"), models=with_weights("dream", tmp_path, shuffle))
    for subject, name in (
        (scrambled, "picture.structure"),
        (hall(shifted, "dream"), "picture.structure"),
        (hall(blurred, "dream"), "picture.structure"),
        (hall(invents, "dream"), "picture.invented"),
    ):
        with subject.easel() as easel:
            walk.walk_out(easel, stops()[::4], findings := Findings(), lambda: None)
        assert name in failed(findings), findings.checks


@pytest.mark.parametrize("look", ["classic", "neural", "dream"])
def test_a_closet_with_nothing_to_see_but_its_corners_is_not_failed(look, tmp_path):
    (tmp_path / "a.toml").write_text("format = 1\n[[room]]\noutline = [[0,0], [2,0], [2,2], [0,2]]")
    level, findings = gl.load_level(tmp_path / "a.toml"), Findings()
    with Subject(level, (320, 180), look, "clay").easel() as easel:
        walk.walk_out(easel, list(tour(level, 4, walk.FPS)), findings, lambda: None)
    assert not failed(findings) and "picture.structure" in findings.unchecked


@pytest.mark.parametrize(("gain", "passes"), [(0, False), (1.05, True), (2, False)])
def test_light_weights_that_run_but_light_wrongly_fail(gain, passes, tmp_path):
    def scale(onnx, graph):
        graph.node[-1].output[0] = "unscaled"
        graph.initializer.append(onnx.numpy_helper.from_array(np.float32(gain), "gain"))
        graph.node.append(onnx.helper.make_node("Mul", ["unscaled", "gain"], ["indirect"]))

    subject = replace(hall(), models=with_weights("light", tmp_path, scale))
    weights.check_light(subject, findings := Findings())
    assert findings.checks["look.light"].passed == passes, findings.checks


def test_a_slow_stage_is_named_and_fails_the_budget(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(stopwatch, "time", clock)

    @painting
    def slow(_, frame):
        with stopwatch.stage("network"):
            clock.now += 0.05
        return frame.image

    costs = on_the_path(hall(slow), findings := Findings(), budget_ms=49, memory_mb=1e6)
    assert costs.frame_ms == costs.stage_ms["network"] == 50
    assert failed(findings) == {"cost.frame_time"} and findings.checks["cost.memory"].passed
    on_the_path(hall(leaks), findings := Findings(), budget_ms=49, memory_mb=100)
    assert "cost.memory" in failed(findings) and findings.checks["cost.frame_time"].passed


def test_a_grainy_look_with_no_bounce_is_far_from_the_path_trace(monkeypatch):
    for module in ("mitsuba", "pyoidn", "flip_evaluator"):
        pytest.importorskip(module, reason="needs the reference extra")
    monkeypatch.setattr(traced, "LEAST_WIDTH", 160)
    grain = np.random.default_rng(0).uniform(0.5, 1.5, (90, 160, 1))
    no_bounce = lighting(lambda frame: (frame.radiance - frame.albedo * frame.indirect) * grain)
    for make, names in ((gl.Renderer, set()), (no_bounce, set(traced.NAMES))):
        traced.check_reference(hall(make), stops()[:1], 16, findings := Findings(), lambda: None)
        assert set(findings.checks) == set(traced.NAMES)
        assert failed(findings) == names, findings.checks


def test_after_a_fallback_nothing_counts_as_passed():
    @drawing
    def gives_up(renderer, real, *given, **options):
        renderer.look = "classic" if renderer.count > 4 else renderer.look
        return real(*given, **options)

    record = verify(hall(gives_up), Plan(3)).record
    assert [(check.name, check.passed) for check in record.checks] == [("look.drawn", False)]
    assert not record.passed and "law2.revisit" in {one.name for one in record.unchecked}


@pytest.mark.parametrize("option", ["upscale", "model"])
def test_a_finishing_network_that_gives_way_is_a_fallback(option, tmp_path):
    (tmp_path / "upscale.onnx").write_bytes(b"not a model")
    options = {"upscale": True} if option == "upscale" else {"model": tmp_path / "mine"}
    subject = replace(hall(), models=tmp_path, options=options)
    with subject.easel() as easel, pytest.raises(FellBackError):
        easel.draw(stops()[0].snapshot, stops()[0].camera).image  # noqa: B018


def test_a_splat_program_that_is_turned_off_is_a_fallback(tmp_path):
    options = {"splat_program": lambda splats, world: 1 / 0}
    subject = Subject(level_with(tmp_path, yard()), (64, 36), "classic", options=options)
    (check,) = verify(subject, Plan(3)).record.checks
    assert (check.name, check.passed) == ("look.drawn", False)


def test_a_probe_that_shows_nothing_is_not_checked():
    room.check_state(hall(painting(lambda _, frame: 0 * frame.image)), findings := Findings())
    assert not findings.checks and len(findings.unchecked) == 4


def test_a_measure_that_is_not_a_number_fails_for_good():
    findings = Findings()
    for value in (0.0, float("nan"), 0.0):
        findings.judge("picture.flicker", value, 1)
    assert findings.checks["picture.flicker"].value is None and failed(findings)
