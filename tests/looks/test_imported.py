"""What levels from Doom and Quake bring: liquids, many textures, and many lamps on one door."""

from dataclasses import replace

import numpy as np
from scenes import draw, ground, lamp, level_of, quad

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.level.value import Texture
from greylight.looks.wardrobe import dress
from greylight.scene.mesh import scene_mesh
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import load_style

SMALL = (64, 36)


def prompts(level):
    return [worn.prompt for worn in dress(level, scene_mesh(level), load_style("natural"), [])]


def test_murky_water_ripples_from_above_and_lets_light_reach_its_bed():
    pool = ground(y=2, id_=2, roughness=0.1, alpha=0.8, alpha_mode="blend")
    water = replace(
        pool, mesh=replace(pool.mesh, material=replace(pool.mesh.material, name="*water"))
    )
    lamps, down = [lamp((0, 4, 0))], gl.Camera((0, 3, 0), (0, 0, -1))
    assert (draw(level_of(ground(), pool, lamps=lamps), down, size=SMALL).ids == 1).all()
    above = draw(level_of(water, lamps=lamps), down, "neural", SMALL)
    assert (above.ids == 2).all() and above.normal[..., 0].std() > 0.005
    under = gl.Camera((0, 1, 0), (0, 0, -0.2))
    wet, dry = (
        draw(level_of(ground(), *more, lamps=lamps), under, size=SMALL) for more in ([water], [])
    )
    assert np.allclose(wet.radiance, dry.radiance, rtol=0.05)


def test_a_plain_texture_is_a_placeholder_only_in_a_greybox():
    def wall(id_, pixels):
        corners = [(id_, 0, 0), (id_ + 1, 0, 0), (id_ + 1, 3, 0), (id_, 3, 0)]
        node = quad(corners, id_, uvs=np.zeros((4, 2)), color_texture=Texture(pixels))
        return replace(node, surface_class="wall")

    grains = np.random.default_rng(0).integers(200, 256, (8, 32, 32, 4), np.uint8)
    plain = wall(9, np.full((8, 8, 4), 200, np.uint8))
    real = [wall(id_, pixels) for id_, pixels in enumerate(grains, 1)]
    assert prompts(level_of(real[0], plain))[-1] is not None
    assert not any(prompts(level_of(*real, plain)))


def test_a_door_among_many_lamps_has_its_shadows_in_view_at_once():
    text = "[[room]]\noutline = [[0, 0], [12, 0], [12, 12], [0, 12]]\n"
    text += "[[entity]]\nkind = 'door'\nat = [6, 1.2, 6]\nsize = [4, 2.4, 0.2]\n"
    for x, z in np.ndindex(4, 4):
        text += f"[[entity]]\nkind = 'lamp'\nat = [{1.5 + 3 * x}, 2.2, {1.5 + 3 * z}]\n"
    level, camera = level_from_text(text, "hall"), gl.Camera((6, 2, 10), (6, 0, 7), fov=50)
    half_open = Snapshot(openness=((level.of_kind("door")[0].id, 0.5),))
    with gl.Renderer(level, SMALL, "classic") as renderer:
        shut = renderer.draw(Snapshot(), camera)
        first, final = (renderer.draw(half_open, camera, wait=wait) for wait in (False, True))
    assert first.settled < final.settled == 1
    assert np.array_equal(first.image, final.image) and not np.array_equal(shut.image, final.image)
