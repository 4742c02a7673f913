"""A paint as plain repeating textures: `dress.wgsl`, worked out once for a patch of surface.

The shader keys its stains to the world. Here they repeat with a tile that holds the cloth several
times over, so that neither the cloth's repeat nor theirs is close enough to catch the eye.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from greylight.arrays import Array
from greylight.light.weathering import STAINS_M
from greylight.materials.octaves import resized
from greylight.scene.cloth import SIDE, STEEPEST, Cloth
from greylight.scene.mesh import SceneMesh
from greylight.scene.paint import Paint
from greylight.scene.stains import BLOTCHES, GROUND, PATCHES, STREAKS, bump_cloth, noise

DIRT = np.array([0.83, 0.87, 0.92], np.float32)  # these three as in dress.wgsl
WATER_ROUGHNESS = 0.07
GRIME_STEP = 42 / 255  # of the weathering's byte, for a stain of unit variance
LEVEL_COSINE = 0.9  # water stands on what faces up this well
BROAD_M2 = 30.0  # a smaller surface shows too few tiles for their repeat to be seen
PUDDLED_M = 7.0  # puddles that repeat sooner make a pattern
SHUFFLE = (0.61, 0.37)  # of a cloth, down and across, from one patch to the next


@dataclass(frozen=True)
class Cut:
    """All that decides a tile."""

    paint: Paint
    repeats: int  # of the cloth, each way
    lying: bool  # it faces up: water stands on it, and no streaks run

    @property
    def cloth(self) -> Cloth:
        return self.paint.cloth or bump_cloth()

    @property
    def span_m(self) -> float:
        return self.paint.scale * self.cloth.size_m * self.repeats


@dataclass(frozen=True, eq=False)
class Tile:
    albedo: Array  # (S, S, 3) linear
    normal: Array  # (S, S, 3) unit: right, up and out
    roughness: Array  # (S, S)
    metallic: Array


def cuts_of(mesh: SceneMesh, paints: list[Paint]) -> list[Cut | None]:
    """For each surface. None where it is plain, or keeps a texture of its own."""
    normals, areas = mesh.faces
    up = np.bincount(mesh.triangle_surface, areas * (normals[:, 1] > LEVEL_COSINE), len(paints))
    largest: dict[Paint, float] = {}
    for paint, area in zip(paints, mesh.areas.tolist(), strict=True):
        largest[paint] = max(largest.get(paint, 0.0), area)
    cuts: list[Cut | None] = []
    for surface, paint, lying in zip(mesh.surfaces, paints, up > 0.75 * mesh.areas, strict=True):
        own = surface.material
        if not (paint.cloth or (paint.detailed and not own.color_texture)) or own.emissive_texture:
            cuts.append(None)
            continue
        broad = largest[paint] > BROAD_M2
        cut = Cut(paint, 2 if broad else 1, bool(lying and (broad or paint.wet)))
        if paint.wet and cut.lying and broad and cut.span_m < PUDDLED_M:
            cut = Cut(paint, 4, True)
        cuts.append(cut)
    return cuts


def tile_of(cut: Cut, most_side: int, seed: int) -> Tile:
    paint, cloth = cut.paint, cut.cloth
    step = min(SIDE, most_side // cut.repeats)
    planes = np.moveaxis(np.dstack([cloth.colour, cloth.relief]), -1, 0).astype(np.float32) / 255
    planes = np.tile(resized(planes, step, step), (1, cut.repeats, cut.repeats))

    def stain(shape: tuple[float, ...]) -> Array:
        return _stain(seed, shape, round(cut.span_m, 2), step * cut.repeats)

    patches = special.ndtr(stain(PATCHES)) * (cut.repeats > 1)
    if cloth.shuffles and cut.repeats > 1:
        shifts = ([round(n * part * step) for part in SHUFFLE] for n in range(3))
        rolled = [np.roll(planes, shift, (1, 2)) for shift in shifts]
        planes = np.choose((patches * 2.99).astype(int)[None], rolled)
    root, (rough, right, up, level, tinting) = planes[:3], planes[3:] - 128 / 255
    other = tinting * (patches * 8 - 3.5).clip(0, 1) * (not cloth.shuffles)
    albedo = np.moveaxis(root * (1 + other * (2 + 2 * other)), 0, -1) ** 2
    albedo *= np.divide(paint.color, cloth.color if paint.cloth else 1).astype(np.float32)
    patchy = cloth.patchy_metal and paint.metallic == cloth.metallic
    metallic = level + 128 / 255 if patchy else np.full_like(level, paint.metallic)
    height = level * (not cloth.patchy_metal)

    water = np.zeros_like(height)
    if paint.wet and cut.lying:
        water = ((paint.wet - special.ndtr(stain(GROUND)) - height * 0.16) * 14).clip(0, 1)
    # Half of the shader's blotches: at full strength they give the tile's repeat away.
    grime = GRIME_STEP * (0.45 * stain(BLOTCHES) + 0.35 * (not cut.lying) * stain(STREAKS))
    dirt = np.minimum(paint.grime * (grime * 1.9 - grime.clip(0) * height * 2.5), 1)
    albedo *= (1 - DIRT * dirt[..., None]) * (1 - 0.35 * water[..., None])
    damp = (paint.roughness + rough).clip(0, 1) * (1 - min(paint.wet * 2, 1) * (0.45 - 0.3 * dirt))
    damp += (1 - damp) * dirt.clip(0) * 0.35
    lean = -2 * STEEPEST * paint.bump * (1 - 0.96 * water)
    normal = np.dstack([right * lean, up * lean, np.ones_like(up)])
    normal /= np.linalg.norm(normal, axis=2, keepdims=True)
    roughness = damp + (WATER_ROUGHNESS - damp) * water
    return Tile(albedo.clip(0, 1), normal, roughness, metallic.clip(0, 1))


@lru_cache(8)
def _stain(seed: int, shape: tuple[float, ...], span_m: float, side: int) -> Array:
    """Noise of unit variance whose marks are as many metres wide as the weathering's."""
    lowest, *rest = shape
    field = noise(seed * 32 + int(lowest), max(lowest * span_m / STAINS_M, 2.0), *rest)
    return resized(field.astype(np.float32), side, side)
