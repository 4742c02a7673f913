"""How long Quake maps take to load, and how that grows with their size.

python benchmarks/maps.py CORPUS
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import greylight as gl

MOST_S = 5.0
MOST_GROWTH = 12.0  # of time and of memory, for ten times the brushes


def box(low, high, texture):
    (x, y, z), (a, b, c) = low, high
    planes = (
        ((x, y, z), (x, b, z), (x, y, c)), ((a, b, c), (a, b, z), (a, y, c)),
        ((x, y, z), (x, y, c), (a, y, z)), ((a, b, c), (x, b, c), (a, b, z)),
        ((x, y, z), (a, y, z), (x, b, z)), ((a, b, c), (a, y, c), (x, b, c)),
    )  # fmt: skip
    lines = (" ".join("( {} {} {} )".format(*point) for point in plane) for plane in planes)
    return "{\n" + "".join(f"{line} {texture} 0 0 0 1 1\n" for line in lines) + "}\n"


def hall(columns, rows):
    """One sealed hall, whose floor and roof every bay cuts: five brushes and a light to a bay."""
    x, y = 256 * columns, 256 * rows
    brushes = [
        box((0, 0, -16), (x, y, 0), "floor"), box((0, 0, 192), (x, y, 208), "ceiling"),
        box((-16, 0, 0), (0, y, 192), "brick"), box((x, 0, 0), (x + 16, y, 192), "brick"),
        box((0, -16, 0), (x, 0, 192), "brick"), box((0, y, 0), (x, y + 16, 192), "brick"),
    ]  # fmt: skip
    points = [("info_player_start", "32 32 24")]
    for u in range(0, x, 256):
        for v in range(0, y, 256):
            brushes.append(box((u + 96, v + 96, 0), (u + 160, v + 160, 192), "stone"))
            brushes.append(box((u, v + 112, 160), (u + 256, v + 144, 192), "wood"))
            for step in range(3):
                edge = 56 + 16 * step
                far = u + 256 - edge, v + 256 - edge, 16 * step + 16
                brushes.append(box((u + edge, v + edge, 0), far, "step"))
            points.append(("light", f"{u + 32} {v + 32} 128"))
    things = "".join(f'{{\n"classname" "{name}"\n"origin" "{at}"\n}}\n' for name, at in points)
    return '{\n"classname" "worldspawn"\n' + "".join(brushes) + "}\n" + things


def seconds(path):
    times = []
    for _ in range(3):
        began = time.process_time()
        gl.load_level(path)
        times.append(time.process_time() - began)
    return min(times)


def megabytes(path):
    tracemalloc.start()
    gl.load_level(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main(corpus):
    met = True
    for path in sorted(Path(corpus, "levels").glob("*.map")):
        took = seconds(path)
        met &= took <= MOST_S
        print(f"{path.name}: {took:.2f} s (at most {MOST_S:g})")
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for columns, rows in ((10, 10), (25, 40)):
            path = Path(folder, "hall.map")
            path.write_text(hall(columns, rows))
            costs.append((seconds(path), megabytes(path)))
            print("{:,} brushes: {:.2f} s, {:.0f} MB".format(5 * columns * rows + 6, *costs[-1]))
    for what, small, large in zip(("time", "memory"), *costs, strict=True):
        met &= large / small <= MOST_GROWTH
        print(f"ten times the size: {large / small:.1f} times the {what} (at most {MOST_GROWTH:g})")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
