import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage

from latent.merging import ward_groups


@pytest.mark.parametrize("n_classes", [1, 4, 9, 12])
def test_mergers_are_those_of_scipys_ward_linkage(n_classes):
    rng = np.random.default_rng(0)
    components, masses = rng.dirichlet(np.ones(30), 12), rng.integers(1, 6, 12)
    # SciPy has no weights, so a class of mass m is m copies of its point.
    copies = np.repeat(components, masses, axis=0)
    groups = cut_tree(linkage(np.sqrt(copies), "ward"), n_classes)[:, 0]
    expected = np.eye(n_classes)[groups].T @ copies
    totals = masses[:, None] * components
    found = ward_groups(totals, n_classes) @ totals
    np.testing.assert_allclose(sorted(found.tolist()), sorted(expected.tolist()))


def test_pooled_mergers_are_those_of_starting_afresh_from_the_merged_totals():
    totals = merged = np.random.default_rng(0).gamma(0.3, size=(30, 8))
    for n_groups in range(29, 1, -1):
        merged = ward_groups(merged, n_groups) @ merged
        np.testing.assert_allclose(ward_groups(totals, n_groups, pool=True) @ totals, merged)
