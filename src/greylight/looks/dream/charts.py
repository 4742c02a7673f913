"""Each triangle's sheet, and the map from its points to that sheet's cells. It needs no UVs."""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from greylight.arrays import Array
from greylight.level.doom.site import STRETCH, UNIT_M
from greylight.looks.dream.sheets import NUMBERS, SIDES
from greylight.scene.classes.names import liquid
from greylight.scene.mesh import SceneMesh, Surface

LEVEL_ABOVE = 0.7  # of a normal's height: flatter faces are floors and ceilings
WALL_TURNS = 8  # walls are mapped from the nearest of these ways, so a curved one has few seams
LEAST_PANEL_M = {"door": 0.6, "crate": 0.35}  # a narrower face shows trim
LARGEST_CRATE_M = 2.5
GLOWING = 0.5  # of emitted radiance
_PLANE_STEPS = 256  # in a unit of normal and in a metre, when telling planes apart


class Charts(NamedTuple):
    """A row for each triangle of the mesh, at rest."""

    normals: Array  # (T, 3) float32
    maps: Array  # (T, 8) float32: u and then v, in cells, as factors of x, y, z and 1
    sheets: Array  # (T, 2) int32: seen from the front, and from behind
    facets: Array  # (T,) int32: the same for one surface's triangles in one plane
    surfaces: Array  # (T,) int32


def charts_of(mesh: SceneMesh, theme: str) -> Charts:
    normals, owners = mesh.faces[0].astype(np.float64), mesh.triangle_surface
    corners = mesh.positions[mesh.triangles].astype(np.float64)
    planes = np.column_stack([normals, np.einsum("ij,ij->i", normals, corners[:, 0])])
    keys = np.column_stack([owners, np.round(planes * _PLANE_STEPS).astype(np.int64)])
    facets = np.unique(keys, axis=0, return_inverse=True)[1].reshape(-1)

    step = 2 * np.pi / WALL_TURNS
    turn = np.round(np.arctan2(normals[:, 0], normals[:, 2]) / step) * step
    axes = np.zeros((len(normals), 2, 3))
    axes[:, 0, 0], axes[:, 0, 2], axes[:, 1, 1] = np.cos(turn), -np.sin(turn), -1
    is_level = np.abs(normals[:, 1]) > LEVEL_ABOVE
    axes[is_level] = (1, 0, 0), (0, 0, 1)
    least, spans = _extents(np.einsum("tcx,tax->tca", corners, axes), facets)

    roles = [_roles(surface) for surface in mesh.surfaces]
    up, down, side = (
        np.array([[_number(theme, r) for r in own] for own in roles], int)
        .reshape(-1, 3)
        .T[:, owners]
    )
    is_door, is_crate = (side == _number(theme, role) for role in LEAST_PANEL_M)
    is_narrow = spans.min(1) < np.where(is_door, *LEAST_PANEL_M.values())
    side = np.where(is_crate & (spans.max(1) > LARGEST_CRATE_M), _number(theme, "wall 1"), side)
    side = np.where((is_door | is_crate) & is_narrow, _number(theme, "trim"), side)
    is_panel = ~is_level & np.isin(side, [_number(theme, role) for role in LEAST_PANEL_M])

    per_m = np.where(is_level[:, None], 1 / UNIT_M, (1 / UNIT_M, 1 / (UNIT_M * STRETCH)))
    per_m[is_panel] = SIDES[side[is_panel], None] / spans[is_panel]  # one picture fills it
    offsets = -least * per_m * is_panel[:, None]
    maps = np.concatenate([axes * per_m[..., None], offsets[..., None]], 2).reshape(-1, 8)
    flat = np.where(normals[:, 1] > 0, (up, down), (down, up))
    sheets = np.where(is_level, flat, side).T
    return Charts(
        normals.astype(np.float32),
        maps.astype(np.float32),
        np.ascontiguousarray(sheets, np.int32),
        facets.astype(np.int32),
        np.ascontiguousarray(owners, np.int32),
    )


def _extents(places: Array, facets: Array) -> tuple[Array, Array]:
    """From (T, 3, 2) corners, where each triangle's facet begins and how far it reaches."""
    least, most = np.full((len(facets), 2), np.inf), np.full((len(facets), 2), -np.inf)
    np.minimum.at(least, facets, places.min(1))
    np.maximum.at(most, facets, places.max(1))
    return least[facets], (most - least)[facets]


def _number(theme: str, role: str) -> int:
    return NUMBERS[role] if role in NUMBERS else NUMBERS[f"{theme} {role}"]


def _roles(surface: Surface) -> tuple[str, str, str]:
    """What it shows where it faces up, down and sideways."""
    material, kind = surface.material, surface.surface_class
    if liquid(material):
        return ("liquid",) * 3
    glows = max(material.emissive) > GLOWING and material.emissive_texture is None
    if surface.node.fixture or glows:
        return ("lamp",) * 3
    variant = crc32(material.name.encode()) % 2
    match kind:
        case "door":
            return "trim", "trim", "door"
        case "prop" | "skin":
            return "lid", "lid", "crate"
        case "stair":
            return f"floor {variant}", "ceiling", "trim"
        case "floor" | "wall" | "ceiling":
            return f"floor {variant}", "ceiling", f"wall {variant}"
    return ("trim",) * 3
