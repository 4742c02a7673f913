"""The set-up scripts, run against a Python and an apt that only write down what they were asked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RECORDER = """#!/bin/sh
echo "${0##*/} $*" >>"$CALLS"
case "$*" in
"-m venv "*) mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/greylight" ;;
"-m pip install"*) exit "${PIP_STATUS:-0}" ;;
esac
"""


class Checkout:
    """A copy of the scripts, on a Linux with no graphics driver."""

    def __init__(self, scratch):
        self.root, self.tools, self.calls = scratch / "my game", scratch / "bin", scratch / "calls"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        for name in ["play", "test", "pyproject.toml"]:
            shutil.copy(ROOT / name, self.root)
        self.tools.mkdir()
        for name in ["python3", "apt-get"]:
            self.add_tool(name, RECORDER)
        for name, body in {"uname": "echo Linux", "id": "echo 0", "ldconfig": "true"}.items():
            self.add_tool(name, f"#!/bin/sh\n{body}\n")

    def add_tool(self, name, text):
        (self.tools / name).write_text(text)
        (self.tools / name).chmod(0o755)

    def run(self, script, *arguments, **variables):
        self.calls.write_text("")
        variables |= {"PATH": f"{self.tools}:{os.defpath}", "CALLS": str(self.calls)}
        command = [self.root / script, *arguments]
        self.result = subprocess.run(command, env=variables, capture_output=True, text=True)
        return self.calls.read_text()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_it_installs_once_and_again_when_the_project_changes(checkout):
    calls = checkout.run("play", "a.glb", "--no-open")
    assert f"pip install --quiet --editable {checkout.root}\n" in calls
    assert calls.endswith("greylight play a.glb --no-open\n")
    assert "pip" not in checkout.run("play")
    calls = checkout.run("test", "-k", "doors")
    assert "[dev,train," in calls and calls.endswith("python -m pytest -k doors\n")
    assert "pip" not in checkout.run("test") + checkout.run("play")
    (checkout.root / "pyproject.toml").write_text("changed")
    assert "pip install" in checkout.run("play")


def test_a_failed_install_stops_and_is_tried_again(checkout):
    assert "greylight play" not in checkout.run("play", PIP_STATUS="1")
    assert checkout.result.returncode == 1
    assert "pip install" in checkout.run("play")


def test_a_missing_driver_is_installed_by_root_and_named_to_others(checkout):
    assert "mesa-vulkan-drivers" in checkout.run("play")
    checkout.add_tool("id", "#!/bin/sh\necho 1000\n")
    checkout.add_tool("sudo", "#!/bin/sh\nexit 1\n")
    assert checkout.run("play") == "greylight play\n"
    assert "mesa-vulkan-drivers" in checkout.result.stderr


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("true", 1)])
def test_a_skipped_test_fails_only_in_ci(tmp_path, ci, status):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text("import pytest\ndef test_it(): pytest.skip('not here')\n")
    command, variables = [sys.executable, "-m", "pytest", tmp_path], os.environ | {"CI": ci}
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True)
    assert result.returncode == status
