"""Embree's ray queries, callable from inside Numba kernels.

`embreex` ships the library, but its own interface takes whole arrays and holds the GIL. A path
tracer needs one ray at a time on many threads, so this module calls the C interface directly.
"""

import ctypes
import weakref
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from greylight.arrays import Array, Vec3
from greylight.errors import GreylightError
from greylight.kernels import kernel
from greylight.native import call, intrinsic

_POINTER, _UINT, _SIZE = ctypes.c_void_p, ctypes.c_uint, ctypes.c_size_t
_SIGNATURES = {
    "rtcNewDevice": (_POINTER, [ctypes.c_char_p]),
    "rtcNewScene": (_POINTER, [_POINTER]),
    "rtcNewGeometry": (_POINTER, [_POINTER, _UINT]),
    "rtcSetNewGeometryBuffer": (_POINTER, [_POINTER, _UINT, _UINT, _UINT, _SIZE, _SIZE]),
    "rtcCommitGeometry": (None, [_POINTER]),
    "rtcAttachGeometry": (_UINT, [_POINTER, _POINTER]),
    "rtcReleaseGeometry": (None, [_POINTER]),
    "rtcSetSceneFlags": (None, [_POINTER, _UINT]),
    "rtcCommitScene": (None, [_POINTER]),
    "rtcReleaseScene": (None, [_POINTER]),
}
# From Embree 4's headers.
_TRIANGLES, _INDEX_BUFFER, _VERTEX_BUFFER, _UINT3, _FLOAT3, _ROBUST = 0, 0, 1, 0x5003, 0x9003, 4
_DIRECTION, _FAR, _MASK, _PRIMITIVE, _GEOMETRY = 4, 8, 9, 17, 18  # words of an RTCRayHit
_SCRATCH_WORDS = 192  # room for an RTCRayHit8, its RTCIntersectArguments and its eight valid flags
_ARGUMENTS, _VALID, _COHERENT = 172, 184, 1 << 16
PACKET = 8


class Rays(NamedTuple):
    """Addresses, which unlike ctypes functions leave a kernel fit for Numba's cache."""

    scene: int
    intersect: int
    occluded: int
    occluded8: int
    intersect8: int


@cache
def _library() -> tuple[ctypes.CDLL, int]:
    import embreex.rtcore_scene

    module = Path(embreex.rtcore_scene.__file__)
    # Unix finds the symbols through the extension module; Windows needs the DLL itself.
    for path in (module, *module.parent.parent.glob("embreex*/**/*embree4*.dll")):
        library = ctypes.CDLL(str(path))
        if hasattr(library, "rtcNewDevice"):
            for name, (result, arguments) in _SIGNATURES.items():
                function = getattr(library, name)
                function.restype, function.argtypes = result, arguments
            return library, library.rtcNewDevice(None)
    raise GreylightError("Embree 4 was not found. Run: pip install --upgrade embreex")


class RayScene:
    """Triangles to trace against. `rays` is good for as long as this object lives."""

    def __init__(self, positions: Array, triangles: Array) -> None:
        embree, device = _library()
        scene = embree.rtcNewScene(device)
        weakref.finalize(self, embree.rtcReleaseScene, scene).atexit = False
        embree.rtcSetSceneFlags(scene, _ROBUST)
        if len(triangles):
            geometry = embree.rtcNewGeometry(device, _TRIANGLES)
            for kind, layout, values in (
                (_VERTEX_BUFFER, _FLOAT3, np.ascontiguousarray(positions, np.float32)),
                (_INDEX_BUFFER, _UINT3, np.ascontiguousarray(triangles, np.uint32)),
            ):
                address = embree.rtcSetNewGeometryBuffer(geometry, kind, 0, layout, 12, len(values))
                ctypes.memmove(address, values.ctypes.data, values.nbytes)
            embree.rtcCommitGeometry(geometry)
            embree.rtcAttachGeometry(scene, geometry)
            embree.rtcReleaseGeometry(geometry)
        embree.rtcCommitScene(scene)
        queries = (
            embree.rtcIntersect1,
            embree.rtcOccluded1,
            embree.rtcOccluded8,
            embree.rtcIntersect8,
        )
        self.rays = Rays(scene, *(ctypes.cast(query, _POINTER).value or 0 for query in queries))


@intrinsic
def _scratch(_typing: Any) -> Any:
    """Stack memory, aligned as Embree's packets must be: as floats, as words, and its address."""
    views = types.Tuple((types.CPointer(types.float32), types.CPointer(types.int32), types.int64))

    def build(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, ir.ArrayType(ir.FloatType(), _SCRATCH_WORDS))
        memory.align = 64
        floats, words = (
            builder.bitcast(memory, context.get_value_type(view)) for view in views[:2]
        )
        address = builder.ptrtoint(memory, ir.IntType(64))
        return context.make_tuple(builder, views, (floats, words, address))

    return views(), build


@kernel
def _aim(floats: Any, words: Any, lanes: int, lane: int, start: Vec3, way: Vec3) -> None:
    """Fill in all of one ray but its reach."""
    for axis in range(3):
        floats[axis * lanes + lane] = start[axis]
        floats[(_DIRECTION + axis) * lanes + lane] = way[axis]
    for field in (3, 7, 10, 11):  # near, time, id, flags
        words[field * lanes + lane] = 0
    words[_MASK * lanes + lane] = -1


@kernel
def nearest(rays: Rays, origin: Vec3, direction: Vec3, reach_m: float) -> tuple[int, float]:
    """The first triangle on a ray and how far it is, or -1 and `reach_m`."""
    floats, words, address = _scratch()
    _aim(floats, words, 1, 0, origin, direction)
    floats[_FAR] = reach_m
    words[_PRIMITIVE] = words[_GEOMETRY] = words[_GEOMETRY + 1] = -1
    call(rays.intersect, (rays.scene, address, 0))
    return int(words[_PRIMITIVE]), np.float64(floats[_FAR])


@kernel
def nearest_in_row(
    rays: Rays, origin: Vec3, first: Vec3, step: Vec3, names: Array, found: Array, far: Array
) -> None:
    """A fan of rays from one point, in packets. Each reaches as `far` says, and where it meets a
    triangle it shortens that and puts the triangle's name in `found`."""
    floats, words, address = _scratch()
    for word in range(_ARGUMENTS, _VALID):
        words[word] = 0
    words[_ARGUMENTS], words[_ARGUMENTS + 1] = _COHERENT, -1  # then: every feature, and no filter
    for start in range(0, len(far), PACKET):
        for lane in range(PACKET):
            n = min(start + lane, len(far) - 1)
            way = first[0] + n * step[0], first[1] + n * step[1], first[2] + n * step[2]
            _aim(floats, words, PACKET, lane, origin, way)
            floats[_FAR * PACKET + lane] = far[n]
            for field in (_PRIMITIVE, _GEOMETRY, _GEOMETRY + 1):
                words[field * PACKET + lane] = -1
            words[_VALID + lane] = -1
        call(rays.intersect8, (address + 4 * _VALID, rays.scene, address, address + 4 * _ARGUMENTS))
        for lane in range(min(PACKET, len(far) - start)):
            if words[_PRIMITIVE * PACKET + lane] >= 0:
                found[start + lane] = names[words[_PRIMITIVE * PACKET + lane]]
                far[start + lane] = floats[_FAR * PACKET + lane]


@kernel
def blocked(rays: Rays, origin: Vec3, direction: Vec3, reach_m: float) -> bool:
    """Whether any triangle lies on a ray within its reach."""
    floats, words, address = _scratch()
    _aim(floats, words, 1, 0, origin, direction)
    floats[_FAR] = reach_m
    call(rays.occluded, (rays.scene, address, 0))
    return bool(floats[_FAR] < 0.0)


@kernel
def seen_corners(rays: Rays, origin: Vec3, least: Vec3, side_m: float, wanted: int) -> int:
    """Which `wanted` corners of a cube a point sees, as bits numbered x + 2y + 4z."""
    floats, words, address = _scratch()
    for corner in range(8):
        way = (
            least[0] + side_m * (corner & 1) - origin[0],
            least[1] + side_m * (corner >> 1 & 1) - origin[1],
            least[2] + side_m * (corner >> 2) - origin[2],
        )
        _aim(floats, words, 8, corner, origin, way)
        floats[_FAR * 8 + corner] = 1.0
        words[_VALID + corner] = -(wanted >> corner & 1)
    call(rays.occluded8, (address + 4 * _VALID, rays.scene, address, 0))
    for corner in range(8):
        if floats[_FAR * 8 + corner] < 0.0:
            wanted &= ~(1 << corner)
    return wanted
