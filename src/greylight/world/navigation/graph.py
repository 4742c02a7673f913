"""The mesh as a graph: which polygons lead to which."""

import numpy as np

from greylight.arrays import Array
from greylight.world.navigation.mesh import SOURCE, TARGET, NavMesh


def islands(mesh: NavMesh, links: Array | None = None, both_ways: bool = True) -> Array:
    """(P,) labels, equal for polygons that lead to each other, or with any chain between them.

    `links` chooses some of the mesh's.
    """
    from scipy.sparse import coo_array  # slow to import, and a world without bots needs none
    from scipy.sparse.csgraph import connected_components

    chosen, count = mesh.links if links is None else mesh.links[links], len(mesh.bounds)
    if count == 0:
        return np.zeros(0, np.int32)
    graph = coo_array(
        (np.ones(len(chosen)), (chosen[:, SOURCE], chosen[:, TARGET])), (count, count)
    )
    return connected_components(graph, connection="strong" if both_ways else "weak")[1]
