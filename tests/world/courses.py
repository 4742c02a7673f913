"""Corridors along +x, from a spawn to a goal, with one thing in the way."""

from greylight.level.levelfile import level_from_text

FLAT = ((0, 20, 0),)
CLIFF = ((0, 10, 0), (10, 20, 4))
DOOR = 'kind = "door", name = "gate", at = [10, 4.5, 0], size = [0.2, 9, 6]'
WALL = 'kind = "wall", name = "wall", at = [10, 4.5, 0], size = [0.3, 9, 6]'
LIFT = 'kind = "lift", name = "lift", at = [8.95, 0.1, 0], to = [8.95, 3.9, 0]'
LIFT_ON_TOP = 'kind = "lift", name = "lift", at = [8.95, 3.9, 0], to = [8.95, 0.1, 0]'
LOCKED = DOOR + ', key = "key"'


def key(x, y=1):
    return f'kind = "key", name = "key", at = [{x}, {y}, 2]'


def switch(x, target="gate", y=1.3, z=2.9, more=""):
    return (
        f'kind = "switch", name = "switch {x} {y}", at = [{x}, {y}, {z}], target = "{target}"{more}'
    )


def trigger(x, size, more, y=1, z=0):
    return f'kind = "trigger", name = "patch {x}", at = [{x}, {y}, {z}], size = {size}, {more}'


def course(*entities, floors=FLAT, game="", goal=""):
    """Each floor is (from x, to x, height), 6 m wide. Each entity is the inside of a TOML table."""
    rooms = "".join(
        f"{{ outline = [[{a}, -3], [{b}, -3], [{b}, 3], [{a}, 3]], floor = {y}, ceiling = 9 }},\n"
        for a, b, y in floors
    )
    ends = [f'kind = "spawn", at = [1, {floors[0][2]}, 0]']
    if goal is not None:
        ends += [f'kind = "goal", name = "exit", at = [18.5, {floors[-1][2] + 1}, 0]{goal}']
    rows = "".join(f"{{ {entity} }},\n" for entity in (*ends, *entities))
    return level_from_text(f"room = [\n{rooms}]\nentity = [\n{rows}]\n[game]\n{game}", "course")


def pit(width, far=0):
    return (0, 8, 0), (8, 8 + width, -5), (8 + width, 20, far)


WINNABLE = {
    "a door": lambda: course(DOOR),
    "a locked door": lambda: course(LOCKED, key(4)),
    "a key to jump for": lambda: course(LOCKED, key(4, 3.1)),
    "a key in a crate": lambda: course(
        LOCKED, key(5), 'kind = "prop", at = [5, 1, 2], size = 2, health = 60'
    ),
    "a key to bring": lambda: course(key(4), goal=', key = "key"'),
    "a switch": lambda: course(DOOR, switch(3)),
    "a switch behind a locked door": lambda: course(
        LOCKED, key(4), switch(12, "last"), DOOR.replace("gate", "last").replace("[10", "[15")
    ),
    "a timed door": lambda: course(DOOR, trigger(3, 1, 'target = "gate"', z=2)),
    "a door that opens by itself": lambda: course(DOOR, trigger(10, [3, 2, 6], 'target = "gate"')),
    "a wall": lambda: course(WALL),
    "a wall and no ammunition": lambda: course(
        WALL, 'kind = "ammo", at = [3, 0.2, 2]', game="ammo = 0"
    ),
    "a wall to blast": lambda: course(WALL + ", health = 100000", switch(3, "wall")),
    "a lift": lambda: course(LIFT, floors=CLIFF),
    "a lift to call": lambda: course(LIFT_ON_TOP, floors=CLIFF),
    "a lift with a switch": lambda: course(LIFT, switch(9.9, "lift", z=1.4), floors=CLIFF),
    "a lift with a trigger": lambda: course(LIFT, trigger(9, 1, 'target = "lift"'), floors=CLIFF),
    "a lift to call with a trigger": lambda: course(
        LIFT_ON_TOP, trigger(6.5, 1, 'target = "lift"'), floors=CLIFF
    ),
    "a lift to call with a switch": lambda: course(
        LIFT_ON_TOP, switch(9.9, "lift", z=1.4), floors=CLIFF
    ),
    "a ferry": lambda: course(
        'kind = "lift", at = [9.05, -0.1, 0], to = [14.95, -0.1, 0]', floors=pit(8)
    ),
    "a bridge that slides out": lambda: course(
        'kind = "door", name = "gate", at = [5, -0.12, 0], size = [6, 0.2, 2], slide = [1, 0, 0]',
        switch(3),
        floors=pit(6),
    ),
    "a ledge": lambda: course(floors=((0, 10, 0), (10, 20, 1))),
    "a fence": lambda: course('kind = "prop", at = [10, 0.45, 0], size = [0.05, 0.9, 6]'),
    "a drop": lambda: course(floors=((0, 10, 4), (10, 20, 0))),
    "a narrow gap": lambda: course(floors=pit(1.2)),
    "a wide gap": lambda: course(floors=pit(2.8)),
    "a slot": lambda: course(
        'kind = "prop", at = [10, 4.5, -1.4], size = [1, 9, 3.26]',
        'kind = "prop", at = [10, 4.5, 1.95], size = [1, 9, 2.04]',
    ),
    "slime all across": lambda: course(trigger(10, [2, 0.4, 6], "damage = 20", y=0)),
}  # fmt: skip
