"""Covariates, survival outcomes, folds and the panel's lists, as users give them."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, cross_val_score

from farmpipe import BlendRegressor, MAPClassifier, MAPSurvival, PanelRegressor, PanelSurvival
from tests.estimators.data import in_rows
from tests.simulate import simulate

DATA = simulate("binary", n=120, p=30, covariates=2, age_effect=2)
X = pd.DataFrame(DATA.expression.T).add_prefix("g").rename("s{}".format)
Y, (AGE, STAGE) = DATA.outcome.value, DATA.covariates
CLINICAL = pd.DataFrame({"age": AGE, "stage": np.where(STAGE, "II", "I")}, X.index)
NAMES = list(CLINICAL)


def test_every_form_of_covariates_gives_one_model():
    model = MAPClassifier().fit(X, Y, covariates=CLINICAL)
    expected = model.decision_function(X, CLINICAL[NAMES[::-1]])
    by_hand = X @ model.coef_ + DATA.covariates.T @ model.covariate_coef_ + model.intercept_
    np.testing.assert_allclose(expected, by_hand, atol=1e-9)
    assert list(model.covariate_names_) == ["age", "stage: II vs I"]
    assert model.covariate_coef_[0] == pytest.approx(0.2, abs=0.1)
    for given in DATA.covariates.T, CLINICAL.to_numpy(), CLINICAL.astype({"stage": "category"}):
        found = MAPClassifier().fit(X, Y, covariates=given).decision_function(X, given)
        np.testing.assert_allclose(found, expected)
    both = CLINICAL.join(X)
    named = MAPClassifier().fit(both, Y, covariates=NAMES)
    np.testing.assert_allclose(named.decision_function(both), expected)
    np.testing.assert_array_equal(named.transform(both), model.transform(X))
    assert list(named.get_feature_names_out(both.columns)) == list(X.columns[model.support_])


def test_a_category_sets_the_reference_and_a_missing_value_is_the_mean():
    clinical = CLINICAL.assign(stage=pd.Categorical(CLINICAL["stage"], ["III", "II", "I"]))
    model = MAPClassifier().fit(X, Y, covariates=clinical)
    assert model.covariate_names_[1] == "stage: I vs II"
    unknown, usual = (clinical[:1].assign(age=age) for age in (np.nan, AGE.mean()))
    np.testing.assert_allclose(*(model.predict_proba(X[:1], given) for given in (unknown, usual)))


def test_a_value_that_only_test_samples_have_gets_no_weight():
    is_last = np.arange(120) == 119
    rare = pd.DataFrame({"treated": is_last, "site": pd.Categorical(np.where(is_last, "A", "B"))})
    model = MAPClassifier().fit(X[:100], Y[:100], covariates=rare[:100])
    assert list(model.covariate_names_) == ["treated", "site: A vs B"]
    without = MAPClassifier().fit(X[:100], Y[:100]).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X, rare), without, atol=1e-6)


def test_cross_validation_takes_covariates_by_name_or_by_routing():
    folds, by_hand = KFold(3), []
    for train, test in folds.split(X):
        model = MAPClassifier().fit(X.iloc[train], Y[train], covariates=CLINICAL.iloc[train])
        new = X.iloc[test], CLINICAL.iloc[test]
        accuracy = np.mean(model.predict(*new) == Y[test])
        by_hand.append([roc_auc_score(Y[test], model.decision_function(*new)), accuracy])
    keys = {"estimator": MAPClassifier(), "y": Y, "cv": folds, "error_score": "raise"}
    named = cross_val_score(
        X=X.join(CLINICAL), params={"covariates": NAMES}, scoring="roc_auc", **keys
    )
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(X=X, params={"covariates": CLINICAL}, **keys)
    np.testing.assert_allclose(np.column_stack([named, routed]), by_hand)


@pytest.mark.parametrize(
    ("fitted", "given", "cause"),
    [
        (CLINICAL, None, "fitted with the covariates age"),
        (None, CLINICAL, "fitted without covariates"),
        (CLINICAL, CLINICAL[::-1], "another order"),
        (CLINICAL, CLINICAL[:5], "5 rows for 120"),
        (CLINICAL, CLINICAL[["age"]], "no column 'stage'"),
        (CLINICAL, AGE, "1 columns, and had 2"),
        (CLINICAL, CLINICAL.assign(stage="IV"), "no training sample had"),
        (CLINICAL.assign(age=np.where(Y, np.inf, AGE)), None, "not a number"),
        (["agee"], None, "names agee, but X has no such column"),
    ],
)
def test_covariates_that_would_mislead_are_refused(fitted, given, cause):
    with pytest.raises(ValueError, match=cause):
        MAPClassifier().fit(X, Y, covariates=fitted).predict(X, given)


def test_survival_is_scored_by_harrells_c_whatever_the_fields_are_called():
    values, y = in_rows("survival", p=30, effect=2)
    model = MAPSurvival().fit(values, y)
    risk, (event, time) = model.predict(values), (y["died"], y["years"])
    agree = [
        risk[i] > risk[j]
        for i, j in permutations(range(len(y)), 2)
        if event[i] and (time[i] < time[j] or (time[i] == time[j] and not event[j]))
    ]
    assert model.score(values, y) == pytest.approx(np.mean(agree)) and np.mean(agree) > 0.8
    for same in np.rec.fromarrays([1 * event, time], names="time,event"), pd.DataFrame(y):
        np.testing.assert_array_equal(MAPSurvival().fit(values, same).coef_, model.coef_)


def test_a_grid_search_on_survival_prefers_a_panel_with_room_for_the_true_genes():
    values, y = in_rows("survival", n=120, p=30, effect=2, loaded=False)
    search = GridSearchCV(PanelSurvival(cv=3), {"size": [1, 5]}, cv=2, error_score="raise")
    assert search.fit(values, y).best_params_ == {"size": 5}


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (AGE, "structured array"),
        (np.column_stack([Y, AGE]), "structured array"),
        (np.rec.fromarrays([AGE, Y == 1]), "f0 of y is not all True or False"),
        (np.rec.fromarrays([Y + 1, AGE]), "not all True or False"),
        (np.rec.fromarrays([Y == 1, -AGE]), "must hold times"),
        (np.rec.fromarrays([Y == 1, np.where(Y, AGE, np.nan)]), "must hold times"),
        (np.rec.fromarrays([Y == 2, AGE]), "no event"),
        (np.rec.fromarrays([Y == 1, AGE])[1:], "inconsistent numbers"),
    ],
)
def test_an_outcome_that_is_no_follow_up_is_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        MAPSurvival().fit(X, y)


def test_the_blend_needs_folds_that_hold_each_sample_out_once():
    with pytest.raises(ValueError, match="hold each sample out once"):
        BlendRegressor(cv=ShuffleSplit(3)).fit(X, AGE)


LEVEL = X[["g0", "g1"]].to_numpy() @ [1, -1] + np.random.default_rng(0).normal(0, 0.2, 120)


def test_the_panels_lists_are_names_indices_or_masks():
    by_name = {"include": "g7", "exclude": ["g1"], "candidates": X.columns[:15]}
    by_place = {"include": [7], "exclude": {-29}, "candidates": np.arange(30) < 15}
    named = PanelRegressor(4, cv=3, **by_name).fit(X, LEVEL)
    placed = PanelRegressor(4, cv=3, **by_place).fit(X.to_numpy(), LEVEL)
    np.testing.assert_array_equal(named.coef_, placed.coef_)
    genes = named.get_support(indices=True)
    assert {0, 7} <= set(genes) and 1 not in genes and genes.max() < 15 and len(genes) == 4
    assert named.sums_to_zero_ and named.predict(X + 3) == pytest.approx(named.predict(X), abs=1e-4)
    free = PanelRegressor(4, cv=3, sum_to_zero=False, **by_name).fit(X, LEVEL)
    assert not free.sums_to_zero_ and abs(free.coef_.sum()) > 0.01


def test_a_misspelt_exclusion_is_a_warning():
    with pytest.warns(UserWarning, match="lacks 1 name of panel.exclude: XSIT"):
        PanelRegressor(cv=3, exclude=["XSIT"]).fit(X, LEVEL)


@pytest.mark.parametrize(
    ("keys", "values", "cause"),
    [
        ({"include": ["ESR1"]}, X, "lacks ESR1"),
        ({"include": ["g1"]}, X.to_numpy(), "X has none"),
        ({"include": [7]}, X.set_axis(range(1, 31), axis=1), "a label or an index"),
        ({"include": [30]}, X, "no name or index of 30"),
        ({"include": [1.5]}, X, "no name or index"),
        ({"exclude": [True, False]}, X, "mask of 2"),
        ({"include": [1], "exclude": ["g1"]}, X, "both have"),
        ({"include": [1, 2, 3], "size": 2}, X, "has 3 genes"),
        ({"candidates": []}, X, "No gene of panel.candidates"),
        ({"size": 0}, X, "size"),
    ],
)
def test_lists_that_no_panel_could_obey_are_refused(keys, values, cause):
    with pytest.raises(ValueError, match=cause):
        PanelRegressor(**keys).fit(values, LEVEL)


@pytest.mark.parametrize("name", ["y", "groups", "sample_weight"])
def test_an_argument_in_another_order_than_x_is_refused(name):
    given = {"y": Y, "groups": np.arange(len(Y)), "sample_weight": np.ones(len(Y))}
    given = {key: pd.Series(values, X.index) for key, values in given.items()}
    given[name] = given[name].sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=f"^{name} has the samples of X in another order"):
        PanelRegressor(size=2).fit(X, **given)
    # A fold has only some of the same samples on both sides.
    with pytest.raises(ValueError, match="another order"):
        PanelRegressor(size=2).fit(X[:60], **{key: each[:60] for key, each in given.items()})


def test_row_numbers_that_were_reset_pair_by_position():
    reset, labels = X[20:].reset_index(drop=True), pd.Series(Y)[20:]
    model = PanelRegressor(size=2, random_state=0).fit(reset, labels)
    assert model.score(reset, labels) == model.score(reset, Y[20:])
    with pytest.raises(ValueError, match="another order"):
        model.score(X, pd.Series(Y, X.index)[::-1])
