"""Runs inside Blender: renders a scene that `cycles_clips.py` has packed, as multilayer EXR files.

blender -b --python cycles_scene.py -- SCENE.npz OUT BOUNCES SAMPLES STEP
python cycles_scene.py -- SCENE.npz OUT BOUNCES SAMPLES STEP      (with the `bpy` package)
"""

import json
import math
import sys

import bpy
import numpy as np

from mathutils import Matrix, Vector  # isort: skip (it comes with bpy)

TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], float)


def placed(data):
    thing = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def material_of(part, texture):
    material = bpy.data.materials.new("surface")
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    inputs = nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (*part["color"], 1)
    inputs["Roughness"].default_value = part["roughness"]
    inputs["Metallic"].default_value = part["metallic"]
    glow = inputs["Emission Color" if "Emission Color" in inputs else "Emission"]
    glow.default_value, inputs["Emission Strength"].default_value = (*part["emissive"], 1), 1
    if texture is not None:
        image = bpy.data.images.new("texture", *texture.shape[1::-1], float_buffer=True)
        image.pixels.foreach_set(texture.astype(np.float32).ravel())
        image.pack()
        node = nodes.new("ShaderNodeTexImage")
        node.image = image
        links.new(node.outputs["Color"], inputs["Base Color"])
    return material


def add_meshes(packed, parts):
    for index, part in enumerate(parts):
        corners = packed[f"corners{index}"].reshape(-1, 3) @ TO_Z_UP.T
        mesh = bpy.data.meshes.new("part")
        mesh.from_pydata(corners.tolist(), [], np.arange(len(corners)).reshape(-1, 3).tolist())
        texture = packed.get(f"texture{index}")
        if texture is not None:
            mesh.uv_layers.new().data.foreach_set("uv", packed[f"uvs{index}"].ravel().tolist())
        mesh.materials.append(material_of(part, texture))
        placed(mesh)


def add_lights(lights, sky):
    for light in lights:
        data = bpy.data.lights.new("light", light["kind"])
        data.color, data.energy = light["color"], light["energy"]
        if light["kind"] == "SUN":
            data.angle = 0.01
        else:
            data.shadow_soft_size = 0.02
        if light["kind"] == "SPOT":
            data.spot_size, data.spot_blend = light["cone"], 0.3
        thing = placed(data)
        thing.location = TO_Z_UP @ light["position"]
        thing.rotation_euler = (
            Vector(TO_Z_UP @ light["direction"]).to_track_quat("-Z", "Y").to_euler()
        )
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.use_nodes = True
    world.node_tree.nodes["Background"].inputs["Color"].default_value = (*sky, 1)


def add_camera(poses, fov):
    """Each pose is rows of right, up, forward and position."""
    data = bpy.data.cameras.new("camera")
    data.angle, data.clip_start = math.radians(fov), 0.05
    camera = bpy.context.scene.camera = placed(data)
    for frame, pose in enumerate(poses @ TO_Z_UP.T, start=1):
        camera.location = pose[3]
        turn = Matrix((pose[:3] * [[1], [1], [-1]]).T.tolist())
        camera.rotation_euler = turn.to_euler("XYZ", camera.rotation_euler)
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)


def main():
    path, out, bounces, samples, step = sys.argv[sys.argv.index("--") + 1 :]
    packed = dict(np.load(path))
    notes = json.loads(str(packed["notes"]))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_meshes(packed, notes["parts"])
    add_lights(notes["lights"], notes["sky"])
    add_camera(packed["poses"], notes["fov"])
    scene = bpy.context.scene
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    cycles = scene.cycles
    cycles.samples, cycles.use_adaptive_sampling = int(samples), False
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = int(bounces)
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.use_denoising = notes["denoise"]
    if notes["denoise"]:
        cycles.denoising_prefilter = "NONE"
    layer = scene.view_layers[0]
    layer.use_pass_z = layer.use_pass_normal = layer.use_pass_vector = True
    layer.use_pass_diffuse_color = True
    scene.render.resolution_x, scene.render.resolution_y = notes["size"]
    scene.render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    scene.frame_start, scene.frame_end = 1, len(packed["poses"])
    scene.frame_step = int(step)
    scene.render.filepath = f"{out}/"
    bpy.ops.render.render(animation=True)


main()
