"""Chooses every bot's input for one tick."""

from collections.abc import Sequence

from greylight.level.value import Level
from greylight.world.bots.atlas import atlas_of
from greylight.world.bots.deciding import decide
from greylight.world.bots.fighting import aim_point
from greylight.world.bots.moment import THINK_TICKS, Moment
from greylight.world.bots.steering import steer
from greylight.world.inputs import Input
from greylight.world.live import Live
from greylight.world.mind import Mind
from greylight.world.state import EYE_HEIGHT_M, Player

_BLANK = Mind()
_DEAD = Input(), _BLANK


class Crew:
    """Holds only what follows from the level: all that a bot remembers is in its `Mind`."""

    def __init__(self, level: Level) -> None:
        self._atlas = atlas_of(level)

    def think(self, live: Live, bots: Sequence[Player]) -> list[tuple[Input, Mind]]:
        """Each bot's input and next mind, from the world as it is before the tick."""
        by_id, tick, chosen = {p.id: p for p in live.players.values()}, live.tick, []
        for bot in bots:
            if not bot.health:
                chosen.append(_DEAD)
                continue
            mind = bot.mind or _BLANK
            if not tick < mind.think_at <= tick + THINK_TICKS:
                mind = decide(Moment(self._atlas, live, bot), mind, by_id.get(mind.foe))
            chosen.append((_input(bot, mind, by_id.get(mind.foe)), mind))
        return chosen


def _input(bot: Player, mind: Mind, foe: Player | None) -> Input:
    (x, y, z), (vx, _, vz) = bot.position, bot.velocity
    to_x, _, to_z = mind.goto or bot.position
    eye_y, miss_yaw, miss_pitch = y + EYE_HEIGHT_M, 0.0, 0.0
    if mind.look is not None:
        look_x, look_y, look_z = mind.look
    elif foe is not None:
        (look_x, look_y, look_z), (miss_yaw, miss_pitch) = aim_point(foe), mind.miss
    else:
        look_x, look_y, look_z = to_x, eye_y, to_z
    forward, strafe, turn, pitch, is_settled = steer(
        to_x - x, to_z - z, mind.pace, vx, vz, bot.yaw, bot.pitch,
        look_x - x, look_y - eye_y, look_z - z, miss_yaw, miss_pitch,
    )  # fmt: skip
    return Input(forward, strafe, turn, pitch, mind.jump, mind.fire and is_settled, mind.use)
