"""Test vectors: the default level's first view, taken through each network and the compose step.

They come from the code that draws and enhances, so a port that matches them matches Greylight.
"""

import os

import numpy as np
from numpy.typing import ArrayLike

from greylight.arrays import Array
from greylight.level.load import load_level
from greylight.looks.enhance import developing
from greylight.looks.enhance.bounce import Lighter, Lighting, enhance_network, points_of
from greylight.looks.enhance.hints import Hints
from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.passes import Conventions, Passes
from greylight.looks.enhance.spreading import Spreader
from greylight.looks.enhance.surfaces import Interpreter, Surfaces
from greylight.looks.features import describe
from greylight.looks.neural import light_network
from greylight.looks.studio import Studio
from greylight.looks.upscale import features as enlarging
from greylight.looks.upscale.upscaler import INPUT_NAME, Upscaler
from greylight.models.network import Network
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.publish import snapshot_of
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import load_style
from greylight.world.world import World

Vectors = dict[str, Array]
Folder = str | os.PathLike[str] | None

SIZE = (160, 90)
STYLE = "neon-rain"  # for its glossy floors
CAMERA = Camera((-0.1, 1.6, 3.5), (0.0, 2.0, -6.0))
MOVED = Camera((0.1, 1.6, 3.2), (0.7, 2.0, -6.0))  # is composed with the light of the first
GRADE = developing.Finish(1.3, 0.0, 1.15, 0.15, (1.0, 0.95, 0.9), (0.002, 0.003, 0.006))
HUD = np.s_[-14:-4, 4:40]
TOP = 65535
HINT_NAMES = ("bounce", "lobe", "mirror", "quality")


def make_vectors(models: Folder) -> dict[str, Vectors]:
    """By network, and "compose"."""
    level = load_level(None)
    snapshot, studio = snapshot_of(World(level)), Studio(level, SIZE)
    try:
        first, second = (studio.draw(snapshot, view, None) for view in (CAMERA, MOVED))
        return _neural(studio, snapshot, CAMERA, models) | _enhanced(first, second, models)
    finally:
        studio.close()


def _neural(
    studio: Studio, snapshot: Snapshot, camera: Camera, models: Folder
) -> dict[str, Vectors]:
    look = studio.neural_look(load_style(STYLE), light_network(models))
    try:
        half = SIZE[0] // 2, SIZE[1] // 2
        small = studio.reduced(snapshot, camera, look, None, True, half, toned=True)
        assert look.last and small.tones
        samples, hints, _ = look.last
    finally:
        look.close()
    given, shape = describe(samples, hints, camera), samples.range.shape
    light: Vectors = samples._asdict()
    light |= {f"hint_{n}": getattr(hints, n).reshape(*shape, -1) for n in HINT_NAMES}
    light |= {"eye": np.array(camera.position), "axes": camera.axes, "fov": np.array([camera.fov])}
    light |= {"features": given.features[None], "light": given.light[None]}
    light["indirect"] = look.refine(given)[None]

    image, (tones, fine) = small.frame.image, small.tones
    features = enlarging.describe(image, tones, fine).features[None]
    upscale = {"image": image, "tones": tones, "fine_tones": fine, INPUT_NAME: features}
    upscale["enlarged"] = Upscaler(models).enlarge_toned(image, tones, fine)
    upscale["answer"] = Network("upscale", [INPUT_NAME], models).run(features)
    return {"light": light, "upscale": upscale}


def _surfaces(frame: Frame, interpret: Interpreter) -> Surfaces:
    mask = np.zeros(frame.depth.shape, bool)
    mask[HUD] = True
    buffers = frame.radiance, frame.depth, frame.normal, frame.albedo
    seen = Pose.of(frame.camera), frame.camera.fov
    return interpret(Passes(*buffers, None, mask, frame.image, *seen))


def _enhanced(first: Frame, second: Frame, models: Folder) -> dict[str, Vectors]:
    interpret = Interpreter(Conventions(depth="linear", normals="world"), None)
    lit, composed = _surfaces(first, interpret), _surfaces(second, interpret)
    network = enhance_network(models)
    enhance: Vectors = points_of(lit)._asdict()

    def refine(hints: Hints) -> Array:
        enhance.update(features=hints.features[None], bounce=hints.bounce[None])
        enhance["refined"] = network(hints)[None]
        return enhance["refined"][0]

    lighting = Lighter(refine, None).light(lit, Pose.of(first.camera))
    enhance |= {"lens": np.array(lit.lens), "ambient": lighting.ambient}
    return {"enhance": enhance, "compose": _composed(composed, Pose.of(second.camera), lighting)}


def _composed(frame: Surfaces, pose: Pose, lighting: Lighting) -> Vectors:
    assert frame.mask is not None
    indirect, light = Spreader().spread(frame, pose, lighting), np.empty_like(frame.light)
    parts = frame.light, frame.albedo, frame.depth, indirect, lighting.ambient
    developing.relight(*parts, 1.0, light)
    picture, plain = (
        developing.develop(*given, True, np.uint16) / np.float32(TOP)
        for given in ((light, GRADE), (frame.light, developing.Finish()))
    )
    keep, (turn, shift) = developing.feathered(frame.mask), pose.into(lighting.pose)
    usual = lighting.indirect[lighting.position[..., 2] > 0].mean(axis=0)
    settings: list[ArrayLike] = [
        np.column_stack([turn.T, shift]), frame.lens, lighting.lens, lighting.ambient, 1.0,
        usual, GRADE.exposure, GRADE.tint, GRADE.saturation, GRADE.shadows, GRADE.contrast,
        1.0, (0.0, 0.0, 0.0),
    ]  # fmt: skip
    return {
        "settings": np.concatenate([np.ravel(part) for part in settings]),
        "lit": frame.light, "depth": frame.depth, "normal": frame.normal, "albedo": frame.albedo,
        "keep": keep, "grid_position": lighting.position, "grid_normal": lighting.normal,
        "grid_light": lighting.indirect,
        "light": developing.kept(light, frame.light, keep),
        "picture": developing.kept(picture, plain, keep),
        "picture_off": plain,
    }  # fmt: skip
