"""Published signatures, gene lists and estimators, each fitted to one training set."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from farmpipe.core.errors import InputError
from farmpipe.core.gene_lists import ListedGene
from farmpipe.evaluation.measures.metrics import measure
from farmpipe.methods.compared.loading import new_estimator
from farmpipe.methods.compared.rows import Estimator, Signature
from farmpipe.methods.run import train
from tests.simulate import KINDS, in_batches, simulate
from tests.study import TWO_GENES


class EarlyEvents:
    """It has scikit-survival's interface: a structured outcome in, and a risk out."""

    def fit(self, features, outcome):
        event, time = (outcome[name] for name in outcome.dtype.names)
        self.weights = 1000 * features[event & (time < np.median(time))].mean(axis=0)

    def predict(self, features):
        return features @ self.weights


def samples(kind="binary", **options):
    return (simulate(kind, p=12, seed=seed, **TWO_GENES | options) for seed in (0, 1))


def published(*genes):
    return Signature(name="a", label="a", listed=[ListedGene("", *gene) for gene in genes])


def estimator(path, **params):
    return Estimator(name="a", label="a", estimator=path, params=params, seed=1)


def test_published_weights_apply_to_log_values_and_get_an_intercept_and_a_slope():
    old, new = samples("continuous", covariates=1)
    result = train(published(((0, 5), 2.0), ((1,), -0.5), ((), 9.0)), old)

    def design(data):
        score = data.expression[0] + data.expression[5] - 0.5 * data.expression[1]
        return sm.add_constant(np.vstack([data.covariates, score]).T)

    expected = sm.OLS(old.outcome.value, design(old)).fit().predict(design(new))
    np.testing.assert_allclose(result.breakdown(new)["predicted"], expected, atol=1e-4)
    assert result.selected.tolist() == [0, 1, 5]


@pytest.mark.parametrize("kind", KINDS)
def test_a_score_that_points_the_wrong_way_is_not_turned_round(kind):
    old, new = samples(kind)
    result = train(published(((0,), -1.0), ((1,), 1.0)), old)
    scored = result.breakdown(new)
    assert np.corrcoef(scored["score"], new.expression[1] - new.expression[0])[0, 1] > 0.9999
    assert np.ptp(scored["predicted"]) < 0.01


def test_genes_that_cancel_or_are_constant_leave_the_baseline():
    old, new = samples()
    old.expression[3] = 5
    for method in published(((0,), 1.0), ((0,), -1.0)), published(((3,), None)):
        predicted = train(method, old).breakdown(new)["predicted"]
        np.testing.assert_allclose(predicted, old.outcome.value.mean())


@pytest.mark.parametrize(
    ("kind", "peer", "params"),
    [
        ("binary", LogisticRegression(C=0.1), {"C": "1e-1"}),
        ("continuous", Ridge(3), {"alpha": "3"}),
    ],
)
def test_an_estimator_gives_its_own_predictions(kind, peer, params):
    old, new = samples(kind, covariates=1)
    result = train(estimator(f"sklearn.linear_model.{type(peer).__name__}", **params), old)
    before, after = (np.vstack([data.expression, data.covariates]).T for data in (old, new))
    peer = make_pipeline(StandardScaler(), peer).fit(before, old.outcome.value)
    expected = peer.predict_proba(after)[:, 1] if kind == "binary" else peer.predict(after)
    np.testing.assert_allclose(result.breakdown(new)["predicted"], expected, atol=1e-4)


def test_an_estimator_without_probabilities_keeps_its_order_and_gets_them_out_of_fold():
    old, new = samples()
    scored = train(estimator("sklearn.svm.LinearSVC"), old).breakdown(new)
    peer = make_pipeline(StandardScaler(), LinearSVC()).fit(old.expression.T, old.outcome.value)
    assert np.corrcoef(scored["score"], peer.decision_function(new.expression.T))[0, 1] > 0.9999
    truth = new.outcome.truth(old.outcome)
    assert measure(new.outcome, truth, scored["score"], scored["predicted"])["log_loss"] < 0.65


def test_a_survival_estimator_of_any_scale_gives_risks():
    old, new = samples("survival", n=200, factors=0)
    scored = train(estimator(f"{__name__}.EarlyEvents"), old).breakdown(new)
    truth = new.outcome.truth(old.outcome)
    found = measure(new.outcome, truth, scored["score"], scored["predicted"])
    assert found["c_index"] > 0.75 and found["brier"] < 0.8 * truth.observed.var()


def test_an_estimator_is_blind_to_the_batches_of_genes_and_follows_those_of_the_outcome():
    data = in_batches(next(samples("continuous")), 2, shift=0)
    shifts = 50.0 * data.outcome.batches
    moved = in_batches(data, 2, shift=5)
    moved = replace(moved, outcome=replace(moved.outcome, value=data.outcome.value + shifts))
    predicted = []
    for each in data, moved:
        old, new = each.split(np.arange(60), np.arange(60, 80))
        predicted.append(train(estimator("sklearn.linear_model.Ridge"), old).breakdown(new))
    np.testing.assert_allclose(
        predicted[1]["score"], predicted[0]["score"] + shifts[60:], atol=0.01
    )


def test_an_estimator_and_its_parts_are_seeded_by_the_split():
    old, new = samples()
    tree = {"estimator": "sklearn.tree.ExtraTreeClassifier", "params": {"min_samples_leaf": "5"}}
    steps = [["scale", {"estimator": "sklearn.preprocessing.MinMaxScaler"}], ["tree", tree]]
    method = estimator("sklearn.pipeline.Pipeline", steps=steps)
    first, again, other = (train(method, old, split).breakdown(new)["score"] for split in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("path", "params", "kind", "cause"),
    [
        ("sklearn.svm.SVM", {}, "binary", "cannot be imported"),
        ("math.sqrt", {}, "binary", "not a class with a `fit`"),
        ("pathlib.Path", {}, "binary", "not a class with a `fit`"),
        ("sklearn.svm.SVC", {"trees": "5"}, "binary", "does not take these params.*trees"),
        ("sklearn.svm.SVC", {}, "continuous", "needs a regressor"),
        ("sklearn.svm.SVR", {}, "binary", "needs a classifier"),
        ("sklearn.svm.SVR", {}, "survival", "scikit-survival's interface"),
        ("sklearn.decomposition.PCA", {}, "binary", "no `predict`"),
    ],
)
def test_what_cannot_serve_is_refused(path, params, kind, cause):
    with pytest.raises(InputError, match=f"In compare, mine: .*{cause}"):
        new_estimator("mine", path, params, kind)


def test_an_estimator_that_fails_names_its_row_and_the_cause():
    with pytest.raises(InputError, match=r"estimator of a failed .*'C' parameter"):
        train(estimator("sklearn.svm.SVC", C="-1"), next(samples()))
