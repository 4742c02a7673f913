"""Who gets which player."""

import pytest
from net.wires import Net
from world.rigs import hall

import greylight as gl
from greylight.net import seating
from greylight.net.seating import LINGER_TICKS, FullError
from greylight.net.table import Table
from greylight.world.world import live_of


def ticks(table, count=1):
    for _ in range(count):
        snapshot = table.tick({"nobody": gl.Input(forward=1.0)})
    return [pose.name for pose in snapshot.players]


def test_a_dropped_player_stands_is_parked_and_comes_back_whole(vault):
    table = Table(world := gl.World(vault))
    place = table.sit("ada")
    for _ in range(30):
        table.tick({"ada": gl.Input(forward=1.0)})
    live_of(world).change("ada", health=37, score=4, keys=(world.entity("red key").id,))
    table.stand(place)
    assert ticks(table, LINGER_TICKS) == ["ada"]
    before = world.player("ada")
    assert ticks(table) == [] and not table.can_fire("ada")
    stranger = table.sit("ada", "a guess")
    assert ticks(table) == [stranger.name] == ["ada 2"]
    assert table.sit("other", place.token).name == "ada"
    ticks(table)
    assert world.player("ada") == before and before.keys and table.can_fire("ada")


def test_a_token_takes_its_player_from_a_connection_not_yet_known_dead(vault):
    table = Table(gl.World(vault), max_players=1)
    old = table.sit("ada")
    new = table.sit("ada", old.token)
    assert old.lost and not new.lost
    table.stand(old)
    assert ticks(table, LINGER_TICKS + 2) == ["ada"]


def test_the_cap_counts_people_and_keeps_a_dropped_players_seat_a_while(vault):
    world = gl.World(vault)
    world.join("bot", bot=True)
    world.leave("bot", park=True)
    table = Table(world, max_players=2)
    first, _ = table.sit("bot"), table.sit("b")
    assert first.name == "bot 2"
    table.stand(first)
    with pytest.raises(FullError, match="takes 2"):
        table.sit("c")
    ticks(table, LINGER_TICKS + 1)
    table.sit("c")
    with pytest.raises(FullError):
        table.sit("", first.token)
    with pytest.raises(gl.GreylightError, match="takes 1 to"):
        Table(world, max_players=0)


def test_names_are_cleaned_capped_and_told_apart(vault):
    table = Table(gl.World(vault))
    asked = [
        "Ada",
        "ada",
        "Ａｄａ",
        "",
        "\x00",
        " <b>\x1b[2J\u202ex\n y\ud800",
        "n" * 999,
        "n" * 64,
    ]
    names = [table.sit(name).name for name in asked]
    assert names[:6] == ["Ada", "ada 2", "Ａｄａ 3", "player 1", "player 2", "<b>[2Jx y"]
    assert names[6:] == ["n" * 64, "n" * 59 + " 2"] and ticks(table) == names


def test_the_people_of_a_loaded_world_wait_to_be_claimed():
    world = hall()
    world.join("bob", at=(3, 0, 3))
    world.leave("ada", park=True)
    table = Table(world)
    assert ticks(table) == []
    assert table.sit("eve").name == "eve"
    assert table.sit("", host=True).name == "ada"
    assert [table.sit("Bob").name, table.sit("bob").name] == ["bob", "bob 2"]
    ticks(table)
    assert world.player("bob").position[::2] == (3, 3)


def test_the_tokens_are_bounded(monkeypatch):
    monkeypatch.setattr(seating, "LINGER_TICKS", 0)
    table = Table(hall())
    for _ in range(600):
        table.stand(place := table.sit("x"))
    assert len(table._seating.holds) <= seating.MAX_AWAY + 1
    assert table.sit("", place.token).name == place.name


def test_a_join_that_the_rules_fail_on_leaves_the_table_sound(vault, tmp_path):
    (rules := tmp_path / "rules.py").write_text(
        "def on_join(game, player):\n    assert player.name != 'eve' or game.tick > 0\n"
    )
    table = Table(gl.World(vault, rules=rules), max_players=3)
    ada, eve, bob = table.sit("ada"), table.sit("eve"), table.sit("bob")
    with pytest.raises(gl.GreylightError, match=r"rules\.py, line 2"):
        ticks(table)
    assert eve.lost and not ada.lost and not bob.lost
    assert ticks(table) == ["ada", "bob"]
    table.stand(eve)
    assert table.sit("eve").name == "eve" and ticks(table) == ["ada", "bob", "eve"]


def test_guests_cannot_lock_the_host_out_nor_the_host_a_guest(vault):
    table = Table(gl.World(vault), max_players=1)
    guest, host = table.sit("bob"), table.sit("ada", host=True)
    table.stand(host)
    assert ticks(table, LINGER_TICKS + 1) == ["bob"]
    table.sit("", host.token)
    table.sit("", guest.token)
    assert ticks(table) == ["bob", "ada"]
    with pytest.raises(FullError):
        table.sit("cy")


def test_a_guest_has_a_seat_but_no_body_until_the_level_has_come(vault):
    net = Net(gl.World(vault), max_players=1)
    peer = net.join("ada", wait=False, delay=10)
    net.until(lambda: peer.client)
    net.run(15)
    assert net.world.players == ()
    with pytest.raises(FullError):
        net.table.sit("bob")
    net.until(lambda: peer.mirror.playing)
    peer.reconnect()
    while not peer.mirror.playing:  # one who is in play stays so through a reconnection
        net.run()
        assert [player.name for player in net.world.players] == ["ada"]
