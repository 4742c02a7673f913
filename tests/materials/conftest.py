from types import SimpleNamespace

import numpy as np
import pytest

from greylight.materials.fields import Chance
from greylight.materials.kinds import KINDS
from greylight.materials.make import make_material
from greylight.materials.maps import Maps


class PlainFlow:
    """In the network's place: faintly mottled grey, so that all else is the rules' doing."""

    sha256, licence = "0" * 64, "CC0-1.0"

    def __init__(self):
        names = {scan for kind in KINDS.values() for scan in kind.scans}
        jointed = ("brick", "cobble", "roof")
        self.scans = {name: SimpleNamespace(jointed=name.startswith(jointed)) for name in names}
        self.calls = []

    def learnt(self, scan):
        return self.scans[scan]

    def sample(self, scan, seed, size, size_m, pieces=None):
        assert (pieces is not None) == self.scans[scan].jointed
        self.calls.append(pieces)
        mottle = Chance(seed, size).noise("mottle", 8)
        albedo = np.dstack([0.3 + 0.01 * mottle] * 3)
        return Maps(albedo, 1e-4 * mottle, 0.6 + 0.02 * mottle, 0 * mottle, size_m)


@pytest.fixture
def flow():
    return PlainFlow()


@pytest.fixture
def make(flow):
    def maps(prompt, seed=0, size=256, **more):
        return make_material(prompt, seed, size, flow=flow, **more).maps

    return maps
