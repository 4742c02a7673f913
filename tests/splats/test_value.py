import numpy as np
import pytest
from clouds import random_splats
from scipy.spatial.transform import Rotation
from splat_files import covariances

from greylight.splats.harmonics import basis
from greylight.splats.value import joined

TURN = Rotation.from_rotvec([0.4, -1.1, 0.7]).as_matrix()


def test_the_basis_is_orthonormal():
    heights, weights = np.polynomial.legendre.leggauss(8)
    z, around = np.meshgrid(heights, np.arange(16) * np.pi / 8)
    ring = np.sqrt(1 - z * z)
    values = np.array(basis(ring * np.cos(around), ring * np.sin(around), z))
    products = np.einsum("aij,bij,j->ab", values, values, weights) * np.pi / 8
    np.testing.assert_allclose(products, np.eye(15), atol=1e-12)


@pytest.mark.parametrize("turn", [TURN, TURN * [1, -1, 1], np.diag([1.0, -1, -1])])
@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_shapes_and_harmonics_turn_with_the_cloud(turn, degree):
    before = random_splats(20, degree)
    after = before.placed(turn, 2.0, np.array([1.0, 2, 3]))
    np.testing.assert_allclose(
        after.positions, 2 * before.positions @ turn.T + [1, 2, 3], atol=1e-5
    )
    wanted = 4 * turn @ covariances(before) @ turn.T
    np.testing.assert_allclose(covariances(after), wanted, atol=1e-6)
    way, count = np.array([2, -3, 6]) / 7, before.harmonics.shape[1]
    seen = np.array(basis(*turn @ way))[:count] @ after.harmonics
    np.testing.assert_allclose(seen, np.array(basis(*way))[:count] @ before.harmonics, atol=1e-5)


def test_clouds_of_two_degrees_join():
    plain, rich = random_splats(3, 0), random_splats(2, 2)
    both = joined([plain, rich])
    assert len(both) == 5 and not both.harmonics[:3].any()
    np.testing.assert_array_equal(both[3:].harmonics, rich.harmonics)
