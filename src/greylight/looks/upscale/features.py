"""What the upscaler's network is shown, and how its answer becomes a picture.

A fine pixel starts as the bilinear mix of its four nearest small ones. Where there are fine tones,
it also has a `detail`: what it would gain if it took the light of those on its own surface, and
its own tone. The network says how much of that to believe, and adds what is still missing.

`upscale.onnx` takes `features` and gives `answer`, each float32 (1, 16, H, W) at the small size,
top row first, of any H and W. The four fine pixels of a small one are its quarters `q`: top left,
top right, bottom left and bottom right. Past the picture's edge, its last pixel repeats.

All that goes in is a byte over 255:
    colour     RGB of the finished small picture, as displayed: sRGB, after tone mapping
    tone       RGB, the root of the linear albedo, at the small size; 0 for sky or if unknown
    signature  0.35 + 0.28 dot(normal, (0.45, 0.8, 0.39)) + 0.6 |z - 0.5|, where z is bits 8 to 23
               of the linear depth as a float32, over 65535; 0 for sky
    fine tone, fine signature   the same at twice the size. They are optional

With sharp(v) = 12 (v - the mean of the four v beside it), and jump(a, b) = min(10 |a - b|, 1):
    features[0]       R + G + B of the colour, less 1
    features[1:4]     sharp(colour)
    features[4]       the mean over RGB of sharp(tone)
    features[5]       half of R + G + B of the tone
    features[6], [7]  jump(signature, the one to the right), and to the one below
    features[8 + q]   10 times the mean over RGB of `detail`
    features[12 + q]  0.5 + jump(the quarter's fine signature, the signature)

A quarter's four nearest small pixels have the bilinear weights b = 9/16, 3/16, 3/16 and 1/16, and
w = b / (1 + ((the fine signature - their signature) / 0.03)²). Summing over those four:
    start    sum(b colour)
    detail   min((fine tone + 0.06) sum(w colour) / sum(w (tone + 0.06)), 1) - start
Without fine tones, `detail` and features[8:16] are 0. Channel `c` of the result, in 0..1, is
    start + detail (1 + answer[12 + q]) + answer[3 q + c] / 8

Each loop here writes one row of one plane, which lets LLVM use SIMD.
"""

from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel

F = np.float32
LAYOUT = "1"  # of the features and the answer. A trained model names the one that it learnt.

# The features: lightness; what is sharp in the colours and in the tone; the tone; the signature's
# jumps to the right and downwards; and for each quarter, its detail and its signature's jump.
LIGHTNESS, SHARP, SHARP_TONE, TONE, JUMPS, DETAILS, STRANGENESS, FEATURES = 0, 1, 4, 5, 6, 8, 12, 16
GATES, ANSWERS = 12, 16  # RGB to add to each quarter, and then how much more of each one's detail
ANSWER_SCALE = F(0.125)  # so that the network works with numbers of about 1

DARKEST_TONE = F(0.06)  # added to every tone: a black surface still mirrors, and shows the fog
HALF_TRUST = F(0.03)  # a sample whose signature is so far from a pixel's counts half
JUMP_GAIN, SHARP_GAIN, DETAIL_GAIN = F(10), F(24), F(10)
NEAR, SIDE, FAR = F(9 / 16), F(3 / 16), F(1 / 16)  # the bilinear weights
COLOUR, TONES, SIGNATURE, PLANES = 0, 3, 6, 7  # of the small picture, unpacked
BYTE = F(1 / 255)


class Described(NamedTuple):
    features: Array  # (16, H, W)
    start: Array  # (12, H, W): RGB of each quarter, from 0 to 1
    detail: Array  # (12, H, W)


def describe(image: Array, tones: Array, fine: Array | None) -> Described:
    """`image` is (H, W, 3) uint8, `tones` (H, W, 4), and `fine` the tones at twice that size."""
    height, width = image.shape[:2]
    planes = np.empty((PLANES, height + 2, width + 2), F)
    _unpack(np.ascontiguousarray(image), _words(tones), planes)
    planes[:, 0], planes[:, -1] = planes[:, 1], planes[:, -2]
    planes[..., 0], planes[..., -1] = planes[..., 1], planes[..., -2]
    out = Described(*(np.empty((count, height, width), F) for count in (FEATURES, 12, 12)))
    _describe_small(planes, out.features, out.start)
    if fine is None:
        out.features[DETAILS:], out.detail[:] = 0, 0
    else:
        _describe_fine(planes, _words(fine), *out, np.empty((8, width), F))
    return out


def _words(tones: Array) -> Array:
    return np.ascontiguousarray(tones).view(np.uint32)[..., 0]


@kernel
def _byte(word: int, place: int) -> F:
    return F(np.int32(word) >> 8 * place & 255) * BYTE


@kernel
def _unpack(image: Array, tones: Array, planes: Array) -> None:
    """Into the middle of planes that have a border of one pixel."""
    for y in range(len(tones)):
        for channel in range(3):
            out, row = planes[COLOUR + channel, y + 1, 1:], image[y]
            for x in range(len(row)):
                out[x] = F(row[x, channel]) * BYTE
        for place in range(4):
            out, words = planes[TONES + place, y + 1, 1:], tones[y]
            for x in range(len(words)):
                out[x] = _byte(words[x], place)


@kernel
def _around(plane: Array, y: int, quarter: int) -> tuple[Array, Array, Array, Array]:
    """Rows of the four small pixels nearest a quarter: its own, beside, over or under, across."""
    row, column = y + 2 * (quarter >> 1), 2 * (quarter & 1)
    return plane[y + 1, 1:], plane[y + 1, column:], plane[row, 1:], plane[row, column:]


@kernel
def _sharp(plane: Array, y: int, gain: F, out: Array) -> None:
    """Add how far each pixel is from a mix of itself and the four beside it."""
    (own, left, over, _), (_, right, under, _) = _around(plane, y, 0), _around(plane, y, 3)
    for x in range(len(out)):
        out[x] += gain * (own[x] - F(0.25) * (left[x] + right[x] + over[x] + under[x])) * F(0.5)


@kernel
def _add(row: Array, gain: F, out: Array) -> None:
    for x in range(len(out)):
        out[x] += gain * row[x]


@kernel
def _jump(one: Array, other: Array, least: F, out: Array) -> None:
    for x in range(len(out)):
        out[x] = least + min(abs(one[x] - other[x]) * JUMP_GAIN, F(1))


@kernel
def _describe_small(planes: Array, features: Array, start: Array) -> None:
    for y in range(features.shape[1]):
        for feature in range(JUMPS):
            features[feature, y][:] = F(-1) if feature == LIGHTNESS else F(0)
        for channel in range(3):
            colour, tone = planes[COLOUR + channel], planes[TONES + channel]
            _add(colour[y + 1, 1:], F(1), features[LIGHTNESS, y])
            _sharp(colour, y, SHARP_GAIN, features[SHARP + channel, y])
            _add(tone[y + 1, 1:], F(0.5), features[TONE, y])
            _sharp(tone, y, SHARP_GAIN / F(3), features[SHARP_TONE, y])
            for quarter in range(4):
                (a, b, c, d), out = _around(colour, y, quarter), start[3 * quarter + channel, y]
                for x in range(len(out)):
                    out[x] = NEAR * a[x] + SIDE * (b[x] + c[x]) + FAR * d[x]
        own, right, under, _ = _around(planes[SIGNATURE], y, 3)
        _jump(own, right, F(0), features[JUMPS, y])
        _jump(own, under, F(0), features[JUMPS + 1, y])


@kernel
def _trust(own: Array, other: Array, nearness: F, out: Array) -> None:
    for x in range(len(out)):
        off = (own[x] - other[x]) * (F(1) / HALF_TRUST)
        out[x] = nearness / (F(1) + off * off)


@kernel
def _mix(rows: tuple[Array, Array, Array, Array], weights: Array, least: F, out: Array) -> None:
    (a, b, c, d), p, q, r, s = rows, weights[0], weights[1], weights[2], weights[3]
    for x in range(len(out)):
        out[x] = p[x] * (a[x] + least) + q[x] * (b[x] + least)
    for x in range(len(out)):
        out[x] += r[x] * (c[x] + least) + s[x] * (d[x] + least)


@kernel
def _describe_fine(
    planes: Array, fine: Array, features: Array, start: Array, detail: Array, work: Array
) -> None:
    width = features.shape[2]
    signature, colour, tone, words = work[4], work[5], work[6], work[7].view(np.uint32)
    for y in range(features.shape[1]):
        for quarter in range(4):
            row = fine[2 * y + (quarter >> 1), quarter & 1 :]
            for x in range(width):
                words[x] = row[2 * x]
            for x in range(width):
                signature[x] = _byte(words[x], 3)
            others, lightness = (
                _around(planes[SIGNATURE], y, quarter),
                features[DETAILS + quarter, y],
            )
            for tap, nearness in enumerate((NEAR, SIDE, SIDE, FAR)):
                _trust(signature, others[tap], nearness, work[tap])
            # It is never 0, which is how the network knows that it has fine tones.
            _jump(signature, others[0], F(0.5), features[STRANGENESS + quarter, y])
            lightness[:] = F(0)
            for channel in range(3):
                _mix(_around(planes[COLOUR + channel], y, quarter), work, F(0), colour)
                _mix(_around(planes[TONES + channel], y, quarter), work, DARKEST_TONE, tone)
                out, mixed = detail[3 * quarter + channel, y], start[3 * quarter + channel, y]
                for x in range(width):
                    own = _byte(words[x], channel) + DARKEST_TONE
                    out[x] = min(colour[x] * own / tone[x], F(1)) - mixed[x]
                _add(out, DETAIL_GAIN / F(3), lightness)


@kernel
def compose(
    answer: Array, start: Array, detail: Array, first: int, work: Array, out: Array
) -> None:
    """Fill the (2N, 2W, 3) uint8 `out` from the planes' rows from `first` on. `work` is W bytes."""
    for row in range(len(out)):
        y, pixels = first + (row >> 1), out[row].reshape(-1)
        for place in range(6):
            plane = 6 * (row & 1) + place
            added, gate = answer[plane, y], answer[GATES + plane // 3, y]
            mixed, more, into = start[plane, y], detail[plane, y], pixels[place:]
            for x in range(len(work)):
                value = mixed[x] + more[x] * (F(1) + gate[x]) + added[x] * ANSWER_SCALE
                work[x] = np.int32(min(max(value, F(0)), F(1)) * F(255) + F(0.5))
            for x in range(len(work)):
                into[6 * x] = work[x]
