"""One page's pictures: when another is due, and how it is encoded and sent."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import simplejpeg
from msgspec.structs import replace

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.looks.guard.steps import Size
from greylight.stopwatch import stage
from greylight.web.grades import GRADES, Grade, sizes_from
from greylight.web.lobby import Seat
from greylight.web.pacer import ENCODING
from greylight.web.picture import Picture, Shot
from greylight.web.protocol import Caption, Codec, pack_picture
from greylight.web.stillness import is_animated, same_setting, same_view

if TYPE_CHECKING:
    from greylight.web.video import VideoEncoder

SETTLING_GAP_S = 0.08  # between pictures of a still view, which leaves time to refine its light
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

    def __init__(self, seat: Seat, full: Size, warn: Callable[[str], None]) -> None:
        self.last: Drawn | None = None
        self._is_crisp = False  # the page has the present view at its best
        self._is_still = False  # the last draw gave the same pixels as the one before
        self._sent_at = 0.0
        self._seat, self._full, self._warn = seat, full, warn
        self._sizes, self._shrink = sizes_from(full), 0
        self._restarts = 0
        self._encoder: VideoEncoder | None = None
        # On the host's own computer, bytes are free: JPEG is sharper and quicker to make and show.
        self._has_bytes_to_spare = seat.is_host and seat.join.nearby

    @property
    def _grade(self) -> Grade:
        return GRADES[self._seat.outbox.dial.step]

    @property
    def next_number(self) -> int:
        return self._seat.outbox.number + 1

    def heed_restart(self) -> None:
        """A page whose decoder has stopped has lost its picture, and what the next builds on."""
        if self._restarts != self._seat.restarts:
            self._restarts, self._encoder, self.last = self._seat.restarts, None, None

    def size_for(self, shot: Shot) -> Size:
        """That the link can carry. A still view keeps its size, or it would not be seen to be."""
        if not (self.last and self._is_still and same_setting(self.last.shot, shot)):
            self._shrink = self._grade.shrink
        return self._sizes[min(self._shrink, len(self._sizes) - 1)]

    def is_due(self, shot: Shot, shows_time: bool) -> bool:
        """`shows_time` says whether the picture may change with the tick alone."""
        if (last := self.last) is None or not same_view(last.shot, shot):
            return True
        is_later = shot.snapshot.tick != last.shot.snapshot.tick
        if is_later and is_animated(last.shot):
            return True
        if not last.final:
            return time.monotonic() - last.at >= SETTLING_GAP_S
        return shows_time and is_later

    def offer(self, shot: Shot, picture: Picture, caption: Caption) -> bool:
        """Send the picture, unless it is the last one over again. Returns whether it was sent.

        It is the same when what has changed is behind a wall.
        """
        last = self.last
        is_best = shot.size == self._full and shot.network_every == 1
        self._is_still = (
            last is not None
            and _told(last.caption) == _told(caption)
            and last.shot.camera == shot.camera
            and np.array_equal(last.picture.pixels, picture.pixels)
        )
        if not self._is_still:
            codec = self._send(caption, picture.pixels, crisp=False)
            self._is_crisp = is_best and (codec, self._grade) == ("jpeg", GRADES[0])
        elif last and not is_best and not same_setting(last.shot, shot):
            self._is_crisp = False  # a mark may be too small to show at this size
        # Motion is measured from the draw before, so it takes one more to show a halt.
        moving = shot.buffer == "motion" and not (last and same_view(last.shot, shot))
        final = picture.settled >= 1 and not moving
        self.last = Drawn(shot, picture, caption, final, time.monotonic())
        return not self._is_still

    @property
    def wants_crisp(self) -> bool:
        if self._is_crisp or self.last is None or not self.last.final:
            return False
        size_bytes = int(CRISP_BYTES_A_PIXEL * self._full[0] * self._full[1])
        wait_s = STILL_S + STILL_CROSSINGS * self._seat.outbox.crossing_s(size_bytes)
        return time.monotonic() - self._sent_at >= min(wait_s, MAX_STILL_S)

    def send_crisp(self, picture: Picture, caption: Caption) -> None:
        """It is a JPEG. The video goes on afterwards from its own last picture."""
        self._send(caption, picture.pixels, crisp=True)
        self._is_crisp = picture.settled >= 1

    @stage(ENCODING)
    def _send(self, caption: Caption, pixels: Array, crisp: bool) -> Codec:
        start, grade = time.monotonic(), GRADES[0] if crisp else self._grade
        self._has_bytes_to_spare &= self._grade == GRADES[0]  # or it is at the end of a tunnel
        if not crisp and (encoder := self._encoder_for(caption.size, grade)):
            caption = replace(caption, codec="h264", key=encoder.count == 0)
            data = encoder.encode(pixels)
        else:
            chroma = grade.jpeg_chroma
            data = simplejpeg.encode_jpeg(pixels, grade.jpeg_quality, colorsubsampling=chroma)
        self._sent_at = time.monotonic()
        made_s = caption.draw_ms / 1000 + self._sent_at - start
        self._seat.outbox.put(pack_picture(caption, data), caption.tick, made_s, graded=not crisp)
        return caption.codec

    def _encoder_for(self, size: Size, grade: Grade) -> "VideoEncoder | None":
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


def _told(caption: Caption) -> tuple[object, ...]:
    """What a page shows of a caption, besides the time and the place."""
    return caption.looks, caption.buffer, caption.settled, caption.making
