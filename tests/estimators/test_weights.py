"""`sample_weight`, against repeated samples and independent weighted fits."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler

from farmpipe import FactorModel, FarmSelectClassifier, FarmSelectRegressor, MAPRegressor
from tests.estimators.data import EVERY, METHODS, estimator, in_rows, scores

WEIGHTS = np.random.default_rng(0).integers(0, 5, 80)


@pytest.mark.parametrize(("method", "kind"), EVERY)
def test_zero_drops_a_sample_and_only_ratios_matter(method, kind):
    X, y = in_rows(kind, p=30, effect=2)
    age, kept = np.arange(80.0) % 7, WEIGHTS > 0
    weighted = estimator(method, kind).fit(X, y, sample_weight=7.0 * kept, covariates=age)
    dropped = estimator(method, kind).fit(X[kept], y[kept], covariates=age[kept])
    assert weighted.coef_.any()
    np.testing.assert_array_equal(weighted.coef_, dropped.coef_)


@pytest.mark.parametrize(("method", "kind"), EVERY)
def test_samples_of_negligible_weight_have_no_say_in_any_step(method, kind):
    X, y = in_rows(kind, n=160, p=30, effect=2)
    age = np.random.default_rng(0).normal(size=160)
    weights, fitted = np.where(np.arange(160) < 140, 1, 1e-30), []
    folds = [(np.arange(160) % 3 != k, np.arange(160) % 3 == k) for k in range(3)]
    for shift in 0, 3:
        moved = shift * (weights < 1)
        model = estimator(method, kind, **{} if method == "map" else {"cv": folds})
        wrong = np.where(moved > 0, y[::-1], y)
        changed = X + moved[:, None] * np.linspace(-1, 1, 30)
        model.fit(changed, wrong, sample_weight=weights, covariates=age + 9 * moved)
        fitted.append(scores(model, X, covariates=age))
    assert fitted[0].std() > 0.5
    np.testing.assert_allclose(
        *(score - score.mean() * (kind == "survival") for score in fitted), atol=0.02
    )


def test_the_lasso_is_scikit_learns_on_genes_standardised_with_the_weights():
    X, y = in_rows("continuous", p=20)
    model = FarmSelectRegressor(0, penalty="lasso", lambdas=[0.1], tol=1e-13)
    scaler = StandardScaler().fit(X, sample_weight=WEIGHTS)
    lasso = Lasso(0.1, tol=1e-12).fit(scaler.transform(X), y, sample_weight=WEIGHTS)
    predicted = model.fit(X, y, sample_weight=WEIGHTS).predict(X)
    np.testing.assert_allclose(predicted, lasso.predict(scaler.transform(X)), atol=1e-4)


def test_factors_are_the_principal_components_of_the_repeated_samples():
    X, _ = in_rows("binary")
    X[::7, 3] = np.nan
    model, repeated = FactorModel().fit(X, sample_weight=WEIGHTS), X.repeat(WEIGHTS, axis=0)
    means = np.nanmean(repeated, axis=0)
    repeated, filled = (np.where(np.isnan(values), means, values) for values in (repeated, X))
    scaler = StandardScaler().fit(repeated)
    expected = PCA(2).fit(scaler.transform(repeated))
    sds = np.sqrt(expected.explained_variance_ * (1 - 1 / len(repeated)))
    found = abs(model.transform(X))
    np.testing.assert_allclose(
        found, abs(expected.transform(scaler.transform(filled))) / sds, atol=1e-4
    )


def test_heavy_samples_are_no_factors():
    X = np.random.default_rng(0).normal(size=(60, 2000))
    assert FactorModel().fit(X, sample_weight=np.where(np.arange(60) < 4, 10, 1)).n_factors_ == 0


def test_unequal_weights_do_not_make_map_find_genes_in_noise():
    rng = np.random.default_rng(0)
    found = [
        MAPRegressor(0)
        .fit(rng.normal(size=(80, 200)), rng.normal(size=80), sample_weight=rng.lognormal(size=80))
        .support_.any()
        for _ in range(20)
    ]
    assert sum(found) <= 2


@pytest.mark.parametrize("method", METHODS)
def test_copies_of_a_sample_are_its_weight(method):
    X, y = in_rows("survival", p=30, effect=2)
    weighted = estimator(method, "survival").fit(X[::-1], y[::-1], sample_weight=WEIGHTS[::-1])
    repeated = estimator(method, "survival").fit(X.repeat(WEIGHTS, axis=0), y.repeat(WEIGHTS))
    np.testing.assert_array_equal(weighted.coef_, repeated.coef_)


def test_copies_do_not_vouch_for_each_other_across_folds():
    X, y = in_rows("binary", n=60, effect=0)
    assert FarmSelectClassifier(0).fit(X.repeat(3, axis=0), y.repeat(3)).cv_loss_.min() > 1.2


def test_patients_with_one_genotype_stay_separate_samples():
    X = np.random.default_rng(0).integers(0, 2, (200, 2))
    assert FarmSelectClassifier(0).fit(X, X[:, 0]).cv_loss_.min() < 0.2


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (WEIGHTS - 1, "negative"),
        (0 * WEIGHTS, "zero"),
        (WEIGHTS[1:], "80"),
        (WEIGHTS * np.nan, "NaN"),
    ],
)
def test_bad_weights_are_refused(weights, cause):
    with pytest.raises(ValueError, match=cause):
        FarmSelectClassifier().fit(*in_rows("binary"), sample_weight=weights)
