import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import greylight as gl
from greylight.level import sources
from greylight.level.choices import Direction
from greylight.level.keeper import Keeper
from greylight.level.value import Choice

FIXTURES = Path(__file__).parents[1] / "fixtures"
BRICK = Choice(node="ground", prompt="brick")


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copy(FIXTURES / "level-1-source.gltf", tmp_path / "map.gltf"))


def beside(model, text):
    file = model.with_suffix(".toml")
    file.write_text(f'source = "map.gltf"\n{text}')
    return file


def named(level):
    return {entity.name: entity for entity in level.entities}


def test_the_fixture_omits_and_amends():
    level = gl.load_level(FIXTURES / "level-1-source.toml")
    now, was = named(level), named(gl.load_level(FIXTURES / "level-1-source.gltf"))
    assert was.keys() - now.keys() == {"brass key", "spare"}
    assert not [node for node in level.nodes if "spare" in node.name or "brass" in node.name]
    assert (was["gate"].key, now["gate"].key, now["hatch"].key) == ("brass key", None, "iron key")
    button = now["button"]
    assert (button.targets, button.message, button.once) == (("hoist", "crate"), "Up it goes", True)
    assert (now["hoist"].speed, now["crate"].health, now["crate"].at) == (4, 30, (5, 0.5, 0))
    (crate,) = (node for node in level.nodes if node.id == now["crate"].id)
    assert crate.world_positions.mean(axis=0) == pytest.approx((5, 0.5, 0))
    parts = [node for node in level.nodes if node.name.startswith("switch:button")]
    assert [node.transform[2, 3] for node in parts] == [-2, -2, -2]
    assert not level.warnings
    gl.World(level).step({})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('amend.gate.key = "bras key"', "amend, gate, key: no key .* Did you mean 'brass key'"),
        ('amend.button.target = "start"', "amend, button, target: 'start' is a spawn"),
        ("amend.gate.speed = 1", "amend, gate, speed: a door has no such key"),
        ("amend.gate.offset = [100000, 0, 0]", "over 100 km"),
    ],
)
def test_a_bad_amendment_is_refused(model, text, said):
    with pytest.raises(gl.GreylightError, match=said):
        gl.load_level(beside(model, text))


def test_a_name_that_the_source_has_lost_is_only_a_warning(model):
    level = gl.load_level(beside(model, 'omit = ["old"]\namend.older.once = true'))
    assert [text.split("named ")[1] for text in level.warnings] == ["'old'.", "'older'."]


def test_a_model_is_played_with_the_entities_of_the_file_beside_it(model):
    beside(model, 'omit = ["crate"]\nentity = [{ kind = "goal", at = [1, 1, 1] }]')
    level = Keeper(model, scale=2).level
    assert "crate" not in named(level)
    assert (named(level)["goal-1"].at, named(level)["start"].at) == ((1, 1, 1), (-14, 0, 0))


def test_reloading_keeps_choices_and_a_broken_file_changes_nothing(model):
    keeper, text = Keeper(model), model.read_text()
    keeper.save(Direction("clay", None, (BRICK,)))
    assert {model, keeper.path} <= set(keeper.watched)
    model.write_text(text[:200])
    first = keeper.level
    with pytest.raises(gl.GreylightError):
        keeper.reload()
    assert keeper.level is first
    model.write_text(text.replace("[-7, 0, 0]", "[-6, 0, 1]"))
    level = keeper.reload()
    assert (named(level)["start"].at, level.choices) == ((-6, 0, 1), (BRICK,))


def test_a_source_is_read_again_only_when_it_changes(model, monkeypatch):
    reads, read = [], sources.import_source
    monkeypatch.setattr(sources, "import_source", lambda *a, **k: reads.append(a) or read(*a, **k))
    beside(model, "")
    keeper = Keeper(model)
    beside(model, "seed = 3")
    assert (keeper.reload().seed, len(reads)) == (3, 1)


def test_choices_that_could_not_be_saved_outlast_a_reload(model):
    file = beside(model, "")
    keeper = Keeper(model)
    file.chmod(0o444)
    with pytest.raises(gl.GreylightError, match="read-only"):
        keeper.save(wanted := replace(keeper.known, choices=(BRICK,)))
    keeper.follow(keeper.reload())
    assert keeper.level.choices == (BRICK,)
    file.chmod(0o644)
    keeper.save(wanted)
    assert gl.load_level(file).choices == (BRICK,)
