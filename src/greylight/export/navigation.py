"""The bots' navigation mesh as a glTF of its own: welded triangles, and the links between them."""

import numpy as np

from greylight.arrays import Array
from greylight.export.glb import Glb, Json
from greylight.level.gltf.extras import OWN_KEY
from greylight.level.value import Level
from greylight.scene.joins import components
from greylight.world.navigation.leaps import DROP, JUMP
from greylight.world.navigation.mesh import HEIGHT, LEAP, SOURCE, TARGET, NavMesh
from greylight.world.navigation.squares import CELL_M, SIDE, SLOPE_X, SLOPE_Z
from greylight.world.sliding import STEP_M
from greylight.world.state import BODY

NODE_NAME = "navigation-navmesh"  # Godot makes a NavigationMesh of what ends so
_KINDS = {DROP: "drop", JUMP: "jump"}


def navigation_glb(level: Level, mesh: NavMesh) -> bytes:
    glb, (positions, triangles) = Glb(), welded_floor(mesh)
    agent = {"radius": BODY.radius, "height": BODY.height, "step": STEP_M}
    notes = {"agent": agent, "complete": mesh.complete, "links": _links(level, mesh)}
    primitive = {
        "attributes": {"POSITION": glb.attribute(positions.astype(np.float32), bounded=True)},
        "indices": glb.indices(triangles),
    }
    index = glb.add("meshes", {"name": "navigation", "primitives": [primitive]})
    node = glb.add("nodes", {"name": NODE_NAME, "mesh": index, "extras": {OWN_KEY: notes}})
    glb.json["scene"] = glb.add("scenes", {"nodes": [node]})
    return glb.packed()


def welded_floor(mesh: NavMesh) -> tuple[Array, Array]:
    """(V, 3) and (T, 3). Engines join polygons only by a shared edge, so each rectangle gets a
    corner wherever a portal ends, and the corners on a portal's two sides are one."""
    walks, count = _walks(mesh, both_ways=True), len(mesh.bounds)
    sides = mesh.links[walks][:, [SOURCE, TARGET]].T.repeat(2, axis=1)
    ends = mesh.ends[walks].reshape(-1, 2)
    corners = mesh.bounds[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
    owners = np.concatenate([*sides, np.arange(count).repeat(4)])
    cells = np.round(np.vstack([ends, ends, corners]) / CELL_M).astype(np.int64)
    rows, inverse = np.unique(np.column_stack([owners, cells]), axis=0, return_inverse=True)
    one, other = inverse.ravel()[: 2 * len(ends)].reshape(2, -1)
    vertex = components(len(rows), one, other)[1]
    owner, plan = rows[:, 0], rows[:, 1:] * CELL_M
    offsets = plan - mesh.middles[owner][:, ::2]
    heights = mesh.bounds[owner, HEIGHT] + (offsets * _slopes(mesh)[owner]).sum(1)
    points = np.column_stack([plan[:, 0], heights, plan[:, 1]])
    shared = np.stack([np.bincount(vertex, part) / np.bincount(vertex) for part in points.T], -1)

    ring = vertex[np.lexsort([-np.arctan2(offsets[:, 1], offsets[:, 0]), owner])]  # faces up
    sizes = np.bincount(owner)
    starts = np.cumsum(sizes) - sizes
    following = np.arange(len(ring)) + 1
    following[starts + sizes - 1] = starts
    fanned = sizes > 4  # about the middle, as three corners may be in line
    fans = np.column_stack([len(shared) + np.cumsum(fanned)[owner] - 1, ring, ring[following]])
    quads = ring[starts[~fanned, None] + (0, 1, 2, 0, 2, 3)].reshape(-1, 3)
    return np.vstack([shared, mesh.middles[fanned]]), np.vstack([quads, fans[fanned[owner]]])


def _slopes(mesh: NavMesh) -> Array:
    """(P, 2). Only a wide square knows its floor's."""
    first = np.unique(mesh.owner, return_index=True)[1]
    is_alone = (np.bincount(mesh.owner) == 1) & (mesh.squares.cells[first, SIDE] > 1)
    return mesh.squares.feet[first][:, [SLOPE_X, SLOPE_Z]] * is_alone[:, None]


def _walks(mesh: NavMesh, both_ways: bool) -> Array:
    """Indices of links."""
    walks = np.flatnonzero(mesh.links[:, LEAP] < 0)
    source, target = mesh.links[walks][:, [SOURCE, TARGET]].astype(np.int64).T
    returns = np.isin(source << 32 | target, target << 32 | source)
    return walks[returns == both_ways]


def _links(level: Level, mesh: NavMesh) -> list[Json]:
    """The ways that go only from `start` to `end`."""
    lifts = {lift.id: lift.name for lift in level.of_kind("lift")}

    def link(kind: str, ends: Array, **more: str) -> Json:
        start, end = np.round(ends, 3).tolist()
        return {"kind": kind, "start": start, "end": end, **more}

    steps = mesh.middles[mesh.links[_walks(mesh, both_ways=False)][:, [SOURCE, TARGET]]]
    return [link("step", ends) for ends in steps] + [
        link("ride", np.array(leap[1:3]), lift=lifts[leap.lift])
        if leap.lift
        else link(_KINDS[leap.kind], np.array(leap[1:3]))
        for leap in mesh.leaps
    ]
