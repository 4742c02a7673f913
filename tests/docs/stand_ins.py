"""Small files of the kinds and names that the manual's commands take for granted."""

import re
import shutil
from pathlib import Path

import drawn_plans
import engine_frames
import mapfiles
import modelfiles
import numpy as np
import posed_photos
from clouds import yard
from hosting import TWO_ROOMS
from PIL import Image
from splat_files import sog_files, zipped

import greylight as gl
from greylight.cli import app
from greylight.splats.files import write_splats
from greylight.world.replay.recorder import Recorder

WEIGHTS = Path(gl.__file__).parent / "models" / "weights"
HALL = np.array(modelfiles.box((0, 0, 0), (10, 3, 6), inward=True))
DIFFUSION = "stable-diffusion-v1-5/stable-diffusion-v1-5"
CONTROLS = [f"lllyasviel/control_v11{name}" for name in ("f1p_sd15_depth", "p_sd15_normalbae")]
CONTROLS.append("lllyasviel/control_v11p_sd15_canny")
DEPTH = "depth-anything/Depth-Anything-V2-Small-hf"


def arena(path):
    gltf = modelfiles.Gltf()
    gltf.show(gltf.primitive(HALL[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)))
    gltf.write(path)


def castle(path):
    light = mapfiles.entity("light", origin=(0, 0, 150), targetname="porch light")
    door = mapfiles.box((128, -32, 0), (136, 32, 96))
    door = mapfiles.entity("func_door", door, targetname="tower door")
    key = mapfiles.entity("item_key1", origin=(-128, 0, 24))
    lamp = mapfiles.entity("light", origin=(-128, 128, 150))
    path.write_text(mapfiles.text(mapfiles.room(), mapfiles.start(), light, lamp, door, key))


def wad(path):
    import vizdoom

    shutil.copy(Path(vizdoom.__file__).with_name(path.name), path)


def replay(path):
    world = gl.World(gl.load_level(TWO_ROOMS))
    world.join("ada")
    with Recorder(world, path, print):
        for _ in range(3 * 64):
            world.step({"ada": gl.Input(turn=1.0)})


def view(path):
    """A picture, or in an EXR file its depth."""
    shot = engine_frames.walk(1)[0]
    if path.suffix == ".exr":
        engine_frames.write_exr(path, engine_frames.planes("", shot.depth, "Z"))
    else:
        Image.fromarray(engine_frames.srgb(shot.color)).save(path)


def joints(path):
    lines = np.arange(256) % 64 < 4
    Image.fromarray(np.where(lines | lines[:, None], 60, 200).astype(np.uint8)).save(path)


def hud(path):
    Image.new("L", engine_frames.SIZE).save(path)


def sketch(path):
    drawn_plans.lines(drawn_plans.house(1)).image.convert("RGB").save(path)


def capture(path):
    small = ["--size", "64x48", "--seconds", "0.1", "--look", "classic"]
    app(["render", str(TWO_ROOMS), "--out", str(path), *small], standalone_mode=False)


def own_network(path):
    from onnx_files import negative

    negative(path)


def diffusion(path):
    import tiny_diffusion

    shutil.copytree(tiny_diffusion.model(), path)
    for name in CONTROLS:
        shutil.copytree(tiny_diffusion.control_net(), name)


def depth_model(path):
    from pretrained.test_depth import saved

    saved(path)


MAKERS = {
    "arena.glb": arena,
    "arena.obj": lambda path: modelfiles.write_obj(path, HALL[..., [0, 2, 1]] * (100, -100, 100)),
    "castle.map": castle,
    "freedoom[12].wad": wad,
    "match.replay": replay,
    "(scan|street|tree).(spz|ply)": lambda path: write_splats(yard(), path),
    "scan.sog": lambda path: path.write_bytes(zipped(sog_files())),
    "photos": posed_photos.write_transforms,
    "alley.jpg|frame.png|frame.exr": view,
    "joints.png|wall.jpg": joints,
    "hud.png": hud,
    "sketch.jpg": sketch,
    "frames": capture,
    "renders": lambda path: engine_frames.as_blender(path, engine_frames.walk()),
    "recordings": lambda path: engine_frames.as_unity(path, engine_frames.walk()),
    "my.onnx": own_network,
    "out/(light|materials|upscale|dream)": lambda path: shutil.copytree(WEIGHTS, path),
    # A folder wins over the same name on the hub.
    DIFFUSION: diffusion,
    DEPTH: depth_model,
}
DEFAULTS = {"--restyle": DIFFUSION, "lift": DEPTH}


def need(word):
    """Make what a word of a command names, in the working folder, unless it is there."""
    path = Path(DEFAULTS.get(word, word))
    for pattern, make in MAKERS.items():
        for each in (path, path.parent):
            if re.fullmatch(pattern, each.as_posix()) and not each.exists():
                make(each)
    return path
