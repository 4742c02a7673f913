"""Small clouds of splats."""

import numpy as np
from scipy.spatial.transform import Rotation

import greylight as gl
from greylight.splats.files import write_splats
from greylight.splats.harmonics import COUNTS
from greylight.splats.value import Splats, joined


def random_splats(count, degree=0, seed=0):
    """Within a metre of the origin along each axis."""
    rng = np.random.default_rng(seed)
    rotations = rng.normal(size=(count, 4))
    return Splats(
        rng.uniform(-1, 1, (count, 3)),
        rng.uniform(0.02, 0.2, (count, 3)),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        rng.uniform(0.1, 0.95, count),
        rng.uniform(0.1, 0.9, (count, 3)),
        rng.normal(0, 0.05, (count, COUNTS[degree], 3)),
    )


def sheet(corner, along, across, color, spacing=0.1):
    """A flat rectangle of opaque splats. `along` and `across` are its sides, at right angles."""
    sides = np.array([along, across], float)
    lengths = np.linalg.norm(sides, axis=1)
    u, v = np.meshgrid(*(np.linspace(0, 1, round(n / spacing) + 1) for n in lengths))
    axes = sides / lengths[:, None]
    turn = Rotation.from_matrix(np.column_stack([*axes, np.cross(*axes)]))
    one = (0.7 * spacing, 0.7 * spacing, 0.002), turn.as_quat()[[3, 0, 1, 2]], 0.95, color
    rest = (np.repeat([value], u.size, axis=0) for value in one)
    return Splats(
        corner + np.stack([u.ravel(), v.ravel()], 1) @ sides, *rest, np.zeros((u.size, 0, 3))
    )


FLOOR, WALL = (0.2, 0.6, 0.2), (0.8, 0.3, 0.2)


def yard():
    """12 m by 6 of floor, with a wall right across it at x = 0."""
    floor = sheet((-6, 0, -3), (12, 0, 0), (0, 0, 6), FLOOR)
    return joined([floor, sheet((0, 0, -3), (0, 4, 0), (0, 0, 6), WALL)])


SPAWN = '[[entity]]\nkind = "spawn"\nat = [-3, 0.1, 0]\nyaw = 90\n'


def level_with(folder, splats, keys="", rest=SPAWN):
    """`keys` go in the cloud's table."""
    write_splats(splats, folder / "scan.ply")
    text = f'format = 1\nstyle = "clay"\n[[splats]]\nfile = "scan.ply"\n{keys}\n{rest}'
    (folder / "level.toml").write_text(text)
    return gl.load_level(folder / "level.toml")
