"""How far a pose drifts from ViZDoom's, when only the recorded actions are given.

python benchmarks/dynamics.py [--work out/dream-benchmark] [--maps 12] [--models DIR]

Each run starts from a true pose, on a map that was never trained on. Only the position can drift,
as a turn is the action itself. Doors do what they did in the recording.
Doom's opponents are solid, and no model here is told of them.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from dream import FIRST_SEED, HALF, recorded

import greylight as gl
from greylight.models.network import Network
from greylight.net.dynamics import STEPS, LearnedDynamics, axes_of, token_of, walls_near
from greylight.train.dream.dynamics import arrange
from greylight.world.collision import collision_of
from greylight.world.movement import RUN_M_S
from greylight.world.state import EYE_HEIGHT_M, TICK_S
from greylight.world.world import live_of

AFTER = (8, 32, 128)  # frames
STARTS = range(1, HALF, 32)


def alone(network, shard, moments, velocity):
    """The network's own poses, with no collision."""
    collision, fps, tokens, turning = collision_of(shard.level), shard.header.fps, [], 0.0
    place = np.array(moments[0].eye[::2])
    for now, then in pairwise(moments):
        arrange(collision, shard.level, now.snapshot)
        eye = place[0], now.eye[1], place[1]
        walls = walls_near(collision, eye, now.yaw)
        tokens.append(token_of(walls, now.yaw, then.action, velocity, turning))
        move = network.run(np.array([(tokens[:1] * STEPS + tokens)[-STEPS:]]))[0]
        velocity, turning = move @ axes_of(now.yaw) * RUN_M_S, then.action.turn * fps
        place = place + velocity / fps
        yield place


def in_world(steer, shard, moments, velocity):
    """As in play, from the true velocity. With no `steer`, by the engine alone."""
    world, (x, y, z) = gl.World(shard.level), moments[0].eye
    world.join("ada", at=(x, y - EYE_HEIGHT_M + 0.005, z))
    live = live_of(world)
    live.change("ada", yaw=moments[0].yaw, velocity=(float(velocity[0]), 0.0, float(velocity[1])))
    for number, moment in enumerate(moments[1:], 1):
        ticks = round(number / shard.header.fps / TICK_S) - world.tick
        turn = ((moment.yaw - world.player("ada").yaw + 180) % 360 - 180) / ticks
        inputs = {"ada": replace(moment.action, turn=turn, fire=False, use=False)}
        for _ in range(ticks):
            arrange(live.collision, shard.level, moment.snapshot)
            world.step(steer(world, inputs) if steer else inputs)
        yield np.array(world.player("ada").position[::2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--work", type=Path, default=Path("out/dream-benchmark"))
    parser.add_argument("--maps", type=int, default=12)
    parser.add_argument("--models", type=Path)
    given, errors = parser.parse_args(), defaultdict(list)
    network = Network("dynamics", ["steps"], given.models)
    for episode in recorded(given.work, range(FIRST_SEED, FIRST_SEED + given.maps), 2 * HALF + 1):
        for start in STARTS:
            shard = episode.shard
            before, *moments = (shard.moment(n) for n in range(start - 1, start + max(AFTER) + 1))
            run = shard, moments, np.subtract(moments[0].eye, before.eye)[::2] * shard.header.fps
            ways = {
                "The network alone": alone(network, *run),
                "The network, then collision": in_world(LearnedDynamics(given.models, print), *run),
                "The engine's own movement": in_world(None, *run),
            }
            for name, places in ways.items():
                apart = np.linalg.norm(
                    list(places) - np.array([m.eye[::2] for m in moments[1:]]), axis=1
                )
                errors[name].append(apart[np.subtract(AFTER, 1)])
    print(f"| Metres after so many frames: median, mean | {' | '.join(map(str, AFTER))} |")
    print("|---" * (len(AFTER) + 1) + "|")
    for name, runs in errors.items():
        cells = (f"{np.median(own):.2f}, {np.mean(own):.2f}" for own in np.transpose(runs))
        print(f"| {name} | {' | '.join(cells)} |")
    learned, engine = (np.mean(runs, 0) for runs in list(errors.values())[1:])
    return not (learned < engine).all()


if __name__ == "__main__":
    raise SystemExit(main())
