"""H.264 video in an MP4 file, written a frame at a time."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import replacing

# Near to lossless to the eye; the adaptive mode spends bits on dark areas, which band first.
ENCODER_OPTIONS = {"crf": "16", "preset": "fast", "aq-mode": "3"}
# Without this, x264's AVX-512 code gives other bytes from run to run.
ENCODER_OPTIONS |= {"x264-params": "cpu-independent=1"}
# Code points of ITU-T H.273. Untagged video is shown with whatever colours a player guesses.
BT709 = 1
SRGB_TRANSFER = 13


def write_video(path: Path, images: Iterable[Array], fps: int) -> None:
    """Write (H, W, 3) uint8 sRGB images atomically. An odd side repeats its last row or column."""
    with replacing(path) as scratch:
        try:
            with scratch.open("wb"):  # so that a bad place is reported as the system words it
                pass
            _encode(scratch.resolve(), images, fps)
        except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
            raise GreylightError(f"{path}: the video cannot be encoded: {error}.") from None


def _encode(path: Path, images: Iterable[Array], fps: int) -> None:
    with av.open(path, "w", "mp4", container_options={"movflags": "+faststart"}) as container:
        stream = container.add_stream("libx264", rate=fps, options=ENCODER_OPTIONS)
        codec = stream.codec_context
        codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
        codec.colorspace, codec.color_primaries, codec.color_trc = BT709, BT709, SRGB_TRANSFER
        for index, image in enumerate(images):
            height, width = image.shape[:2]
            even = np.pad(image, [(0, height % 2), (0, width % 2), (0, 0)], mode="edge")
            frame = av.VideoFrame.from_ndarray(even, format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts = index
            if index == 0:
                codec.width, codec.height = frame.width, frame.height
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
