"""The picture in export.md: Greylight's own view of two levels, beside Blender's of their exports.

python docs/scripts/export_picture.py [PYTHON]    (one that has `bpy`; by default this one)
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenEXR
from PIL import Image, ImageDraw, ImageFont

import greylight as gl
from greylight.export.dressing import dressed_level
from greylight.export.level import export_level
from greylight.export.settings import LIGHTINGS, Settings
from greylight.export.unlit import developed
from greylight.scene.tour import tour
from greylight.srgb import to_srgb

DOCS = Path(__file__).parents[1]
SIZE = (640, 360)
LEVELS = {"export": "alley", "export-dungeon": "dungeon"}


def in_blender(python, level, lighting, camera, scratch):
    """Cycles' radiance goes through the style's own film curve. An unlit export has it already."""
    export_level(level, scratch / "level.glb", Settings(lighting, navmesh=False))
    out = str(scratch / "view.exr")
    view = {"at": camera.position, "target": camera.target, "fov": camera.fov, "size": SIZE}
    arguments = "--", scratch / "level.glb", json.dumps(view | {"out": out})
    command = python, DOCS / "scripts" / "blender_import.py", *arguments
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (channel,) = OpenEXR.File(out).channels().values()
    light = channel.pixels[..., :3].reshape(-1, 3).astype(np.float32)
    air = dressed_level(level, None, None).air
    shown = to_srgb(light.clip(0, 1)) if lighting == "unlit" else developed(light, air)
    return np.round(255 * shown.clip(0, 1)).astype(np.uint8).reshape(*SIZE[::-1], 3)


def beside_blender(name, python, scratch):
    level = gl.load_level(name)
    camera = next(tour(level, 1)).camera
    with gl.Renderer(level, SIZE) as renderer:
        stills = {"Greylight": renderer.draw(gl.World(level), camera).image}
    for lighting in LIGHTINGS:
        stills[f"Blender: {lighting}"] = in_blender(python, level, lighting, camera, scratch)
    sheet = Image.new("RGB", (2 * SIZE[0], 2 * SIZE[1]))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for cell, (label, still) in enumerate(stills.items()):
        left, top = cell % 2 * SIZE[0], cell // 2 * SIZE[1]
        sheet.paste(Image.fromarray(still), (left, top))
        pen.text((left + 10, top + 8), label, "white", font, stroke_width=2, stroke_fill="black")
    return sheet


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", nargs="?", default=sys.executable)
    python = parser.parse_args().python
    for picture, name in LEVELS.items():
        with tempfile.TemporaryDirectory() as scratch:
            sheet = beside_blender(name, python, Path(scratch))
        sheet.save(DOCS / "pictures" / f"{picture}.jpg", quality=88, subsampling=0)
