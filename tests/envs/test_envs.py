"""The environments, under their libraries' own checkers and against the world that they wrap."""

import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import greylight as gl

gymnasium = pytest.importorskip("gymnasium", reason="needs the `envs` extra")
checks = pytest.importorskip("pettingzoo.test", reason="needs the `envs` extra")

from gymnasium.utils.env_checker import check_env  # noqa: E402

from greylight import envs  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how the checkers report much

ROOT = Path(__file__).parents[2]
GAME = ROOT / "tests" / "fixtures" / "level-1-game.toml"
ID = "greylight.envs:Greylight-v0"
SMALL = {"size": (48, 32), "look": "classic"}
LOOKS = [{"look": "classic"}, {"look": "neural", "style": "clay"}, {"look": "dream"}]
STILL = np.zeros(7, np.float32)
FIRE = np.array([0, 0, 0, 0, 0, 1, 0], np.float32)

DUEL = """
def on_join(game, player):
    x = -3 if player.name == "player_0" else -1
    game.teleport(player, (x, 0, 0), toward=(9, 1.6, 0))
"""


@pytest.fixture(scope="module")
def level():
    return gl.load_level(GAME)


@pytest.mark.parametrize("look", LOOKS, ids=lambda look: look["look"])
def test_gymnasiums_checker(look):
    with gymnasium.make(ID, level=GAME, bots=1, render_mode="rgb_array", **SMALL | look) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("look", LOOKS, ids=lambda look: look["look"])
def test_pettingzoos_checkers(level, look):
    options = {"bots": 1, "max_steps": 5, "render_mode": "rgb_array", **SMALL, **look}
    many, turns = envs.parallel_env(level, **options), envs.env(level, **options)
    checks.parallel_api_test(many, num_cycles=8)
    checks.api_test(turns, num_cycles=8)
    many.close()
    turns.close()
    checks.parallel_seed_test(lambda: envs.parallel_env(level, **options))


def test_the_observation_is_the_renderers_frame_with_a_finite_sky():
    with gymnasium.make(ID, size=(64, 48), look="classic", render_mode="rgb_array") as env:
        env.reset(seed=1)
        observation, *_ = env.step(np.array([0, 0, 0, 1, 0, 0, 0], np.float32))
        world = env.unwrapped.world
        with gl.Renderer(world.level, (64, 48), "classic") as renderer:
            frame = renderer.draw(world, player="player_0")
        np.testing.assert_array_equal(env.render(), frame.image)
    sky = np.isinf(frame.depth)
    assert sky.any() and not sky.all()
    np.testing.assert_array_equal(observation["image"], frame.image)
    np.testing.assert_array_equal(observation["ids"], frame.ids)
    np.testing.assert_array_equal(observation["depth"], np.where(sky, 1_000, frame.depth))


def test_an_action_is_held_for_a_step_and_clamped(level):
    with envs.GreylightEnv(level, ticks_per_step=8, **SMALL) as env:
        _, before = env.reset(seed=0)
        *_, after = env.step([0, 0, 5, -0.5, 0, 0.1, 0])
    assert after["tick"] == 8 and after["ammo"] == before["ammo"] - 1
    assert (after["yaw"] - before["yaw"]) % 360 == pytest.approx(30)
    assert after["pitch"] == pytest.approx(-7.5)


def test_seeds_choose_the_episode(level):
    with envs.GreylightEnv(level, bots=2, **SMALL) as env:

        def digest(seed):
            env.reset(seed=seed)
            for _ in range(5):
                env.step(FIRE)
            return env.world.digest()

        assert digest(1) == digest(1) != digest(None) != digest(2)
        starts = {tuple(env.reset(seed=seed)[1]["position"].round(1)) for seed in range(8)}
        assert len(starts) == 2 and [p.bot for p in env.world.players] == [False, True, True]


def test_kills_deaths_and_the_win_are_rewarded_and_the_win_terminates(tmp_path):
    (tmp_path / "duel.py").write_text(DUEL)
    (tmp_path / "duel.toml").write_text(GAME.read_text().replace("score = 4", "score = 1"))
    env = envs.parallel_env(tmp_path / "duel.toml", rules=tmp_path / "duel.py", **SMALL)
    observations, infos = env.reset(seed=0)
    assert observations["player_0"]["ids"][20, 24] == infos["player_1"]["id"]
    earned = []
    while env.agents:
        _, rewards, terminated, truncated, infos = env.step({"player_0": FIRE, "player_1": STILL})
        earned.append((rewards["player_0"], rewards["player_1"]))
    env.close()
    assert earned == 4 * [(0, 0)] + [(11, -1)]
    assert all(terminated.values()) and not any(truncated.values())
    assert infos["player_0"]["won"] and not infos["player_1"]["won"]
    with pytest.raises(gl.GreylightError, match="reset"):
        env.step({})


def test_time_truncates(level):
    with envs.GreylightEnv(level, max_steps=3, **SMALL) as env:
        env.reset()
        assert [env.step(STILL)[2:4] for _ in range(3)] == 2 * [(False, False)] + [(False, True)]


def test_a_bad_action_changes_nothing(level):
    env = envs.parallel_env(level, **SMALL)
    env.reset()
    for actions in [{"player_1": [np.nan] * 7}, {"player_1": "fire"}, {"player_2": STILL}]:
        with pytest.raises(gl.GreylightError):
            env.step({"player_0": FIRE, **actions})
    assert env.world.tick == 0
    env.close()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"look": "nueral"}, "Did you mean 'neural'"),
        ({"bot": 1}, "Did you mean 'bots'"),
        ({"style": "nothing"}, "nothing"),
        ({"rules": "missing.py"}, "missing.py: no such file"),
        ({"size": 64}, "width, height"),
        ({"size": (8, 8)}, "from 16"),
        ({"bots": -1}, "bots is -1"),
        ({"players": 0}, "players is 0"),
        ({"ticks_per_step": 0.5}, "ticks_per_step"),
        ({"render_mode": "human"}, "rgb_array"),
    ],
)
def test_bad_options_are_refused_at_once(level, options, message):
    with pytest.raises(gl.GreylightError, match=message):
        envs.parallel_env(level, **options)


def test_an_environment_is_pickled_as_its_options():
    copy = pickle.loads(pickle.dumps(envs.parallel_env(GAME, players=3, **SMALL)))
    assert copy.observation_space("player_2")["ids"].shape == (32, 48)


def test_forked_vector_environments_draw():
    code = (
        f"import gymnasium; v = gymnasium.make_vec({ID!r}, 2, 'async', level={str(GAME)!r}, "
        f"**{SMALL}); v.reset(seed=0); print(v.step(v.action_space.sample())[0]['ids'].shape); "
        "v.close()"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=240)
    assert result.stdout.strip() == b"(2, 32, 48)", result.stderr


def test_a_fork_after_drawing_says_what_to_do_and_does_not_hang():
    options = f"level={str(GAME)!r}, **{SMALL}"
    code = (
        f"import gymnasium; gymnasium.make({ID!r}, {options}).reset(); "
        f"gymnasium.make_vec({ID!r}, 2, 'async', {{'context': 'fork'}}, {options}).reset()"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=240)
    assert result.returncode == 1 and b'Start workers by "spawn"' in result.stderr


def test_without_the_extra_the_error_names_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("greylight.envs")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(gl.GreylightError, match=r'pip install "greylight\[envs\]"'):
        __import__("greylight.envs")


def test_the_pages_examples_run(capsys):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/envs.md").read_text("utf-8"), re.S)
    for block in blocks:
        exec(block, {})
    assert len(blocks) == 2 and "'image': (120, 160, 3)" in capsys.readouterr().out


def test_the_example_makes_its_kill(capsys):
    runpy.run_path(str(ROOT / "examples" / "aim_by_ids.py"))
    assert re.fullmatch(r"reward 1 after \d\.\d s\n", capsys.readouterr().out)
