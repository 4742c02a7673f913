import pytest
from world.rigs import hall, run, seen

from greylight.scene.publish import snapshot_of
from greylight.world.inputs import Input

KEY = 'kind = "key", name = "red key", at = [-3, 1, 0], color = "#f00"'
GATE = 'kind = "door", name = "gate", at = [1.5, 1.5, 0], size = [0.2, 3, 20]'
FAR_GATE = 'kind = "door", name = "gate", at = [6, 1.5, 0], size = [0.2, 3, 2]'
LIFT = 'kind = "lift", name = "lift", at = [0, 0.1, 0], to = [0, 3.1, 0]'
SWITCH = 'kind = "switch", name = "switch", at = [1, 1.3, 0]'


def press(world):
    run(world, 3, use=True)
    run(world, 40)


def test_a_locked_door_opens_for_its_key_and_then_for_everyone():
    world = hall(KEY, GATE + ', key = "red key"')
    press(world)
    assert world.entity("gate").locked and not world.entity("gate").open
    assert (seen(world).prompt, seen(world).notice) == ("", "Locked: it needs the red key")
    run(world, 40, forward=-1)
    assert world.entity("red key").gone and seen(world).keys == ((1, 0, 0),)
    run(world, 64, forward=1)
    assert seen(world).prompt == "unlock"
    press(world)
    assert world.entity("gate").openness == 1
    world.leave("ada")
    world.join("bob", at=(0, 0, 0))
    for _ in range(400):
        world.step()
    world.step({"bob": Input(use=True)})
    assert world.entity("gate").open


def test_a_key_goes_back_when_its_holder_dies_or_goes_away():
    world = hall(KEY, game="damage = 100", at=(-3, 0, 0))
    run(world, 1)
    world.leave("ada", park=True)
    assert not world.entity("red key").gone
    assert world.join("ada").keys and world.entity("red key").gone
    world.join("bob", at=(3, 0, 0), toward=(-3, 1.6, 0))
    world.step({"bob": Input(fire=True)})
    assert not world.entity("red key").gone


def test_a_parked_player_returns_whole_but_for_a_key_that_another_took():
    world = hall(KEY, game="ammo = 9", at=(-3, 0, 0))
    ada = run(world, 1, fire=True)[-1]
    world.leave("ada", park=True)
    bob = world.join("bob", at=(-3, 0, 0))
    world.step()
    back = world.join("ada")
    assert (back.id, back.color, back.position, back.ammo) == (ada.id, 0, ada.position, 8)
    assert (back.keys, world.player("bob").keys, bob.color) == ((), ada.keys, 1)


def test_pickups_wait_for_someone_with_room_and_come_back():
    kit = 'kind = "health", name = "kit", at = [0, 0.15, 0]'
    world = hall(kit, 'kind = "ammo", name = "box", at = [0, 0.15, 0], amount = 500')
    assert run(world, 1)[-1].ammo == 200
    assert (world.entity("kit").gone, world.entity("box").gone) == (False, True)
    world.join("bob", at=(3, 0, 0), toward=(0, 1.6, 0))
    world.step({"bob": Input(fire=True)})
    assert world.player("ada").health == 100 and world.entity("kit").gone
    run(world, 20 * 64 - 1)
    assert world.entity("kit").gone
    run(world, 1)
    assert snapshot_of(world).gone == set()


def test_nothing_is_touched_through_a_wall_or_a_floor():
    wall = 'kind = "prop", at = [0.35, 1.5, 0], size = [0.02, 3, 4]'
    world = hall(wall, 'kind = "key", name = "key", at = [0.5, 1, 0]')
    assert run(world, 20, forward=1)[-1].keys == ()
    plank = 'kind = "prop", at = [0, 0.39, 0], size = [1, 0.02, 1]'
    acid = 'kind = "trigger", at = [2, 0.15, 0], size = [8, 0.3, 8], damage = 50'
    assert run(hall(plank, acid, at=(0.3, 0.4, 0)), 64)[-1].health == 100


def test_a_harmful_trigger_kills_and_scores_for_nobody():
    world = hall('kind = "trigger", name = "acid", at = [0, 0, 0], damage = 40')
    assert run(world, 64)[-1].health == 60
    ada = run(world, 100)[-1]
    assert (ada.alive, ada.score) == (False, 0)
    assert snapshot_of(world).news == ("ada died in the acid",)


def test_each_press_of_a_switch_turns_its_targets_over():
    lamp = 'kind = "lamp", name = "lamp", at = [0, 4, 0]'
    world = hall(FAR_GATE, lamp, SWITCH + ', target = ["gate", "lamp"], message = "Click"')
    press(world)
    assert seen(world).notice == "Click"
    run(world, 1000)
    assert [world.entity(name).openness for name in ("gate", "switch")] == [1, 1]
    assert not (world.entity("lamp").lit or world.entity("lamp").broken)
    assert snapshot_of(world).broken == {world.entity("lamp").id}
    press(world)
    assert world.openness == () and world.entity("lamp").lit


def test_a_switch_that_works_once_can_blow_a_wall_up():
    wall = 'kind = "wall", name = "wall", at = [6, 1.5, 5], size = [0.2, 3, 2]'
    world = hall(FAR_GATE, wall, SWITCH + ', target = ["gate", "wall"], once = true')
    press(world)
    press(world)
    assert world.entity("wall").gone and world.entity("gate").open and not world.can_use("ada")


def test_a_wired_door_ignores_hands_and_follows_its_trigger():
    world = hall(GATE, 'kind = "trigger", at = [-4, 1, 0], size = [4, 2, 2], target = "gate"')
    press(world)
    assert not world.entity("gate").open and seen(world).notice == "It opens from elsewhere"
    run(world, 50, forward=-1)
    run(world, 600)
    assert world.entity("gate").openness == 1
    run(world, 60, strafe=1)
    run(world, 400)
    assert world.entity("gate").openness == 0


def test_a_switch_does_not_open_a_lock():
    world = hall(KEY, FAR_GATE + ', key = "red key"', SWITCH + ', target = "gate"')
    press(world)
    assert world.entity("switch").open and not world.entity("gate").open


@pytest.mark.parametrize("end", [(0, 3.1, 0), (5, 0.1, 0), (3, 2.1, -4)])
def test_a_lift_carries_its_rider_there_and_back(end):
    world = hall(LIFT.replace("[0, 3.1, 0]", str(list(end))), at=(0, 0.2, 0))
    states = run(world, 64)
    while world.entity("lift").openness < 1:
        states += run(world, 1)
    assert states[-1].position == pytest.approx((end[0], end[1] + 0.1, end[2]), abs=0.01)
    while world.openness:
        states += run(world, 1)
    assert states[-1].position == pytest.approx((0, 0.2, 0), abs=0.01)
    assert all(state.on_ground for state in states)


def test_jumping_on_a_rising_lift_neither_stops_it_nor_falls_through():
    world = hall(LIFT, at=(0, 0.2, 0))
    run(world, 1)
    for _ in range(150):
        height = run(world, 1, jump=True)[-1].position[1]
        assert height > 0.19 + 3 * world.entity("lift").openness
    assert world.entity("lift").openness == 1


def test_a_lift_turns_back_from_a_head_below_and_a_ceiling_above():
    hanging = 'kind = "lift", name = "lift", at = [0, 3, 0], to = [0, 0.1, 0]'
    world = hall(hanging)
    run(world, 1, use=True)
    lowest = 0
    for _ in range(300):
        assert run(world, 1)[-1].position == pytest.approx((0, 0, 0), abs=0.01)
        lowest = max(lowest, world.entity("lift").openness)
    assert 0.3 < lowest < 1.1 / 2.9 and world.openness == ()
    world = hall(LIFT.replace("3.1", "5.8"), at=(0, 0.2, 0))
    assert 4.1 < max(state.position[1] for state in run(world, 400)) <= 4.201


def test_a_wired_lift_waits_for_its_switch():
    world = hall(LIFT, SWITCH + ', target = "lift"', at=(0, 0.2, 0))
    assert run(world, 200)[-1].position[1] == pytest.approx(0.2, abs=0.01)
    press(world)
    assert run(world, 900)[-1].position[1] == pytest.approx(3.2, abs=0.01)


def test_the_goal_needs_its_key_and_the_next_round_locks_up_again():
    goal = 'kind = "goal", name = "exit", at = [0, 1, 0], key = "red key"'
    world = hall(KEY, GATE + ', key = "red key"', goal)
    run(world, 1)
    assert (world.winner, seen(world).notice) == (None, "Bring the red key")
    assert snapshot_of(world).goal == "Bring the red key to the exit"
    run(world, 40, forward=-1)
    run(world, 64, forward=1, use=True)
    assert world.winner == "ada" and not world.entity("gate").locked
    run(world, 7 * 64)
    assert world.winner is None and world.entity("gate").locked
    assert not (world.entity("gate").open or world.entity("red key").gone)


@pytest.mark.parametrize(
    ("terms", "health"), [("damage = 3", 70), ("damage = 41, once = true", 59)]
)
def test_a_trigger_deals_just_the_damage_that_it_states(terms, health):
    world = hall(f'kind = "trigger", at = [0, 0, 0], {terms}')
    assert run(world, 10 * 64)[-1].health == health


def test_what_has_no_name_is_called_by_its_kind():
    door, goal = (f'kind = "{kind}", key = "key-1", at = ' for kind in ("door", "goal"))
    world = hall('kind = "key", at = [-3, 1, 0]', door + "[1.5, 1, 0]", goal + "[8, 1, 8]")
    assert seen(world).notice == "Locked: it needs the key"
    run(world, 40, forward=-1)
    run(world, 64, forward=1, use=True)
    assert snapshot_of(world).goal == "Bring the key to the goal"
    assert snapshot_of(world).news == ("ada has the key", "ada unlocked the door")


@pytest.mark.parametrize(("at", "winner"), [((0, 0, 2.5), "ada"), ((2.5, 0, 0), None)])
def test_a_turned_goal_is_where_its_hoops_are(at, winner):
    world = hall('kind = "goal", at = [0, 1, 0], size = [6, 2, 1], yaw = 90', at=at)
    run(world, 1)
    assert world.winner == winner
