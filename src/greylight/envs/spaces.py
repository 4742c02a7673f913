"""What an agent sees and does, and how those map to a `Frame` and an `Input`."""

from typing import Any

import numpy as np
from gymnasium import spaces

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.scene.frame import Frame
from greylight.world.inputs import Input
from greylight.world.state import PLAYER_IDS, TICK_S

ACTIONS = ("forward", "strafe", "turn", "pitch", "jump", "fire", "use")
TURN_DEGREES_S = 240.0  # at full deflection: a half turn in three quarters of a second
PITCH_DEGREES_S = 120.0
FAR_M = 1_000.0  # the depth of the sky, since infinity ruins a network's sums
Observation = dict[str, Array]


def action_space() -> spaces.Box:
    return spaces.Box(-1.0, 1.0, (len(ACTIONS),), np.float32)


def observation_space(size: tuple[int, int]) -> spaces.Space[Any]:
    width, height = map(int, size)
    return spaces.Dict(
        {
            "image": spaces.Box(0, 255, (height, width, 3), np.uint8),
            "depth": spaces.Box(0.0, FAR_M, (height, width), np.float32),
            "ids": spaces.Box(0, PLAYER_IDS[-1], (height, width), np.int32),
        }
    )


def input_of(action: object) -> Input:
    """Each number is clamped. A button is held while its number is above 0."""
    try:
        numbers = np.asarray(action, np.float64)
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if numbers.shape != (len(ACTIONS),) or not np.isfinite(numbers).all():
        raise GreylightError(
            f"The action is {action!r:.80}. Give finite numbers for: {', '.join(ACTIONS)}."
        )
    forward, strafe, turn, pitch, jump, fire, use = numbers.clip(-1.0, 1.0).tolist()
    turn, pitch = turn * TURN_DEGREES_S * TICK_S, pitch * PITCH_DEGREES_S * TICK_S
    return Input(forward, strafe, turn, pitch, jump > 0, fire > 0, use > 0)


def observation_of(frame: Frame) -> Observation:
    """Arrays that are the agent's own to keep or change."""
    return {
        "image": np.array(frame.image),
        "depth": np.clip(frame.depth, 0.0, FAR_M, dtype=np.float32),
        "ids": np.array(frame.ids, np.int32),
    }
