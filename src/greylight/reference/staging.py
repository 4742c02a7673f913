"""A level in one state, as a Mitsuba scene. Importing this module loads Mitsuba."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from greylight.arrays import Array
from greylight.level.value import Level, Material, Node, Texture
from greylight.reference.emitters import GLOW_WEIGHT, emitters
from greylight.reference.plugins import Glossy, Product, dr, mi
from greylight.srgb import to_linear

_BACK_FACE_M = 0.0005  # how far behind an emissive surface its other side lies


@dataclass(frozen=True)
class Staged:
    scene: Any
    has_alpha: bool


def stage(
    level: Level, matte: bool, broken: Set[int], openness: Mapping[int, float], gone: Set[int]
) -> Staged:
    slides = {e.id: np.multiply(e.slide, openness.get(e.id, 0.0)) for e in level.entities}
    # All plain surfaces become one mesh with one BSDF, which is what Mitsuba is fastest on.
    groups: dict[Material | None, list[dict[str, Array]]] = defaultdict(list)
    for node in level.nodes:
        if node.visible and not node.fixture and node.id not in gone and len(node.mesh.triangles):
            material = node.mesh.material
            is_plain = not (
                material.color_texture or any(material.emissive) or material.alpha_mode != "opaque"
            )
            groups[None if is_plain else material].append(_corners(node, slides.get(node.id, 0.0)))

    parts: list[Any] = []
    glowing = sum(1 for material in groups if material and any(material.emissive))
    for own, pieces in groups.items():
        corners = {key: np.concatenate([piece[key] for piece in pieces]) for key in pieces[0]}
        parts.append(_mesh(corners, own or Material(), matte, GLOW_WEIGHT / max(glowing, 1)))
    parts += emitters(level, broken)
    scene = mi.load_dict({"type": "scene"} | {f"part{at}": part for at, part in enumerate(parts)})
    return Staged(scene, any(own and own.alpha_mode != "opaque" for own in groups))


def _corners(node: Node, slide: Array | float) -> dict[str, Array]:
    """Each attribute at each corner of each triangle, as (T, 3, channels), in world space."""
    mesh, material, index = node.mesh, node.mesh.material, node.mesh.triangles
    positions = (node.world_positions + slide)[index]
    flat = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])[:, None]
    normals = np.repeat(flat, 3, axis=1)
    if mesh.normals is not None:
        normals = (mesh.normals @ np.linalg.pinv(node.transform[:, :3]))[index]
        normals *= np.where((normals * flat).sum(axis=(1, 2), keepdims=True) < 0, -1, 1)
    ones = np.ones((len(index), 3, 1))
    tint = ones.repeat(4, axis=2) if mesh.colors is None else mesh.colors[index]
    corners = {
        "positions": positions,
        "normals": normals / np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-30),
        "texcoords": ones * (0.0, 0.0) if mesh.uvs is None else mesh.uvs[index],
        "color": tint[..., :3] * material.color,
        "alpha": tint[..., 3:] * material.alpha,
        "finish": ones * (material.roughness, material.metallic, 0.0),
    }
    has_area = np.any(flat != 0, axis=(1, 2))
    return {key: values[has_area].astype(np.float32) for key, values in corners.items()}


def _mesh(corners: dict[str, Array], material: Material, matte: bool, glow_weight: float) -> Any:
    props = mi.Properties()
    props["bsdf"] = _bsdf(material, matte)
    if any(material.emissive):
        corners = _with_backs(corners)
        radiance = mi.load_dict({"type": "srgb", "color": material.emissive, "unbounded": True})
        if material.emissive_texture:
            radiance = Product(radiance, _bitmap(material.emissive_texture))
        area = {"type": "area", "radiance": radiance, "sampling_weight": glow_weight}
        props["emitter"] = mi.load_dict(area)
    count = len(corners["positions"])
    mesh = mi.Mesh("surfaces", 3 * count, count, props, True, True)
    for name in ("color", "alpha", "finish"):
        mesh.add_attribute(f"vertex_{name}", corners[name].shape[2], corners[name].ravel())
    buffers = mi.traverse(mesh)
    buffers["faces"] = np.arange(3 * count, dtype=np.uint32)
    buffers["vertex_positions"] = corners["positions"].ravel()
    buffers["vertex_texcoords"] = corners["texcoords"].ravel()
    buffers.update()
    buffers["vertex_normals"] = corners["normals"].ravel()  # last: new positions overwrite them
    buffers.update()
    dr.eval()
    return mesh


def _with_backs(front: dict[str, Array]) -> dict[str, Array]:
    """The triangles and their reverses, because Mitsuba's area lights shine from one side."""
    back = {key: values[:, ::-1] for key, values in front.items()}
    back["normals"] = -back["normals"]
    back["positions"] = back["positions"] + back["normals"] * _BACK_FACE_M
    return {key: np.concatenate([front[key], back[key]]) for key in front}


def _bsdf(material: Material, matte: bool) -> Any:
    texture, color = material.color_texture, _attribute("color")
    if texture:
        color = Product(color, _bitmap(texture))
    if matte:
        front = mi.load_dict({"type": "diffuse", "reflectance": color})
    else:
        front = Glossy(color, _attribute("finish"))
    bsdf = {"type": "twosided", "front": front}
    if material.alpha_mode == "opaque":
        return mi.load_dict(bsdf)
    painted = (
        _bitmap(texture, alpha=True) if texture else mi.load_dict({"type": "uniform", "value": 1.0})
    )
    cutoff = material.alpha_cutoff if material.alpha_mode == "mask" else None
    opacity = Product(_attribute("alpha"), painted, cutoff)
    return mi.load_dict({"type": "mask", "surface": bsdf, "opacity": opacity})


def _attribute(name: str) -> Any:
    return mi.load_dict({"type": "mesh_attribute", "name": f"vertex_{name}"})


def _bitmap(texture: Texture, *, alpha: bool = False) -> Any:
    if alpha:
        values = texture.pixels[..., 3:] / np.float32(255)
    else:
        values = to_linear(texture.pixels[..., :3] / np.float32(255))
    height, width, _ = values.shape
    values = values.repeat(2 if height == 1 else 1, 0).repeat(2 if width == 1 else 1, 1)
    wrap = "repeat" if texture.repeat else "clamp"
    bitmap = mi.Bitmap(np.ascontiguousarray(values, np.float32))
    return mi.load_dict({"type": "bitmap", "bitmap": bitmap, "raw": True, "wrap_mode": wrap})
