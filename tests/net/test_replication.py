"""A guest rebuilds the host's state from deltas, whatever the network does."""

import random
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from net.wires import Net, assert_alike, assert_same_marks
from world.rigs import chaos, hall

import greylight as gl
from greylight.level.value import Choice
from greylight.net import delta, protocol
from greylight.net.view import SETS, view_of
from greylight.world import marks
from greylight.world.world import live_of


@pytest.mark.parametrize("seed", range(3))
def test_delay_loss_and_reconnection_still_rebuild_the_hosts_state(vault, seed):
    net, draw = Net(gl.World(vault), seed), random.Random(seed)
    peers = [net.join(name, delay=draw.randint(0, 8), jitter=6) for name in "abc"]
    scripts = {name: chaos(10 * seed + n, 1200) for n, name in enumerate("abc")}
    net.run(60)
    true, checked = {}, 0
    for _ in range(1200):
        net.run(**{name: next(script) for name, script in scripts.items()})
        true[net.world.tick] = view_of(live_of(net.world), net.snapshot)
        for peer in peers:
            if peer.mirror.playing and len(true) > 20:
                peer.up.loss, peer.down.loss = 0.1, 0.01  # worse than TCP, which loses none
                view = peer.mirror.play.replica.view
                for name in (*SETS, "names", "poses", "doors", "news", "winner"):
                    assert getattr(view, name) == getattr(true[view.tick], name)
                checked += 1
            if draw.random() < 0.003:
                peer.reconnect(noticed=draw.random() < 0.5)
    for peer in peers:
        peer.up.loss = peer.down.loss = 0.0
    net.run(480)
    assert checked > 2000 and sum(peer.connections for peer in peers) > 10
    assert len(net.world.marks) > 50 and sorted(p.name for p in net.world.players) == list("abc")
    for peer in peers:
        assert_alike(peer.snapshot, net.snapshot, peer.name)


def test_32_who_run_and_fire_cost_each_under_20_kb_a_second(vault, monkeypatch):
    level = replace(vault, game=replace(vault.game, ammo=10**6, max_ammo=10**6, damage=1))
    net, draw = Net(gl.World(level)), random.Random(0)
    names = [net.table.sit(f"a player of some name {n}").name for n in range(30)]
    ada, _ = net.join("ada"), net.join("bob")
    encodings, encode = [], delta.encode
    monkeypatch.setattr(delta, "encode", lambda *given: encodings.append(1) or encode(*given))
    before = ada.down.bytes
    for _ in range(192):
        wild = {
            name: gl.Input(1, draw.uniform(-1, 1), draw.gauss(1, 4), draw.gauss(0, 1), True, True)
            for name in (*names, "ada", "bob")
        }
        net.run(**wild)
    assert len(net.world.marks) > 300
    assert (ada.down.bytes - before + 4 * 64) / 3 < 20_000
    assert len(encodings) == 192 // protocol.UPDATE_TICKS  # once, for both guests


def test_100_000_marks_follow_a_late_joiner_in_small_pieces_and_only_once():
    world = hall()
    made = np.zeros(100_000, marks.RECORD)
    made["id"], made["normal"] = world.level.nodes[0].id, (0, 1, 0)
    made["position"] = np.random.default_rng(0).uniform(-9, 9, (len(made), 3))
    world.restore(structs.replace(world.state, marks=marks.extended((), made.tobytes())))
    net = Net(world)
    ada = net.join("ada", delay=2)
    assert marks.count(ada.snapshot.marks) < 10_000  # in play before they have come
    while marks.count(ada.snapshot.marks) < 100_010:
        before = ada.down.bytes
        net.run(ada=gl.Input(turn=1.0, fire=True))
        assert ada.down.bytes - before < 100_000
        assert net.world.tick - ada.mirror.play.replica.view.tick <= 6 and net.now < 1000
    ada.reconnect()
    net.run(60)
    assert ada.down.bytes < 3_000  # no level and no marks
    assert_same_marks(ada.snapshot, net.snapshot)


def test_the_level_is_sent_once_and_a_damaged_copy_is_replaced(vault, cache):
    net = Net(gl.World(vault))
    first, second = net.join("ada").down.bytes, net.join("bob").down.bytes
    assert first > 20_000 and second < 1_000
    for file in (cache / "joined").iterdir():
        file.write_bytes(file.read_bytes()[::-1])
    assert net.join("eve").down.bytes > 20_000


def test_a_cache_that_cannot_be_written_costs_nothing(vault, cache):
    cache.write_text("a file, where a folder should be")
    assert Net(gl.World(vault)).join("ada").pose().alive


def test_guests_follow_the_look_and_get_each_picture_once(vault, tmp_path, cache):
    picture = tmp_path / "mine.png"
    picture.write_bytes(random.Random(0).randbytes(200_000))
    net = Net(gl.World(vault))
    ada = net.join("ada", delay=2)
    first = ada.mirror.download.level
    shown = replace(vault, style="dungeon", choices=(Choice(material="brick", texture=picture),))
    net.table.show(shown)
    net.until(lambda: ada.mirror.download.level is not first)
    level, before = ada.mirror.download.level, ada.down.bytes
    assert level.style == "dungeon" and level.nodes is first.nodes
    assert level.choices[0].texture.is_relative_to(cache)
    assert level.choices[0].texture.read_bytes() == picture.read_bytes()
    net.table.show(replace(shown, strength=0.5))
    net.until(lambda: ada.mirror.download.level.strength == 0.5)
    assert ada.down.bytes - before < 3_000


def test_a_look_that_cannot_be_packed_is_told_to_the_host_alone(vault, tmp_path):
    warnings = []
    net = Net(gl.World(vault), on_warning=warnings.append)
    net.table.show(replace(vault, style=str(tmp_path / "deleted.toml")))
    assert net.join("ada").mirror.download.level.style is None
    assert len(warnings) == 1 and "deleted.toml" in warnings[0]


@pytest.mark.parametrize("look", ["classic", "neural"])
def test_the_same_state_gives_the_guest_the_hosts_picture(look, tmp_path):
    from PIL import Image

    world = hall(
        'name = "a", kind = "lamp", at = [5, 1.6, 0], size = 0.5, intensity = 30',
        'kind = "lamp", at = [2, 3, 2], color = "#ff8040", intensity = 60',
        'name = "gate", kind = "door", at = [1.5, 1.5, -2], size = [0.2, 3, 2]',
    )
    world.join("bob", at=(3.0003, 0, 1.0007), toward=(0.1, 1.3, 0.2))
    Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 20).save(tmp_path / "floor.png")
    (tmp_path / "own.toml").write_text('base = "clay"\n[fog]\ndensity = 0.05\n')
    choices = (Choice(surface_class="floor", texture=tmp_path / "floor.png"),)
    shown = replace(world.level, style=str(tmp_path / "own.toml"), choices=choices)
    net = Net(world)
    net.table.show(shown)
    net.table.sit("bob")
    ada = net.join("ada", delay=3)
    before = ada.snapshot
    net.run(40, ada=gl.Input(turn=0.2, pitch=-0.3, fire=True, use=True))
    net.run(120)
    assert net.world.broken and net.world.marks and net.world.openness
    with gl.Renderer(shown, (160, 90), look) as renderer:
        true = renderer.draw(net.snapshot, player="ada")
    with gl.Renderer(ada.mirror.download.level, (160, 90), look) as renderer:
        seen, other = (renderer.draw(s, player="ada") for s in (ada.snapshot, before))
        assert seen.look == look and not renderer.warnings
    assert (true.ids == world.player("bob").id).sum() > 100
    assert (abs(seen.image - true.image.astype(int)) > 2).mean() < 0.002
    assert (abs(other.image - true.image.astype(int)) > 2).mean() > 0.2
