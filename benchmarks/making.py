"""Whether what `greylight new` makes can be finished, and how true its traces are.

    python benchmarks/making.py [--seeds N] [--plans N]

Every level is loaded from its text and must pass `greylight info`'s reach check with nothing cut
off. A bot alone must then win it. The baseline for a trace is the plan that was drawn. The exit
status is 1 if a level fails, or a kind of picture is traced below its target.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import mean, median
from time import process_time

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.level.making.brief import Brief
from greylight.level.making.design import Design, design
from greylight.level.making.sentence import read_sentence
from greylight.level.making.text import level_text
from greylight.level.making.tracing.trace import trace
from greylight.materials.prompt import parse_prompt
from greylight.world.navigation.reach import survey
from greylight.world.state import TICK_S

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drawn_plans import HANDS, score, width_of

SENTENCES = (
    "a mossy dungeon with eight rooms and a locked vault",
    "a huge dark factory with three lifts, two pits and a secret room",
    "a bright villa with a courtyard, a tall tower and four keys, for twelve players",
    "a rainy neon city with tiny rooms, low ceilings and many doors",
    "a flat temple of two rooms, with no pillars or beams",
    "a castle with a locked arena, a hidden library, a locked tower and huge rooms",
    "twenty rooms with lots of loops",
    "one room",
)
GAME_S = 600
UNSEEN = 200  # the first plan's seed: the tracer was tuned on lower ones
LEAST_IOU, LEAST_EXACT = 0.9, 0.8


def play(made: Design, label: str) -> tuple[bool, float | None]:
    """Whether all is in reach, and the seconds that a bot takes to win."""
    level = level_from_text(level_text(made), label)
    walking = survey(level)
    faults = [*walking.unreachable_entities, *walking.unreachable_areas]
    world = gl.World(level)
    world.join("bot", bot=True)
    while world.winner is None and world.tick * TICK_S < GAME_S:
        world.step()
    if faults or not walking.complete or not world.winner:
        print(f"{label}: won by {world.winner}; out of reach: {faults}", file=sys.stderr)
    return walking.complete and not faults, world.tick * TICK_S if world.winner else None


def grown(sentence: str, seeds: int) -> bool:
    brief = read_sentence(sentence, lambda text: parse_prompt(text, False)).brief
    start = process_time()
    designs = [design(brief, seed) for seed in range(seeds)]
    cost_ms = 1000 * (process_time() - start) / seeds
    games = [play(made, f"{sentence!r}, seed {seed}") for seed, made in enumerate(designs)]
    wins = [seconds for _, seconds in games if seconds is not None]
    print(
        f"| {sentence or '(none)'} | {seeds} | {sum(sound for sound, _ in games)} | {len(wins)} "
        f"| {median(wins or [0]):.0f} s | {min(made.layout.loops for made in designs)} "
        f"| {cost_ms:.0f} ms |",
        flush=True,
    )
    return all(sound for sound, _ in games) and len(wins) == seeds


def traced(hand: str, plans: int, file: Path) -> bool:
    scores, games = [], []
    for seed in range(UNSEEN, UNSEEN + plans):
        plan, data = HANDS[hand](seed)
        file.write_bytes(data)
        layout = trace(file, width_of(plan)).layout
        scores.append(score(plan, layout))
        games.append(play(design(Brief(), seed, layout), f"{hand}, seed {seed}"))
    iou, exact = mean(s.iou for s in scores), sum(s.rooms and s.links for s in scores)
    finished = sum(sound and seconds is not None for sound, seconds in games)
    print(
        f"| {hand} | {plans} | {iou:.3f} | {exact} | {sum(s.pillars for s in scores)} "
        f"| {mean(s.corners for s in scores):.2f} | {finished} |",
        flush=True,
    )
    return iou >= LEAST_IOU and exact >= LEAST_EXACT * plans and finished == plans


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="a sentence; 5 times that with none")
    parser.add_argument("--plans", type=int, default=6, help="of each kind of picture")
    arguments, met = parser.parse_args(), []
    if arguments.seeds:
        print(
            "| Sentence | Levels | All in reach | Won by a bot | In | Fewest loops | Making one |"
        )
        print("|---" * 7 + "|")
        met += [grown(text, arguments.seeds * (1 if text else 5)) for text in ("", *SENTENCES)]
    if arguments.plans:
        print("\n| Picture | Plans | IoU | Rooms and links | Pillars | Corners | Finished |")
        print("|---" * 7 + "|")
        with tempfile.TemporaryDirectory() as folder:
            met += [traced(hand, arguments.plans, Path(folder) / "plan") for hand in HANDS]
    sys.exit(0 if all(met) else 1)
