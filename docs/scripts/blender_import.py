"""Runs inside Blender: imports what `greylight export` wrote, and lights it as Greylight does.

blender --python blender_import.py -- LEVEL.glb

Given views as well, it renders each with Cycles, into linear EXR files (see `export_picture.py`).
"""

import json
import math
import struct
import sys
from pathlib import Path

import bpy

import _cycles  # isort: skip (these two come with bpy)
from mathutils import Vector  # isort: skip

SAMPLES = {"dynamic": 24, "baked": 8, "unlit": 8}
LAMP_RADIUS_M = 0.05


def notes_of(path):
    with path.open("rb") as file:
        (length,) = struct.unpack("<12xI4x", file.read(20))
        return json.loads(file.read(length))["scenes"][0]["extras"]["greylight"]


def settle_objects():
    """A lamp's light is inside its body, which must neither stop it nor shine a second time."""
    for thing in bpy.data.objects:
        if thing.get("kind") == "lamp":
            for part in (thing, *thing.children_recursive):
                if part.type == "MESH":
                    part.visible_shadow = part.visible_diffuse = False
    for light in bpy.data.lights:
        if light.type != "SUN":
            light.shadow_soft_size = LAMP_RADIUS_M


def add_sky(zenith, horizon):
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.use_nodes = True
    nodes, links = world.node_tree.nodes, world.node_tree.links
    way, parts = nodes.new("ShaderNodeTexCoord"), nodes.new("ShaderNodeSeparateXYZ")
    ramp = nodes.new("ShaderNodeValToRGB")
    low, high = ramp.color_ramp.elements
    low.color, high.color = (*horizon, 1), (*zenith, 1)
    links.new(way.outputs["Generated"], parts.inputs[0])
    links.new(parts.outputs["Z"], ramp.inputs[0])
    links.new(ramp.outputs[0], nodes["Background"].inputs["Color"])


def use_lightmap(path):
    """Each surface gives off its colour times the lightmap, and keeps only its gloss."""
    image = bpy.data.images.load(str(path))
    mapped = {m for mesh in bpy.data.meshes if len(mesh.uv_layers) > 1 for m in mesh.materials}
    for material in mapped:
        nodes, links = material.node_tree.nodes, material.node_tree.links
        shader, out = (
            next(node for node in nodes if node.type == kind)
            for kind in ("BSDF_PRINCIPLED", "OUTPUT_MATERIAL")
        )
        uvs, light = nodes.new("ShaderNodeUVMap"), nodes.new("ShaderNodeTexImage")
        uvs.uv_map, light.image = "UVMap.001", image
        links.new(uvs.outputs[0], light.inputs[0])
        lit, color = nodes.new("ShaderNodeMixRGB"), shader.inputs["Base Color"]
        lit.blend_type, lit.inputs[0].default_value = "MULTIPLY", 1
        lit.inputs[1].default_value = color.default_value
        for link in color.links:
            links.new(link.from_socket, lit.inputs[1])
            links.remove(link)
        color.default_value = 0, 0, 0, 1
        links.new(light.outputs[0], lit.inputs[2])
        glow, both = nodes.new("ShaderNodeEmission"), nodes.new("ShaderNodeAddShader")
        links.new(lit.outputs[0], glow.inputs[0])
        alpha = shader.inputs["Alpha"]
        glow.inputs["Strength"].default_value = alpha.default_value
        for link in alpha.links:
            links.new(link.from_socket, glow.inputs["Strength"])
        links.new(glow.outputs[0], both.inputs[0])
        links.new(shader.outputs[0], both.inputs[1])
        links.new(both.outputs[0], out.inputs["Surface"])
        material.cycles.emission_sampling = "NONE"


def render(views, lighting):
    scene = bpy.context.scene
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.samples, scene.cycles.filter_width = SAMPLES[lighting], 1.2
    scene.cycles.use_denoising = lighting != "unlit" and _cycles.with_openimagedenoise
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False
    scene.camera = camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(camera)
    for view in views:
        camera.location, target = (Vector((x, -z, y)) for x, y, z in (view["at"], view["target"]))
        camera.rotation_euler = (target - camera.location).to_track_quat("-Z", "Y").to_euler()
        camera.data.angle = math.radians(view["fov"])
        scene.render.resolution_x, scene.render.resolution_y = view["size"]
        scene.render.filepath = view["out"]
        bpy.ops.render.render(write_still=True)


def main():
    name, *views = sys.argv[sys.argv.index("--") + 1 :]
    path = Path(name).absolute()
    notes = notes_of(path)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # The default mode divides every light by 683, and leaves what glows as it is.
    load = bpy.ops.import_scene.gltf
    options = load.get_rna_type().properties
    mode = next(one.identifier for one in options if one.identifier.endswith("lighting_mode"))
    load(filepath=str(path), **{mode: "COMPAT"})
    settle_objects()
    add_sky(notes["zenith"], notes["horizon"])
    if notes["lighting"] == "baked":
        use_lightmap(path.with_suffix(".lightmaps") / "all.exr")
    bpy.context.scene.view_settings.exposure = math.log2(notes["exposure"])
    if views:
        render(map(json.loads, views), notes["lighting"])


main()
