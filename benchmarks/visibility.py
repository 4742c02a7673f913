"""Is the opponent in the picture exactly when geometry says so?

python benchmarks/visibility.py [--views 1000] [--looks classic neural] [--seed 0]

Two players join a generated level at random places, and run, jump and turn for a moment. Each door
is shut, open or part way. Views are drawn at random until each kind in `KINDS` has its share.

Geometry says yes if any of thousands of points on the opponent's figure lies in the field of view
with no triangle between it and the eye. That is decided by ray casts on the CPU, with no pixel grid
and none of the renderer's culling or depth. So a sliver thinner than a pixel counts as in sight.

The picture is read twice. By `ids`: some pixel has the opponent's id. By `image`: some pixel of the
finished picture changes clearly when the opponent wears another colour.
"""

import argparse
import math
from collections import Counter
from dataclasses import replace
from itertools import count, cycle, islice

import numpy as np
from rich.progress import track

import greylight as gl
from greylight.geometry.bvh import Bvh
from greylight.level.generator import generate
from greylight.level.value import merged
from greylight.looks.renderer import LOOKS
from greylight.scene.faces import face_normals
from greylight.scene.figure.body import body
from greylight.scene.figure.rig import bones_of, points_of, present_triangles
from greylight.scene.publish import snapshot_of

SIZE = (640, 360)
TARGET = 0.99
KINDS = ("in full view", "partly hidden", "hidden") * 3 + ("out of frame",)
VIEWS_A_LEVEL = 20
TRIES_A_VIEW = 400  # a level that offers no such view in so many leaves it to the next
POINTS = 6000
CLEAR_CHANGE = 8  # of 255, in some channel
HALF_WIDTH = math.tan(math.radians(90 / 2))  # of a player's view, a metre ahead


def obstacles(level, openness):
    """All that cannot be seen through, with each door where it now is."""
    shifts = {e.id: np.multiply(e.slide, dict(openness).get(e.id, 0.0)) for e in level.entities}
    nodes = []
    for node in level.nodes:
        if node.visible and node.mesh.material.alpha_mode != "blend":
            transform = node.transform.copy()
            transform[:, 3] += shifts.get(node.id, 0.0)
            nodes.append(replace(node, transform=transform))
    return Bvh(*merged(nodes))


def surface_points(pose, tick, number, rng):
    """Points spread evenly over a figure, in the world."""
    corners = points_of(bones_of([pose], tick))[0].astype(float) + pose.position
    triangles = body().triangles[present_triangles([pose], tick)[0]]
    areas = face_normals(corners, triangles)[1]
    chosen = triangles[rng.choice(len(areas), number, p=areas / areas.sum())]
    return np.einsum("nc,ncx->nx", rng.dirichlet((1, 1, 1), number), corners[chosen])


def kind_of(viewer, points, bvh, size):
    yaw, pitch = math.radians(viewer.yaw), math.radians(viewer.pitch)
    right = np.array([math.cos(yaw), 0, math.sin(yaw)])
    ahead = np.array([math.sin(yaw), math.tan(pitch), -math.cos(yaw)]) * math.cos(pitch)
    ways = points - viewer.eye
    reach = ways @ ahead * HALF_WIDTH
    framed = np.abs(ways @ right) <= reach
    framed &= np.abs(ways @ np.cross(right, ahead)) <= reach * size[1] / size[0]
    if not framed.any():
        return "out of frame"
    ways = ways[framed]
    seen = np.count_nonzero(bvh.cast(viewer.eye, ways).distance > np.linalg.norm(ways, axis=1))
    return "hidden" if not seen else "in full view" if seen == len(points) else "partly hidden"


def floor_points(level, rng):
    corners, triangles = merged([n for n in level.nodes if n.surface_class in ("floor", "stair")])
    normals, areas = face_normals(corners, triangles)
    odds = areas * (normals[:, 1] > 0.9)
    while True:
        triangle = triangles[rng.choice(len(odds), p=odds / odds.sum())]
        yield rng.dirichlet((1, 1, 1)) @ corners[triangle]


def meeting(world, floors, rng):
    """A snapshot of two players at random, the first looking roughly at the second; or None."""
    here, there = next(floors), next(floors)
    toward = there + (0, 1.2, 0) + rng.normal(0, (0.5, 0.12, 0.5)) * np.linalg.norm(there - here)
    try:
        world.join("viewer", at=tuple(here), toward=tuple(toward))
        world.join(
            "opponent", at=tuple(there), toward=tuple(there + rng.normal(0, 3, 3) + (0, 1.6, 0))
        )
        moves = gl.Input(*rng.integers(-1, 2, 2).tolist(), jump=bool(rng.random() < 0.2))
        for _ in range(rng.integers(2, 24)):
            world.step({"opponent": moves})
        snapshot = snapshot_of(world)
    except gl.GreylightError:  # no room to stand there
        snapshot = None
    for player in world.players:
        world.leave(player.name)
    # Players pass through each other, and one who is inside another is not drawn.
    apart = snapshot and math.dist(*(player.position for player in snapshot.players)) > 1.0
    return snapshot if apart else None


def views(seed, size):
    """Without end: a level, a snapshot in it, and what geometry says of that."""
    rng, kinds = np.random.default_rng(seed), cycle(KINDS)
    wanted = next(kinds)
    for number in count(1000 * seed):
        level = generate(number, glossy=True)
        world, floors = gl.World(level), floor_points(level, rng)
        for _ in range(VIEWS_A_LEVEL):
            shares = (
                (d.id, float(rng.choice([0, 1, rng.random()]))) for d in level.of_kind("door")
            )
            openness = tuple(item for item in shares if item[1])
            bvh = obstacles(level, openness)
            for snapshot in filter(
                None, (meeting(world, floors, rng) for _ in range(TRIES_A_VIEW))
            ):
                viewer, opponent = snapshot.players
                points = surface_points(opponent, snapshot.tick, POINTS, rng)
                if kind_of(viewer, points, bvh, size) == wanted:
                    yield level, replace(snapshot, openness=openness), wanted
                    wanted = next(kinds)
                    break
            else:
                break


def readings(renderer, snapshot):
    """Whether the opponent is in the viewer's picture, read each way."""
    viewer, opponent = snapshot.players
    recolored = replace(snapshot, players=(viewer, replace(opponent, color=opponent.color + 1)))
    frame, other = (renderer.draw(state, player=viewer.name) for state in (snapshot, recolored))
    assert frame.look == renderer.look, renderer.warnings
    change = np.abs(frame.image.astype(int) - other.image).max()
    return {"ids": bool((frame.ids == opponent.id).any()), "image": bool(change >= CLEAR_CHANGE)}


def measure(cases, looks, size):
    """How many views there were of each kind, and the wrong ones by look, reading and kind."""
    kinds, wrong, renderer, drawn = Counter(), Counter(), None, None
    for level, snapshot, kind in cases:
        if level is not drawn:
            if renderer:
                renderer.close()
            renderer, drawn = gl.Renderer(level, size), level
        kinds[kind] += 1
        for renderer.look in looks:
            for reading, shows in readings(renderer, snapshot).items():
                wrong[renderer.look, reading, kind] += shows != (kind in KINDS[:2])
    if renderer:
        renderer.close()
    return kinds, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--views", type=int, default=1000)
    parser.add_argument("--looks", nargs="+", choices=LOOKS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    looks, total = arguments.looks or ("classic", "neural"), max(arguments.views, 1)
    cases = track(islice(views(arguments.seed, SIZE), total), "Drawing", total, transient=True)
    kinds, wrong = measure(cases, looks, SIZE)
    print(f"{total} views: " + ", ".join(f"{number} {kind}" for kind, number in kinds.items()))
    met = True
    for look in looks:
        for reading in ("ids", "image"):
            missing, extra = (
                sum(wrong[look, reading, kind] for kind in group)
                for group in (KINDS[:2], ("hidden", "out of frame"))
            )
            share = 1 - (missing + extra) / total
            met &= share >= TARGET
            print(
                f"  {look:8} by {reading:6} {share:7.2%} right   {missing} in sight but not shown"
                f"   {extra} shown but out of sight   {'met' if share >= TARGET else 'MISSED'}"
            )
    return not met


if __name__ == "__main__":
    raise SystemExit(main())
