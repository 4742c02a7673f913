"""One bot at one tick: all that its decisions go by."""

from math import sqrt

from greylight.arrays import Vec3
from greylight.level.dice import roll
from greylight.world.bots.atlas import Atlas
from greylight.world.bots.luck import DICE, Die
from greylight.world.live import Live
from greylight.world.navigation.paths import locate
from greylight.world.state import Player

THINK_TICKS = 8  # a bot looks about and decides eight times a second


class Moment:
    __slots__ = ("access", "atlas", "bars", "bot", "live", "polygon")

    def __init__(self, atlas: Atlas, live: Live, bot: Player) -> None:
        self.atlas, self.live, self.bot = atlas, live, bot
        self.bars = atlas.gates.bars(live, bot)
        self.access = atlas.access(self.bars)
        self.polygon = locate(atlas.mesh, bot.position, self.access.factors)
        """-1 off the mesh."""

    def roll(self, die: Die, lasting_ticks: int = 1) -> float:
        """The bot's own number for a decision, from 0 to 1, which stays the same for a while."""
        spell = (self.live.tick + 37 * self.bot.id) // lasting_ticks
        return roll(self.live.seed + (self.bot.id << 32), spell * DICE + die)

    def away_m(self, point: Vec3) -> float:
        """From the bot, seen from above."""
        x, z = point[0] - self.bot.position[0], point[2] - self.bot.position[2]
        return sqrt(x * x + z * z)
