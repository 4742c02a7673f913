"""What the cameras alone tell of a scene: which way is up, and how far off its subject is."""

import numpy as np
from scipy.spatial.transform import Rotation

from greylight.arrays import Array
from greylight.train.splats.views import Pinhole

SIDEWAYS_COST = 0.05  # of taking a camera to have been held on its side
UPRIGHT_GAIN = 0.1  # settles what level edges leave open, and which end is up
SNAP_DEGREES = 3.0  # so near to an axis, the poses were levelled already


def way_up(rotations: Array) -> Array:
    """People hold a camera with one of its edges level, and mostly the long one."""
    rights, downs = rotations[:, 0], rotations[:, 1]
    rng, best = np.random.default_rng(0), np.zeros(3)
    for reach in (1.0, 0.05, 0.005):
        ways = best + reach * rng.normal(size=(4000, 3))
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
        tilt = np.minimum(np.abs(ways @ rights.T), np.abs(ways @ downs.T) + SIDEWAYS_COST)
        best = ways[(tilt + UPRIGHT_GAIN * ways @ downs.T).mean(axis=1).argmin()]
    return best.round() if np.abs(best).max() > np.cos(np.radians(SNAP_DEGREES)) else best


def turn_up(way: Array) -> Array:
    """(3, 3): the least turn that takes a unit direction to +Y."""
    axis = np.cross(way, (0, 1, 0))
    sine = np.linalg.norm(axis)
    axis = axis / sine if sine > 1e-9 else np.array([1.0, 0, 0])
    return Rotation.from_rotvec(axis * np.arctan2(sine, way[1])).as_matrix()


def subject_distance(cameras: list[Pinhole]) -> float:
    """To where their axes meet. If they do not, a guess from how far apart they stand."""
    eyes, ways = np.array([c.eye for c in cameras]), np.array([c.forward for c in cameras])
    across = np.eye(3) - ways[:, :, None] * ways[:, None]
    spread = float(np.linalg.norm(eyes - eyes.mean(axis=0), axis=1).mean())
    if np.linalg.eigvalsh(across.mean(axis=0))[0] > 0.01:
        meeting = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, eyes))
        if (ahead := float(np.median(((meeting - eyes) * ways).sum(axis=1)))) > spread / 2:
            return ahead
    return 4 * spread
