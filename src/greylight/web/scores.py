"""The scoreboard that a page shows on Tab."""

from greylight.scene.colors import player_color
from greylight.scene.snapshot import Snapshot
from greylight.web.protocol import Score, Scores


def scores_of(snapshot: Snapshot) -> Scores:
    ranked = sorted(snapshot.players, key=lambda pose: (-pose.score, pose.deaths))
    rows = tuple(Score(p.name, _css(p.color), p.score, p.deaths) for p in ranked)
    return Scores(snapshot.goal, snapshot.winner, rows)


def _css(color: int) -> str:
    return "color(srgb-linear {:.4f} {:.4f} {:.4f})".format(*player_color(color))
