import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("vizdoom", reason="needs the train extra")


def test_the_example_puts_the_red_lamps_light_on_the_floor_and_leaves_the_weapon(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "enhance_doom.py"))
    assert [path.name for path in tmp_path.iterdir()] == ["enhance_doom.png"]
    before, after = np.hsplit(np.asarray(Image.open("enhance_doom.png"))[names["VIEW"]], 2)
    changed, sprites = (before != after).any(axis=-1), names["sprites"]
    assert sprites.sum() > 1000 and not changed[sprites].any()
    was, now = (picture[-60:, 60:220].mean(axis=(0, 1)) for picture in (before, after))
    assert now[0] / now[1] > 1.1 * was[0] / was[1]
