import re
from pathlib import Path

import pytest
from world.rigs import chaos, hall, run, seen

import greylight as gl
from greylight.scene.publish import snapshot_of
from greylight.world.referee import Referee
from greylight.world.rules import HOOKS

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/king_of_the_hill.py"
COUNTER = "def on_tick(game):\n    game.state['n'] = game.state.get('n', 0) + game.random()\n"


@pytest.fixture
def rules(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "rules.py").write_bytes(text.encode(encoding))
        return tmp_path / "rules.py"

    return write


def test_the_example_crowns_whoever_holds_the_hill_alone():
    world = gl.World(gl.load_level("vault"), rules=EXAMPLE)
    world.join("ada", at=(0, 2.6, -10))
    world.join("bob", at=(1, 2.6, -10))
    assert run(world, 300)[-1].score == 0
    world.leave("bob")
    run(world, 2)
    assert snapshot_of(world).news == ("ada holds the hill",)
    run(world, 10 * 3 * 64)
    assert world.winner == "ada"


def rewinding_agrees(world):
    """Simulate eight ticks, go back, and simulate them again, all through a run."""
    commands = list(chaos(5, 240))
    for start in range(0, len(commands), 8):
        before, digests = world.state, []
        for _ in range(2):
            world.restore(before)
            for command in commands[start : start + 8]:
                world.step({"ada": command})
            digests.append(world.digest())
        if digests[0] != digests[1]:
            return False
    return True


def test_rewinding_gives_the_same_world_with_bots_and_rules(rules):
    world = gl.World(gl.load_level("vault"), seed=2, rules=rules(COUNTER))
    for name in ("ada", "bob", "cy"):
        world.join(name, bot=name != "ada")
    assert rewinding_agrees(world)


@pytest.mark.parametrize(
    "text",
    [
        "import random\ndef on_tick(game): game.state['n'] = random.random()",
        "calls = []\ndef on_tick(game): calls.append(1); game.state['n'] = len(calls)",
    ],
)
def test_a_rule_that_is_random_or_keeps_a_global_fails_the_rewind(rules, text):
    assert not rewinding_agrees(hall(rules=rules(text)))


def test_their_state_is_hashed_and_saved_and_loading_runs_no_code(rules, tmp_path):
    path = rules(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{COUNTER}")
    world = hall(rules=path)
    run(world, 5)
    world.save(tmp_path / "a.save")
    (tmp_path / "ran").unlink()
    bare = gl.World.load(tmp_path / "a.save", world.level)
    assert bare.digest() == world.digest() and not (tmp_path / "ran").exists()
    ruled = gl.World.load(tmp_path / "a.save", world.level, rules=path)
    for each in (world, bare, ruled):
        run(each, 5)
    assert ruled.digest() == world.digest() != bare.digest()


def test_a_rule_sees_the_same_types_with_and_without_a_reload(rules):
    text = "def on_start(game): game.state['at'] = (1, {2: 3})\n"
    world = hall(rules=rules(text + "def on_tick(game): game.say(game.state['at'])"))
    run(world, 1)
    assert snapshot_of(world).news == ("[1, {2: 3}]",)


def test_every_hook_is_called_with_what_it_promises(rules, tmp_path):
    text = "".join(
        f"def {name}(game, *about):\n"
        f"    game.state.setdefault({name!r}, [thing and thing.name for thing in about])\n"
        for name in HOOKS
    )
    world = hall(
        'kind = "key", name = "key", at = [0, 1, 0]',
        'kind = "switch", name = "switch", at = [0, 1, 1]',
        'kind = "trigger", name = "mat", at = [0, 1, 0]',
        'kind = "lamp", name = "lamp", at = [2, 1.6, 0]',
        game="score = 1",
        rules=rules(text),
    )
    world.join("bob", at=(5, 0, 0))
    run(world, 50, fire=True, use=True)
    run(world, 400)
    world.leave("bob")
    assert Referee(world._live).state == {
        "on_start": [], "on_tick": [], "on_round": [], "on_join": ["ada"], "on_leave": ["bob"],
        "on_respawn": ["bob"], "on_win": ["ada"], "on_hurt": ["bob", "ada"],
        "on_death": ["bob", "ada"], "on_take": ["ada", "key"], "on_use": ["ada", "switch"],
        "on_enter": ["ada", "mat"], "on_break": ["ada", "lamp"],
    }  # fmt: skip


def test_what_rules_can_do(rules):
    text = """
def on_join(game, player):
    game.hurt(player, 70)
    game.give("ada", health=10, ammo=1000)
    game.score(player, -2)
    game.teleport(player, (1, 0, 2), toward=(1, 1.6, 9))
    game.open("gate")
    game.light("lamp", on=False)
    game.shatter(game.entity("wall"))
    game.say("two\\nlines", to=player)
"""
    world = hall(
        'kind = "door", name = "gate", at = [6, 1.2, 0]',
        'kind = "lamp", name = "lamp", at = [2, 4, 0]',
        'kind = "wall", name = "wall", at = [6, 1, 6], size = 2',
        game="ammo = 1",
        rules=rules("\ufeff" + text.replace("\n", "\r\n")),
    )
    ada = run(world, 40)[-1]
    assert (ada.health, ada.ammo, ada.score, ada.position) == (40, 200, -2, (1, 0, 2))
    assert (abs(ada.yaw), seen(world).notice) == (180, "two lines")
    assert world.entity("gate").openness == 1 and world.entity("wall").gone
    assert not world.entity("lamp").lit


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 / 0", "line 3: ZeroDivisionError"),
        ("raise SystemExit", "line 3: SystemExit"),
        ("game.open('gait')", "line 3: hall: no entity is named 'gait'"),
        ("game.open('spawn-1')", "line 3: 'spawn-1' is a spawn. Name a door or lift"),
        ("game.hurt('ada', 0.5)", "line 3: `damage` is 0.5"),
        ("game.teleport('ada', (0, float('nan'), 0))", "line 3: `to` is"),
        ("game.kills = 1", "line 3: AttributeError"),
        ("game.state['a'] = [{1, 2}]", "game.state['a'][0] is {1, 2}, which cannot be saved"),
        ("game.state['a'] = float('inf')", "cannot be saved"),
        ("game.state[1, 2] = 3", "has the key (1, 2)"),
        ("game.state['a'] = game.state", "nested over 32 deep"),
        ("game.state['a'] = 'x' * 2**21", "over 1 MB"),
    ],
)
def test_a_failing_rule_names_its_line_and_the_tick_is_taken_back(rules, line, message):
    world = hall(rules=rules(f"def on_tick(game):\n    game.score('ada')\n    {line}\n"))
    before = world.digest()
    with pytest.raises(gl.GreylightError, match=r"rules\.py.*" + re.escape(message)):
        run(world, 1, forward=1, fire=True)
    assert world.digest() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndef on_tick(game)\n", "line 2: expected ':'"),
        ("def on_tik(game): pass", "Did you mean 'on_tick'"),
        ("def on_death(game, player): pass", "Write `def on_death(game, player, by):`"),
        ("async def on_tick(game): pass", "Write `def on_tick(game):`"),
        ("x = 1", "defines no rule"),
        ("import no_such_module", "line 1: ModuleNotFoundError"),
        ("def on_join(game, player): game.hurt(player, 1)\ndef on_hurt(game, player, by):\n"
         "  game.give(player, health=1); game.hurt(player, 1)", "keeps setting rules off"),
    ],
)  # fmt: skip
def test_a_bad_file_is_refused_with_its_mend(rules, text, message):
    with pytest.raises(gl.GreylightError, match=re.escape(message)):
        hall(rules=rules(text))


def test_random_numbers_are_even_and_follow_the_seed(rules):
    path = rules("def on_start(game): game.state['all'] = [game.random() for _ in range(2000)]")
    level = hall().level
    first, again, other = (
        Referee(gl.World(level, seed, path)._live).state["all"] for seed in (1, 1, 2)
    )
    assert first == again and not set(first) & set(other)
    assert all(160 < sum(int(10 * x) == tenth for x in first) < 240 for tenth in range(10))


def test_the_manual_lists_every_hook_and_action():
    page = (ROOT / "docs/rules.md").read_text("utf-8")
    names = [*HOOKS, *(f"game.{name}" for name in dir(Referee) if not name.startswith("_"))]
    assert [name for name in names if f"`{name}" not in page] == []


def test_rules_that_a_saved_game_first_gets_meet_its_players(rules, tmp_path):
    path = rules(
        "def on_join(game, player):\n    game.state[player.name] = 1\n"
        "def on_leave(game, player):\n    game.say(game.state.pop(player.name))\n"
    )
    (world := hall()).save(tmp_path / "a.save")
    world = gl.World.load(tmp_path / "a.save", world.level, rules=path)
    world.leave("ada")
    assert snapshot_of(world).news == ("1",)


def test_a_rule_is_told_that_a_player_has_left(rules):
    world = hall(rules=rules("def on_leave(game, player):\n    game.score(player)\n"))
    with pytest.raises(gl.GreylightError, match="line 2: 'ada' has left the game"):
        world.leave("ada")


def test_a_lock_that_a_rule_holds_open_asks_for_no_key(rules):
    things = 'kind = "key", at = [9, 1, 9]', 'kind = "door", at = [1, 1, 0], key = "key-1"'
    world = hall(*things, rules=rules("def on_tick(game):\n    game.open('door-1')\n"))
    assert seen(world).notice.startswith("Locked")
    run(world, 1)
    assert seen(world).notice == "" and world.entity("door-1").locked
