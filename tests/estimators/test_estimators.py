import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import farmpipe
from farmpipe import (
    FactorModel,
    FarmSelectClassifier,
    FarmSelectRegressor,
    MAPClassifier,
    MAPRegressor,
    PanelClassifier,
    load_model,
)
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Multiclass
from tests.estimators.data import EVERY, METHODS, estimator, in_rows, scores, target
from tests.simulate import Simulation, simulate, trained
from tests.study import QUICK, TWO_GENES, Study

SELECTORS = [
    (FarmSelectClassifier, "binary", "farmselect"),
    (FarmSelectRegressor, "continuous", "farmselect"),
    (MAPClassifier, "binary", "map"),
    (MAPRegressor, "continuous", "map"),
]
ESTIMATORS = [FactorModel, *(estimator for estimator, _, _ in SELECTORS)]


def as_follow_up(y):
    """scikit-learn's checks know only plain targets, so these stand for times of events."""
    if y is None:
        return None
    time = np.asarray(y, dtype=float).ravel()
    return np.rec.fromarrays([np.ones(len(time), dtype=bool), abs(time)])


class OnPlainTimes(farmpipe.FarmSelectSurvival):
    def fit(self, X, y, groups=None, *, sample_weight=None, covariates=None):
        return super().fit(X, as_follow_up(y), groups, sample_weight=sample_weight)

    def score(self, X, y, sample_weight=None, covariates=None):
        return super().score(X, as_follow_up(y), sample_weight)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        FactorModel(),
        OnPlainTimes(cv=2),
        # A method and an outcome are separate bases, so the slow methods are checked with one each.
        farmpipe.PanelClassifier(cv=2),
        farmpipe.BlendRegressor(cv=2),
        *(selector() for selector, _, _ in SELECTORS),
    ],
    ids=lambda model: type(model).__name__,
)
def test_meets_scikit_learns_contract(model):
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(("method", "kind"), EVERY)
def test_gives_the_training_procedures_model_and_scores_by_its_coefficients(method, kind):
    data = simulate(kind, n=150, effect=2, groups=120)
    X, y = data.expression.T, target(data.outcome)
    model = pickle.loads(pickle.dumps(estimator(method, kind).fit(X, y, groups=data.groups)))
    result, score = trained(method, data, **QUICK), scores(model, X)
    assert getattr(model, "n_factors_", 2) == 2 and model.support_[:3].any()
    np.testing.assert_array_equal(model.get_support(indices=True), result.selected)
    np.testing.assert_array_equal(model.transform(X), X[:, result.selected])
    np.testing.assert_allclose(score, result.model.score(data.expression, data.covariates))
    np.testing.assert_allclose(score, X @ model.coef_ + model.intercept_, atol=1e-9)


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_gives_the_coefficients_of_a_study_on_the_same_files(tmp_path, kind):
    simulation = Simulation(n=90, p=60, covariates=2, **TWO_GENES)
    keys = {"methods": list(METHODS), "covariates": ["age", "stage"], "evaluation": {"splits": 0}}
    study = Study.of(tmp_path, kind, simulation, **keys).run_stages()
    X, samples = study.frame("expression").T, study.frame("samples")
    y = samples["status"] == "ill" if kind == "binary" else samples[["event", "years"]]
    for method in METHODS:
        model = estimator(method, kind).fit(X, y, covariates=samples[["age", "stage"]])
        stored = load_model(study.model(method))
        assert list(model.get_feature_names_out()) == stored.selected_genes != []
        assert list(model.covariate_names_) == list(stored.covariate_weights.index)
        ours = [*model.coef_, *model.covariate_coef_, model.intercept_]
        weights = stored.weights.reindex(X.columns, fill_value=0)
        theirs = [*weights, *stored.covariate_weights, stored.intercept]
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


def three_classes(n=120):
    """Each class is high in one of the first three genes."""
    X, _ = in_rows("binary", n=n, p=40, loaded=False)
    codes = np.arange(n) % 3
    X[np.arange(n), codes] += 3 * X.std(axis=0)[codes]
    return X, np.array(["basal", "her2", "luminal"])[codes]


@pytest.mark.parametrize("method", ["panel", "blend", "farmselect"])
def test_several_classes_get_the_training_procedures_score_each(method):
    X, y = three_classes()
    model = estimator(method, "binary").fit(X[:90], y[:90])
    outcome = Multiclass(np.arange(90) % 3.0, list(model.classes_))
    data = Dataset(np.ascontiguousarray(X[:90].T), outcome, np.empty((0, 90)))
    expected = trained(method, data, **QUICK).model.score(X.T, np.empty((0, 120)))
    np.testing.assert_allclose(model.decision_function(X), expected)
    np.testing.assert_allclose(X @ model.coef_.T + model.intercept_, expected)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.support_[:3].all() and model.score(X[90:], y[90:]) > 0.85


def test_one_panel_serves_all_classes_and_map_says_what_does():
    X, y = three_classes()
    model = PanelClassifier(5, cv=3).fit(X, y)
    assert model.coef_.any(axis=0).sum() == model.support_.sum() == 5
    np.testing.assert_allclose(model.coef_.sum(axis=1), 0, atol=1e-9)
    with pytest.raises(ValueError, match=r"y has 3 classes.*PanelClassifier"):
        MAPClassifier().fit(X, y)
    with pytest.raises(ValueError, match=r"too few samples of class normal\. Merge"):
        model.fit(X, ["normal", *y[1:]])


def test_a_panel_selects_named_genes_for_the_next_step_of_a_pipeline():
    X, y = in_rows("binary", p=40, effect=3)
    frame = pd.DataFrame(X).add_prefix("g")
    pipeline = make_pipeline(PanelClassifier(4, cv=3), StandardScaler())
    selected = pipeline.set_output(transform="pandas").fit_transform(frame, y)
    assert list(selected) == list(frame.columns[pipeline[0].support_]) and selected.shape == (80, 4)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_keeps_column_names_and_refuses_reordered_columns(estimator):
    X, y = in_rows("binary")
    frame = pd.DataFrame(X).add_prefix("gene")
    model = estimator().fit(frame, y)
    assert list(model.feature_names_in_) == list(frame)
    with pytest.raises(ValueError, match="same order"):
        (getattr(model, "predict", None) or model.transform)(frame.iloc[:, ::-1])


@pytest.mark.parametrize(("estimator", "kind", "method"), SELECTORS)
def test_a_grid_search_over_a_pipeline_prefers_the_true_number_of_factors(estimator, kind, method):
    X, y = in_rows(kind, n=150, p=60, effect=2)
    pipeline = make_pipeline(StandardScaler(), estimator())
    name = f"{estimator.__name__.lower()}__n_factors"
    search = GridSearchCV(pipeline, {name: [2, 55]}, cv=3, error_score="raise").fit(X, y)
    assert search.best_params_ == {name: 2}


@pytest.mark.parametrize("splitter", [KFold(4), TimeSeriesSplit(3), GroupKFold(3)])
def test_held_out_loss_uses_exactly_the_splitters_samples(splitter):
    X, y = in_rows("continuous", p=20)
    groups = np.arange(len(y)) // 4 if isinstance(splitter, GroupKFold) else None
    lambdas = [0.1, 0.3]
    model = FarmSelectRegressor(0, penalty="lasso", cv=splitter, lambdas=lambdas, tol=1e-13)
    model.fit(X, y, groups=groups)
    for level, loss in zip(model.lambdas_, model.cv_loss_, strict=True):
        lasso = make_pipeline(StandardScaler(), Lasso(level, tol=1e-12, max_iter=10**5))
        errors = [
            y[test] - lasso.fit(X[rows], y[rows]).predict(X[test])
            for rows, test in splitter.split(X, y, groups)
        ]
        assert loss == pytest.approx(np.mean(np.concatenate(errors) ** 2), rel=1e-4)
    expected = [Lasso(a, tol=1e-12).fit(StandardScaler().fit_transform(X), y) for a in (0.3, 0.1)]
    np.testing.assert_allclose(model.coef_path_.toarray(), [e.coef_ for e in expected], atol=1e-4)


def test_without_patience_the_whole_grid_is_run_and_starts_with_the_same_losses():
    X, y = in_rows("binary")
    early, whole = (FarmSelectClassifier(patience=steps).fit(X, y) for steps in (15, None))
    assert len(early.lambdas_) == len(early.cv_loss_) < len(whole.cv_loss_) == 100
    np.testing.assert_allclose(early.cv_loss_, whole.cv_loss_[: len(early.cv_loss_)], atol=1e-3)


def test_text_labels_come_back_as_given():
    X, y = in_rows("binary", effect=3)
    labels = np.where(y == 1, "relapse", "cured")
    assert FarmSelectClassifier().fit(X, labels).score(X, labels) > 0.85


def test_ssvs_gives_an_inclusion_probability_for_each_column():
    X, y = in_rows("continuous", p=30, effect=2)
    found = MAPRegressor(2, search="ssvs", steps=200).fit(X, y).inclusion_probabilities_
    assert found.shape == (30,) and found[:3].min() > 0.9 > found[3:].mean()


def test_factor_scores_are_principal_components_for_new_samples_too():
    X, _ = in_rows("binary")
    model = FactorModel().fit(X[:60])
    reference = make_pipeline(StandardScaler(), PCA(2, whiten=True)).fit(X[:60])
    expected = reference.transform(X) * np.sqrt(60 / 59)
    np.testing.assert_allclose(np.abs(model.transform(X)), np.abs(expected), atol=1e-4)
    rebuilt = model.transform(X) @ model.loadings_.T + model.residuals(X)
    np.testing.assert_allclose(rebuilt, reference[0].transform(X), atol=1e-9)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"penalty": "ridge"}, "penalty"),
        ({"lambdas": [0.1, -1]}, "lambdas"),
        ({"patience": 0}, "patience"),
        ({"n_factors": 500}, "500 factors"),
        ({"cv": [(np.arange(50), np.arange(40, 80))]}, "overlap"),
    ],
)
def test_a_bad_parameter_is_named(keys, cause):
    with pytest.raises(ValueError, match=cause):
        FarmSelectClassifier(**keys).fit(*in_rows("binary"))


def test_training_never_imports_scikit_learn():
    code = "import sys, farmpipe.methods.run; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("estimator", [MAPClassifier, MAPRegressor])
def test_credible_sets_are_columns_of_x(estimator):
    X = np.random.default_rng(0).normal(size=(150, 60))
    X[:, 0], X[:, 4] = 1.0, X[:, 3]
    y = 1.0 * (X[:, 3] - X[:, 9] > 0)
    fitted = estimator(search="ssvs", fdr=0.02).fit(X, y)
    assert sorted(sorted(genes) for genes in fitted.credible_sets_) == [[3, 4], [9]]
    assert fitted.probabilities_[[0, 3, 9]] == pytest.approx([0, 0.5, 1], abs=0.1)
    assert estimator().fit(X, y).credible_sets_ is None
    with pytest.raises(ValueError, match="fdr"):
        estimator(search="ssvs", fdr=10).fit(X, y)
