"""The CPU's side of the packed texels: the G-buffer, the guide and the indirect light."""

import math
from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.scene.samples import Samples

SHORT = 0.999  # samples stop this short of their surface, or in a corner they might lie behind it


class GBuffer(NamedTuple):
    depth: Array
    normal: Array
    albedo: Array
    roughness: Array
    metallic: Array
    classes: Array
    ids: Array


@kernel
def _word(value: Any) -> Any:
    """Signed and wide: Numba turns arithmetic on mixed signs into floats."""
    return np.int64(value)


@kernel
def _share(word: int, first: int, count: int) -> float:
    return (word >> first & (1 << count) - 1) / ((1 << count) - 1)


@kernel
def _direction(word: int, count: int) -> Vec3:
    half, mask = (1 << count - 1) - 1, (1 << count) - 1
    x, z = ((word & mask) - half) / half, ((word >> count & mask) - half) / half
    y = 1.0 - abs(x) - abs(z)
    fold = max(-y, 0.0)
    x, z = x - fold if x >= 0.0 else x + fold, z - fold if z >= 0.0 else z + fold
    scale = 1.0 / math.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale


@kernel
def _unpack_normals(words: Array, out: Array) -> None:
    for index in range(len(words)):
        out[index, 0], out[index, 1], out[index, 2] = _direction(_word(words[index]), 11)


def unpack_gbuffer(texels: Array) -> GBuffer:
    """See `pack_surface` in common.wgsl."""
    x, y, z, w = np.moveaxis(texels, -1, 0)
    depth = (x & np.uint32(0xFFFFFF00)).view(np.float32)
    normal = np.empty((*depth.shape, 3), np.float32)
    _unpack_normals(y.ravel(), normal.reshape(-1, 3))
    normal[depth == 0] = 0.0
    depth[depth == 0] = np.inf
    colors = z.copy().view(np.uint8).reshape(*depth.shape, 4).astype(np.float32) / 255
    metallic = (y >> 22 & 31).astype(np.float32) / 31
    classes, ids = (y >> 27).astype(np.uint8), (w >> 20 | (x & 255) << 12).astype(np.int32)
    return GBuffer(
        depth, normal, colors[..., :3] ** 2, colors[..., 3].copy(), metallic, classes, ids
    )


@kernel
def _unpack_guide(texels: Array, depths: Array, rays: Array, eye: Vec3, out: Samples) -> None:
    for row in range(texels.shape[0]):
        for column in range(texels.shape[1]):
            depth = depths[row, column, 0] * SHORT
            if depth <= 0.0:
                out.roughness[row, column] = 1.0
                continue
            y, z = _word(texels[row, column, 1]), _word(texels[row, column, 2])
            w = _word(texels[row, column, 3])
            normal, plane = _direction(y, 11), _direction(z, 6)
            root = _share(z, 12, 7), _share(z, 19, 7), _share(z, 26, 6)
            step, squared = (1 << (w >> 27)) / 2.0**24, 0.0
            for axis in range(3):
                offset = rays[row, column, axis] * depth
                squared += offset * offset
                out.position[row, column, axis] = eye[axis] + offset
                out.normal[row, column, axis], out.plane[row, column, axis] = (
                    normal[axis],
                    plane[axis],
                )
                out.albedo[row, column, axis] = root[axis] * root[axis]
                out.lux[row, column, axis] = (w >> 9 * axis & 511) * step
            out.range[row, column] = math.sqrt(squared)
            out.roughness[row, column], out.metallic[row, column] = (
                _share(y, 22, 6),
                _share(y, 28, 4),
            )


def unpack_guide(texels: Array, rays: Array, eye: Vec3) -> Samples:
    """See guide.wgsl. `rays` go through the sampled pixels, one metre deep."""
    out = Samples.zeros(*texels.shape[:2])
    _unpack_guide(texels, texels.view(np.float32), rays, eye, out)
    return out


@kernel
def _pack_light(light: Array, bits: Array, first: int, row: int, column: int) -> int:
    """As `pack_light` in common.wgsl. `bits` is `light` seen as int32."""
    most = max(bits[first, row, column], bits[first + 1, row, column], bits[first + 2, row, column])
    exponent = min(max((most >> 23) - 111, 0), 30)
    scale, word = 2.0**24 / (1 << exponent), exponent << 27
    for channel in range(3):
        steps = min(max(light[first + channel, row, column] * scale + 0.5, 0.0), 511.0)
        word |= int(steps) << 9 * channel
    return word


@kernel
def _pack_indirect(guide: Array, plane: Array, light: Array, bits: Array, out: Array) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            word = min(max((_word(guide[row, column, 0]) + 0x1000 >> 13) - (112 << 10), 0), 0x7BFF)
            for axis in range(3):
                word |= int(plane[row, column, axis] * 15.0 + 15.5) << 16 + 5 * axis
            out[row, column, 0] = word
            for part in range(2):
                out[row, column, 1 + part] = _pack_light(light, bits, 3 * part, row, column)


def pack_indirect(guide: Array, samples: Samples, light: Array) -> Array:
    """See compose.wgsl. `light` is (6, H, W) float32: bounce, then reflection."""
    out, light = np.zeros_like(guide), np.ascontiguousarray(light, np.float32)
    _pack_indirect(guide, samples.plane, light, light.view(np.int32), out)
    return out


@kernel
def _drop_alpha(source: Array, target: Array) -> None:
    """Four pixels at a time, in words: bytes one by one take eight times as long."""
    for n in range(len(source)):
        a, b, c, d = source[n, 0], source[n, 1], source[n, 2], source[n, 3]
        target[n, 0] = a & 0xFFFFFF | b << 24
        target[n, 1] = b >> 8 & 0xFFFF | c << 16
        target[n, 2] = c >> 16 & 0xFF | d << 8


def without_alpha(texels: Array) -> Array:
    """A copy of (H, W, 4) bytes as (H, W, 3)."""
    out = np.empty((*texels.shape[:2], 3), np.uint8)
    if texels.flags.c_contiguous and texels.size % 16 == 0:
        _drop_alpha(texels.reshape(-1, 16).view(np.uint32), out.reshape(-1, 12).view(np.uint32))
        return out
    for channel in range(3):  # three long strided copies beat one of many short runs
        out[..., channel] = texels[..., channel]
    return out
