"""One page's pictures: how they are encoded, and what it was last sent."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import simplejpeg
from msgspec.structs import replace

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.web.grades import GRADES, Grade
from greylight.web.lobby import Seat
from greylight.web.picture import Picture, Shot
from greylight.web.protocol import Caption, pack_picture

if TYPE_CHECKING:
    from greylight.web.video import VideoEncoder

STILL_S = 0.25  # a view unchanged for this long is sent once more, at its best
MAX_STILL_S = 3.0
STILL_CROSSINGS = 3  # longer on a slow link, where that picture would be in the way of the next
CRISP_BYTES_A_PIXEL = 0.4  # about, at the best grade


@dataclass(frozen=True)
class Drawn:
    """The last picture drawn for a seat, crisp ones aside."""

    shot: Shot
    picture: Picture
    caption: Caption
    final: bool  # drawing the same shot again would change nothing
    at: float


class Feed:
    """Only the render thread uses it."""

    def __init__(self, seat: Seat, warn: Callable[[str], None]) -> None:
        self.last: Drawn | None = None
        self.is_crisp = False
        """Whether the page has the present view at full size and the best grade."""
        self.is_still = False
        """Whether the last draw gave the same pixels as the one before."""
        self.sent_at = 0.0
        self._seat, self._warn = seat, warn
        self._restarts = 0
        self._encoder: VideoEncoder | None = None
        # On the host's own computer, bytes are free: JPEG is sharper and quicker to make and show.
        self._has_bytes_to_spare = seat.is_host and seat.join.nearby

    @property
    def grade(self) -> Grade:
        return GRADES[self._seat.outbox.dial.step]

    @property
    def next_number(self) -> int:
        return self._seat.outbox.number + 1

    def heed_restart(self) -> None:
        """A page whose decoder has stopped has lost its picture, and what the next builds on."""
        if self._restarts != self._seat.restarts:
            self._restarts, self._encoder, self.last = self._seat.restarts, None, None

    def wants_crisp(self, full: tuple[int, int]) -> bool:
        if self.is_crisp or self.last is None or not self.last.final:
            return False
        crossing_s = self._seat.outbox.crossing_s(int(CRISP_BYTES_A_PIXEL * full[0] * full[1]))
        wait_s = min(STILL_S + STILL_CROSSINGS * crossing_s, MAX_STILL_S)
        return time.monotonic() - self.sent_at >= wait_s

    def send(self, caption: Caption, pixels: Array, full: tuple[int, int], crisp: bool) -> None:
        """A crisp picture is a JPEG. The video goes on afterwards from its own last picture."""
        start, grade = time.monotonic(), GRADES[0] if crisp else self.grade
        self._has_bytes_to_spare &= self.grade == GRADES[0]  # or it is at the end of a tunnel
        if not crisp and (encoder := self._encoder_for(caption.size, grade)):
            caption = replace(caption, codec="h264", key=encoder.count == 0)
            data = encoder.encode(pixels)
        else:
            chroma = grade.jpeg_chroma
            data = simplejpeg.encode_jpeg(pixels, grade.jpeg_quality, colorsubsampling=chroma)
        self.is_crisp = (caption.codec, caption.size, grade) == ("jpeg", full, GRADES[0])
        self.sent_at = time.monotonic()
        made_s = caption.draw_ms / 1000 + self.sent_at - start
        self._seat.outbox.put(pack_picture(caption, data), caption.tick, made_s, graded=not crisp)

    def _encoder_for(self, size: tuple[int, int], grade: Grade) -> "VideoEncoder | None":
        if self._has_bytes_to_spare or not self._seat.decodes_video:
            return None
        if self._encoder is None or (self._encoder.size, self._encoder.crf) != (size, grade.crf):
            from greylight.web.video import VideoEncoder  # slow, and the host alone needs none

            try:
                self._encoder = VideoEncoder(size, grade.crf)
            except GreylightError as error:
                self._warn(str(error))
                self._seat.decodes_video, self._encoder = False, None
        return self._encoder
