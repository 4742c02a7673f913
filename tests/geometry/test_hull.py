import numpy as np
import pytest
from scipy.spatial import ConvexHull

from greylight.geometry.hull import MAX_CORNERS, convex_hull


def volume(points, faces):
    a, b, c = points[faces].transpose(1, 0, 2)
    return (a * np.cross(b, c)).sum() / 6


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_qhull_and_is_closed(seed):
    rng = np.random.default_rng(seed)
    # On a coarse lattice, many points repeat or share a line or a plane.
    points = rng.integers(0, 5, (60, 3)) * 1.0 if seed % 2 else rng.normal(size=(300, 3))
    faces = convex_hull(points)
    assert volume(points, faces) == pytest.approx(ConvexHull(points).volume, rel=1e-4)
    edges = [(face[k - 1], face[k]) for face in faces.tolist() for k in range(3)]
    assert sorted(edges) == sorted((end, start) for start, end in set(edges))


def test_a_round_shape_keeps_its_size_with_few_corners():
    points = np.random.default_rng(0).normal(size=(20_000, 3))
    points /= np.linalg.norm(points, axis=1)[:, None]
    faces = convex_hull(points)
    assert len(np.unique(faces)) == MAX_CORNERS
    assert volume(points, faces) > 0.98**3 * 4 / 3 * np.pi


@pytest.mark.parametrize("shape", [(0, 0, 0), (1, 0, 0), (1, 0, 1)])
def test_what_is_flat_has_none(shape):
    assert convex_hull(np.random.default_rng(0).random((9, 3)) * shape) is None
