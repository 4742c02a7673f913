"""Moving arrays to the device and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.render.device import Texture, device, submit

_TEXEL_TYPES: dict[str, Any] = {
    "rgba32uint": np.uint32,
    "rgba16float": np.float16,
    "rgba8unorm": np.uint8,
}


def write_texture(target: Texture, texels: Array, mip: int = 0, layer: int = 0) -> None:
    """Upload (H, W, 4) texels."""
    texels = np.ascontiguousarray(texels)
    device().queue.write_texture(
        {"texture": target, "mip_level": mip, "origin": (0, 0, layer)},
        texels,
        {"bytes_per_row": texels.strides[0]},
        (texels.shape[1], texels.shape[0], 1),
    )


class Readback:
    """A way home for one texture's texels."""

    def __init__(self, source: Texture) -> None:
        self._source = source
        self._type = np.dtype(_TEXEL_TYPES[source.format])
        self._pitch = -(-source.width * 4 * self._type.itemsize // 256) * 256
        usage = wgpu.BufferUsage.COPY_DST | wgpu.BufferUsage.MAP_READ
        self._buffer = device().create_buffer(size=self._pitch * source.height, usage=usage)
        self.is_coming = False
        """Whether a request for the texture as it stands has been recorded."""

    def read(
        self,
        encoder: wgpu.GPUCommandEncoder | None = None,
        take: Callable[[Array], Array] = np.copy,
    ) -> Array:
        """As `collect`, after submitting `encoder`'s work, and a request if none is on its way."""
        if encoder or not self.is_coming:
            encoder = encoder or device().create_command_encoder()
            self.request(encoder)
            submit(encoder)
        return self.collect(take)

    def request(self, encoder: wgpu.GPUCommandEncoder) -> None:
        layout = wgpu.TexelCopyBufferInfo(buffer=self._buffer, bytes_per_row=self._pitch)
        encoder.copy_texture_to_buffer({"texture": self._source}, layout, self._source.size)
        self.is_coming = True

    def collect(self, take: Callable[[Array], Array] = np.copy) -> Array:
        """Wait for a request that has been submitted. `take` copies what it wants of (H, W, 4)."""
        self._buffer.map_sync(wgpu.MapMode.READ)
        try:
            rows: Array = np.frombuffer(self._buffer.read_mapped(copy=False), self._type)
            texels: Array = rows.reshape(self._source.height, -1, 4)
            return take(texels[:, : self._source.width])
        finally:
            self._buffer.unmap()
            self.is_coming = False


class Stream:
    """A buffer that is written anew each time, and grows to fit."""

    def __init__(self, usage: int) -> None:
        self._usage = usage | wgpu.BufferUsage.COPY_DST
        self.buffer = device().create_buffer(size=4096, usage=self._usage)

    def write(self, values: Array) -> wgpu.GPUBuffer:
        if values.nbytes > self.buffer.size:
            self.buffer = device().create_buffer(size=2 * values.nbytes, usage=self._usage)
        if values.nbytes:
            device().queue.write_buffer(self.buffer, 0, np.ascontiguousarray(values))
        return self.buffer
