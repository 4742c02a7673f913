"""The cloths and the weathering on the device, and the vertex stream that lays them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.render import device as gpu
from greylight.render.meshes import vertex_buffer, vertex_layout
from greylight.render.pictures import layered, write_layer
from greylight.render.transfer import write_texture
from greylight.scene.cloth import SIDE, Cloth
from greylight.scene.mesh import SceneMesh
from greylight.scene.paint import Paint
from greylight.scene.stains import bump_cloth

RACK_SLOTS = ("layers", "layers", "sampler")
DRESS = vertex_layout(
    "vertex", (7, "float32x3"), (8, "float32x3"), (9, "float32x2"), (10, "uint32x2")
)
LOOSE_TEXEL_M = 0.074  # of the plain stains
# How those stains lie on what has no chart: from above, but askew, so they run down its sides.
LOOSE_PLAN = np.array([[1, 0], [0.13, 0.08], [0, 1]], np.float32)
PATCHY_METAL, SHUFFLES, COVERED = 1, 2, 4  # flags, as in dress.wgsl
ATLAS, PLAIN, SKETCH = range(3)  # layers of the stains


@dataclass(frozen=True, eq=False)
class Stains:
    """A mesh's weathering, and where each vertex lies in it and in its cloth."""

    texture: gpu.Texture
    frames: Array  # these three as in `Charts`
    places: Array
    posts: Array
    layers: Array  # (V,) uint8: ATLAS or SKETCH


def stains_texture(atlas: Array, plain: Array) -> gpu.Texture:
    texture, tiles = layered(len(atlas), 3, mipmapped=False), len(atlas) // len(plain)
    write_texture(texture, atlas, layer=ATLAS)
    write_texture(texture, np.tile(plain, (tiles, tiles, 1)), layer=PLAIN)
    return texture


class Rack:
    """A cloth is uploaded once, and stays for as long as some paint wears it."""

    def __init__(self) -> None:
        self._slots: list[Cloth | None] = []

    def _hang(self, cloths: list[Cloth]) -> dict[Cloth, int]:
        wanted = dict.fromkeys(cloths)
        if len(wanted) > len(self._slots) or not self._slots:  # a level of splats has no cloth
            self._slots = [None] * (1 << max(len(wanted) - 1, 1).bit_length())
            self._texture = layered(SIDE, 2 * len(self._slots))
        for cloth in wanted:
            if cloth not in self._slots:
                slot = next(n for n, old in enumerate(self._slots) if old not in wanted)
                self._slots[slot] = cloth
                write_layer(self._texture, 2 * slot, cloth.colour)
                write_layer(self._texture, 2 * slot + 1, cloth.relief)
        return {cloth: self._slots.index(cloth) for cloth in wanted}

    def lay(
        self, mesh: SceneMesh, paints: list[Paint], stains: Stains
    ) -> tuple[wgpu.GPUBuffer, wgpu.GPUBindGroup]:
        """The `DRESS` stream for these paints, and the textures that it refers to."""
        cloths = [paint.cloth or bump_cloth() for paint in paints]
        slots, owner, pairs = (
            self._hang(cloths),
            mesh.vertex_surface,
            list(zip(paints, cloths, strict=True)),
        )
        sizes = np.array([paint.scale * cloth.size_m for paint, cloth in pairs], np.float32)
        frames = stains.frames / sizes[owner, None, None]
        turned = stains.posts & np.array([cloth.grained for cloth in cloths], bool)[owner]
        frames[turned] = frames[turned, ::-1]
        loose = np.isnan(stains.places[:, 0])
        plan = mesh.positions @ LOOSE_PLAN / (LOOSE_TEXEL_M * stains.texture.width)
        words = np.array([_words(paint, cloth, slots[cloth]) for paint, cloth in pairs], np.uint8)
        words = words.reshape(-1, 8).take(owner, 0)
        words[:, 6] = np.where(loose, PLAIN, stains.layers)
        stream = np.hstack([
            frames.reshape(-1, 6), np.where(loose[:, None], plan, stains.places), words.view("<f4")
        ])  # fmt: skip
        views = (own.create_view(dimension="2d-array") for own in (self._texture, stains.texture))
        return vertex_buffer(stream), gpu.bind(RACK_SLOTS, *views, gpu.sampler(repeat=True))


class Dress:
    """Paints laid on a mesh when first drawn, and again when its weathering is replaced.

    It takes the rack from any earlier one.
    """

    def __init__(
        self, rack: Rack, mesh: SceneMesh, paints: list[Paint], stains: Callable[[], Stains]
    ) -> None:
        self._lay, self._stains = partial(rack.lay, mesh, paints), stains
        self._on: Stains | None = None

    def laid(self) -> tuple[wgpu.GPUBuffer, wgpu.GPUBindGroup]:
        if (stains := self._stains()) is not self._on:
            self._laid, self._on = self._lay(stains), stains
        return self._laid


def _words(paint: Paint, cloth: Cloth, slot: int) -> list[int]:
    """Bytes of bump, grime, wear and wet; then the cloth's layer, flags and the stains'."""
    shares = paint.bump / 4, paint.grime, paint.wear, paint.wet
    patchy = cloth.patchy_metal and paint.metallic == cloth.metallic
    flags = PATCHY_METAL * patchy | SHUFFLES * cloth.shuffles | COVERED * (paint.cloth is not None)
    return [*(round(255 * share) for share in shares), 2 * slot, flags, 0, 0]
