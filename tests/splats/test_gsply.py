"""Our decoders against an independent library's, on real files."""

import gsply
import numpy as np
import pytest
from scipy.special import expit

from greylight.splats.files import read_splats
from greylight.splats.harmonics import CONSTANT

READERS = {
    "biker.spz": gsply.read_spz,
    "minimal-v2.spz": gsply.read_spz,
    "biker.compressed.ply": gsply.plyread,
    "playbot_sog_v2": gsply.sogread,
}


@pytest.mark.parametrize("name", READERS)
def test_the_corpus_reads_as_gsply_reads_it(corpus, name):
    path = corpus / "splats" / name
    ours, theirs = read_splats(path, up="y").splats, READERS[name](path)
    turns = theirs.quats / np.linalg.norm(theirs.quats, axis=1, keepdims=True)
    np.testing.assert_allclose(ours.positions, theirs.means, atol=1e-5)
    np.testing.assert_allclose(ours.scales, np.exp(theirs.scales), rtol=1e-4)
    np.testing.assert_allclose(np.abs((ours.rotations * turns).sum(axis=1)), 1, atol=1e-4)
    np.testing.assert_allclose(ours.opacities, expit(theirs.opacities), atol=1e-3)
    np.testing.assert_allclose(ours.colors, 0.5 + CONSTANT * theirs.sh0, atol=1e-4)
    if ours.harmonics.size:
        np.testing.assert_allclose(ours.harmonics, theirs.shN, atol=1e-4)
