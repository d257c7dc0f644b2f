import numpy as np
import pytest

from farmpipe.preprocess.dependence import correlation_histogram, irrepresentable
from farmpipe.preprocess.factors import estimate_factors
from farmpipe.preprocess.standardize import standardize
from tests.simulate import simulate


def test_the_irrepresentable_statistic_follows_its_definition():
    values = standardize(simulate().expression).values
    left = estimate_factors(values, 2, 15).remove_from(values)
    unit = (left / left.std(axis=1, keepdims=True)).astype(float)
    inside, outside = unit[:4], unit[4:]
    expected = np.linalg.norm(outside @ inside.T @ np.linalg.inv(inside @ inside.T), np.inf)
    assert irrepresentable(left, np.arange(4)) == pytest.approx(expected, rel=1e-4)
    assert expected < 1 < irrepresentable(values, np.arange(4))


def test_the_correlation_histogram_counts_each_pair_once():
    values = standardize(simulate().expression).values
    pairs = np.corrcoef(values)[np.triu_indices(150, 1)]
    expected = np.histogram(pairs, 50, (-1, 1), density=True)[0]
    np.testing.assert_allclose(correlation_histogram(values, values)["after"], expected, atol=0.01)
