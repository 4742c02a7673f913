import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from greylight.geometry.groups import groups


@pytest.mark.parametrize("links", [0, 60, 150, 600])
def test_each_item_names_the_first_of_its_group(links):
    pairs = np.random.default_rng(links).integers(0, 200, (2, links))
    labels = connected_components(coo_array((np.ones(links), tuple(pairs)), (200, 200)), False)[1]
    firsts = np.unique(labels, return_index=True)[1]
    np.testing.assert_array_equal(groups(200, np.array_split(pairs, 7, axis=1)), firsts[labels])
