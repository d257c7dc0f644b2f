import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.preprocess.standardize import standardize


def genes(p=6, n=40):
    return np.random.default_rng(0).normal(8, 1, (p, n))


def test_missing_values_take_the_mean_and_every_gene_has_unit_variance():
    expression = genes()
    expression[0, :5] = np.nan
    filled = np.where(np.isnan(expression), np.nanmean(expression, 1, keepdims=True), expression)
    expected = (filled - filled.mean(1, keepdims=True)) / filled.std(1, keepdims=True)
    scaled = standardize(expression)
    np.testing.assert_allclose(scaled.values, expected, atol=1e-6)
    np.testing.assert_allclose(scaled.apply(expression), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_constant_mostly_missing_and_hardly_expressed_genes_are_dropped(dtype):
    expression = genes(7).astype(dtype)
    expression[0], expression[1], expression[2, :21] = 0.1, np.nan, np.nan
    expression[3, 3:], expression[4, 4:], expression[5] = 1, 1, 0
    assert standardize(expression, 3.0).genes.tolist() == [4, 6]
    assert standardize(expression, None).genes.tolist() == [3, 4, 6]


def test_a_large_mean_costs_a_small_spread_no_precision():
    np.testing.assert_allclose(
        standardize(1e6 + 1e-3 * genes()).values, standardize(genes()).values, atol=1e-5
    )


def test_a_matrix_without_a_usable_gene_is_refused():
    with pytest.raises(InputError, match="No gene is left"):
        standardize(np.ones((3, 10)))
