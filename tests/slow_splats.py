"""Gaussian splatting as the paper writes it, in PyTorch: what the fast rasterisers must match.

Each 16×16 tile takes the splats whose box reaches it, and blends them in one [splat, pixel] tensor.
Autograd gives the gradients.
"""

import numpy as np
import torch

from greylight.splats.harmonics import basis
from greylight.splats.value import BLUR_PX2, LEAST_ALPHA, MOST_ALPHA
from greylight.train.splats.cloud import ROBUST_ABOVE

TILE = 16
NEAR = 0.2  # a splat whose centre is less far ahead is not drawn
CLAMP = 1.3  # of the half extent: further out, the Jacobian is that of this direction


def slow_picture(splats, position, axes, half_extent, size, near=NEAR):
    """(H, W, 4) premultiplied. `axes` and `half_extent` are a `Camera`'s; `size` is (W, H)."""
    arrays = (
        splats.positions, splats.scales, splats.rotations,
        splats.opacities, splats.colors, splats.harmonics,
    )  # fmt: skip
    tensors = [torch.tensor(array, dtype=torch.float64) for array in arrays]
    rotation = np.asarray(axes) * [[1], [-1], [1]]
    centre = np.array(size) / 2
    return slow_render(
        *tensors, position, rotation, centre / half_extent, centre, size, near
    ).numpy()


def slow_render(
    positions, scales, rotations, opacities, colors, harmonics,
    eye, rotation, focal, centre, size, near=NEAR,
):  # fmt: skip
    """The same of tensors. `rotation`'s rows are right, down and forward; the rest is in pixels."""
    eye, rotation, focal, centre, extent = (
        torch.tensor(np.asarray(a), dtype=positions.dtype)
        for a in (eye, rotation, focal, centre, size)
    )
    depths = (positions.detach() - eye) @ rotation[2]
    order = depths.argsort(stable=True)
    order = order[(depths[order] > near) & (opacities[order] >= LEAST_ALPHA)]
    offsets, opacities = positions[order] - eye, opacities[order]
    seen = offsets @ rotation.T
    slopes, depths = seen[:, :2] / seen[:, 2:], seen[:, 2:]
    means = slopes * focal + centre

    margin = (CLAMP - 1) * extent / 2
    held = slopes.clamp((-centre - margin) / focal, (extent - centre + margin) / focal)
    jacobian = torch.cat([torch.diag_embed(focal / depths), (-focal * held / depths)[..., None]], 2)
    spread = jacobian @ rotation @ (_matrices(rotations[order]) * scales[order, None, :])
    covariances = spread @ spread.mT + BLUR_PX2 * torch.eye(2, dtype=positions.dtype)
    conics = torch.linalg.inv(covariances)

    ways = offsets / offsets.norm(dim=1, keepdim=True)
    weights = torch.stack(basis(*ways.T), 1)[:, : harmonics.shape[1], None]
    colors = (colors[order] + (weights * harmonics[order]).sum(1)).clamp(min=0)

    with torch.no_grad():
        faded = 2 * (opacities / LEAST_ALPHA).log()
        reach = (covariances.diagonal(dim1=1, dim2=2) * faded[:, None]).sqrt()
        low, high = means - reach, means + reach
    table = torch.cat([means, conics.flatten(1), opacities[:, None], colors], 1)
    (width, height), rows = size, []
    for top in range(0, height, TILE):
        in_row = (high[:, 1] > top) & (low[:, 1] < top + TILE)
        strip, lefts, rights, tiles = table[in_row], low[in_row, 0], high[in_row, 0], []
        for left in range(0, width, TILE):
            xs = torch.arange(left, min(left + TILE, width)) + 0.5
            ys = torch.arange(top, min(top + TILE, height)) + 0.5
            tiles.append(_blended(strip[(rights > left) & (lefts < left + TILE)], xs, ys))
        rows.append(torch.cat(tiles, 1))
    return torch.cat(rows)


def slow_loss(picture, pixels, background):
    """Training's, against premultiplied uint8 pixels: both are laid over the background."""
    off = picture - torch.tensor(pixels, dtype=picture.dtype) / 255
    off = off[..., :3] - off[..., 3:] * torch.tensor(background, dtype=picture.dtype)
    return ROBUST_ABOVE**2 * (1 + (off / ROBUST_ABOVE) ** 2).sqrt().sum()


def _blended(table, xs, ys):
    """(len(ys), len(xs), 4), of splats that come nearest first."""
    x, y, xx, xy, _, yy, opacity = table[:, :7, None, None].unbind(1)
    dx, dy = xs - x, ys[:, None] - y
    alpha = opacity * torch.exp(-0.5 * (xx * dx * dx + yy * dy * dy) - xy * dx * dy)
    alpha = torch.where(alpha < LEAST_ALPHA, 0, alpha.clamp(max=MOST_ALPHA))
    clear = torch.cat([alpha.new_ones(1, len(ys), len(xs)), 1 - alpha]).cumprod(0)
    color = torch.einsum("nyx,nc->yxc", alpha * clear[:-1], table[:, 7:])
    return torch.cat([color, 1 - clear[-1, ..., None]], 2)


def _matrices(quaternions):
    w, x, y, z = (quaternions / quaternions.norm(dim=1, keepdim=True)).T
    cells = [
        1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y),
        2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x),
        2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y),
    ]  # fmt: skip
    return torch.stack(cells, 1).reshape(-1, 3, 3)
