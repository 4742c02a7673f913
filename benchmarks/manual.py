"""Run the manual's commands, with the installs, training and benchmarks that the suite leaves out.

Each page is followed in a new clone of the checkout, so only what is committed is run there.
"""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, chdir
from functools import cached_property
from pathlib import Path

sys.path.pop(0)  # names in this folder would hide those of the tests
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from docs.blocks import PAGES, ROOT
from docs.reader import Reader


class ThoroughReader(Reader):
    def __init__(self, places, full, stack):
        super().__init__(self._run_slow, full)
        self._places, self._stack, self.left_out = places, stack, []

    @cached_property
    def _cluster(self):
        """The address of the tests' own, on loopback. `ray start` would outlive this run."""
        from cluster.test_ray import ON_LOOPBACK

        os.environ.update(ON_LOOPBACK)
        folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        command = [sys.executable, ROOT / "tests/cluster/ray_head.py", folder]
        head = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        address = self._stack.enter_context(head).stdout.readline().strip()
        assert address.startswith("127."), address
        return address

    def _run_slow(self, words):
        for name, place in self._places.items():
            if not place and any(name in word for word in words):
                return self.left_out.append(f"{shlex.join(words)}: give {name}'s option")
            words = [word.replace(name, str(place)) for word in words]
        if words[0] == "ray":
            return print(f"In place of `{shlex.join(words)}`, a cluster at {self._cluster}")
        if "--ray" in words:
            words = [*words, "--ray", self._cluster]
        if words[0] == "pip":  # never into the environment that runs this
            if not Path(".venv").exists():
                subprocess.run([sys.executable, "-m", "venv", ".venv"], check=True)
            words = [".venv/bin/pip", *words[1:]]
        elif words[0] == "blender":
            words = ["blender", "--background", *words[1:]]
        elif "greylight" in words:
            start = words.index("greylight")
            words = words[:start] + self.prepared(words[start:])
        if not shutil.which(words[0]):
            return self.left_out.append(f"{shlex.join(words)}: {words[0]} is not installed")
        print("$", shlex.join(words), flush=True)
        subprocess.run(words, check=True)


def follow(page, places, full):
    """Whether all of it ran and passed."""
    begun = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), ExitStack() as stack:
        reader = ThoroughReader(places, full or page == "benchmarks", stack)
        subprocess.run(["git", "clone", "--quiet", ROOT, "."], check=True)
        try:
            reader.follow(PAGES[page])
        except Exception:
            traceback.print_exc()
            print(f"{page}: FAILED")
            return False
    for line in reader.left_out:
        print(f"{page}: NOT RUN: {line}")
    print(f"{page}: ended after {time.monotonic() - begun:.0f} s", flush=True)
    return not reader.left_out


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", help="by default, all")
    parser.add_argument("--full", action="store_true", help="at the sizes that are written")
    parser.add_argument("--corpus", default=os.environ.get("GREYLIGHT_CORPUS"))
    parser.add_argument("--bpy", help="a Python that has Blender's package")
    given = parser.parse_args()
    if unknown := set(given.pages) - set(PAGES):
        parser.error(f"no such page: {', '.join(unknown)}")
    corpus = given.corpus and Path(given.corpus).resolve()
    places = {"CORPUS": corpus, "SCANS": corpus and corpus / "materials"}
    places |= {"PYTHON_WITH_BPY": given.bpy, "/path/to/greylight": ROOT}
    # The Python, `greylight` and `torchrun` that commands name are this environment's.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    results = [follow(page, places, given.full) for page in given.pages or PAGES]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
