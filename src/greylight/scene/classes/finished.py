"""Tells a surface that an artist has finished from one in a flat colour or a placeholder."""

from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from greylight.arrays import Array
from greylight.level.value import Material, Mesh, Texture
from greylight.scene.classes.names import words

PLACEHOLDER_WORDS = frozenset(
    words(
        "prototype proto placeholder greybox graybox whitebox blockout dev debug uvgrid "
        "uvchecker gridbox notexture nodraw"
    )
)
PLACEHOLDER_PAIRS = frozenset(
    [("uv", "grid"), ("uv", "checker"), ("uv", "test"), ("color", "grid"), ("world", "grid")]
)
# A "checker plate" or a "vent grid" may be real, so these only make the content's test easier.
DOUBTFUL_WORDS = frozenset(("grid", "checker", "checkers", "checkerboard", "measure", "temp"))
JUDGED_SIDE = 512
EDGE_LEVELS = 6  # of 255: a smaller step between neighbours is compression noise
COLOUR_LEVELS = 16  # of 255: colours this near count as one
FEW_COLOURS, FEW_COLOURS_COVER = 4, 0.85
GRAIN_SHARE = 0.3  # of pixels, a little unlike their neighbour, as all over a photograph
LINE_COVER = 0.7  # of the picture's side, for edges to make a ruled line
RULED_SHARE = 0.5  # of all edges; the rest may be labels
RICH_HUES = 12  # distinct vertex hues; fewer are colour coding, and greys are baked shadow
HUE_STEPS = 24
MOST_JUDGED = 32  # of a level's textures, to tell whether it is a greybox
MANY_TEXTURES, MOSTLY_REAL = 8, 0.6  # a level with so many, and this share real, is no greybox

_judged: WeakKeyDictionary[Texture | Mesh, bool] = WeakKeyDictionary()


def is_finished(mesh: Mesh) -> bool:
    """Whether it has a real texture, or painted vertices, that a style should leave alone."""
    if mesh not in _judged:
        _judged[mesh] = _has_real_texture(mesh) or _is_painted(mesh.colors)
    return _judged[mesh]


def finished_textures(meshes: list[Mesh]) -> set[Texture]:
    """In a level that is textured throughout, all but those named as placeholders: plain panels
    and tiles are ruled and flat too."""
    wearers = {m.material.color_texture: m for m in meshes if m.material.color_texture}
    some = list(wearers.values())[:: len(wearers) // MOST_JUDGED + 1]
    if len(wearers) < MANY_TEXTURES or sum(map(is_finished, some)) < MOSTLY_REAL * len(some):
        return set()
    return {t for t, mesh in wearers.items() if not _says_placeholder(_said(mesh.material, t))}


def _said(material: Material, texture: Texture) -> list[str]:
    return words(f"{material.name} {texture.name}")


def _says_placeholder(said: list[str]) -> bool:
    return bool(
        PLACEHOLDER_WORDS.intersection(said) or PLACEHOLDER_PAIRS.intersection(pairwise(said))
    )


def _has_real_texture(mesh: Mesh) -> bool:
    material = mesh.material
    texture = material.color_texture or material.emissive_texture
    if texture is None or mesh.uvs is None:
        return False
    if _says_placeholder(said := _said(material, texture)):
        return False
    if texture not in _judged:
        _judged[texture] = not _is_placeholder(texture, bool(DOUBTFUL_WORDS.intersection(said)))
    return _judged[texture]


def _is_placeholder(texture: Texture, doubted: bool) -> bool:
    """One colour, or a few flat ones parted by ruled lines. A sign is flat too, but not ruled."""
    stride = -(-max(texture.pixels.shape[:2]) // JUDGED_SIDE)
    pixels = texture.pixels[::stride, ::stride].astype(np.int16)
    if np.ptp(pixels, axis=(0, 1)).max() <= EDGE_LEVELS:
        return True
    if np.ptp(pixels[..., 3]) > 127:  # a cut-out, such as a fence: its picture is its shape
        return False
    steps = [np.abs(pixels - np.roll(pixels, 1, axis)).max(2) for axis in (0, 1)]
    edges = [step > EDGE_LEVELS for step in steps]
    on_lines = sum(e[e.mean(1) > LINE_COVER].sum() for e in (edges[0], edges[1].T))
    is_ruled = on_lines >= RULED_SHARE * max(edges[0].sum() + edges[1].sum(), 1)
    has_grain = np.mean((steps[0] > 1) & ~edges[0]) > GRAIN_SHARE
    bins = (pixels[..., :3] // COLOUR_LEVELS).astype(np.int32) @ (1, 256, 65536)
    counts = np.sort(np.unique(bins, return_counts=True)[1])
    has_few_colours = counts[-FEW_COLOURS:].sum() >= FEW_COLOURS_COVER * bins.size
    signs = int(is_ruled) + int(has_few_colours) + int(doubted)
    return bool(not has_grain and signs >= 2)


def _is_painted(colors: Array | None) -> bool:
    if colors is None:
        return False
    rgb = colors[:, :3] + 0.02  # so that the noise in near-black has no hue
    hues = np.round(rgb[:, :2] / rgb.sum(1, keepdims=True) * HUE_STEPS).astype(np.int64)
    return int(np.count_nonzero(np.bincount(hues @ (1, HUE_STEPS + 1)))) >= RICH_HUES
