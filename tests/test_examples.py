import re
import runpy
from pathlib import Path

import numpy as np
from clouds import yard
from PIL import Image

import greylight as gl
from greylight.scene.snapshot import Snapshot
from greylight.splats.files import write_splats
from greylight.train.splats.config import Config, read_config

ROOT = Path(__file__).parents[1]


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def test_shooting_the_sign_takes_its_pink_out_of_the_street(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "shoot_a_lamp.py"))
    before, after = np.hsplit(np.asarray(Image.open("shoot_a_lamp.png")), 2)
    assert after[..., 0].mean() < 0.8 * before[..., 0].mean()


def test_the_splats_pages_level_and_program_run(tmp_path):
    for name in ("street.spz", "tree.ply"):
        write_splats(yard(), tmp_path / name)
    (tmp_path / "page.toml").write_text(first_block("docs/splats.md", "toml"))
    (tmp_path / "page.py").write_text(first_block("docs/splats.md", "python"))
    level, camera = gl.load_level(tmp_path / "page.toml"), gl.Camera((-3, 1, 0), (0, 1, 0))
    with gl.Renderer(level, (32, 32), "classic", splat_program=tmp_path / "page.py") as renderer:
        opened = Snapshot(openness=((level.of_kind("door")[0].id, 1.0),))
        dry, wet = (renderer.draw(now, camera).image[16, 16, 0] for now in (Snapshot(), opened))
    assert wet < 0.5 * dry


def test_the_splat_training_pages_settings_are_the_defaults(tmp_path):
    (tmp_path / "page.toml").write_text(first_block("docs/splat-training.md", "toml"))
    assert read_config(tmp_path / "page.toml", {}) == Config(minutes=10)
