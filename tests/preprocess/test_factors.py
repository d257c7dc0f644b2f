import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.examples.simulated import simulate as published_shape
from farmpipe.preprocess.factors import estimate_factors
from farmpipe.preprocess.standardize import standardize, standardize_training
from tests.simulate import simulate


def estimated(expression, number="ratio"):
    return estimate_factors(standardize(expression).values, number, 15)


@pytest.mark.parametrize(("n", "p"), [(50, 300), (300, 50), (60, 60)])
def test_factors_are_the_leading_singular_vectors_whichever_side_is_smaller(n, p):
    values = standardize(simulate(n=n, p=p, factors=3).expression).values
    left, singular, right = np.linalg.svd(values.astype(float), full_matrices=False)
    factors = estimate_factors(values, "ratio", 15)
    np.testing.assert_allclose(factors.eigenvalues, singular[:16] ** 2, rtol=1e-4)
    np.testing.assert_allclose(np.abs(factors.scores), np.abs(right[:3]) * np.sqrt(n), atol=1e-3)
    rest = (left[:, 3:] * singular[3:]) @ right[3:]
    np.testing.assert_allclose(factors.remove_from(values), rest, atol=1e-4)
    np.testing.assert_allclose(factors.projection() @ values, factors.scores, atol=1e-4)


def test_signs_do_not_depend_on_the_order_of_samples():
    expression, order = simulate().expression, np.random.default_rng(0).permutation(80)
    shuffled = estimated(np.ascontiguousarray(expression[:, order]))
    np.testing.assert_allclose(shuffled.scores, estimated(expression).scores[:, order], atol=1e-3)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(("n", "p"), [(10, 2000), (100, 500), (400, 20), (30, 30)])
def test_independent_genes_have_no_factors(n, p, robust):
    for seed in range(10):
        noise = simulate(n=n, p=p, factors=0, seed=seed)
        assert (
            len(estimate_factors(standardize_training(noise, robust).values, "ratio", 15).scores)
            == 0
        )


def test_the_simulated_example_has_four_factors():
    assert len(estimated(published_shape().expression).scores) == 4


def test_more_factors_than_the_data_hold_are_refused():
    with pytest.raises(InputError, match="at most 8"):
        estimated(simulate(n=10).expression, 9)
