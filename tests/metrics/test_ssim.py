import numpy as np
import pytest

from greylight.metrics.ssim import ssim


def test_flat_pictures_differ_by_their_means_alone():
    dark, light = np.full((16, 16, 3), 0.2), np.full((16, 16, 3), 0.4)
    assert ssim(dark, light) == pytest.approx((0.16 + 1e-4) / (0.2 + 1e-4))


def test_structure_counts_by_its_sign_and_strength():
    """Under the window, a fine check has a mean of 0.5 and a variance of 0.01."""
    check = 0.1 * (-1.0) ** np.indices((24, 24, 1)).sum(0)
    assert ssim(0.5 + check, 0.5 + check) == pytest.approx(1)
    assert ssim(0.5 + check, 0.5 - check) == pytest.approx((-0.02 + 9e-4) / 0.0209, abs=1e-4)
    assert ssim(0.5 + check, 0.5 + 0 * check) == pytest.approx(9e-4 / 0.0109, abs=1e-4)
