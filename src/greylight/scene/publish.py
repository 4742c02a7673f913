"""From a world to the snapshot that drawing reads."""

from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world import using
from greylight.world.live import Live
from greylight.world.rounds import goal_of
from greylight.world.state import Player
from greylight.world.world import World, live_of

NEWS_TICKS = 5 * 64
PLAIN_KEY = (1.0, 0.58, 0.03)  # for a key that names no colour


def snapshot_of(world: World) -> Snapshot:
    """All that shows at this tick. `marks` is the same object until a mark is added."""
    live = live_of(world)
    gone = live.gone()
    return Snapshot(
        tick=live.tick,
        broken=(live.broken | live.dark) - gone,
        openness=world.openness,
        players=tuple([_pose(live, player) for player in live.players.values()]),
        marks=live.marks.pages,
        gone=gone,
        news=tuple(news.text for news in live.news if live.tick - news.tick <= NEWS_TICKS),
        winner=live.winner,
        goal=goal_of(live),
        holes=live.holes,
    )


def _pose(live: Live, p: Player) -> PlayerPose:
    prompt, refusal = using.hint(live, p)
    keys = tuple(live.catalog.by_id[id].color or PLAIN_KEY for id in p.keys)
    return PlayerPose(
        p.name, p.id, p.position, p.eye, p.yaw, p.pitch,
        p.color, p.velocity, p.on_ground, p.stride, p.alive,
        p.shot_at, p.hurt_at, p.died_at, p.score, p.deaths,
        p.health, p.ammo, keys, p.hit_at,
        prompt, p.notice if live.tick < p.notice_until else refusal,
    )  # fmt: skip
