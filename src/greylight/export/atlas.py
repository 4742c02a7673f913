"""A lightmap's layout: xatlas cuts and packs the charts, and each texel finds its place on them."""

import math
from dataclasses import dataclass

import numpy as np
import xatlas
from scipy import ndimage, sparse

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.scene.joins import components
from greylight.scene.mesh import SceneMesh

PADDING = 2  # texels round a chart, beyond those that bilinear filtering reads
REACH = 1.5  # a texel this near a triangle is read for it, and is lit as its nearest point
VAST_M2, VAST_GROWTH = 3000.0, 0.3  # past this a surface's texels grow, or the ground takes all
UNITS_A_METRE = 16.0  # xatlas drops a triangle whose area is under float32's epsilon
BLOCK = 4  # engines compress textures in squares of this side


@dataclass(frozen=True, eq=False)
class Atlas:
    width: int
    height: int
    uvs: Array  # (T, 3, 2) float32; NaN on lamps' bodies
    charts: Array  # (T,)
    texels_m: Array  # (T,) float32
    texels: Array  # (N,) those in use, as indices into the flattened picture
    triangles: Array  # (N,) each one's
    weights: Array  # (N, 3) of that triangle's corners
    nearest: Array  # (H, W): of those N, for every texel

    def picture(self, values: Array) -> Array:
        """(N, ...) values as a picture with no gaps, so that mipmaps take in no black."""
        return values[self.nearest]

    def mixed(self, corners: Array) -> Array:
        """(T, 3, n) values at the N texels."""
        return np.einsum("ij,ijk->ik", self.weights, corners[self.triangles])

    def reading(self, uvs: Array) -> sparse.csr_array:
        """(K, N): what bilinear filtering reads at (K, 2) coordinates."""
        place = uvs.astype(np.float64) * (self.width, self.height) - 0.5
        (x, y), (right, down) = np.floor(place).astype(np.int64).T, (place % 1).T
        rows = (y[:, None] + (0, 0, 1, 1)).clip(0, self.height - 1)
        columns = (x[:, None] + (0, 1, 0, 1)).clip(0, self.width - 1)
        shares = [(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down]
        values = np.stack(shares, -1).astype(np.float32).ravel()
        parts = values, self.nearest[rows, columns].ravel(), 4 * np.arange(len(uvs) + 1)
        return sparse.csr_array(parts, (len(uvs), len(self.texels)))


def mapped_surfaces(mesh: SceneMesh) -> list[int]:
    pairs = enumerate(zip(mesh.surfaces, mesh.areas, strict=True))
    return [index for index, (own, area) in pairs if not own.node.fixture and area > 1e-6]


def unwrap(mesh: SceneMesh, side: int) -> Atlas:
    """About `side` texels each way: more where there are many small charts to pad."""
    packer, chosen = xatlas.Atlas(), mapped_surfaces(mesh)
    shrink = np.minimum(VAST_M2 / mesh.areas.clip(1e-9), 1) ** ((1 - VAST_GROWTH) / 2)
    for index in chosen:
        piece = mesh.surfaces[index].piece
        points = (piece.positions - piece.box[0]) * (UNITS_A_METRE * shrink[index])
        # Joined by place alone, so that a flat-shaded wall is one chart.
        points, joined = np.unique(points.astype(np.float32), axis=0, return_inverse=True)
        packer.add_mesh(points, joined.ravel()[piece.triangles].astype(np.uint32))
    packing = xatlas.PackOptions()
    packing.padding, packing.bilinear, packing.resolution = PADDING, True, side
    packer.generate(xatlas.ChartOptions(), packing)
    packed = np.array([packer.width, packer.height])
    width, height = (-(-packed.clip(1) // BLOCK) * BLOCK).tolist()

    places = np.full((len(mesh.triangles), 3, 2), np.nan)
    charts, count = np.zeros(len(places), np.int64), 1
    for number, index in enumerate(chosen):
        _, triangles, uvs = packer[number]
        own = slice(*mesh.starts[index : index + 2])
        places[own] = np.nan_to_num(uvs[triangles]) * packed
        found, labels = components(len(uvs), triangles[:, [0, 0]].ravel(), triangles[:, 1:].ravel())
        charts[own], count = count + labels[triangles[:, 0]], count + found
    texels_m = 1 / ((packer.texels_per_unit or 1) * UNITS_A_METRE * shrink[mesh.triangle_surface])

    owners, weights = np.full((height, width), -1, np.int32), np.zeros((height, width, 3), "f4")
    _cover(np.nan_to_num(places), np.full((height, width), REACH**2), owners, weights)
    if (owners < 0).all():  # nothing but slivers
        owners[0, 0], weights[0, 0] = mesh.starts[chosen[0]], 1 / 3
    used = owners >= 0
    rows, columns = ndimage.distance_transform_edt(~used, None, False, True)
    nearest = (np.cumsum(used, dtype=np.int32) - 1).reshape(used.shape)[rows, columns]
    return Atlas(
        width, height, (places / (width, height)).astype(np.float32), charts,
        texels_m.astype(np.float32), np.flatnonzero(used), owners[used], weights[used], nearest,
    )  # fmt: skip


@kernel
def _on_edge(corners: Array, first: int, x: float, y: float) -> tuple[float, float]:
    """The squared distance to the edge that leaves a corner, and how far along it that is."""
    (ax, ay), second = (corners[first, 0], corners[first, 1]), (first + 1) % 3
    dx, dy = corners[second, 0] - ax, corners[second, 1] - ay
    share = min(max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
    return (ax + share * dx - x) ** 2 + (ay + share * dy - y) ** 2, share


@kernel
def _cover(places: Array, gaps: Array, owners: Array, weights: Array) -> None:
    """Give each texel to the nearest triangle, within the squared distance that `gaps` holds."""
    for triangle in range(len(places)):
        own = places[triangle]
        ax, ay, bx, by, cx, cy = own[0, 0], own[0, 1], own[1, 0], own[1, 1], own[2, 0], own[2, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area == 0.0:
            continue
        top, bottom = math.floor(min(ay, by, cy) - REACH), math.ceil(max(ay, by, cy) + REACH)
        left, right = math.floor(min(ax, bx, cx) - REACH), math.ceil(max(ax, bx, cx) + REACH)
        for line in range(max(top, 0), min(bottom, owners.shape[0])):
            for column in range(max(left, 0), min(right, owners.shape[1])):
                x, y, out = column + 0.5, line + 0.5, weights[line, column]
                b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if b >= 0.0 and c >= 0.0 and b + c <= 1.0:
                    gaps[line, column], owners[line, column] = 0.0, triangle
                    out[0], out[1], out[2] = 1.0 - b - c, b, c
                    continue
                for edge in range(3 if gaps[line, column] > 0.0 else 0):
                    gap, share = _on_edge(own, edge, x, y)
                    if gap < gaps[line, column]:
                        gaps[line, column], owners[line, column] = gap, triangle
                        out[edge], out[(edge + 1) % 3], out[(edge + 2) % 3] = 1 - share, share, 0.0
