"""A rules file: whoever is alone on the hill scores, and the first to ten wins the round.

    greylight play vault --bots 3 --rules examples/king_of_the_hill.py

It needs a trigger named "hill". All that it remembers is in `game.state`, so it is saved, hashed
and replayed with the rest of the world.
"""

TICKS_FOR_A_POINT = 3 * 64
JACKPOT_CHANCE = 0.25


def on_start(game):
    game.state = {"king": None, "ticks": 0}


def on_join(game, player):
    game.say("Hold the terrace alone to score", to=player)


def on_tick(game):
    climbers = game.inside("hill")
    king = climbers[0].name if len(climbers) == 1 else None
    if king != game.state["king"]:
        game.state = {"king": king, "ticks": 0}
        if king is not None:
            game.say(f"{king} holds the hill")
    elif king is not None:
        game.state["ticks"] += 1
        if game.state["ticks"] % TICKS_FOR_A_POINT == 0:
            game.score(king)


def on_break(game, player, entity):
    if player is not None and entity.kind == "prop" and game.random() < JACKPOT_CHANCE:
        game.give(player, health=25, ammo=25)
        game.say("There were supplies in it", to=player)
