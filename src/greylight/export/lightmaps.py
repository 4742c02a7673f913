"""Lightmaps: the baker's spots laid on an atlas, and its layers as pictures."""

from pathlib import Path

import numpy as np
import OpenEXR
from scipy import ndimage

from greylight.arrays import Array
from greylight.export.atlas import Atlas, unwrap
from greylight.export.bundle import Bundle, Places
from greylight.export.dressing import Dressed, Progress, silently
from greylight.export.glb import Glb, Json
from greylight.export.manifest import Lightmaps
from greylight.export.materials import srgb_bytes
from greylight.export.seams import Stitcher, find_seams
from greylight.light.baking.baker import TRACE_STEPS, Baker
from greylight.light.baking.denoise import SPAN
from greylight.light.baking.spots import AtRest, Spots, mark_buried
from greylight.light.direct import LIFT_M
from greylight.scene.mesh import SceneMesh
from greylight.workers import run_all, spans

INSET_M = 0.004  # from a triangle's edges, so that no spot lies in the plane of the next wall
RESCUE_TEXELS = 2.5  # a buried texel this near an open one takes its place
UNCLIPPED = 0.998  # the share of texels that the 8-bit copy holds
BRIGHTEST = 65504.0  # of half floats
EYE_M = 1.5


class Lightmapper:
    def __init__(
        self, dressed: Dressed, side: int, paths: int, progress: Progress = silently
    ) -> None:
        self.dressed, self.paths = dressed, paths
        mesh, air, scenery = dressed.mesh, dressed.air, dressed.scenery
        with progress("Unwrapping", 3) as advance:
            self.atlas = atlas = unwrap(mesh, side)
            advance()
            stage = scenery.stage(dressed.paints, air.to_sun, air.sun_lux, air.sky, air.lamps)
            scene = AtRest(stage, mesh, dressed.paints)
            eyes = [np.add(spawn.at, (0, EYE_M, 0)) for spawn in dressed.level.of_kind("spawn")]
            eyes += [lamp.light.position for lamp in scenery.lamps if lamp.light]
            sides = scene.turn_to_seen(np.array(eyes, float).reshape(-1, 3), atlas.charts)
            spots, buried = _spots(mesh, atlas, sides), np.zeros(len(atlas.texels), bool)
            run_all(
                lambda span: mark_buried(scene.stage, spots.take(span), buried[span]),
                spans(len(buried), SPAN),
            )
            stand_ins = _stand_ins(atlas, buried)
            self.spots, self.buried = spots.take(stand_ins), buried[stand_ins]
            advance()
            self.baker = Baker(scene, self.spots, self.buried)
            self.seams = find_seams(mesh, atlas, sides, scene.stage.rays)
            self._stitcher = Stitcher(self.seams, atlas)
        with progress("Tracing", TRACE_STEPS) as advance:
            self.baker.trace(paths, dressed.level.seed, advance)

    def layer(self, index: int) -> Array:
        """(N, 3), for the atlas's texels in use: see `Baker.layer`."""
        return self._stitcher.stitch(self.baker.layer(index))

    def total(self, progress: Progress = silently) -> Array:
        light = np.zeros((len(self.buried), 3), np.float32)
        with progress("Shadows", self.baker.layers) as advance:
            for index in range(self.baker.layers):
                light += self.layer(index)
                advance()
        return light


def _spots(mesh: SceneMesh, atlas: Atlas, sides: Array) -> Spots:
    corners, (planes, areas), own = mesh.positions[mesh.triangles], mesh.faces, atlas.triangles
    opposite_m = np.linalg.norm(np.roll(corners, -1, 1) - np.roll(corners, 1, 1), axis=2)
    least = np.minimum(INSET_M * opposite_m / (2 * areas[:, None] + 1e-30), 1 / 3)
    weights = np.maximum(atlas.weights, least[own])
    points = np.einsum("ij,ijk->ik", weights / weights.sum(1, keepdims=True), corners[own])
    planes = planes[own] * sides[own, None]
    normals = atlas.mixed(mesh.normals[mesh.triangles])
    normals = normals * np.sign((normals * planes).sum(1, keepdims=True)) + 1e-6 * planes
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    points += planes * (LIFT_M + 1e-6 * np.abs(points).max(1, keepdims=True))
    return Spots(*(v.astype(np.float32) for v in (points, normals, planes, atlas.texels_m[own])))


def _stand_ins(atlas: Atlas, buried: Array) -> Array:
    """(N,): each texel itself, or if it is buried, an open one beside it in its chart."""
    own = np.arange(len(buried))
    if buried.all():
        return own
    shut = np.ones(atlas.nearest.shape, bool)
    shut.flat[atlas.texels] = buried
    gaps, (rows, columns) = ndimage.distance_transform_edt(shut, return_indices=True)
    other, charts = atlas.nearest[rows, columns].flat[atlas.texels], atlas.charts[atlas.triangles]
    is_near = (gaps.flat[atlas.texels] <= RESCUE_TEXELS) & (charts[other] == charts)
    return np.where(is_near, other, own)


def write_lightmaps(
    mapper: Lightmapper, places: Places, bundle: Bundle, progress: Progress
) -> tuple[Lightmaps, Array]:
    """One layer at a time, so that memory does not grow with the lamps. Also returns their sum."""
    atlas, lamps = mapper.atlas, [lamp.name for lamp in mapper.dressed.scenery.lamps]

    def written(stem: str, light: Array) -> str:
        path = places.lightmaps / f"{stem}.exr"
        _write_exr(bundle.scratch(path), atlas.picture(light.clip(0, BRIGHTEST).astype("f2")))
        return places.name_of(path)

    stems = ["base", *(f"lamp-{n:03}-{_plain(name)}" for n, name in enumerate(lamps, 1))]
    total, names = np.zeros((len(atlas.texels), 3), np.float32), []
    with progress("Shadows", len(stems)) as advance:
        for index, stem in enumerate(stems):
            total += (light := mapper.layer(index))
            names.append(written(stem, light))
            advance()
    texel_m = round(float(np.median(mapper.spots.texels_m)), 4)
    layers = written("all", total), names[0], dict(zip(lamps, names[1:], strict=True))
    maps = Lightmaps(atlas.width, atlas.height, texel_m, mapper.paths, *layers)
    return maps, atlas.picture(total)


def embedded(glb: Glb, light: Array) -> Json:
    """The whole light as an sRGB picture in the glTF, and what MOZ_lightmap says of it. Its
    intensity turns that into lux, as three.js takes it."""
    most = max(float(np.quantile(light.max(2), UNCLIPPED)), 1e-6)
    index = glb.texture("lightmap", srgb_bytes(light / most), lossy=False, repeat=False)
    return {"index": index, "texCoord": 1, "intensity": most * np.pi}


def _plain(name: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in name[:40].lower()).strip("-")


def _write_exr(path: Path, pixels: Array) -> None:
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    try:
        OpenEXR.File(header, {"RGB": np.ascontiguousarray(pixels)}).write(str(path))
    except RuntimeError as error:
        raise OSError(str(error)) from None
