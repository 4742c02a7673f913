"""Textures on the device, with their mipmaps."""

import numpy as np
import wgpu
from PIL import Image

from greylight.arrays import Array
from greylight.level.value import Texture
from greylight.render import device as gpu
from greylight.render.transfer import write_texture

PICTURE_SLOTS = ("float", "sampler")
LARGEST_SIDE = 2048  # more is never seen at the sizes drawn, and costs memory
WHITE = Texture(np.full((1, 1, 4), 255, np.uint8))


def _resized(texels: Array, width: int, height: int) -> Array:
    """As four inks: Pillow would weigh RGB by a fourth channel that may not be alpha."""
    inks = Image.frombytes("CMYK", texels.shape[1::-1], texels.tobytes())
    return np.asarray(inks.resize((width, height), Image.Resampling.BOX))


def layered(side: int, layers: int, mipmapped: bool = True) -> gpu.Texture:
    while layers == 1 or layers % 6 == 0:  # OpenGL takes these counts for other kinds of texture
        layers += 1
    return gpu.texture((side, side), "rgba8unorm", layers, side.bit_length() if mipmapped else 1)


def write_layer(target: gpu.Texture, layer: int, texels: Array) -> None:
    for mip in range(target.mip_level_count):
        if mip:
            texels = _resized(texels, max(target.width >> mip, 1), max(target.height >> mip, 1))
        write_texture(target, texels, mip, layer)


def bind_picture(texture: Texture) -> wgpu.GPUBindGroup:
    texels = texture.pixels
    height, width = texels.shape[:2]
    if max(width, height) > LARGEST_SIDE:
        texels = _resized(texels, min(width, LARGEST_SIDE), min(height, LARGEST_SIDE))
    size = texels.shape[1], texels.shape[0]
    target = gpu.texture(size, "rgba8unorm-srgb", mips=max(size).bit_length())
    write_layer(target, 0, texels)
    sampler = gpu.sampler(repeat=texture.repeat, blend_mips=True)
    return gpu.bind(PICTURE_SLOTS, target.create_view(), sampler)
