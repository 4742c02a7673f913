"""What `--ray` and `torchrun` are refused with, before any work is done."""

import socket
from pathlib import Path

import pytest

from greylight.cluster import ray_pool

COMMANDS = [
    "record", "record a.replay", "render --out a.mp4", "material brick --out set",
    "splat train --out a.ply", "train light", "train enhance", "train upscale",
]  # fmt: skip


@pytest.mark.parametrize("has_ray", [True, False])
@pytest.mark.parametrize("command", COMMANDS)
def test_no_ray_or_nobody_at_the_address(greylight, monkeypatch, command, has_ray):
    pytest.importorskip("torch", reason="needs the train extra")
    monkeypatch.setattr(ray_pool, "find_spec", lambda _: has_ray)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = greylight(*command.split(), "--ray", f"127.0.0.1:{unheard.getsockname()[1]}")
    assert result.status == 2 and not list(Path().iterdir())
    assert ("nobody answers" if has_ray else "greylight[cluster]") in result.err


def test_a_dream_is_not_cut_into_jobs(greylight):
    result = greylight("render", "--out", "a.mp4", "--look", "dream", "--ray", "127.0.0.1:1")
    assert result.status == 2 and "Leave out --ray" in result.err


def test_splats_are_not_fitted_under_torchrun(greylight, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    monkeypatch.setenv("MASTER_PORT", "29500")
    monkeypatch.setenv("RANK", "0")
    result = greylight("splat", "train", "--out", "a.ply")
    assert result.status == 2 and "Leave out torchrun" in result.err
