"""Real installs outside the checkout, made with no network: dependencies are linked from here."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from greylight.compiling import kernel_folder

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "greylight"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# Run by the installed Python as it starts. What it refuses is also told, in case that is caught.
WATCH = """
import os, sys, warnings
warnings.filterwarnings("ignore", category=EncodingWarning)
warnings.filterwarnings("error", category=EncodingWarning, module="greylight")

def watch(event, arguments):
    is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname")
    if event in ("socket.connect", "socket.sendto", "os.fork") or (
        is_lookup and arguments[0] != "127.0.0.1"
    ):
        os.write(2, f"refused: {event} {arguments}".encode())
        raise OSError(event)

sys.addaudithook(watch)
"""


def link_with_dependencies(requirements, folder):
    """Make these, and nothing else of this environment, importable from `folder`."""
    folder.mkdir(exist_ok=True)
    waiting, seen = [(text, "") for text in requirements], set()
    for text, extra in waiting:
        wanted = Requirement(text)
        key = wanted.name, frozenset(wanted.extras)
        if key in seen or (wanted.marker and not wanted.marker.evaluate({"extra": extra})):
            continue
        seen.add(key)
        found = distribution(wanted.name)
        waiting += [(more, its) for more in found.requires or () for its in ("", *wanted.extras)]
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(found.locate_file(top))


def repository(folder):
    """What a release needs of the working tree, committed as git would take it."""
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ("init -q", "add .", "commit -q --no-verify --no-gpg-sign -m release"):
        subprocess.run([*git, *words.split()], cwd=folder, check=True)
    return folder


class Install:
    """A new environment with the declared dependencies, no extra, and then `source` installed."""

    def __init__(self, scratch, source):
        home = scratch / "mön env"
        venv.create(home, symlinks=True)
        paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
        self.site, self.command = Path(paths["purelib"]), Path(paths["scripts"], "greylight")
        self.package, self.work = self.site / "greylight", scratch / "mön jeu"
        self.work.mkdir()
        link_with_dependencies(PROJECT["dependencies"], self.site)
        link_with_dependencies(["hatchling"], scratch / "builder")
        pip = [sys.executable, "-m", "pip", "--python", home, "install", "--quiet", "--no-index"]
        subprocess.run(
            [*pip, "--no-build-isolation", "--no-compile", "--no-cache-dir", source],
            env=os.environ | {"PYTHONPATH": str(scratch / "builder")},
            check=True,
        )
        self.files = files_in(self.package)
        (self.site / "sitecustomize.py").write_text(WATCH)
        self._lend_kernels()

    def _lend_kernels(self):
        """Compiling takes a minute. A cached kernel is taken only if its sources are the same."""
        shutil.copytree(
            kernel_folder(),
            self.package / "__pycache__/kernels",
            ignore=shutil.ignore_patterns(".*"),
        )

    def start(self, *arguments):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.Popen(
            [self.command, *arguments],
            cwd=self.work,
            env=variables | {"PYTHONWARNDEFAULTENCODING": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, *arguments):
        """The status and what was printed as an error or a warning."""
        with self.start(*arguments) as process:
            complaints = process.communicate()[1]
        return process.returncode, complaints


def files_in(package):
    paths = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package): path.read_bytes() for path in paths if path.is_file()}
