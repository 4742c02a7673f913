"""From pieces of faces to the level's meshes: one for each texture of each group."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from greylight.geometry.vectors import scale
from greylight.level import texture_names
from greylight.level.quake.carving import Piece
from greylight.level.quake.site import Site
from greylight.level.quake.welding import welded
from greylight.level.value import Material, Mesh, Node

_CLEAR_ALPHA = 0.35
_LIQUID_ALPHA = 0.7  # the bed of a pool shows dimly
_DEPTHS = 0.4  # of its colour: a liquid is darker than paint, or it looks like milk in the sun


class _Part(NamedTuple):
    owner: str
    texture: str  # "" is not drawn
    contents: str


def nodes_of(pieces: Sequence[Piece], site: Site) -> list[Node]:
    """In world space and without ids, sorted by name."""
    nodes = []
    kept = [p for p in pieces if p.face.texture or p.brush.contents not in ("liquid", "mist")]
    for (owner, texture, contents), (corners, triangles) in sorted(welded(kept, _part).items()):
        mesh = Mesh(site.all_metres(corners), triangles)
        if not texture:
            name = f"{owner}/{'sky' if contents == 'sky' else 'clip'}"
            nodes.append(Node(name, 0, mesh, visible=False))
            continue
        # A role is only the mesh's name, for the face's shape to overrule: trim can pave a floor.
        said = texture_names.hint(texture).surface_class
        mesh = replace(mesh, material=_material(texture, contents), name=said)
        kind = "" if contents in ("solid", "liquid") else f"{contents}/"
        name = f"{owner}/{kind}{texture_names.label(texture)}"
        stated = "glass" if contents == "liquid" else said if said in ("metal", "skin") else "none"
        solid = contents not in ("liquid", "mist")
        nodes.append(Node(name, 0, mesh, surface_class=stated, solid=solid))
    return nodes


def _part(piece: Piece) -> _Part:
    texture, contents = piece.face.texture or "", piece.brush.contents
    return _Part(piece.brush.owner, texture, contents if texture or contents == "sky" else "clip")


@lru_cache(maxsize=4096)
def _material(texture: str, contents: str) -> Material:
    plain = texture_names.material(texture)
    if contents == "clear" or texture.startswith("{"):  # its holes are in a picture that we lack
        return replace(plain, alpha=_CLEAR_ALPHA, alpha_mode="blend")
    if contents == "liquid" and texture_names.hint(texture).liquid != "lava":
        return replace(
            plain, color=scale(plain.color, _DEPTHS), alpha=_LIQUID_ALPHA, alpha_mode="blend"
        )
    return plain
