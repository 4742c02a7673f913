"""A cached kernel is used only while all that it was compiled from is unchanged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import greylight

CALLER = """
from greylight.callee import answer
from greylight.kernels import kernel

@kernel
def ask():
    return answer()
"""
ASK = "from greylight.caller import ask; print(ask(), len(ask._outer.stats.cache_hits))"


@pytest.fixture
def site(tmp_path):
    """The few modules that compile, as if installed, and a kernel that calls another file's."""
    (tmp_path / "site/greylight").mkdir(parents=True)
    for name in ("__init__", "compiling", "errors", "files", "kernels"):
        shutil.copy(Path(greylight.__file__).with_name(f"{name}.py"), tmp_path / "site/greylight")
    (tmp_path / "site/greylight/caller.py").write_text(CALLER)
    install(tmp_path / "site", 1)
    return tmp_path / "site"


def install(site, answer):
    text = "from greylight import facts\nfrom greylight.kernels import kernel\n"
    (site / "greylight/callee.py").write_text(f"{text}@kernel\ndef answer(): return facts.ANSWER")
    (site / "greylight/facts.py").write_text(f"ANSWER = {answer}")


def ask(site):
    """The kernel's answer, and whether it came from a cache."""
    variables = {"PYTHONPATH": str(site), "GREYLIGHT_CACHE": str(site.parent / "cache")}
    variables = os.environ | variables | {"NUMBA_CACHE_DIR": ""}
    output = subprocess.check_output([sys.executable, "-B", "-c", ASK], env=variables, cwd=site)
    return tuple(map(int, output.split()))


def test_an_upgrade_compiles_again_and_clears_the_old_kernels_away(site):
    assert [ask(site), ask(site)] == [(1, 0), (1, 1)]
    install(site, 22)
    assert ask(site) == (22, 0)
    assert len(list(site.glob("greylight/__pycache__/kernels/*.bin"))) == 1


def test_a_damaged_file_is_compiled_again(site):
    ask(site)
    (path,) = site.glob("greylight/__pycache__/kernels/*.bin")
    path.write_bytes(path.read_bytes()[:-100])
    assert [ask(site), ask(site)] == [(1, 0), (1, 1)]


def test_a_read_only_install_uses_the_cache_folder_or_goes_without(site):
    (site / "greylight/__pycache__").touch()  # a file: not even root can make a folder here
    assert ask(site) == (1, 0)
    assert len(list(site.parent.glob("cache/kernels/*.bin"))) == 1
    shutil.rmtree(site.parent / "cache")
    (site.parent / "cache").touch()
    assert ask(site) == (1, 0)
