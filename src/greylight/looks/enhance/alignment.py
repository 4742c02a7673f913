"""What a normal pass and a depth pass say of each other: the camera's turn, and its lens.

A world normal is of no use without the camera, and many engines' frames have none. But depth gives
the same normals in view space, so the turn between the two sets can be fitted, whatever the
engine's axes and handedness. They fit well only under the right field of view.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from greylight.arrays import Array
from greylight.looks.enhance.depth import normals_from, unit
from greylight.looks.enhance.optics import Lens

PAIRS = 1500
ROUNDS = 4
TOLERANCE = 0.02  # squared distance between unit normals, at which a pair counts half
FOVS = np.arange(15.0, 140.0, 5.0)
CLEARLY = 0.7  # the best misfit, against that of a lens 20° from it


def _fit(given: Array, derived: Array) -> tuple[Array, float]:
    """The orthogonal matrix that takes most of `given` to `derived`, and the misfit left."""
    weights = np.ones(len(given))
    for _ in range(ROUNDS):
        left, _, right = np.linalg.svd((given * weights[:, None]).T @ derived)
        squared = np.square(given @ (left @ right) - derived).sum(axis=1)
        weights = TOLERANCE / (TOLERANCE + squared)
    return (left @ right).astype(np.float32), float(1 - weights.mean())


def _thinned(normal: Array, depth: Array) -> tuple[Array, Array]:
    step = max(int(np.sqrt(depth.size / PAIRS)), 1)
    every = np.s_[step // 2 :: step, step // 2 :: step]
    return normal[every], np.ascontiguousarray(depth[every])


def turn_to_view(normal: Array, depth: Array, lens: Lens) -> Array:
    """(3, 3), so that `normal @ turn` is in view space."""
    given, small = _thinned(normal, depth)
    if not (solid := small > 0).any():
        return np.eye(3, dtype=np.float32)
    return _fit(unit(given[solid]), normals_from(small, lens)[solid])[0]


def fitted_fov(normal: Array, depth: Array) -> float | None:
    """Horizontal degrees, or None where the frame cannot tell, as when it shows one wall."""
    given, small = _thinned(normal, depth)
    if not (solid := small > 0).any():
        return None

    def misfit(fov: float) -> float:
        derived = normals_from(small, Lens.of(fov, *depth.shape[::-1]))
        return _fit(unit(given[solid]), derived[solid])[1]

    misfits = np.array([misfit(fov) for fov in FOVS])
    best = FOVS[misfits.argmin()]
    if misfits.min() + 0.01 > CLEARLY * misfits[np.abs(FOVS - best) >= 20].min():
        return None
    return float(minimize_scalar(misfit, bounds=(best - 5, best + 5), options={"xatol": 0.1}).x)
