import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch", reason="needs the train extra")

from greylight.errors import GreylightError  # noqa: E402
from greylight.materials.flow import Flow  # noqa: E402
from greylight.materials.maps import Maps  # noqa: E402
from greylight.materials.octaves import blurred  # noqa: E402
from greylight.train import fitting, materials  # noqa: E402
from greylight.train.joints import find_pieces  # noqa: E402
from greylight.train.optimiser import orthogonalised  # noqa: E402
from greylight.train.scans import height_from_normals, read_sets  # noqa: E402
from greylight.train.swatch_crops import SwatchCrops  # noqa: E402
from greylight.train.swatches import swatch_of  # noqa: E402

ROWS, COLUMNS = np.indices((512, 512))
JOINTS = (ROWS % 32 < 4) | (COLUMNS % 64 < 4)


def normals_of(height):
    return Maps(height, height, height, height, len(height)).normal


@pytest.fixture
def scans(tmp_path):
    """One set of pale, sunken joints and one of upright stripes."""
    grain = blurred(np.random.default_rng(0).standard_normal((512, 512)), 1.5)
    for name, marks in (
        ("brick_grid", JOINTS + grain / 3),
        ("wood_stripes", np.sin(COLUMNS * np.pi / 16)),
    ):
        folder = tmp_path / "scans" / name
        folder.mkdir(parents=True)
        normal = normals_of(blurred(-marks, 1.0))
        pictures = {
            "albedo": 0.4 + 0.2 * marks,
            "roughness": 0.5 + grain / 3,
            "normal": normal / 2 + 0.5,
        }
        for kind, values in pictures.items():
            Image.fromarray((255 * values).astype(np.uint8)).save(folder / f"{kind}.png")
    return tmp_path / "scans"


@pytest.mark.parametrize("green", [1, -1])
def test_height_comes_back_from_normals_of_either_convention(green):
    height = 40 * blurred(np.random.default_rng(1).standard_normal((128, 128)), 5)
    found = height_from_normals(np.moveaxis(normals_of(height) * (1, green, 1), -1, 0))
    assert np.abs(found - (height - height.mean())).max() < 0.05 * height.std()


def test_joints_are_found(scans):
    pieces = find_pieces(read_sets(scans)[0].channels)
    assert len(np.unique(pieces)) == 1 + 16 * 8
    assert ((pieces == 0) == JOINTS).mean() > 0.9


def test_orthogonalising_evens_out_the_singular_values():
    matrix = torch.randn(24, 8, generator=torch.manual_seed(0)) * torch.logspace(0, -1.5, 8)
    values = torch.linalg.svdvals(orthogonalised(matrix[None]))
    assert values.min() > 0.6 and values.max() < 1.3


def test_training_teaches_the_network_a_scans_direction(scans, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "WARM_UP_STEPS", 3)
    recipe = materials.Recipe(steps=100, distilling_steps=3, licence="CC0-1.0", batch=8)
    materials.train_materials(scans, tmp_path, recipe, lambda *_: None)
    flow = Flow(tmp_path)
    assert flow.licence == "CC0-1.0" and [s.jointed for s in flow.scans.values()] == [True, False]

    noise = np.random.default_rng(0).standard_normal((19, 64, 64), np.float32)
    noise[5:] = 0
    moved = noise[0] + flow._velocity(noise[:5], noise[5:], 4, 0.5)[0] * np.pi / 4
    assert np.diff(moved, axis=1).std() > 1.2 * np.diff(moved, axis=0).std()


def test_a_folder_without_whole_sets_is_refused(scans, tmp_path):
    with pytest.raises(GreylightError, match="holds no material sets"):
        read_sets(tmp_path / "nowhere")
    (scans / "wood_stripes" / "normal.png").write_text("text")
    with pytest.raises(GreylightError, match=r"normal\.png: is not a picture"):
        read_sets(scans)
    (scans / "brick_grid" / "roughness.png").unlink()
    with pytest.raises(GreylightError, match="brick_grid: needs pictures"):
        read_sets(scans)


def test_a_crop_is_a_window_of_its_labels_tile_and_only_bricks_are_turned(scans):
    swatches = [swatch_of(scanned) for scanned in read_sets(scans)]
    for swatch in swatches:  # each pixel is made to hold its own place
        for shift, stacks in enumerate(swatch.stacks):
            for stack in stacks:
                stack[:2], stack[2], stack[3] = np.indices(stack.shape[1:]), shift, swatch.turns
    crops = SwatchCrops(swatches, 2, torch.device("cpu"))
    torch.manual_seed(0)
    for label, side, ways in ((1, 128, 8), (6, 256, 4)):
        windows = crops.windows(torch.full((300,), label), 8).long().numpy()
        places = windows[..., :2]
        assert places.max() == side - 1 and (windows[..., 3] == (label < 4)).all()
        assert (places[:, ::2, ::2] // 2 == places[:, 1::2, 1::2] // 2).all()
        assert set(windows[..., 2].ravel()) == {0, 1, 2, 3}
        down, across = (np.diff(places, axis=axis) % side for axis in (1, 2))
        assert (down == down[:, :1, :1]).all() and (across == across[:, :1, :1]).all()
        assert len(np.unique(np.hstack([down[:, 0, 0], across[:, 0, 0]]), axis=0)) == ways
