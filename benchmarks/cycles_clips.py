"""Clips of a level's tour that Cycles renders twice: with direct light only, and in full."""

import json
import math
import shlex
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import greylight as gl
from greylight.level.generator import generate
from greylight.light.meter import read_light
from greylight.light.stage import Scenery
from greylight.looks.air import plain_air
from greylight.scene.mesh import scene_mesh
from greylight.scene.tour import tour

SCRIPT = Path(__file__).with_name("cycles_scene.py")
FPS, FOV = 15, 80.0
RENDERS = {"direct": (0, 16, 1), "full": (8, 16, 5)}  # bounces, samples a pixel, frames a step
TEXTURE_SIDE = 256


def level_named(name):
    """A generated level's seed, a built-in level, or a file."""
    return generate(int(name), fixtures=False) if name.isdigit() else gl.load_level(name)


def _lights(level, exposure):
    """In Blender's units: a lamp of 4π watts gives one candela."""
    lights = [
        {
            "kind": "SPOT" if light.direction else "POINT",
            "color": light.color,
            "energy": 4 * math.pi * light.intensity * exposure,
            "position": light.position,
            "direction": light.direction or (0, -1, 0),
            "cone": 2 * math.acos(light.cos_outer),
        }
        for light in (lamp.light for lamp in level.of_kind("lamp"))
        if light
    ]
    if sun := level.sun:
        place = {"position": (0, 0, 0), "direction": sun.direction}
        lights.append(
            {"kind": "SUN", "color": sun.color, "energy": sun.intensity * exposure, **place}
        )
    return lights


def pack(path, level, cameras, size, denoise=True):
    """Write what `cycles_scene.py` reads. Doors are left out, since a tour walks through them."""
    exposure = plain_air(level, read_light(level, Scenery(level, scene_mesh(level)))).exposure
    doors, nodes_of = {door.id for door in level.of_kind("door")}, defaultdict(list)
    for node in level.nodes:
        if node.opaque and node.id not in doors:
            nodes_of[node.mesh.material].append(node)
    arrays, parts = {}, []
    for index, (material, nodes) in enumerate(nodes_of.items()):
        corners = [node.world_positions[node.mesh.triangles] for node in nodes]
        arrays[f"corners{index}"] = np.concatenate(corners)
        if material.color_texture and all(node.mesh.uvs is not None for node in nodes):
            small = Image.fromarray(material.color_texture.pixels).resize((TEXTURE_SIDE,) * 2)
            arrays[f"texture{index}"] = (np.asarray(small) / 255) ** 2.2 * (*material.color, 1)
            arrays[f"uvs{index}"] = np.concatenate([n.mesh.uvs[n.mesh.triangles] for n in nodes])
        glow = (0, 0, 0) if material.emissive_texture else material.emissive
        parts.append(
            {"color": material.color, "roughness": material.roughness,
             "metallic": material.metallic, "emissive": np.multiply(glow, exposure).tolist()}
        )  # fmt: skip
    sky = np.mean([level.sky.zenith, level.sky.horizon], axis=0) * exposure
    notes = {"parts": parts, "lights": _lights(level, exposure), "sky": sky.tolist()}
    notes |= {"fov": FOV, "size": size, "denoise": denoise}
    poses = [[*camera.axes, camera.position] for camera in cameras]
    np.savez(path, poses=poses, notes=json.dumps(notes, default=float), **arrays)


def render(blender, scene, out, bounces, samples, step):
    """`blender` is the program, or a Python that has the `bpy` package."""
    command = shlex.split(blender)
    if "python" not in Path(command[-1]).name:
        command += ["-b", "--python-exit-code", "1", "--python"]
    arguments = [SCRIPT, "--", scene, out, bounces, samples, step]
    subprocess.run([*command, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def clip(name, work, blender, size=(320, 180), frames=21, start_s=2.0):
    """A folder that holds `direct` and `full`. It is rendered once, and kept in `work`."""
    folder = (work / f"{Path(name).stem}-{size[0]}x{size[1]}-{frames}-{start_s:g}").resolve()
    for kind, settings in RENDERS.items():
        if not (folder / kind).exists():
            folder.mkdir(parents=True, exist_ok=True)
            level, first = level_named(name), round(start_s * FPS)
            cameras = [stop.camera for stop in tour(level, first + frames, FPS)][first:]
            pack(folder / "scene.npz", level, cameras, size)
            render(blender, folder / "scene.npz", folder / "unfinished", *settings)
            (folder / "unfinished").rename(folder / kind)
    return folder
