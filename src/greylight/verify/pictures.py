"""Pictures as the report holds them: small, inline, and coloured where they are maps."""

import base64
import io

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter

from greylight.arrays import Array

LONGEST_PX = 640  # keeps a report to a few megabytes at any --size
HEAT = ("#05040f", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf")  # lightness rises evenly
GOOD, BAD, DOUBT = (80, 220, 170), (255, 70, 90), (255, 210, 60)
BACKDROP = 0.35  # of its brightness, so that marks stand out on a picture


def fitted(image: Array) -> Image.Image:
    picture = Image.fromarray(image)
    picture.thumbnail((LONGEST_PX, LONGEST_PX), Image.Resampling.BOX, reducing_gap=None)
    return picture


def web_picture(image: Array) -> str:
    """A `data:` address for an (H, W, 3) uint8 picture."""
    data = io.BytesIO()
    fitted(image).save(data, "JPEG", quality=85, subsampling=0, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(data.getvalue()).decode()


def heat(values: Array, top: float) -> str:
    """Of an (H, W) map that is 0 at the cold end and `top` at the hot one."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in HEAT])
    along = np.nan_to_num(values / top, nan=1) * (len(HEAT) - 1)
    planes = [np.interp(along, np.arange(len(HEAT)), plane) for plane in stops.T]
    return web_picture(np.stack(planes, -1).astype(np.uint8))


def marked(image: Array, marks: dict[tuple[int, int, int], Array], tint: bool = False) -> str:
    """The picture dim and grey, with each mask drawn over it in its colour, or tinted so."""
    shown = np.repeat(image.mean(-1, keepdims=True) * BACKDROP, 3, -1).astype(np.uint8)
    thickness = -(-max(image.shape) // LONGEST_PX)  # or shrinking would lose a lone pixel
    for colour, mask in marks.items():
        where = maximum_filter(mask, thickness)
        shown[where] = image[where].mean(-1, keepdims=True) / 255 * colour if tint else colour
    return web_picture(shown)


def difference(first: Array, second: Array) -> Array:
    """(H, W): between two 8-bit pictures, in the channel where it is greatest."""
    return np.abs(first.astype(np.int16) - second).max(-1)
