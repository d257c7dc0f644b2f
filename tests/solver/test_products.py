"""The compiled products and moments against NumPy in float64."""

import numpy as np
import pytest

from farmpipe.solver import moments
from farmpipe.solver.vectors import products


@pytest.mark.parametrize("n", [1, 2, 15, 16, 17, 64, 100])
@pytest.mark.parametrize("p", [0, 1, 2, 3, 4, 20])
def test_products_agree_with_numpy_and_use_nothing_beyond_the_matrix(p, n):
    rng = np.random.default_rng(n)
    memory = np.full((p + 20, n), np.nan, np.float32)
    memory[:p] = rng.normal(size=(p, n))
    for m in (1, 4, 11):
        vectors = rng.normal(size=(m, n))
        np.testing.assert_allclose(products(vectors, memory[:p]), vectors @ memory[:p].T, atol=1e-4)


def test_equal_genes_have_equal_products_wherever_they_stand():
    rng = np.random.default_rng(0)
    genes = np.tile(rng.normal(size=37).astype(np.float32), (11, 1))
    assert not np.ptp(products(rng.normal(size=(5, 37)), genes), axis=1).any()


def test_moments_are_weighted_and_a_gene_that_is_constant_in_a_fit_has_none(monkeypatch):
    monkeypatch.setattr(moments, "_BLOCK_VALUES", 200)
    rng = np.random.default_rng(0)
    genes, weights = rng.normal(size=(23, 30)).astype(np.float32), rng.random((2, 30))
    genes[9, 1:], weights[1, 0] = 0.7, 0
    weights /= weights.sum(axis=1, keepdims=True)
    means, inverse_sds = moments.moments(genes, weights)
    sds = np.sqrt([np.cov(genes, aweights=row, ddof=0).diagonal() for row in weights])
    sds[1, 9] = np.inf
    np.testing.assert_allclose(means, weights @ genes.T, atol=1e-6)
    np.testing.assert_allclose(inverse_sds, 1 / sds, rtol=1e-4)
