"""From `greylight play` to pictures in a page, its memory, and how soon a shot lamp goes dark.

python benchmarks/startup.py [LEVEL ...]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import numpy as np
from websockets.sync.client import connect

import greylight as gl
from greylight.scene.tour import tour

WALK_S = 20  # of play after the light has settled, so that memory is measured in use


def captions(socket):
    while True:
        if isinstance(message := socket.recv(300), str):
            if json.loads(message)["type"] == "ping":
                socket.send(json.dumps({"type": "pong"}))
        else:
            caption = json.loads(message[4 : 4 + int.from_bytes(message[:4], "little")])
            socket.send(json.dumps({"type": "shown", "number": caption["number"]}))
            yield caption


def start(path, caches):
    """Seconds to the first picture, the first neural one and a settled one; and peak megabytes."""
    names = ("NUMBA_CACHE_DIR", "MESA_SHADER_CACHE_DIR", "GREYLIGHT_CACHE")
    command = [sys.executable, "-m", "greylight", "play", path, "--no-open", "--port", "0"]
    began = time.perf_counter()
    host = subprocess.Popen(
        command, env=os.environ | dict.fromkeys(names, caches), stdout=subprocess.PIPE, text=True
    )
    try:
        link = re.search(r"http(://\S+/)(\?\S+)#host=(\S+)", host.stdout.readline())
        with connect(f"ws{link[1]}play{link[2]}", proxy=None) as socket:
            socket.send(json.dumps({"type": "join", "host": link[3], "nearby": True}))
            seconds = {}
            for caption in captions(socket):
                now = time.perf_counter() - began
                seconds.setdefault("first", now)
                if "neural" in caption["looks"]:
                    seconds.setdefault("neural", now)
                    if caption["settled"] == 1 and "settled" not in seconds:
                        seconds["settled"] = now
                        socket.send(json.dumps({"type": "keys", "held": ["forward", "turn_left"]}))
                if now > seconds.get("settled", now) + WALK_S:
                    break
    finally:
        host.terminate()
    return seconds, os.wait4(host.pid, 0)[2].ru_maxrss / 1024


def lamp_goes_dark(path):
    """Milliseconds from breaking the lamp that matters most to a picture with none of its light."""
    level = gl.load_level(path)
    (stop,) = tour(level, 1)
    states = [replace(stop.snapshot, broken=frozenset({lamp.id})) for lamp in level.of_kind("lamp")]
    with gl.Renderer(level) as other:
        dark = min(states, key=lambda state: other.draw(state, stop.camera).indirect.mean())
        expected = other.draw(dark, stop.camera).image
    with gl.Renderer(level) as renderer:
        assert not np.array_equal(renderer.draw(stop.snapshot, stop.camera).image, expected)
        began, frames = time.perf_counter(), 1
        while not np.array_equal(renderer.draw(dark, stop.camera, wait=False).image, expected):
            frames += 1
        return frames, 1000 * (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("levels", nargs="*", default=["alley"])
    met, levels = True, parser.parse_args().levels
    for path in levels:
        print(path)
        with tempfile.TemporaryDirectory() as caches:
            for name, most_s in (("very first start", 60), ("later start", 5)):
                seconds, megabytes = start(path, caches)
                times = "   ".join(f"{stage} {value:4.1f} s" for stage, value in seconds.items())
                print(f"  {name:17} {times}   (first: target {most_s})   peak {megabytes:.0f} MB")
                met &= seconds["first"] <= most_s and megabytes < 1500
    for path in levels:  # last, or a child's peak memory would start from this process's
        frames, milliseconds = lamp_goes_dark(path)
        print(f"{path}: a shot lamp's light is gone in {frames} frame(s), {milliseconds:.0f} ms")
        met &= milliseconds < 250
    print("Targets met." if met else "A target was MISSED.")
    return not met


if __name__ == "__main__":
    raise SystemExit(main())
