"""The sizes and qualities that a page's pictures step through."""

from typing import NamedTuple

from greylight.looks.guard.steps import Size

SCALES = (1, 3 / 4, 1 / 2, 3 / 8, 1 / 4, 3 / 16, 1 / 8)  # each about half the last one's pixels
MIN_WIDTH = 240  # the HUD can still be read
SLOW_S = 1 / 15  # below this rate, a smaller picture plays better than a sharper one


class Grade(NamedTuple):
    shrink: int  # an index into `SCALES`
    jpeg_quality: int
    jpeg_chroma: str
    crf: int  # x264's scale, on which 6 more is about half the bytes


GRADES = (
    Grade(0, 94, "444", 20),  # full-size chroma: neon on black shows every shortcut
    Grade(0, 82, "420", 25),
    Grade(1, 74, "420", 27),
    Grade(2, 68, "420", 28),
    Grade(3, 58, "420", 30),
    Grade(4, 45, "420", 33),
    Grade(6, 32, "420", 37),
)


def sizes_from(full: Size, min_width: int = MIN_WIDTH) -> tuple[Size, ...]:
    """`full`, and each smaller size of its shape."""
    width, height = full
    smaller = [(2 * round(width * s / 2), 2 * round(height * s / 2)) for s in SCALES[1:]]
    return full, *(size for size in smaller if size[0] >= min_width and size[1] >= min_width // 4)
