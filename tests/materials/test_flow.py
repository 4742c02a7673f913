import numpy as np
import pytest

from greylight.errors import GreylightError
from greylight.materials import flow as sampling
from greylight.materials.calibration import calibrated, calibration_of
from greylight.materials.flow import Flow
from greylight.materials.kinds import KINDS
from greylight.materials.make import make_material
from greylight.materials.octaves import blurred, doubled, halved, resized
from greylight.materials.structure import pieces_from_joints


@pytest.fixture(scope="module")
def flow():
    return Flow()


def wave(side):
    return np.sin((np.arange(side) + 0.5) / side * 2 * np.pi).astype(np.float32) * np.ones(
        (1, side, 1), np.float32
    )


def test_resampling_keeps_pixels_centred_and_wraps_round():
    assert doubled(wave(32)) == pytest.approx(wave(64), abs=1e-3)
    assert halved(wave(64)) == pytest.approx(wave(32), abs=2e-3)
    assert resized(wave(32), 50, 50) == pytest.approx(wave(50), abs=5e-3)


def test_a_piece_that_crosses_the_border_is_one_piece():
    joints = np.zeros((16, 16), bool)
    joints[:, [4, 10]] = True
    pieces = pieces_from_joints(joints)
    assert pieces[0].tolist() == [1] * 4 + [0] + [2] * 5 + [0] + [1] * 5


def test_the_network_sees_no_further_than_the_margin_that_is_wrapped(flow):
    """This is why a tile has no seam: its border is computed just as its middle is."""
    values = np.random.default_rng(0).standard_normal((19, 64, 64), np.float32)

    def velocity(given):
        margin = sampling.MARGIN
        noisy, context = np.split(
            np.pad(given, [(0, 0), (margin,) * 2, (margin,) * 2], "wrap"), [5]
        )
        return flow._velocity(noisy, context, 5, 0.25)[:, margin:-margin, margin:-margin]

    shifted = velocity(np.roll(values, (32, 20), (1, 2)))
    assert np.abs(shifted).mean() > 0.05
    assert shifted == pytest.approx(np.roll(velocity(values), (32, 20), (1, 2)), abs=1e-4)


def test_the_network_paints_along_the_joints_that_it_is_given(flow):
    """The scan has moss in its joints and clean stone between, which no statistic of it says."""
    rows, columns = np.indices((512, 512))
    pieces = pieces_from_joints((rows % 43 < 6) | ((columns + rows // 43 * 20) % 43 < 6))
    joints = halved(np.float32(pieces == 0))

    def mossiness(steps):
        albedo = flow.sample("cobble_PavingStones070", 1, 256, 2.0, pieces, steps).albedo
        green = albedo[..., 1] ** 0.45 - albedo[..., 2] ** 0.45
        assert green[joints == 1].mean() > green[joints == 0].mean() + 0.04
        return green[joints == 1].std() / green[joints == 0].std()

    assert mossiness(None) > 1.3 > 1.1 > mossiness(0)


def test_calibrating_gives_noise_a_scans_direction_and_histogram():
    rng, guide = np.random.default_rng(0), np.zeros((4, 128, 128), np.float32)
    streaks = np.exp(blurred(rng.standard_normal((5, 128, 16)), 0.7).repeat(8, 2))
    noise = blurred(rng.standard_normal((5, 128, 128)), 1.0) * 3
    made = calibrated(noise, guide, calibration_of(streaks, guide))[0]
    assert np.diff(made, axis=0).std() > 1.3 * np.diff(made, axis=1).std()
    shares = [0.05, 0.5, 0.95]
    assert np.quantile(made, shares) == pytest.approx(np.quantile(streaks[0], shares), abs=0.02)


def test_a_seed_names_a_tile(flow):
    one, again, other = (flow.sample("rust_Metal053C", seed, 64, 1.0) for seed in (1, 1, 2))
    assert np.array_equal(one.albedo, again.albedo)
    assert abs(np.corrcoef(one.albedo[..., 2].ravel(), other.albedo[..., 2].ravel())[0, 1]) < 0.3
    assert np.corrcoef(one.metallic.ravel(), one.albedo[..., 2].ravel())[0, 1] > 0.5, (
        "rust is no metal"
    )


def test_an_unknown_scan_names_the_nearest(flow):
    with pytest.raises(GreylightError, match="rust_Metal053C"):
        flow.sample("rust_Metal053", 0, 64, 1.0)


def test_weights_that_lack_a_kinds_scans_give_another_of_them_or_say_so():
    name, kind = next((n, kind) for n, kind in KINDS.items() if len(set(kind.scans)) > 1)
    few = Flow()
    few.scans = {kind.scans[-1]: few.scans[kind.scans[-1]]}
    for seed in range(4):
        assert make_material(name, seed, 64, flow=few).maps.albedo.std() > 0
    few.scans = {"moon_Dust": few.scans[kind.scans[-1]]}
    with pytest.raises(GreylightError, match=r"materials\.onnx: was not trained on .*moon_Dust"):
        make_material(name, 0, 64, flow=few)
