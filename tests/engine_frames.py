"""A room that is ray cast here, in direct light, and saved as each engine's manual describes."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import OpenEXR
from PIL import Image

from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.passes import Conventions, Passes
from greylight.looks.enhance.pipeline import Pipeline, Settings
from greylight.scene.camera import Camera

SIZE, FOV, NEAR, FAR = (112, 64), 80.0, 0.3, 50.0
ROOM = np.array([(-2.5, 0, -4), (2.5, 3, 3)])
BLOCK = np.array([(0.2, 0, -2), (1.2, 1.3, -1)])
LAMP, CANDELA = np.array([-0.8, 2.4, 0.5]), 8.0
RED_WALL, WALL, BLOCK_ID = 1, 2, 7
OURS = Conventions(depth="linear", normals="world")
UNGRADED = Path(__file__).with_name("fixtures") / "ungraded.toml"
F = np.float32


@dataclass
class Shot:
    """In the capture format's conventions."""

    camera: Camera
    color: np.ndarray
    depth: np.ndarray
    normal: np.ndarray
    albedo: np.ndarray
    motion: np.ndarray
    ids: np.ndarray

    def passes(self, **replaced):
        given = {name: getattr(self, name) for name in ("color", "depth", "normal", "albedo")}
        return Passes(**given | {"pose": Pose.of(self.camera), "fov": self.camera.fov} | replaced)


def _slab(box, origins, ways):
    """Where rays enter and leave a box, along each axis."""
    with np.errstate(divide="ignore"):
        low, high = ((corner - origins) / ways for corner in box)
    return np.minimum(low, high), np.maximum(low, high)


def _hits(box, origins, ways):
    enter, leave = _slab(box, origins, ways)
    return (enter.max(-1) < leave.min(-1)) & (enter.max(-1) > 0), enter


def shot(camera, before=None, size=SIZE, ambient=0.0, slid=0.0, sliding=0.0):
    """The block has `slid` along X, by `sliding` of that since the frame `before`."""
    (width, height), eye, block = size, np.array(camera.position), BLOCK + np.array([slid, 0, 0])
    half = np.array(camera.half_extent(*size)) * (1, -1)
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1) + 0.5
    ways = np.dstack([(2 * pixels / size - 1) * half, np.ones((height, width))]) @ camera.axes
    leave, (on_block, enter) = _slab(ROOM, eye, ways)[1], _hits(block, eye, ways)
    depth = np.where(on_block, enter.max(-1), leave.min(-1))
    normal = np.eye(3)[np.where(on_block, enter.argmax(-1), leave.argmin(-1))] * -np.sign(ways)
    points = eye + ways * depth[..., None]
    ids = np.where(on_block, BLOCK_ID, np.where(normal[..., 0] > 0, RED_WALL, WALL))
    checks = np.floor((points - on_block[..., None] * (slid, 0, 0)) * 1.7 + 0.3).sum(-1) % 2
    albedo = (
        np.where(ids[..., None] == RED_WALL, (0.8, 0.1, 0.1), 0.6) * (1 - checks / 3)[..., None]
    )
    to_lamp = LAMP - points
    lux = CANDELA * (to_lamp * normal).sum(-1).clip(0) / np.linalg.norm(to_lamp, axis=-1) ** 3
    lux *= ~_hits(block, points + 1e-4 * normal, to_lamp)[0]
    color = albedo * (lux / math.pi + ambient)[..., None]
    before = before or camera
    was = (points - on_block[..., None] * (sliding, 0, 0) - before.position) @ before.axes.T
    motion = (was[..., :2] / was[..., 2:] / half + 1) / 2 * size - pixels
    return Shot(camera, *(v.astype(F) for v in (color, depth, normal, albedo, motion)), ids)


def walk(count=3, **options):
    """Sideways and forwards, turning right and looking ever further down."""
    cameras = [
        Camera.facing((-0.4 + 0.06 * n, 1.6, 2.4 - 0.05 * n), -8 + 2 * n, -6 - 1.3 * n, FOV)
        for n in range(count)
    ]
    return [shot(now, cameras[max(n - 1, 0)], **options) for n, now in enumerate(cameras)]


def pipeline(conventions=OURS, **settings):
    return Pipeline(Settings(**{"style": UNGRADED} | settings), conventions)


def srgb(light, kind=np.uint8):
    light = np.clip(light, 0, 1)
    shown = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(shown * np.iinfo(kind).max).astype(kind)


def planes(prefix, values, names="RGB"):
    values = np.dstack([values] * len(names)) if values.ndim == 2 else values
    return {prefix + name: np.ascontiguousarray(values[..., n], F) for n, name in enumerate(names)}


def write_exr(path, channels, **notes):
    path.parent.mkdir(parents=True, exist_ok=True)
    OpenEXR.File({"type": OpenEXR.scanlineimage, **notes}, channels).write(str(path))


def as_capture(folder, shots):
    """With only what docs/capture.md says that another engine must write."""
    frames = []
    for number, one in enumerate(shots):
        channels = (
            planes("", one.color) | planes("", one.depth, "Z") | planes("albedo.", one.albedo)
        )
        channels |= planes("normal.", one.normal, "XYZ") | {"ids": one.ids.astype(np.uint32)}
        write_exr(folder / f"{number}.exr", channels)
        frames.append({"buffers": f"{number}.exr", "camera": vars(one.camera)})
    head = {"format": "greylight-capture", "version": 1, "size": one.depth.shape[::-1], "fps": 24}
    (folder / "capture.json").write_text(json.dumps(head | {"frames": frames}))


def as_blender(folder, shots):
    """Z is up. The vector pass is in pixels to the previous frame, with Y up."""
    for number, one in enumerate(shots, 1):
        channels = planes("ViewLayer.Combined.", one.color) | planes(
            "ViewLayer.DiffCol.", one.albedo
        )
        channels |= planes("ViewLayer.Depth.", one.depth, "Z")
        channels |= planes("ViewLayer.Normal.", one.normal[..., [0, 2, 1]] * (1, -1, 1), "XYZ")
        channels |= planes("ViewLayer.Vector.", np.tile(one.motion * (1, -1), 2), "XYZW")
        write_exr(folder / f"{number:04}.exr", channels)


def _unity_passes(one):
    """Left-handed. Depth is 1 at the near plane, and motion is in shares of the picture."""
    motion = np.dstack([one.motion * (-1, 1) / one.depth.shape[::-1], 0 * one.depth])
    return {
        "Beauty": one.color, "Albedo": one.albedo, "Normal": one.normal * (1, 1, -1),
        "Depth": (FAR - one.depth) / (FAR - NEAR), "MotionVectors": motion,
    }  # fmt: skip


def as_unity(folder, shots):
    for number, one in enumerate(shots):
        for name, values in _unity_passes(one).items():
            write_exr(folder / f"aov_image_001_{name}_{number:04}.exr", planes("", values))


def as_unity_parts(folder, shots):
    folder.mkdir()
    for number, one in enumerate(shots):
        parts = [
            OpenEXR.Part({"type": OpenEXR.scanlineimage}, planes("", values), name)
            for name, values in _unity_passes(one).items()
        ]
        OpenEXR.File(parts).write(str(folder / f"take_{number:04}.exr"))


def as_unreal(folder, shots):
    """Centimetres; X forward, Y right and Z up. No motion is 0.5, and normals are from 0 to 1."""
    for number, one in enumerate(shots):
        (x, y, z), (ahead_x, ahead_y, ahead_z) = one.camera.position, one.camera.axes[2]
        camera = {
            "curPos/x": -100 * z, "curPos/y": 100 * x, "curPos/z": 100 * y, "curRot/roll": 0,
            "curRot/yaw": math.degrees(math.atan2(ahead_x, -ahead_z)),
            "curRot/pitch": math.degrees(math.asin(ahead_y)), "FinalImage/fov": FOV,
        }  # fmt: skip
        motion = 0.5 + one.motion * (-1, 1) / one.depth.shape[::-1]
        normal = one.normal[..., [2, 0, 1]] * (-0.5, 0.5, 0.5) + 0.5
        channels = planes("", one.color) | planes("FinalImageBaseColor.", one.albedo)
        channels |= planes("FinalImageMovieRenderQueue_WorldDepth.", 100 * one.depth)
        channels |= planes("FinalImageMovieRenderQueue_MotionVectors.", motion, "RG")
        channels |= planes("FinalImageWorldNormal.", normal)
        notes = {f"unreal/camera/{key}": f"{value:f}" for key, value in camera.items()}
        write_exr(folder / f"Shot.{number:04}.exr", channels, **notes)


def as_pngs(folder, shots):
    """A folder for each pass, with 16 bits of depth from the near plane to the far one."""
    for number, one in enumerate(shots, 1):
        pictures = {
            "color": srgb(one.color), "albedo": srgb(one.albedo),
            "normal": np.round(one.normal * 127.5 + 127.5).astype(np.uint8),
            "depth": np.round((one.depth - NEAR) / (FAR - NEAR) * 65535).astype(np.uint16),
        }  # fmt: skip
        for name, values in pictures.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(values).save(folder / name / f"{number}.png")
