"""The budget guard in play, with a renderer whose frames cost what the test says."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from flat_renderer import FlatRenderer
from hosting import TWO_ROOMS, joined, pass_ticks, serving, unkept, until
from pages import enter
from playwright.sync_api import expect
from typer.testing import CliRunner

import greylight as gl
from greylight import stopwatch
from greylight.cli import app
from greylight.looks.guard.steps import Step
from greylight.models.network import Network
from greylight.web import pacer
from greylight.web.game import Game, Pace

FULL = (640, 360)


@pytest.fixture
def machine(monkeypatch):
    """Only drawing takes time on its clock: `load` times 40 ms at the first step."""
    machine = SimpleNamespace(now=0.0, load=1.0, steps=[])

    def paint(snapshot, camera, size):
        step = Step(size, renderer.network_every, renderer.look == "classic")
        light_ms = 0 if step.is_classic else 4 + 6 / step.network_every
        machine.now += machine.load * (30 * size[0] / 640 + light_ms) / 1000
        machine.steps.append(step)
        return round(100 + 90 * camera.axes[2, 0] + 40 * camera.axes[2, 2]) + step.network_every

    renderer = machine.renderer = FlatRenderer(FULL, paint)
    clock = SimpleNamespace(perf_counter=lambda: machine.now, monotonic=lambda: 12 * machine.now)
    for module in (stopwatch, pacer):
        monkeypatch.setattr(module, "time", clock)
    return machine


def hosting(open_renderer, pace, on_warning=print):
    game = Game(lambda: unkept(gl.load_level(TWO_ROOMS)), open_renderer, pace=pace)
    return serving(game, on_warning)


def test_play_gives_up_size_runs_and_look_says_so_once_and_recovers_standing_still(machine):
    told = []
    with (
        hosting(lambda _: machine.renderer, Pace(50), told.append) as server,
        joined(server.url, {"nearby": True}) as host,
    ):
        host.picture(lambda picture: picture.looks == ["neural"])
        machine.load = 4
        machine.steps.clear()
        host.send("keys", held=["turn_left"])
        host.picture(lambda _: machine.steps.count(Step((240, 136), is_classic=True)) > 8)
        moving = [step for step in machine.steps if step.size != FULL]
        assert [step for step, _ in itertools.groupby(moving)][:6] == [
            *map(Step, [(480, 270), (320, 180), (240, 136)]),
            *(Step((240, 136), every) for every in (2, 3)),
            Step((320, 180), is_classic=True),
        ]
        host.send("keys", held=[])
        assert host.picture(lambda picture: picture.size == [*FULL]).looks == ["classic"]
        assert "budget of 50 ms" in host.status_with("warnings")[0]

        host.settle(server)
        count, sent = len(machine.steps), len(host.pictures)
        machine.renderer.making = 3
        until(lambda: len(machine.steps) > count + 2)
        host.drain()
        assert len(host.pictures) == sent, "the draws that watch the load are not shown"

        machine.load = 1
        host.picture(lambda picture: (picture.looks, picture.size) == (["neural"], [*FULL]))
        host.heard("status", lambda status: not status["warnings"])
    assert len(told) == 1


def test_a_still_view_ends_with_the_network_run_in_full(machine):
    machine.renderer.size = (240, 136)  # no smaller size is legible
    with (
        hosting(lambda _: machine.renderer, Pace(19.5)) as server,
        joined(server.url, {"nearby": True}) as host,
    ):
        host.picture(lambda picture: picture.looks == ["neural"])
        host.send("keys", held=["turn_left"])
        host.picture(lambda _: machine.steps[-1].network_every == 2)
        host.send("keys", held=[])
        host.picture(lambda _: machine.steps[-1].network_every == 1)
        count = len(machine.steps)
        pass_ticks(server, 32)
        assert len(machine.steps) == count


@pytest.mark.parametrize(("is_host", "least"), [(True, FULL), (False, (320, 180))])
def test_with_no_budget_only_a_shared_game_gives_way_and_only_in_size(machine, is_host, least):
    machine.load = 10
    with (
        hosting(lambda _: machine.renderer, Pace()) as server,
        joined(server.url if is_host else server.invitation) as page,
    ):
        page.send("keys", held=["turn_left"])
        page.picture(lambda _: len(machine.steps) > 50)
    assert min(machine.steps) == Step(least)
    assert all(step == Step(step.size) for step in machine.steps[1:])


def test_a_model_that_fails_on_a_still_view_costs_one_picture(monkeypatch):
    run, faults, told = Network.run, [], []
    monkeypatch.setattr(
        Network, "run", lambda *given: run(*given) * (faults.pop() if faults else np.float32(1))
    )
    with (
        hosting(lambda level: gl.Renderer(level, (64, 48), style="clay"), Pace(), told.append) as s,
        joined(s.url) as host,
    ):
        host.picture(lambda picture: picture.looks == ["neural"] and picture.settled == 1)
        faults.append(np.nan)
        host.send("aim", turn=1, pitch=0)
        host.picture(lambda picture: picture.looks == ["classic"])
        assert host.picture().looks == ["neural"]
    assert len(told) == 1 and "not finite" in told[0]


def test_the_overlay_shows_each_stage_the_budget_and_the_step(page, machine):
    with hosting(lambda _: machine.renderer, Pace(35)) as server:
        enter(page, server.url)
        expect(page.locator("#help")).to_contain_text("Time each stage")
        expect(page.locator("#stats")).to_be_hidden()
        page.keyboard.press("t")
        page.keyboard.down("ArrowLeft")
        expect(page.locator("#stats-stages th")).to_have_text([*stopwatch.STAGES, "encoding"])
        expect(page.locator("#stats-size")).to_have_text("480 × 270")
        expect(page.locator("#stats-total")).to_have_text("32.5")
        expect(page.locator("#stats-budget")).to_have_text("35 ms")
        expect(page.locator("#stats-step")).to_have_text("smaller")
        expect(page.locator("#stats-rate")).to_contain_text("fps")
        page.keyboard.press("t")
        expect(page.locator("#stats")).to_be_hidden()


def test_stats_can_be_shown_from_the_start(machine):
    with (
        hosting(lambda _: machine.renderer, Pace(shows_stats=True)) as server,
        joined(server.url) as host,
    ):
        assert host.hello["view"]["stats"]
        host.picture(lambda picture: picture.looks == ["neural"])
        stats = host.heard("stats")
    assert (stats["budget_ms"], stats["stages"]["scene"]) == (None, 40)


@pytest.mark.parametrize("command", [["play"], ["edit"], ["join", "http://127.0.0.1:1/?key=a"]])
@pytest.mark.parametrize("ms", ["0", "nan"])
def test_a_budget_that_is_no_time_is_refused(command, ms):
    result = CliRunner().invoke(app, [*command, "--budget", ms])
    assert f"--budget {ms}: not a time" in str(result.exception)
