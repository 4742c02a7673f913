"""The laws, for what moves and what vanishes."""

import time

import numpy as np
import pytest
from scenes import HALL_AND_VAULT, IN_HALL, IN_VAULT, SIZE, same, shoot

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.light.rain import rain_lines
from greylight.light.stage import Scenery
from greylight.looks.neural import hints_alone
from greylight.looks.renderer import LOOKS
from greylight.looks.studio import Studio
from greylight.scene.mesh import scene_mesh
from greylight.scene.paint import Paint, own_paints
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import Style

every_look = pytest.mark.parametrize("look", LOOKS)
SUN = "[sun]\ndirection = [0.3, -0.9, 0.3]\nintensity = 3\n"


def plugged(kind):
    """The hall and the vault, with something to shoot down in place of the door."""
    return level_from_text(HALL_AND_VAULT.replace('"door"', f'"{kind}"\nhealth = 1'), "hall")


def yard(*things, sky=True):
    lamps = "{kind='lamp', at=[1,3.5,1]}, {kind='lamp', at=[9,3.5,2]}, {kind='spawn', at=[5,0,9]}"
    room = f"outline=[[0,0],[10,0],[10,10],[0,10]], ceiling=4, sky={str(sky).lower()}"
    text = f"room = [{{{room}, floor_material='wet'}}]\nentity = [{lamps}, {', '.join(things)}]\n"
    materials = "[material.wet]\nroughness = 0.1\n[material.hot]\nemissive = '#f00'\nglow = 2\n"
    return level_from_text(text + materials + SUN * sky, "yard")


def ids(level, *names):
    return frozenset(entity.id for entity in level.entities if entity.name in names)


OVER_YARD = gl.Camera((5, 2.5, 9.5), (5, 0.5, 4))
THINGS = (
    "{name='crate', kind='prop', at=[4,0.5,5], health=1}",
    "{name='drum', kind='prop', shape='cylinder', at=[6.5,0.5,6], health=1, material='hot'}",
    "{name='key', kind='key', at=[5,1.5,7.5]}",
    "{name='kit', kind='health', at=[3.5,0.2,7]}",
)
NAMES = ("crate", "drum", "key", "kit")


@every_look
def test_2_the_order_of_breaking_leaves_no_trace(look):
    level = yard(*THINGS, "{name='wall', kind='wall', at=[5,1,3], size=[3,2,0.2], health=1}")
    end = Snapshot(gone=ids(level, "crate", "wall", "key"))
    with gl.Renderer(level, SIZE, look, style="plain") as renderer:
        whole = renderer.draw(Snapshot(), OVER_YARD)
        for names in (["wall"], ["wall", "drum"], [*NAMES, "wall"], ["kit"]):
            renderer.draw(Snapshot(gone=ids(level, *names)), OVER_YARD, wait=False)
        deadline = time.monotonic() + 120
        while (played := renderer.draw(end, OVER_YARD, wait=False)).settled < 1:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        new_round = renderer.draw(Snapshot(), OVER_YARD, wait=False)
    with gl.Renderer(level, SIZE, look, style="plain") as fresh:
        again = fresh.draw(end, OVER_YARD)
    assert same(look, played.image, again.image)
    assert look == "dream" or np.array_equal(played.radiance, again.radiance)
    assert new_round.settled == 1 and same(look, new_round.image, whole.image)
    assert not np.array_equal(played.image, whole.image)


@every_look
def test_3_what_is_gone_might_never_have_been(look):
    """No shadow, glow, bounce, reflection or edge of it is left."""
    level = yard(*THINGS)
    with gl.Renderer(level, SIZE, look, style="plain") as renderer:
        whole = renderer.draw(Snapshot(), OVER_YARD)
        after = renderer.draw(Snapshot(gone=ids(level, *NAMES)), OVER_YARD)
    with gl.Renderer(yard(), SIZE, look, style="plain") as renderer:
        never = renderer.draw(Snapshot(), OVER_YARD)
    assert ids(level, *NAMES) <= set(whole.ids.ravel())
    assert np.array_equal(after.depth, never.depth)
    if look == "dream":
        assert same(look, after.image, never.image)
    else:  # the two levels are exposed a little differently, so their images are no measure
        assert np.array_equal(after.radiance, never.radiance)


def test_3_a_crate_leaves_no_grime_behind():
    camera = gl.Camera((4, 3, 6), (4, 0, 5), fov=50)
    albedos = []
    for at in ("4,0.5,5", "8,0.5,8"):
        level = yard(f"{{name='crate', kind='prop', at=[{at}], health=1}}")
        studio = Studio(level, SIZE)
        paints = [Paint((0.5,) * 3, 1, 0, grime=1)] * len(studio.mesh.surfaces)
        look = studio.neural_look(Style(), hints_alone, paints)
        albedos.append(studio.draw(Snapshot(gone=ids(level, "crate")), camera, look).albedo)
    assert albedos[0].std() > 0.01 and np.array_equal(*albedos)


@pytest.mark.parametrize("kind", ["wall", "prop"])
def test_3_a_breakable_blocks_light_until_the_frame_after_it_breaks(kind, tmp_path):
    level = plugged(kind)
    world = gl.World(level)
    with gl.Renderer(level, SIZE, style="plain") as renderer:
        assert renderer.draw(world, IN_HALL).radiance.mean() > 0.05
        whole = renderer.draw(world, IN_VAULT)
        mirrored = renderer.draw(world, gl.Camera((8.6, 1, 3), (13, 0, 3)))
        shoot(world, (6, 0, 3), (8.15, 1.5, 3))
        at_once, settled = (renderer.draw(world, IN_VAULT, wait=wait) for wait in (False, True))
    assert world.entity("gate").gone
    assert whole.indirect.max() == 0 and whole.radiance.mean() < 2e-4 * settled.radiance.mean()
    assert mirrored.radiance.max() < 1e-3, "the wet floor shows no light that is shut out"
    assert np.median(settled.indirect[..., 0]) > 0.005, "bounce fills the room, not only the beam"
    assert at_once.radiance.mean() > 0.3 * settled.radiance.mean()
    passage = np.isin(settled.ids, whole.ids, invert=True) & (settled.depth < 5.5)
    assert np.quantile(at_once.radiance[passage].sum(-1), 0.05) > 0, "what it hid is lit"
    if kind == "wall":
        assert np.median(at_once.indirect) == pytest.approx(np.median(settled.indirect), rel=0.1)
    world.save(tmp_path / "a.save")
    with gl.Renderer(level, SIZE, style="plain") as fresh:
        again = fresh.draw(gl.World.load(tmp_path / "a.save", level), IN_VAULT)
    assert np.array_equal(again.image, settled.image)


def test_3_the_ground_under_a_crate_is_lit_on_the_next_frame():
    level = yard("{name='crate', kind='prop', at=[4,0.75,5], size=1.5, health=1}")
    camera, gone = gl.Camera((4, 2, 7.5), (4, 0, 5), fov=60), Snapshot(gone=ids(level, "crate"))
    with gl.Renderer(level, SIZE, style="plain") as renderer:
        renderer.draw(Snapshot(), camera)
        at_once, settled = (renderer.draw(gone, camera, wait=wait) for wait in (False, True))
    assert at_once.settled < 1
    assert at_once.indirect.sum(-1) == pytest.approx(settled.indirect.sum(-1), rel=0.3)


@every_look
def test_3_a_hundred_crates_go_and_come_back(look):
    places = [(0.9 * x + 1, 0.9 * z + 0.6) for x in range(10) for z in range(10)]
    level = yard(*(f"{{kind='prop', at=[{x},0.25,{z}], size=0.5, health=1}}" for x, z in places))
    crates = [entity.id for entity in level.of_kind("prop")]
    end = Snapshot(gone=frozenset(crates[::2]))
    with gl.Renderer(level, (96, 54), look, style="plain") as renderer:
        first = renderer.draw(end, OVER_YARD)
        for count in (0, 100, 97, 90):
            frame = renderer.draw(Snapshot(gone=frozenset(crates[:count])), OVER_YARD, wait=False)
            assert not np.isin(frame.ids, crates[:count]).any()
        assert same(look, renderer.draw(end, OVER_YARD).image, first.image)
    assert len(set(first.ids.ravel()) & set(crates[1::2])) > 25


@every_look
def test_3_a_lift_takes_its_shade_with_it(look):
    level = yard("{name='lift', kind='lift', at=[5,0.1,5], to=[5,1.1,5], size=[5,0.2,5]}")
    (lift,), beneath = ids(level, "lift"), gl.Camera((5.3, 0.8, 5.5), (5.3, 0, 5.3), fov=40)
    with gl.Renderer(level, SIZE, look, style="plain") as renderer:
        down, up = (renderer.draw(Snapshot(openness=((lift, s),)), beneath) for s in (0.0, 1.0))
    assert (down.ids == lift).all() and not (up.ids == lift).any()
    assert (up.radiance / up.albedo).mean() < 0.35 * (down.radiance / down.albedo).mean()
    assert look != "neural" or 0 < up.indirect.mean() < 0.5 * down.indirect.mean()


def test_3_a_switchs_handle_moves_and_its_plate_does_not():
    level = yard("{name='s', kind='switch', at=[5,1.5,5], target='crate'}", THINGS[0])
    (handle,), camera = ids(level, "s"), gl.Camera((5, 1.5, 6), (5, 1.5, 5), fov=60)
    with gl.Renderer(level, SIZE, "classic") as renderer:
        off, on = (renderer.draw(Snapshot(openness=((handle, s),)), camera) for s in (0.0, 1.0))
    assert np.nonzero(off.ids == handle)[0].max() < 45 < np.nonzero(on.ids == handle)[0].min()
    plate = on.ids == off.ids[45, 70]
    assert np.array_equal(plate[40:50], (off.ids == off.ids[45, 70])[40:50])
    assert on.protected[plate | (on.ids == handle)].all()


@pytest.mark.parametrize("kind", ["wall", "prop"])
def test_3_a_roof_keeps_the_rain_off_until_it_is_gone(kind):
    level = yard(f"{{name='roof', kind='{kind}', at=[5,9,5], size=[30,0.1,30], health=1}}")
    mesh = scene_mesh(level)
    scenery = Scenery(level, mesh)
    stage = scenery.stage(own_paints(mesh), (0, 1, 0), (0, 0, 0), level.sky, ())

    def drops(gone):
        shelter, now = scenery.shelter.without(gone), scenery.switches(stage, Snapshot(gone=gone))
        return len(
            rain_lines(stage, now, shelter.scene.rays, (5.0, 1.6, 9.0), (0.0, 0.0, -1.0), 0, 1.0)
        )

    assert drops(frozenset()) == 0 and drops(ids(level, "roof")) > 50


def test_4_tokens_keep_their_classic_pixels():
    level = gl.load_level("vault")
    with gl.Renderer(level, (96, 54), style="plain") as renderer:
        for kind in ("key", "health", "ammo", "switch", "goal"):
            token = level.of_kind(kind)[0]
            camera = gl.Camera(np.add(token.at, (0.9, 0.5, 1.1)), token.at)
            renderer.look = "classic"
            classic = renderer.draw(Snapshot(), camera)
            renderer.look = "neural"
            frame = renderer.draw(Snapshot(), camera)
            own = frame.ids == token.id
            assert frame.look == "neural" and own.any() and frame.protected[own].all()
            assert np.array_equal(frame.image[own], classic.image[own])
            assert frame.image[own].max() > 100, f"the {kind} is too dim"
