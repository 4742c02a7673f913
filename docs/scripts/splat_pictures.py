"""The pictures in splats.md.

python docs/scripts/splat_pictures.py CORPUS TRAINED    (the default level, from `splat train`)
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import greylight as gl

SIZE = (560, 420)
EFFECTS = (
    "",
    '{ kind = "dissolve", amount = 0.4, color = "#30e0ff" }',
    '{ kind = "tint", color = "#ffb830" }',
)


def level_of(text, scratch):
    (scratch / "level.toml").write_text(text, "utf-8")
    return gl.load_level(scratch / "level.toml")


def quoted(path):
    return json.dumps(path.resolve().as_posix())


def prop(biker, scratch):
    alley = gl.load_level().files[0].read_text("utf-8")
    camera = gl.Camera((0.2, 1.2, 2.7), (1.1, 0.92, 0), 62)
    for effect in EFFECTS:
        table = f"file = {quoted(biker)}\nat = [1.1, 0, 0]\nscale = 0.57\nyaw = -70"
        level = level_of(f"{alley}\n[[splats]]\n{table}\neffect = [{effect}]\n", scratch)
        with gl.Renderer(level, SIZE) as renderer:
            yield renderer.draw(gl.World(level), camera).image


def hole(trained, scratch):
    level = level_of(f"[[splats]]\nfile = {quoted(trained)}\nblast = 1.4\n", scratch)
    world = gl.World(level)
    world.join("ada", at=(-1.2, 0.1, -8.9), toward=(2.8, 1.2, -8.1))
    with gl.Renderer(level, (840, 472)) as renderer:
        for command in (gl.Input(), gl.Input(fire=True)):
            world.step({"ada": command})
            for _ in range(32):
                world.step()
            yield renderer.draw(world, player="ada").image


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("trained", type=Path)
    corpus, trained = vars(parser.parse_args()).values()
    with TemporaryDirectory() as name:
        stills = {"splats": prop(corpus / "splats" / "biker.spz", Path(name))}
        for picture, row in (stills | {"splat-hole": hole(trained, Path(name))}).items():
            path = Path(__file__).parents[1] / "pictures" / f"{picture}.jpg"
            Image.fromarray(np.hstack(list(row))).save(path, quality=88, subsampling=0)
