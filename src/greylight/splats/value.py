"""The `Splats` value: a cloud of Gaussians as plain, immutable arrays."""

from dataclasses import dataclass, fields

import numpy as np
import scipy  # its parts load on first use, so a level with no splats does not wait for them

from greylight.arrays import Array
from greylight.splats.harmonics import turning

# What every splat viewer and trainer agrees on, so that a file looks the same in all of them.
BLUR_PX2 = 0.3  # added to a splat's variance on the screen
MOST_ALPHA, LEAST_ALPHA = 0.99, 1 / 255
JACOBIAN_MARGIN = 0.15  # of the picture's side. Further out, shapes stop following the perspective


@dataclass(frozen=True, eq=False)
class Splats:
    """All arrays are contiguous float32 and finite. Space is right-handed, with +Y up."""

    positions: Array  # (N, 3)
    scales: Array  # (N, 3): standard deviations along its own axes, not logarithms
    rotations: Array  # (N, 4): unit quaternions, w first
    opacities: Array  # (N,): from 0 to 1
    colors: Array  # (N, 3): as displayed, sRGB from about 0 to 1. Splats are blended as such
    harmonics: Array  # (N, K, 3), K = 0, 3, 8 or 15: weights of `harmonics.basis`, added to it

    def __post_init__(self) -> None:
        for field in fields(self):
            array = np.ascontiguousarray(getattr(self, field.name), np.float32)
            object.__setattr__(self, field.name, array)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: Array | slice) -> "Splats":
        return Splats(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def bounds(self) -> Array:
        """(2, 3): the least and the greatest of the centres."""
        return np.array([self.positions.min(axis=0), self.positions.max(axis=0)], np.float64)

    @property
    def axes(self) -> Array:
        """(N, 3, 3): each column is one of a splat's own unit axes."""
        w, x, y, z = self.rotations.T
        rows = [
            [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
            [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
            [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
        ]
        return 2 * np.array(rows).transpose(2, 0, 1)

    def placed(self, turn: Array, scale: float = 1.0, shift: Array | None = None) -> "Splats":
        """Turned by an orthogonal (3, 3), which may mirror; then scaled; then shifted.

        Shapes are written out, because `@` rounds differently on different CPUs.
        """
        turn, p = np.asarray(turn, np.float64), self.positions
        moved = (p[:, 0:1] * turn[:, 0] + p[:, 1:2] * turn[:, 1] + p[:, 2:3] * turn[:, 2]) * scale
        # A Gaussian is its own mirror image through its centre.
        proper = turn * np.sign(np.linalg.det(turn))
        x, y, z, w = scipy.spatial.transform.Rotation.from_matrix(proper).as_quat()
        left = np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]], np.float32)
        count, q = self.harmonics.shape[1], self.rotations
        return Splats(
            moved if shift is None else moved + shift,
            self.scales * scale,
            sum((q[:, k : k + 1] * left[:, k] for k in range(4)), np.zeros_like(q)),
            self.opacities,
            self.colors,
            turning(turn)[:count, :count].astype(np.float32) @ self.harmonics,
        )


def joined(parts: list[Splats]) -> Splats:
    """As one cloud, with the harmonics of the richest."""
    most = max(part.harmonics.shape[1] for part in parts)
    padded = [
        np.pad(p.harmonics, ((0, 0), (0, most - p.harmonics.shape[1]), (0, 0))) for p in parts
    ]
    plain = ([getattr(part, field.name) for part in parts] for field in fields(Splats)[:-1])
    return Splats(*map(np.concatenate, (*plain, padded)))
