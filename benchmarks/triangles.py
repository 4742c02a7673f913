"""What ten times the triangles cost: a whole dressed frame with a million, over one with 100,000.

python benchmarks/triangles.py [--frames 40]

Both are loaded from a GLB and drawn in turn, at 640x360 and with read-back.
"""

import argparse
import json
import struct
import tempfile
import time
from pathlib import Path

import numpy as np

import greylight as gl
from greylight.render.device import device
from greylight.scene.snapshot import Snapshot

SIZE, TARGET = (640, 360), 3.0
PLOT_M = 3.0  # each has a patch of rough ground and a boulder


def grid(side, place):
    """A square of `side` × `side` quads, bent by a function of two coordinates from 0 to 1."""
    u, v = np.meshgrid(*[np.linspace(0, 1, side + 1)] * 2, indexing="ij")
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1, 1)
    triangles = first + np.array([[0, 1, side + 1], [1, side + 2, side + 1]])
    return np.stack(place(u, v), -1).reshape(-1, 3), triangles.reshape(-1, 3)


def plot(x, z, side):
    def ground(u, v):
        east, south = (x + u) * PLOT_M, (z + v) * PLOT_M
        return east, 0.05 * np.sin(3 * east) * np.cos(2 * south), south

    def boulder(u, v):
        turn, tilt = 2 * np.pi * u, np.pi * v
        radius = 0.7 + 0.1 * np.sin(5 * turn + x) * np.sin(4 * tilt) * np.cos(z + 3 * tilt)
        ring = radius * np.sin(tilt)
        east, south = (x + 0.5) * PLOT_M, (z + 0.5) * PLOT_M
        return east + ring * np.cos(turn), 0.5 - radius * np.cos(tilt), south + ring * np.sin(turn)

    return {f"floor {x} {z}": grid(side, ground), f"rock {x} {z}": grid(side, boulder)}


def write_glb(path, meshes):
    data, views, accessors = b"", [], []
    for positions, triangles in meshes.values():
        positions = positions.astype("<f4")
        bounds = {"min": positions.min(0).tolist(), "max": positions.max(0).tolist()}
        for values, described in (
            (positions, {"componentType": 5126, "type": "VEC3", **bounds}),
            (triangles.astype("<u4").ravel(), {"componentType": 5125, "type": "SCALAR"}),
        ):
            accessors.append({"bufferView": len(views), "count": len(values), **described})
            views.append({"buffer": 0, "byteOffset": len(data), "byteLength": values.nbytes})
            data += values.tobytes()
    parts = [{"attributes": {"POSITION": 2 * n}, "indices": 2 * n + 1} for n in range(len(meshes))]
    text = json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": list(range(len(meshes)))}],
        "nodes": [{"name": name, "mesh": n} for n, name in enumerate(meshes)],
        "meshes": [{"primitives": [part]} for part in parts], "accessors": accessors,
        "bufferViews": views, "buffers": [{"byteLength": len(data)}],
    }).encode()  # fmt: skip
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON")
    path.write_bytes(head + text + struct.pack("<I4s", len(data), b"BIN\0") + data)


def field(path, plots, side):
    """Open ground, so that no wall hides any of it."""
    cells = [(x - plots // 2, z) for x in range(plots) for z in range(plots)]
    write_glb(path, {name: mesh for cell in cells for name, mesh in plot(*cell, side).items()})
    return gl.load_level(path, scale=1)


def cameras(count):
    """From the middle of one side, looking across nearly all of the field."""
    for turn in np.linspace(0, 2 * np.pi, count, endpoint=False):
        eye = 1.5 * np.sin(turn), 2.2, 0.5 * np.cos(turn)
        yield gl.Camera(eye, (3 * np.sin(2 * turn), 0.3, 8))


def measure(frames=40):
    """Returns whether the target is met."""
    views = list(cameras(frames))
    cases = {"the base": (5, 32), "finer": (5, 101), "wider": (16, 32)}
    renderers, times = {}, {name: [] for name in cases}
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in cases.items():
            level, start = field(Path(folder) / "field.glb", *shape), time.perf_counter()
            renderers[name] = gl.Renderer(level, SIZE, style="sunlit")
            for camera in views:
                renderers[name].draw(Snapshot(), camera)
            seconds = time.perf_counter() - start
            print(f"{name}: {len(level.triangles):,} triangles, settled in {seconds:.0f} s")
    for camera in views:
        for name, renderer in renderers.items():
            start = time.perf_counter()
            frame = renderer.draw(Snapshot(), camera)
            assert frame.image.any() and frame.look == "neural", renderer.warnings
            times[name].append(1000 * (time.perf_counter() - start))
    figures = {name: np.percentile(own, [50, 95]) for name, own in times.items()}
    for name, (median, slow) in figures.items():
        ratios = "{:.2f} and {:.2f}".format(*figures[name] / figures["the base"])
        print(f"{name:9} median {median:6.1f} ms  95th {slow:6.1f} ms  {ratios} times the base")
    return max(own[0] for own in figures.values()) <= TARGET * figures["the base"][0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=40)
    arguments = parser.parse_args()
    print(device().adapter.summary)
    return not measure(arguments.frames)


if __name__ == "__main__":
    raise SystemExit(main())
