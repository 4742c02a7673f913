"""Does what a page says, from top to bottom, in the working folder and at small sizes."""

import _thread
import io
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import pytest
from docs.blocks import ROOT, blocks_of, is_slow
from docs.stand_ins import need
from hosting import PATIENCE_S, hosted, joined
from websockets import ConnectionClosed

import greylight as gl
from greylight.cli import main
from greylight.scene.style import load_style
from greylight.train.splats.config import read_config

ROOM = "[[room]]\noutline = [[0, 0], [8, 0], [8, 6], [0, 6]]\n"
OUTPUTS = {"--out", "--record", "--save", "--runtime"}
# Added to a command that matches. Where an option is given twice, the later one holds.
SMALLER = {
    r"(play|edit|join|render|verify)\b": "--size 64x48",
    r"render .*--out \S+(\.mp4|/)": "--seconds 0.1",
    r"render .*--start": "--start 1",
    r"verify\b": "--seconds 0.5",
    r"material ": "--size 32",
    r".*--(restyle|diffusion)": "--steps 2 --resolution 64",
    r"export .*--out": "--texture-size 32",
    r"export .*--lighting": "--lightmap-size 32 --paths 4",
    r"record\b": "--frames 40",
    r"record(?! \S+\.replay)": "--maps 2",
    r"splat lift(?!.*--depth)": "--no-level",  # random weights see no floor
    r"splat train": "--config small.toml --splats 500 --size 64x48",
    r"splat train(?!.*--minutes)": "--steps 4",
    r"splat train.*--minutes": "--minutes 0.02",
    r"train (light|enhance|upscale)": "--levels 2 --steps 4",
    r"train (dream|dynamics)": "--steps 4",
    r"train materials": "--steps 4 --distilling-steps 2",
}


class Reader:
    def __init__(self, on_slow=lambda words: None, full=False):
        self._on_slow, self._full = on_slow, full
        self._names, self._file = {}, Path("page.toml")

    def follow(self, page):
        shutil.copytree(ROOT / "examples", "examples", dirs_exist_ok=True)
        Path("small.toml").write_text("views = 4\nheld_out = 2\n")
        for block in blocks_of(page):
            for name in re.findall(r'"([\w./]+)"', block.text) * (block.language != "sh"):
                need(name)
            if block.language == "toml":
                self._load(block)
            elif block.file:  # a command further down uses it
                Path(block.file).write_text(block.text, "utf-8")
            elif block.language == "python":
                exec(block.text, self._names)
            for words in block.commands:
                (self._on_slow if is_slow(words) else self.run)(words)

    def _load(self, block):
        """A block with no name goes on from the one before."""
        self._file = Path(block.file or self._file)
        with self._file.open("w" if block.file else "a", encoding="utf-8") as file:
            file.write(block.text)
        if "style" in self._file.name:
            load_style(self._file)
        elif "settings" in self._file.name:
            read_config(self._file, {})
        else:
            if not re.search("room|source|splats", text := self._file.read_text("utf-8")):
                self._file.write_text(text + ROOM, "utf-8")
            assert not gl.load_level(self._file).warnings

    def prepared(self, words):
        """With what it reads in place, and with its sizes."""
        for before, word in pairwise(words):
            if before not in OUTPUTS:
                need(word)
        line = " ".join(words[1:])
        added = [more for start, more in SMALLER.items() if re.match(start, line)]
        return words + " ".join(added if not self._full else []).split()

    def run(self, words):
        if words[0] == "greylight":
            greylight(self.prepared(words)[1:])
        elif words != [".", ".venv/bin/activate"]:
            if not shutil.which(words[0]):
                pytest.skip(f"needs {words[0]}")
            subprocess.run(words, check=True)


def greylight(arguments):
    """In this process. It must end well, warn of nothing, and write what `--out` names."""
    said, visit = io.StringIO(), Future()
    with ExitStack() as stack:
        if is_served := arguments[0] in ("play", "edit", "join"):
            arguments = on_loopback(arguments, stack)
            look = dict(pairwise(arguments)).get("--look", "neural")
            stack.enter_context(patch("webbrowser.open", lambda link: browse(link, look, visit)))
        stack.enter_context(patch.object(sys, "argv", ["greylight", *arguments]))
        stack.enter_context(patch("signal.signal"))
        with redirect_stdout(said), redirect_stderr(said), pytest.raises(SystemExit) as ended:
            main()
    told = f"greylight {' '.join(arguments)}\n{said.getvalue()}"
    assert not ended.value.code and "warning:" not in said.getvalue(), told
    assert not is_served or visit.result(0).pixels.std() > 0, told
    assert "--out" not in arguments or Path(arguments[arguments.index("--out") + 1]).exists(), told


def on_loopback(arguments, stack):
    """Whatever address a page shows, a game is hosted and joined on this computer alone."""
    arguments = [word for word in arguments if word != "--no-open"] + ["--port", "0"]
    if arguments[0] != "join":
        return [*arguments, "--host", "127.0.0.1"]
    host = hosted(lambda level: gl.Renderer(level, (32, 32), "classic"), look="classic")
    server = stack.enter_context(host)
    server.loaded.wait()
    return ["join", server.invitation, *arguments[2:]]


def browse(link, look, visit):
    """In a browser's place: wait for a picture in that look, and then press Ctrl-C."""
    deadline = time.monotonic() + PATIENCE_S
    try:
        with joined(link) as page:
            while (picture := page.picture()).looks != [look]:
                assert time.monotonic() < deadline, f"the look is still {picture.looks}"
        visit.set_result(picture)
    except Exception as error:
        visit.set_exception(error)
        if isinstance(error, ConnectionClosed | ConnectionError):
            return  # the command has stopped by itself
    _thread.interrupt_main()
