"""The conditionings of other world models, to measure ours against.

`columns` is MultiGen's: one ray for each column, the action and the last frames. `frames` is
GameNGen's: only the action and the last frames.
"""

from collections.abc import Sequence

import numpy as np

from greylight.arrays import Array
from greylight.looks.dream import cards
from greylight.looks.dream.casting import HALF_NEAR_M, NEARNESS
from greylight.looks.dream.guide import Guider, lens_of, to_screen
from greylight.looks.dream.inputs import Inputs
from greylight.scene.moment import Moment
from greylight.world.state import BODY

RIVAL_FEATURES = 12
TURN_SCALE = 10.0  # degrees


def _columns(guider: Guider, moment: Moment, fov: float, size: tuple[int, int]) -> Array:
    """(W, 2): the disparity along the picture's middle row, and whether it is a player's."""
    lens = lens_of(moment.camera(fov), (size[0], 1), (size[0], 1))
    guide = guider.cast(moment.snapshot, lens, (size[0], 1), None, 0)
    columns = np.pad(guide.canvas.features[0, :, NEARNESS, None], ((0, 0), (0, 1)))
    matrix, middles = to_screen(lens), np.arange(size[0]) + 0.5
    for player in moment.snapshot.players:
        x, _, depth = matrix @ np.subtract(player.eye, lens.eye)
        if player.alive and depth > cards.NEAREST_M:
            nearness = HALF_NEAR_M / (HALF_NEAR_M + depth)
            across = np.abs(middles * depth - x) * np.linalg.norm(lens.across) < BODY.radius
            columns[across & (columns[:, 0] < nearness)] = nearness, 1
    return columns


def rival_inputs(
    guider: Guider | None, moment: Moment, fov: float, size: tuple[int, int],
    pictures: Sequence[Array], context: int, chance: np.random.Generator,
) -> Inputs:  # fmt: skip
    """With a `guider`, it has columns. There are no surfaces to key the noise to."""
    (width, height), act = size, moment.action
    features = np.zeros((height, width, RIVAL_FEATURES), np.float32)
    turns = act.turn / TURN_SCALE, act.pitch / TURN_SCALE
    features[..., :7] = act.forward, act.strafe, *turns, act.jump, act.fire, act.use
    features[..., 7] = np.linspace(-1, 1, width)
    features[..., 8] = rows = np.linspace(-1, 1, height)[:, None]
    if guider:
        features[..., 9:11] = columns = _columns(guider, moment, fov, size)
        # A row's height above the eye where it meets the wall, which is slow to learn from parts.
        features[..., 11] = np.tanh(rows * (1 / np.maximum(columns[:, 0], 1e-3) - 1))
    history = np.zeros((height, width, context, 4), np.float32)
    for age, picture in zip(range(context), reversed(pictures), strict=False):
        history[:, :, age, :3], history[:, :, age, 3] = picture[..., :3], 1
    noise = chance.standard_normal((height, width, 3), np.float32)
    return Inputs(features, history.reshape(height, width, -1), noise)
