"""The manual's pages, and the blocks and commands in them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FOLLOWED = [page for page in PAGES if page != "benchmarks"]  # all of that one is slow
RUN = {"sh", "python", "toml"}
SHOWN = {"", "text", "json", "glsl", "nginx", "powershell"}  # output, data, or another system's
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# Too slow for the suite, which checks their options. benchmarks/manual.py runs them.
SLOW = re.compile(
    r"(\./test|python3 -m venv|pip|blender|ray|torchrun|greylight train)\b"
    r"|python (benchmarks|docs/scripts)/|.* (--ray |CORPUS)"
)


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    @property
    def file(self):
        """The name that its first line gives it."""
        named = re.match(r"# ([\w-]+\.(toml|py|txt))\n", self.text)
        return named and named[1]

    @property
    def commands(self):
        """Each as a list of words. `./play` passes its own on, as tests/test_setup.py shows."""
        lines = self.text.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        lines = [re.sub(r"^\./play\b", "greylight play", line) for line in lines]
        lines = [re.sub(r" \[(--.*?)\]", r" \1", line) for line in lines]  # an optional part
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks_of(path):
    return [Block(*found) for found in FENCED.findall(path.read_text("utf-8"))]


def prose_of(path):
    return FENCED.sub("", path.read_text("utf-8"))


def opens_a_game(page):
    commands = [words for block in blocks_of(PAGES[page]) for words in block.commands]
    return any(words[:2] in (["greylight", "play"], ["greylight", "edit"]) for words in commands)


def is_slow(words):
    return bool(SLOW.match(" ".join(words)))
