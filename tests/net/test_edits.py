"""Guests on a slow line follow a level that is being edited."""

from net.wires import Net, assert_alike
from world.edits import HALL, OUTLINE, level_of

import greylight as gl
from greylight.world import marks
from greylight.world.editing import Edit

LAMP = "[[entity]]\nkind = 'lamp'\nat = [1, 2.5, 1]\n"
SPRAY = gl.Input(turn=2.0, fire=True)


def edit(net, step):
    """The east wall moves in, and every id shifts."""
    text = HALL.replace(OUTLINE, OUTLINE.replace("12", str(12 - step / 16)))
    net.table.edit(Edit(net.world.level, level_of(LAMP * (step % 3) + text)))


def assert_in_step(net, peer):
    net.run(150)
    assert peer.mirror.played.entities == net.world.level.entities
    assert_alike(peer.snapshot, net.snapshot, peer.name)


def test_a_drag_shows_while_it_lasts_and_no_snapshot_has_the_wrong_level():
    net = Net(gl.World(level_of(HALL)))
    peer = net.join("ada", delay=6, jitter=2)
    net.table.put("ada", (8, 0, 4), 90)
    net.until(lambda: net.world.broken, ada=gl.Input(fire=True))
    net.run(180, ada=SPRAY)
    net.run(30)
    place, levels = peer.pose().position, set()
    for step in range(1, 31):  # edits come faster than one can be fetched
        edit(net, step)
        for _ in range(4):
            net.run()
            levels.add(level := peer.mirror.played)
            assert {e.name for e in level.entities if e.id in peer.snapshot.broken} == {"target"}
            assert peer.pose().position == place
    assert len(levels) > 5 and peer.connections == 1
    assert_in_step(net, peer)
    assert marks.count(peer.snapshot.marks) > 5


def test_walking_is_predicted_through_an_edit():
    net = Net(gl.World(level_of(HALL)))
    peer = net.join("ada", delay=3)
    net.table.put("ada", (1, 0, 4), 90)
    net.run(40)
    peer.errors.clear()
    net.run(20, ada=gl.Input(forward=1.0))
    edit(net, 1)
    net.run(50, ada=gl.Input(forward=1.0))
    assert max(peer.errors) == 0 and peer.pose().position[0] > 5
    assert_in_step(net, peer)


def test_guests_who_were_away_or_come_late_get_the_edited_level():
    net = Net(gl.World(level_of(HALL)))
    peer = net.join("ada")
    net.run(180, ada=SPRAY)
    id = peer.pose().id
    peer.cut()
    edit(net, 4)
    net.run(5)
    peer.reconnect()
    late = net.join("bob", wait=False, delay=4)
    net.run(6)
    edit(net, 5)
    for each in (peer, late):
        assert_in_step(net, each)
    assert peer.pose().id == id
