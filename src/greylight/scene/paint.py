"""What each surface is made of, once a style has had its say."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.value import Material, Texture
from greylight.scene.cloth import Cloth
from greylight.scene.mesh import SceneMesh
from greylight.srgb import to_linear

SRGB_TO_LINEAR = to_linear(np.arange(256) / 255).astype(np.float32)
# Barycentric points at which a triangle's texture is read to find its mean colour.
_SPREAD = np.array(
    [(1, 1, 1), (4, 1, 1), (1, 4, 1), (1, 1, 4), (5, 5, 1), (1, 5, 5), (5, 1, 5)], np.float32
)
_SPREAD /= _SPREAD.sum(1, keepdims=True)


@dataclass(frozen=True)
class Paint:
    """The part of a material that a style may change. A cloth is moved to the first three."""

    color: Vec3
    roughness: float
    metallic: float
    bump: float = 0.0  # times the cloth's relief, or with no cloth that of plain noise
    grime: float = 0.0
    wear: float = 0.0  # along edges that stand free
    wet: float = 0.0  # on floors the share under puddles; elsewhere a sheen
    cloth: Cloth | None = None  # covers the surface's own texture and vertex colours
    scale: float = 1.0

    @property
    def clothed(self) -> bool:
        return bool(self.cloth or self.bump)

    @property
    def detailed(self) -> bool:
        return bool(self.clothed or self.grime or self.wear or self.wet)

    @classmethod
    def of(cls, material: Material) -> "Paint":
        return cls(material.color, material.roughness, material.metallic, material.bump)


def own_paints(mesh: SceneMesh) -> list[Paint]:
    """Each surface as its file made it."""
    return [Paint.of(surface.material) for surface in mesh.surfaces]


def vertex_colors(mesh: SceneMesh, paints: list[Paint]) -> Array:
    """The mesh's own, but white under a cloth."""
    covered = np.array([paint.cloth is not None for paint in paints], bool)[mesh.vertex_surface]
    return np.where(covered[:, None], np.float32(1), mesh.colors)


def triangle_colors(mesh: SceneMesh, paints: list[Paint]) -> tuple[Array, Array]:
    """Each triangle's mean base colour with alpha, (T, 4), and emitted radiance, (T, 3)."""
    materials = [surface.material for surface in mesh.surfaces]
    owner = mesh.triangle_surface
    tints = [(*paint.color, m.alpha) for paint, m in zip(paints, materials, strict=True)]
    base = np.array(tints, np.float32).reshape(-1, 4)[owner]
    if mesh.is_painted:
        base *= vertex_colors(mesh, paints)[mesh.triangles].mean(1)
    emitted = np.array([m.emissive for m in materials], np.float32).reshape(-1, 3)[owner]
    for index, material in enumerate(materials):
        own = slice(*mesh.starts[index : index + 2])
        if material.color_texture is not None and not paints[index].cloth:
            base[own] *= _recalled(mesh, index, material.color_texture)
        if material.emissive_texture is not None:
            emitted[own] *= _recalled(mesh, index, material.emissive_texture)[:, :3]
    return base, emitted


def _recalled(mesh: SceneMesh, surface: int, texture: Texture) -> Array:
    piece = mesh.surfaces[surface].piece
    return mesh.memo.recall(
        ("mean texel", piece.shape, texture),
        lambda: _mean_texel(texture, piece.uvs[piece.triangles]),
    )


def _mean_texel(texture: Texture, corner_uvs: Array) -> Array:
    """(T, 4) linear RGBA, from (T, 3, 2) texture coordinates."""
    height, width = texture.pixels.shape[:2]
    uvs = np.nan_to_num(_SPREAD @ corner_uvs, posinf=0, neginf=0)
    uvs = uvs % 1 if texture.repeat else uvs.clip(0, 1)
    rows = np.minimum((uvs[..., 1] * height).astype(int), height - 1)
    columns = np.minimum((uvs[..., 0] * width).astype(int), width - 1)
    texels = texture.pixels[rows, columns]
    return np.concatenate([SRGB_TO_LINEAR[texels[..., :3]], texels[..., 3:] / 255], -1).mean(1)
