"""A view with one of all that may come into a game, so that drawing it compiles what they need."""

from dataclasses import replace

from greylight.web.picture import Shot
from greylight.world import marks
from greylight.world.state import PLAYER_IDS, Mark

MARK_AHEAD_M = 0.2  # nearer than a wall can be
FIGURE_AHEAD_M = 0.8


def rehearsal(shot: Shot) -> Shot:
    """The shot with a bullet mark and another player, firing, right before the camera."""
    snapshot, ahead = shot.snapshot, shot.camera.axes[2]
    own = next(pose for pose in snapshot.players if pose.name == shot.player)
    feet, eye, spot = (
        tuple((ahead * metres + start).tolist())
        for start, metres in (
            (own.position, FIGURE_AHEAD_M),
            (own.eye, FIGURE_AHEAD_M),
            (own.eye, MARK_AHEAD_M),
        )
    )
    other = replace(own, name="", id=PLAYER_IDS[-1], position=feet, eye=eye, shot_at=snapshot.tick)
    mark = Mark(0, spot, tuple((-ahead).tolist()))
    snapshot = replace(snapshot, players=(own, other), marks=(marks.packed(mark),))
    return replace(shot, snapshot=snapshot)
