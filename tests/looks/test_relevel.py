"""A renderer that is handed an edited level must draw what a new one would."""

import gc
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
import wgpu
from scenes import HALL_AND_VAULT, IN_HALL, IN_VAULT, SIZE, open_gate

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.looks import ageing
from greylight.scene.snapshot import Snapshot

# Grime, bump and gloss use the weathering and the mirror rays, and wait for no generated material.
STYLE = """
surface.wall = { grime = 1, wear = 1, bump = 0.5 }
surface.floor = { grime = 1, wet = 0.4, roughness = 0.3 }
"""
SIGN = 'name = "sign"\nkind = "lamp"\nat = [5, 2.2, 3]'
CRATE = '\n[[entity]]\nname = "crate"\nkind = "prop"\nat = [4, 0.5, 3.5]\n'
FIRST = '[[entity]]\nkind = "spawn"'
BASE = HALL_AND_VAULT + CRATE + "\n[sun]\n"
EDITS = {
    "a wall is dragged": ("[8, 6], [0, 6]]", "[8, 6], [0, 4.5]]"),
    "a prop is moved": ("[4, 0.5, 3.5]", "[3.5, 0.5, 2.5]"),
    "a prop may break": ('kind = "prop"', 'kind = "prop"\nhealth = 5'),
    "a lamp is moved": ("[5, 2.2, 3]", "[6, 1.2, 5]"),
    "a lamp is dimmed": ("intensity = 30", "intensity = 3"),
    "all are renumbered": (FIRST, f'[[entity]]\nkind = "lamp"\nat = [11, 2, 3]\n\n{FIRST}'),
    "a door is narrowed": ("[0.2, 3, 2]", "[0.2, 3, 1]"),
    "the roof comes off": ('floor_material = "wet"', 'floor_material = "wet"\nsky = true'),
    "a sunlit prop is moved": ("[3.5, 0.5, 2.5]", "[3, 0.5, 4]"),
    "the sun turns": ("[sun]", "[sun]\ndirection = [-0.5, -0.6, 0.1]"),
    "only a key is moved": ("[2.2, 1.4, 3.3]", "[2.4, 1.2, 2.9]"),
    "the seed changes": ("[material.wet]", "seed = 4\n[material.wet]"),
}
SMALL = (64, 36)


@pytest.fixture
def style(tmp_path, monkeypatch):
    monkeypatch.setattr(ageing, "PAUSE_S", 0.0)
    monkeypatch.setattr("greylight.scene.charts.FINEST_TEXEL_M", 0.2)  # a quicker bake
    (path := tmp_path / "grimy.toml").write_text(STYLE)
    return path


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


def assert_same(frame, expected, why):
    for name in ("image", "radiance", "ids", "indirect"):
        assert np.array_equal(getattr(frame, name), getattr(expected, name)), f"{name}: {why}"


def settled(renderer, world, camera):
    deadline = time.monotonic() + 120
    while (frame := renderer.draw(world, camera, wait=False)).settled < 1:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return frame


def test_after_each_edit_it_draws_what_a_new_renderer_would(style):
    text, near = BASE, gl.Camera((2, 1.6, 1.5), (4, 0.5, 3.5), fov=70)
    with gl.Renderer(level_from_text(text, "hall"), SMALL, style=style) as renderer:
        renderer.draw(Snapshot(), near)
        for number, (why, change) in enumerate(EDITS.items()):
            level = level_from_text(text := edited(text, *change), "hall")
            world = gl.World(level)
            if number % 3 == 0:  # the next edit finds the door's shadows where it stood
                open_gate(world)
            renderer.relevel(level)
            renderer.draw(world, near, wait=False)
            frame = (
                settled(renderer, world, near) if number % 4 == 0 else renderer.draw(world, near)
            )
            with gl.Renderer(level, SMALL, style=style) as new:
                assert_same(frame, new.draw(world, near), why)
                renderer.look = new.look = "classic"
                assert_same(renderer.draw(world, IN_VAULT), new.draw(world, IN_VAULT), why)
                renderer.look = "neural"


def test_the_first_frame_is_nearly_final_and_keeps_no_light_of_a_deleted_lamp(style):
    dragged = edited(HALL_AND_VAULT, *EDITS["a wall is dragged"])
    unlit = edited(
        dragged, SIGN + '\ncolor = "#ff0000"\nintensity = 30', SIGN.replace("lamp", "key")
    )
    with gl.Renderer(level_from_text(HALL_AND_VAULT, "hall"), SIZE, style=style) as renderer:
        renderer.draw(Snapshot(), IN_HALL)
        renderer.relevel(level_from_text(dragged, "hall"))
        first, final = (renderer.draw(Snapshot(), IN_HALL, wait=wait) for wait in (False, True))
        assert first.settled < 1 and np.abs(first.image.astype(int) - final.image).mean() < 4
        renderer.relevel(level_from_text(unlit, "hall"))
        red, green, _ = renderer.draw(Snapshot(), IN_HALL, wait=False).indirect.mean((0, 1))
        assert final.indirect[..., 0].mean() > green > 0 and red < 0.01 * green


def test_the_shadows_in_view_are_right_at_once(style):
    moved = level_from_text(edited(BASE, *EDITS["a prop is moved"]), "hall")
    with gl.Renderer(level_from_text(BASE, "hall"), SIZE, "classic") as renderer:
        before = renderer.draw(Snapshot(), IN_HALL)
        renderer.relevel(moved)
        first = renderer.draw(Snapshot(), IN_HALL, wait=False)
    with gl.Renderer(moved, SIZE, "classic") as new:
        assert_same(first, new.draw(Snapshot(), IN_HALL), "moved")
    assert not np.array_equal(first.image, before.image)


def test_edits_leave_nothing_behind_on_the_device_and_no_threads(on_a_driver, style):
    def held():
        gc.collect()
        counts = wgpu.diagnostics.object_counts.get_dict()
        return [counts[kind]["count"] for kind in ("Buffer", "Texture", "BindGroup")]

    with gl.Renderer(level_from_text(BASE, "hall"), SMALL, style=style) as renderer:
        renderer.draw(Snapshot(), IN_HALL)
        counts = []
        for step in range(8):
            renderer.relevel(
                level_from_text(edited(BASE, "[0, 6]]", f"[0, {6.1 + step / 10}]]"), "hall")
            )
            renderer.draw(Snapshot(), IN_HALL, wait=False)
            if step in (3, 7):
                counts.append([*held(), threading.active_count()])
    assert (np.array(counts[1]) <= counts[0]).all()


def test_it_takes_the_new_levels_style_and_a_bad_one_changes_nothing():
    level = replace(level_from_text(HALL_AND_VAULT, "hall"), style="clay")
    with gl.Renderer(level, SMALL) as renderer:
        before = renderer.draw(Snapshot(), IN_HALL)
        with pytest.raises(gl.GreylightError, match="no built-in style"):
            renderer.relevel(replace(level, nodes=level.nodes[1:], style="cley"))
        assert_same(renderer.draw(Snapshot(), IN_HALL), before, "refused")
        renderer.relevel(replace(level, style="neon-rain", strength=0.5))
        assert renderer.animated and renderer.strength == 0.5
