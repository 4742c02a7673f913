"""Score, winning, and the next round. What was broken or marked stays so."""

from msgspec.structs import replace

from greylight.world import doors, spawning
from greylight.world.live import Live
from greylight.world.state import MAX_AMOUNT, TICKS_PER_S

PAUSE_TICKS = 6 * TICKS_PER_S  # between rounds: long enough to read the scores


def goal_of(live: Live) -> str:
    """How to win, in a few words. Someone walking a level alone is not told to score."""
    spoken = live.catalog.spoken
    ways = [
        (f"bring the {spoken(goal.key)} to" if goal.key else "reach") + f" the {spoken(goal.name)}"
        for goal in live.catalog.goals[:1]
    ]
    if live.game.score and len(live.players) > 1:
        ways.append(f"score {live.game.score} to win")
    text = " or ".join(ways)
    return text[:1].upper() + text[1:]


def score(live: Live, name: str, points: int) -> None:
    if live.winner is None:
        total = min(max(live.players[name].score + points, -MAX_AMOUNT), MAX_AMOUNT)
        if live.change(name, score=total).score >= live.game.score > 0:
            win(live, name)


def win(live: Live, name: str) -> None:
    if live.winner is None:
        live.winner, live.won_at = name, live.tick
        live.report("on_win", live.change(name, wins=live.players[name].wins + 1))


def step(live: Live) -> None:
    if live.winner is None or live.tick < live.won_at + PAUSE_TICKS:
        return
    live.round, live.winner, live.dark = live.round + 1, None, frozenset()
    live.unlocked.clear()
    live.spent.clear()
    live.taken.clear()
    for id in sorted(live.doors):
        doors.latch(live, live.catalog.by_id[id], False)
    live.report("on_round")
    for name in live.players:
        live.change(name, score=0, deaths=0, health=0)  # so that nobody takes up a spawn
    for name in live.players:
        spawning.respawn(live, name)
    for name, player in live.away.items():  # they come back to a spawn, like the dead
        live.away[name] = replace(player, score=0, deaths=0, health=0, keys=(), inside=())
