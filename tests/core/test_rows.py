import numpy as np
import pytest

from farmpipe.core.rows import quantiles

SHARES = [0, 0.1, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [1, 2, 7, 40])
def test_quantiles_are_numpys_with_ties_and_missing_values(n, dtype):
    rng = np.random.default_rng(n)
    values = rng.normal(size=(30, n)).round(1).astype(dtype)
    values[:, 1:][rng.random((30, n - 1)) < np.linspace(0, 1, 30)[:, None]] = np.nan
    values = rng.permuted(values, axis=1)
    expected = np.nanquantile(values.astype(np.float64), SHARES, axis=1)
    np.testing.assert_allclose(quantiles(values, SHARES), expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [0, 3])
def test_a_row_without_values_has_no_quantiles(n):
    np.testing.assert_equal(quantiles(np.full((2, n), np.nan), SHARES), np.full((6, 2), np.nan))
