"""H.264 for one page: each picture in gives one picture out, with no delay."""

from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation

from greylight.arrays import Array
from greylight.capture.video import BT709, SRGB_TRANSFER
from greylight.errors import GreylightError

OPTIONS = {
    "preset": "superfast",  # the quickest that still deblocks
    "tune": "zerolatency",
    "aq-mode": "3",  # spends bits on dark areas, which band first
    "x264-params": "keyint=infinite:scenecut=0",  # TCP loses nothing, so one key frame will do
}
NOMINAL_FPS = 30
# The matrix, in ITU-T H.273. With BT.709's, Chromium's software path gets pure blue 5% too dark.
BT601 = 6
_ROUNDED = Interpolation.BILINEAR | Interpolation.ACCURATE_RND  # or every colour darkens a little


class VideoEncoder:
    """Of one size and quality. Its first picture is a key frame, in Annex B form."""

    def __init__(self, size: tuple[int, int], crf: int) -> None:
        self.size, self.crf = size, crf
        self.count = 0
        try:
            codec = av.VideoCodecContext.create("libx264", "w")
            assert isinstance(codec, av.VideoCodecContext)
            codec.width, codec.height = (side + side % 2 for side in size)
            codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.MPEG
            codec.colorspace, codec.color_primaries, codec.color_trc = BT601, BT709, SRGB_TRANSFER
            codec.framerate, codec.time_base = Fraction(NOMINAL_FPS), Fraction(1, NOMINAL_FPS)
            codec.thread_count = 1  # the renderer needs the cores
            codec.options = OPTIONS | {"crf": str(crf)}
            codec.open()
        except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
            raise GreylightError(f"H.264 cannot be encoded, so pages get JPEG: {error}.") from None
        self._codec = codec
        self._converter = av.video.reformatter.VideoReformatter()

    def encode(self, pixels: Array) -> bytes:
        """(H, W, 3) uint8 sRGB. An odd side repeats its last row or column."""
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:
            pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], mode="edge")
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(pixels, format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            interpolation=_ROUNDED,
        )
        frame.pts = self.count
        self.count += 1
        return b"".join(map(bytes, self._codec.encode(frame)))
