"""Whether anything that a view shows can have changed between two ticks."""

import math
from dataclasses import replace

import numpy as np

from greylight.looks.hud.layout import HIT_TICKS, KICK_TICKS, WOUND_TICKS
from greylight.scene.figure.stance import in_motion
from greylight.scene.poses import FIGURE_REACH_M
from greylight.scene.snapshot import PlayerPose
from greylight.web.picture import Shot


def same_view(a: Shot, b: Shot) -> bool:
    """Whether only time has passed, or players have moved out of sight."""
    return same_setting(a, b) and (
        a.snapshot.players == b.snapshot.players
        or (_standings(a) == _standings(b) and _figures(a) == _figures(b))
    )


def same_setting(a: Shot, b: Shot) -> bool:
    """Whether only the time, the players and what the budget takes away differ."""
    snapshot = replace(a.snapshot, tick=b.snapshot.tick, players=b.snapshot.players)
    return replace(a, snapshot=snapshot, size=b.size, network_every=b.network_every) == b


def is_animated(shot: Shot) -> bool:
    """Whether the HUD or a figure in sight may look different at a later tick."""
    tick = shot.snapshot.tick
    own = next(pose for pose in shot.snapshot.players if pose.name == shot.player)
    hud_until = max(own.shot_at + KICK_TICKS, own.hit_at + HIT_TICKS, own.hurt_at + WOUND_TICKS)
    if tick <= hud_until or not own.alive:  # the dead see a countdown
        return True
    is_any_moving = any(in_motion(pose, tick) for pose in shot.snapshot.players)
    return is_any_moving and any(in_motion(pose, tick) for pose in _figures(shot))


def _standings(shot: Shot) -> list[tuple[str, int]]:
    """The HUD gives the viewer's place among all players, seen or not."""
    return [(pose.name, pose.score) for pose in shot.snapshot.players]


def _figures(shot: Shot) -> list[PlayerPose]:
    """The viewer, and what shows of each other player who is near enough to the view's sides."""
    across, up = shot.camera.half_extent(*shot.size)
    players = shot.snapshot.players
    feet = (
        np.array([pose.position for pose in players]) - shot.camera.position
    ) @ shot.camera.axes.T
    beside_m = (abs(feet[:, 0]) - across * feet[:, 2]) / math.hypot(1, across)
    above_m = (abs(feet[:, 1]) - up * feet[:, 2]) / math.hypot(1, up)
    near = np.maximum(np.maximum(beside_m, above_m), -feet[:, 2]) <= FIGURE_REACH_M
    return [
        pose if pose.name == shot.player else replace(pose, prompt="", notice="", ammo=None)
        for pose, is_near in zip(players, near, strict=True)
        if is_near or pose.name == shot.player
    ]
