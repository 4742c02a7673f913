"""From a wheel and from a git URL, outside the checkout, with no extra and no network."""

import ast
import re
import signal
import subprocess
import sys
from importlib.metadata import distribution

import httpx
import pytest
from hosting import PATIENCE_S, TWO_ROOMS, joined, route
from installs import PACKAGE, PROJECT, Install, files_in, repository
from packaging.requirements import Requirement
from PIL import Image

SMALL = "--size", "64x48"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("checkout") / "dépôt 1")


@pytest.fixture(scope="module")
def from_wheel(checkout, tmp_path_factory):
    """The wheel is built from the source archive, so that is tried too."""
    scratch = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", scratch]
    subprocess.run(build, cwd=checkout, check=True)
    wheel = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-index", "--no-cache-dir"]
    wheel += ["--no-deps", "--no-build-isolation", *scratch.glob("*.tar.gz")]
    subprocess.run(wheel, cwd=scratch, check=True)
    return Install(scratch, next(scratch.glob("*-py3-none-any.whl")))


@pytest.fixture(scope="module")
def from_git(checkout, tmp_path_factory):
    return Install(tmp_path_factory.mktemp("git"), f"git+{checkout.as_uri()}")


@pytest.fixture(params=["from_wheel", "from_git"])
def install(request):
    return request.getfixturevalue(request.param)


def test_every_file_and_licence_is_installed(install, checkout):
    source = files_in(checkout / "src/greylight")
    assert install.files.keys() == source.keys() and install.files == source
    notices = {path.name for path in install.site.glob("greylight-*/licenses/**/*LICENSE*")}
    assert notices == {"LICENSE", *(path.name for path in source if "LICENSE" in path.name)}


def test_play_serves_its_page_and_neural_frames(install):
    with install.start("play", TWO_ROOMS, *SMALL, "--no-open", "--port", "0") as process:
        try:
            link = re.search(r"http\S+", process.stdout.readline() or process.stderr.read())[0]
            page = httpx.get(route(link, ""), trust_env=False).text
            for part in re.findall(r'(?:src|href)="([^"]+)"', page):
                assert httpx.get(route(link, part), trust_env=False).status_code == 200
            with joined(link) as client:
                picture = client.picture(lambda picture: picture.looks == ["neural"])
            assert 'id="picture"' in page and picture.pixels.std() > 5
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE_S)[1] == ""
    assert process.returncode == 0


def test_a_level_is_made_dressed_filmed_and_exported(from_wheel):
    for command in (
        ["new", "one room", "--seed", "1", "--out", "château 1.toml"],
        ["material", "red brick", "--size", "32", "--out", "brique é"],
        ["export", "château 1.toml", "--style", "clay", "--out", "château 2.glb"],
        ["info", "château 2.glb"],
        ["render", "château 2.glb", *SMALL, "--seconds", "0.1", "--out", "é.mp4"],
    ):
        assert from_wheel.run(*command) == (0, ""), command
    assert Image.open(from_wheel.work / "brique é/albedo.png").size == (32, 32)
    assert (from_wheel.work / "é.mp4").stat().st_size > 1000


@pytest.mark.parametrize("command", ["train light", "record"])
def test_a_command_that_needs_an_extra_says_how_to_get_it(from_wheel, command):
    status, complaint = from_wheel.run(*command.split())
    assert status == 2 and 'pip install "greylight[train]"' in complaint


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_what_is_imported_is_declared_and_the_base_install_has_nothing_unused():
    provided = {
        text: {file.parts[0].partition(".")[0] for file in found.files}
        for text in PROJECT["dependencies"]
        for found in [distribution(Requirement(text).name)]
    }
    extras = [texts for name, texts in PROJECT["optional-dependencies"].items() if name != "dev"]
    optional = {Requirement(text).name.replace("-", "_") for texts in extras for text in texts}
    imported = {name for path in PACKAGE.rglob("*.py") for name in imported_by(path)}
    known = {"greylight", *sys.stdlib_module_names, *optional}.union(*provided.values())
    assert imported - known == set()
    assert [text for text, names in provided.items() if not names & imported] == []
