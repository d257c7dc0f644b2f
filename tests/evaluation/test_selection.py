import numpy as np
import pytest

from farmpipe.evaluation.tables.selection import stability


def test_stability_is_the_mean_overlap_of_pairs_of_splits_beyond_chance():
    rng = np.random.default_rng(0)
    chosen = np.argsort(rng.random((12, 30)) * np.arange(1, 31), axis=1).argsort(axis=1) < 5
    overlap = (chosen.astype(int) @ chosen.T)[np.triu_indices(12, 1)].mean()
    assert stability(chosen.mean(axis=0), 12) == pytest.approx((overlap - 25 / 30) / (5 - 25 / 30))
    assert np.isnan(stability(np.zeros(30), 12))
