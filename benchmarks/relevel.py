"""What an edit costs the renderer, up to its next frame, beside making a new renderer.

python benchmarks/relevel.py [MODEL] [--edits 20]

It drags a wall, a prop and a lamp in the default level, or the last two over a model, in the
dressed neural look at 640×360. Each first frame is scored against the settled one.
"""

import argparse
import gc
import shutil
import tempfile
import threading
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
import wgpu

import greylight as gl
from greylight.metrics.psnr import PERFECT_DB, psnr
from greylight.render.software.resources import Resource
from greylight.scene.tour import tour

MOST_SHARE = 0.25  # of a new renderer's time to its first frame
LEAST_DB = 30
ENTITIES, CORNER = "entity = [\n", "[[-2.8, 9]"


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    image = work().image
    return image, 1000 * np.array([time.perf_counter() - wall, time.process_time() - cpu])


def held():
    gc.collect()
    counts = wgpu.diagnostics.object_counts.get_dict()
    drivers = sum(counts[kind]["count"] for kind in ("Buffer", "Texture") if kind in counts)
    ours = sum(issubclass(type(own), Resource) for own in gc.get_objects())
    return drivers + ours, threading.active_count()


def measure(text, path, drags, edits):
    def load(text):
        path.write_text(text, "utf-8")
        return gl.load_level(path)

    (stop,) = tour(level := load(text), 1)
    view, ahead = (stop.snapshot, stop.camera), stop.camera.position + 3 * stop.camera.axes[2]
    if "lamp" not in text:  # a file's own lamp would put out those that were placed
        places = (list(lamp.light.position) for lamp in level.of_kind("lamp") if lamp.placed)
        lamps = "".join(f"{{kind = 'lamp', at = {at}}},\n" for at in places)
        text = text.replace(ENTITIES, ENTITIES + lamps)

    def dragged(what, metres):
        if what == "wall":
            return load(text.replace(CORNER, f"[[{-2.8 - metres}, 9]"))
        at = (ahead + np.array([metres, -1 if what == "prop" else 0, 0])).tolist()
        return load(text.replace(ENTITIES, f"{ENTITIES}{{kind = '{what}', at = {at}}},\n"))

    met = True
    with gl.Renderer(level) as renderer:
        renderer.draw(*view)
        for what in drags:
            renderer.relevel(dragged(what, 0))
            for wait in (False, True):
                assert renderer.draw(*view, wait=wait).image.size
            times, before = [], held()
            for step in range(1, edits + 1):
                level = dragged(what, step / edits)

                def edit(level=level):
                    renderer.relevel(level)
                    return renderer.draw(*view, wait=False)

                first, spent = timed(edit)
                times.append(spent)
            final = renderer.draw(*view).image
            grown = np.subtract(held(), before)
            anew, rebuilt = timed(lambda level=level: gl.Renderer(level).draw(*view))
            decibels = min(psnr(first, final), PERFECT_DB)
            (wall, cpu), same = np.median(times, axis=0), np.array_equal(final, anew)
            met &= (is_met := same and wall <= MOST_SHARE * rebuilt[0] and decibels >= LEAST_DB)
            print(
                f"{what:5} {wall:4.0f} ms ({cpu:4.0f} of CPU), {wall / rebuilt[0]:.2f} of a new "
                f"renderer; first frame {decibels:.0f} dB; settles to the same bits: {same}; "
                f"device objects {grown[0]:+}, threads {grown[1]:+}; "
                f"{'met' if is_met else 'MISSED'}"
            )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", type=Path, help="one that is a single file")
    parser.add_argument("--edits", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        text = (files("greylight.level") / "builtin/alley.toml").read_text("utf-8")
        if arguments.model:
            shutil.copy(arguments.model, folder)
            text = f'source = "{arguments.model.name}"\n{ENTITIES}]'
        drags = ("prop", "lamp") if arguments.model else ("wall", "prop", "lamp")
        return not measure(text, Path(folder) / "level.toml", drags, arguments.edits)


if __name__ == "__main__":
    raise SystemExit(main())
