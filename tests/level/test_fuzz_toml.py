"""Damaged level files, styles and recipes give a sound value or a short error."""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from greylight.errors import GreylightError
from greylight.level.load import load_level
from greylight.materials.recipe import read_recipe
from greylight.scene.style import load_style
from greylight.world.world import World

ROUNDS = int(os.environ.get("GREYLIGHT_FUZZ_ROUNDS", "200"))
FIXTURES = Path(__file__).parents[1] / "fixtures"
ODD_NUMBERS = ["0", "-1", "1", "2", "0.001", "1e-300", "99999", "-1e5", "1e300", "nan", "9" * 30]
ODD_TEXTS = ['""', '"."', '"a\\u0000b"', '"\\u001b[2J\\n"', f'"{"x" * 5000}"', '"#12"', '"door"']
ODD_OTHERS = ["", "[]", "{}", "[[]]", "true", "1979-05-27", "[0, 0, 0]", '"', "]", "\n", "a.b"]
_WORD = re.compile(r'"[^"\n]*"|-?\d[\d.]*|[a-z_]+')

pytestmark = pytest.mark.filterwarnings("error")


def play(path):
    level = load_level(path)
    assert np.isfinite(level.vertices).all()
    assert len({node.name for node in level.nodes}) == len(level.nodes)
    world = World(level)
    world.join("ada")
    world.step()
    assert np.isfinite(world.player("ada").position).all()


@pytest.mark.parametrize(
    ("name", "read"),
    [("level-1", play), ("level-1-game", play), ("style-1", load_style), ("recipe-1", read_recipe)],
)
def test_odd_words(tmp_path, name, read):
    sound, path = (FIXTURES / f"{name}.toml").read_text(encoding="utf-8"), tmp_path / "a.toml"
    loaded = 0
    for seed in range(ROUNDS):
        rng, text = random.Random(seed), sound
        for _ in range(rng.randint(1, 2)):
            word = rng.choice(list(_WORD.finditer(text)))
            alike = ODD_TEXTS if word[0][-1] not in "0123456789" else ODD_NUMBERS
            odd = rng.choice(alike if rng.random() < 0.85 else ODD_OTHERS)
            text = text[: word.start()] + odd + text[word.end() :]
        path.write_text(text, encoding="utf-8")
        try:
            read(path)
            loaded += 1
        except GreylightError as error:
            assert str(error).startswith(str(tmp_path)), seed
            assert str(error).isprintable() and len(str(error)) < 800, seed
    assert 0.02 * ROUNDS < loaded < 0.95 * ROUNDS
