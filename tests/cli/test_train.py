"""What `greylight train` refuses before any work is done."""

from pathlib import Path

import pytest


@pytest.mark.parametrize("command", ["light", "upscale", "enhance", "dynamics data"])
def test_a_seed_that_torch_cannot_take_is_refused(greylight, command):
    result = greylight("train", *command.split(), "--seed", str(2**64))
    assert result.status == 2 and "--seed" in result.err and not list(Path().iterdir())
