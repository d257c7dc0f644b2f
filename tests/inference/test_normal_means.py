from itertools import product
from math import comb, log

import numpy as np
import pytest

from farmpipe.inference.association import kept_by_map


@pytest.mark.parametrize("seed", range(10))
def test_threshold_is_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    n, g, q = 8, 10.0, 0.4
    z = rng.normal(size=n) + 4 * (rng.random(n) < 0.4)

    def criterion(kept):
        k = sum(kept)
        penalty = 2 * (1 + 1 / g) * log(comb(n, k) * (1 + g) ** (k / 2) / q**k)
        return np.sum(z[~np.array(kept)] ** 2) + penalty

    assert tuple(kept_by_map(z, g, q)) == min(product([False, True], repeat=n), key=criterion)


def test_threshold_keeps_no_noise_and_falls_as_signals_multiply():
    noise = np.random.default_rng(0).normal(size=10_000)
    assert not kept_by_map(noise, 100.0).any()
    z = noise + 5 * (np.arange(10_000) < 1000)
    assert np.abs(z[kept_by_map(z, 100.0)]).min() < np.sqrt(2 * log(10_000))
