"""From an edit in the editor, or a file saved, to the first neural picture that shows it.

python benchmarks/editing.py [--edits N] [--bots N] [LEVEL ...]

Each edit moves a green block before or behind the player, and the first room's ceiling if there is
one. It shows when the page's picture has the block, or lacks it. A model is made a `source`.
"""

import argparse
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import simplejpeg
import tomlkit
from websockets.sync.client import connect

import greylight as gl
from greylight.level.load import BUILTIN_FOLDER

TARGET_S = 0.5
PAUSE_S = 0.7  # between edits: a designer does not wait for the light to settle
PATIENCE_S = 300
AHEAD_M = 0.8
MODEL = "godot_zdm2.glb"  # of the corpus


class Draft:
    """A copy of a level, with the block in it, and its two versions."""

    def __init__(self, level, folder):
        self.path, self.model = folder / "level.toml", None
        if (built_in := BUILTIN_FOLDER / f"{level}.toml").exists():
            self._document = tomlkit.parse(built_in.read_text("utf-8"))
        else:
            self.model = Path(shutil.copyfile(level, folder / Path(level).name))
            self._document = tomlkit.parse(f"format = 1\nsource = {json.dumps(self.model.name)}\n")
        data = self._document.unwrap()
        spawn = gl.load_level(level).of_kind("spawn")[0]
        (x, y, z), yaw = spawn.at, math.radians(spawn.yaw)
        self._places = [
            [x + side * AHEAD_M * math.sin(yaw), y + 1.6, z - side * AHEAD_M * math.cos(yaw)]
            for side in (-1, 1)
        ]
        self._ceiling = next((room.get("ceiling") for room in data.get("room", [])), None)
        self._block = len(data.get("entity", []))
        block = {"kind": "prop", "name": "block", "size": 0.4, "material": "block"}
        data["entity"] = [*data.get("entity", []), block | {"protected": True}]
        if spawn.placed:  # or the block would have it placed elsewhere
            data["entity"].append({"kind": "spawn", "at": list(spawn.at), "yaw": spawn.yaw})
        data.setdefault("material", {})["block"] = {"color": "#00ff00", "glow": 4.0}
        self._data = data
        self.save(False)

    def changes(self, ahead):
        changes = {("entity", self._block, "at"): self._places[ahead]}
        if self._ceiling is not None:
            changes["room", 0, "ceiling"] = self._ceiling + 0.25 * ahead
        return changes

    def text(self, ahead):
        for (table, index, key), value in self.changes(ahead).items():
            self._data[table][index][key] = value
        return tomlkit.dumps(self._data)

    def save(self, ahead):
        self.path.write_text(self.text(ahead), "utf-8")


class Page:
    def __init__(self, socket):
        self._socket, self.caption, self.has_block = socket, None, False

    def read_until(self, wanted, seconds=PATIENCE_S):
        """Whether a picture came in time after which `wanted()` held."""
        end = time.perf_counter() + seconds
        while (left_s := end - time.perf_counter()) > 0:
            try:
                message = self._socket.recv(left_s)
            except TimeoutError:
                break
            if isinstance(message, str):
                if json.loads(message)["type"] == "ping":
                    self._socket.send(json.dumps({"type": "pong"}))
                continue
            start = 4 + int.from_bytes(message[:4], "little")
            self.caption, pixels = (
                json.loads(message[4:start]),
                simplejpeg.decode_jpeg(message[start:]),
            )
            self._socket.send(json.dumps({"type": "shown", "number": self.caption["number"]}))
            red, green, blue = map(int, pixels[len(pixels) // 2 - 20, pixels.shape[1] // 2 - 20])
            self.has_block = green > max(red, blue) + 50
            if self.caption["looks"] == ["neural"] and wanted():
                return True
        return False


@contextmanager
def hosted(command, draft, bots):
    """Gives the host's page, once its light has settled, and a way to open more sockets."""
    words = [command, str(draft.path), "--no-open", "--port", "0", "--bots", str(bots)]
    with ExitStack() as stack:
        log = stack.enter_context(draft.path.with_suffix(".log").open("w"))
        host = subprocess.Popen(
            [sys.executable, "-m", "greylight", *words],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
        stack.callback(host.wait)
        stack.callback(host.terminate)
        place, key, secret = re.search(
            r"http(://[^/]+)/\S*(\?\S+)#host=(\S+)", host.stdout.readline()
        ).groups()

        def opened(route, **first):
            address = f"ws{place}/{route}{key}"
            socket = stack.enter_context(
                connect(address, proxy=None, max_queue=None, max_size=None)
            )
            socket.send(json.dumps(first | {"host": secret}))
            return socket

        page = Page(opened("play", type="join", nearby=True))
        assert page.read_until(lambda: page.caption["settled"] == 1) and not page.has_block
        yield page, opened


def timed(page, count, prepare):
    """Seconds for each edit. `prepare(ahead)` gives the function that makes one."""
    seconds = []
    for number in range(count):
        edit = prepare(ahead := number % 2 == 0)
        began = time.perf_counter()
        edit()
        assert page.read_until(lambda ahead=ahead: page.has_block == ahead)
        seconds.append(time.perf_counter() - began)
        page.read_until(lambda: False, PAUSE_S)
    return seconds


def in_editor(draft, count, bots):
    with hosted("edit", draft, bots) as (page, opened):
        editor = opened("edit/socket", type="hello")
        while (message := json.loads(editor.recv(PATIENCE_S)))["type"] != "document":
            pass

        def prepare(ahead):
            changes = [
                {"op": "set", "path": p, "value": v} for p, v in draft.changes(ahead).items()
            ]
            text = json.dumps({"type": "edit", "base": message["revision"], "changes": changes})
            return lambda: editor.send(text)

        yield "editor", timed(page, count, prepare), True


def by_saving(draft, count, bots):
    def prepare(ahead, files=()):
        contents = {file: file.read_bytes() for file in files}
        contents[draft.path] = draft.text(ahead).encode()
        return lambda: [file.write_bytes(data) for file, data in contents.items()]

    with hosted("play", draft, bots) as (page, _):
        yield "level file saved", timed(page, count, prepare), True
        if draft.model:  # which is loading a level, and has that target
            yield "model saved", timed(page, count, lambda a: prepare(a, [draft.model])), False


def row(seconds, has_target):
    times = f"median {1000 * median(seconds):5.0f} ms   worst {1000 * max(seconds):5.0f} ms"
    return times + (f"   (target {1000 * TARGET_S:.0f})" if has_target else "")


def main():
    corpus = os.environ.get("GREYLIGHT_CORPUS")
    usual = [path.stem for path in sorted(BUILTIN_FOLDER.glob("*.toml"))]
    usual += [str(Path(corpus) / "levels" / MODEL)] if corpus else []
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("levels", nargs="*", default=usual)
    parser.add_argument("--edits", type=int, default=10)
    parser.add_argument("--bots", type=int, default=0)
    given, met = parser.parse_args(), True
    for level in given.levels:
        for way in (in_editor, by_saving):
            with tempfile.TemporaryDirectory() as folder:
                draft = Draft(level, Path(folder))
                for name, seconds, has_target in way(draft, given.edits // 2 * 2, given.bots):
                    print(f"{Path(level).name:24} {name:17} {row(seconds, has_target)}", flush=True)
                    met &= max(seconds) < TARGET_S or not has_target
    print("Targets met." if met else "A target was MISSED.")
    return not met


if __name__ == "__main__":
    raise SystemExit(main())
