"""Triangles' normals and areas."""

import math

import numpy as np

from greylight.arrays import Array
from greylight.kernels import exact_kernel


@exact_kernel
def _measure(points: Array, triangles: Array, normals: Array, areas: Array) -> None:
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        ux, uy, uz = points[b, 0] - ax, points[b, 1] - ay, points[b, 2] - az
        vx, vy, vz = points[c, 0] - ax, points[c, 1] - ay, points[c, 2] - az
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        length = math.sqrt(x * x + y * y + z * z)
        areas[index] = length / 2
        if not length > 0.0:
            x, y, z, length = 0.0, 1.0, 0.0, 1.0
        normals[index, 0], normals[index, 1], normals[index, 2] = x / length, y / length, z / length


def face_normals(positions: Array, triangles: Array) -> tuple[Array, Array]:
    """Each triangle's unit normal and area. A sliver of no area faces up."""
    normals, areas = np.empty((len(triangles), 3)), np.empty(len(triangles))
    points, corners = (
        np.array(positions, np.float64, order="C"),
        np.array(triangles, np.int32, order="C"),
    )
    _measure(points, corners, normals, areas)
    return normals, areas
