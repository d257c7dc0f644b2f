from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.evaluation.measures.kaplan_meier import kaplan_meier
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.tables.effects import effect_table, risk_group_tables, tie_warnings
from tests.evaluation.made_up_predictions import one_split, repeated
from tests.evaluation.stored_results import stored, survival_table
from tests.simulate import KINDS, dataset, outcome_of, splitting

TABLE, R = survival_table(), stored("survival_r.tsv")
TERMS, COVARIATES = ["age", "stage"], np.array([TABLE["age"], TABLE["stage"]])
GROUPS = TABLE["group"].astype(int)
WITH_EVENT, WITHOUT = (len(set(GROUPS[TABLE["event"] == value])) for value in (1, 0))
DESIGN = sm.add_constant(np.array([TABLE["score"] / TABLE["score"].std(), *COVARIATES]).T)
SURVIVAL = Survival(TABLE["event"], TABLE["time"], horizon=4.0)
PREDICTIONS = one_split(TABLE["event"], TABLE["score"])


def effects(outcome, groups=None, covariates=COVARIATES, predictions=PREDICTIONS, inflation=1.0):
    table = effect_table(
        predictions, dataset(outcome, covariates=covariates, groups=groups), TERMS, inflation
    )
    return table.drop(columns="term")


def test_odds_ratios_match_statsmodels():
    fit = sm.Logit(TABLE["event"], DESIGN).fit(disp=False)
    expected = np.column_stack([np.exp(fit.params), np.exp(fit.conf_int()), fit.pvalues])[1:]
    assert effects(Binary(TABLE["event"])).to_numpy() == pytest.approx(expected, 1e-5)


def test_weighted_and_grouped_odds_ratios_match_generalised_estimating_equations():
    weight = 1.0 + np.arange(80) % 3
    fit = sm.GEE(
        TABLE["event"], DESIGN, GROUPS, family=sm.families.Binomial(), weights=weight
    ).fit()
    weighted = one_split(TABLE["event"], TABLE["score"], weight=weight)
    ours = np.log(effects(Binary(TABLE["event"]), GROUPS, predictions=weighted))
    assert ours.estimate.tolist() == pytest.approx(fit.params[1:], 1e-5)
    reach = stats.t.isf(0.025, min(WITH_EVENT, WITHOUT) - 1) * fit.bse[1:] * np.sqrt(40 / 39)
    assert (ours.high - ours.estimate).tolist() == pytest.approx(reach, 1e-5)


def test_linear_effects_match_statsmodels():
    fit = sm.OLS(TABLE["exact_time"], DESIGN).fit()
    expected = np.column_stack([fit.params, fit.conf_int(), fit.pvalues])[1:]
    assert effects(Continuous(TABLE["exact_time"])).to_numpy() == pytest.approx(expected)


def test_hazard_ratios_and_their_proportionality_match_r_with_tied_and_zero_times():
    ours = effects(SURVIVAL)
    assert np.log(ours.estimate).tolist() == pytest.approx(R["coefficient"], 1e-6)
    assert np.log(ours.high / ours.estimate).tolist() == pytest.approx(1.959964 * R["error"], 1e-6)
    assert ours.p.tolist() == pytest.approx(R["p"], 1e-5)
    assert ours.proportional_p.tolist() == pytest.approx(R["proportional_p"], 1e-5)
    untied = effects(replace(SURVIVAL, time=TABLE["exact_time"]))
    assert untied.proportional_p.tolist() == pytest.approx(R["untied_proportional_p"], 1e-5)


def test_grouped_hazard_ratios_match_rs_robust_errors():
    ours = effects(SURVIVAL, GROUPS)
    reach = stats.t.isf(0.025, WITH_EVENT - 1) * R["clustered_error"]
    assert np.log(ours.high / ours.estimate).tolist() == pytest.approx(reach, 1e-6)


def test_risk_groups_match_r_and_count_each_patient_once():
    tables = risk_group_tables(repeated(PREDICTIONS, 15), SURVIVAL, groups=None, inflation=1.0)
    ratio = tables["risk_groups"].iloc[0]
    assert ratio.n_low + ratio.n_high == 80
    assert ratio[["hazard_ratio", "low", "high"]].tolist() == pytest.approx(R["group_ratio"], 1e-6)
    steps = tables["kaplan_meier"].query("group == 'high'")
    assert steps.survival.iloc[0] == 1
    for column in ("time", "survival", "low", "high"):
        assert steps[column].iloc[1:-1].tolist() == pytest.approx(R[f"high_{column}"], nan_ok=True)
    at_risk = tables["at_risk"].query("group == 'high'")
    assert at_risk["count"].tolist() == R["high_at_risk"].tolist()


def test_shared_training_widens_the_scores_interval_alone():
    plain, wide = (np.log(effects(SURVIVAL, inflation=inflation)) for inflation in (1, 2))
    widening = (wide.high - wide.low) / (plain.high - plain.low)
    assert widening.tolist() == pytest.approx([np.sqrt(2), 1, 1])


@pytest.mark.parametrize("outcome", [Binary(TABLE["event"]), SURVIVAL])
@pytest.mark.parametrize("fault", ["constant", "repeated", "separating"])
def test_a_term_without_a_finite_estimate_is_empty_and_the_others_stand(outcome, fault):
    term = {
        "constant": np.full(80, 0.1),
        "repeated": TABLE["age"] / 7,
        "separating": (TABLE["event"] == 0) * (np.arange(80) < 20),
    }[fault]
    ours = effects(outcome, covariates=np.array([TABLE["age"], term]))
    assert ours.iloc[2].isna().all()
    assert ours.iloc[:2].notna().all(axis=None)


def test_a_risk_group_without_events_has_a_flat_curve_and_no_ratio():
    outcome = Survival(TABLE["event"] * (TABLE["score"] > 0), TABLE["time"], horizon=4.0)
    tables = risk_group_tables(PREDICTIONS, outcome, groups=None, inflation=1.0)
    assert np.isnan(tables["risk_groups"]["hazard_ratio"][0])
    assert set(tables["kaplan_meier"].query("group == 'low'").survival) == {1}


def test_hazards_that_cross_fail_the_check_of_proportionality():
    rng = np.random.default_rng(0)
    time = rng.weibull(np.where(TABLE["stage"] == 1, 0.5, 3.0))
    ours = effects(Survival(np.ones(80), time, horizon=1.0))
    assert (ours.proportional_p < 0.01).tolist() == [False, False, True]


def test_a_held_out_score_without_signal_is_significant_about_one_time_in_twenty():
    """A linear score from each split's training samples, whose genes are noise."""
    rng = np.random.default_rng(0)
    data = dataset(Binary(1.0 * (np.arange(90) < 30)))
    scheme = RandomSplits(data, splitting(), 40)
    splits = scheme.splits
    value, samples = data.outcome.value, np.concatenate([test for _, test in splits])
    significant = []
    for _ in range(300):
        genes = rng.normal(size=(50, 90))
        scores = [
            genes[:, train]
            @ (value[train] - value[train].mean())
            / 90
            @ (genes[:, test] - genes[:, train].mean(axis=1, keepdims=True))
            for train, test in splits
        ]
        held_out = replace(one_split(value[samples], np.concatenate(scores)), sample=samples)
        tables = [
            effect_table(held_out, data, [], inflation)
            for inflation in (1, scheme.variance_inflation)
        ]
        significant.append([table["p"].iloc[0] < 0.05 for table in tables])
    naive, corrected = np.mean(significant, axis=0)
    assert naive > 0.1 and 0.02 < corrected < 0.075


def test_an_event_with_nobody_else_at_risk_gives_no_hazard_ratio():
    time = TABLE["exact_time"]
    ours = effects(Survival(1.0 * (time == time.max()), time, horizon=4.0))
    assert ours.isna().all(axis=None)


def test_a_score_that_puts_the_events_in_their_exact_order_has_no_hazard_ratio():
    time = TABLE["exact_time"]
    ours = effects(Survival(np.ones(80), time, horizon=4.0), predictions=one_split(time, -time))
    assert np.isnan(ours.estimate.iloc[0])


@pytest.mark.parametrize(("rate", "biased"), [(0.1, False), (0.6, True)])
def test_whole_years_give_the_true_hazard_ratio_or_a_warning(rate, biased):
    rng = np.random.default_rng(0)
    score = rng.normal(size=5000)
    years, followed = np.ceil(rng.exponential(1 / (rate * 3**score))), rng.integers(1, 9, 5000)
    data = dataset(Survival(1.0 * (years <= followed), np.minimum(years, followed), horizon=3.0))
    ratio = effect_table(one_split(data.outcome.value, score), data, [], 1.0).estimate.iloc[0]
    assert (ratio != pytest.approx(3, rel=0.1)) == biased
    assert bool(tie_warnings(data)) == biased


@pytest.mark.parametrize("kind", KINDS)
def test_a_gene_score_does_not_stand_in_for_a_missing_covariate(kind):
    rng = np.random.default_rng(0)
    age = rng.normal(size=(1, 400))
    outcome, score = outcome_of(kind, 2 * age[0], rng), age[0] + 0.5 * rng.normal(size=400)
    age[0, :140] = np.nan
    data = dataset(outcome, covariates=age)
    gene_p, age_p = effect_table(one_split(outcome.value, score), data, ["age"], 1.0).p
    assert gene_p > 0.01 and age_p < 0.001


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("known", [0, 1, 2])
def test_too_few_samples_with_every_covariate_give_no_p_value(kind, known):
    covariates = np.where(np.arange(80) < known, COVARIATES, np.nan)
    data = dataset(outcome_of(kind, TABLE["score"], np.random.default_rng(0)), None, covariates)
    table = effect_table(PREDICTIONS, data, TERMS, 1.0)
    assert table.empty or not (table.p < 0.05).any()


def test_copies_of_a_patient_do_not_narrow_the_kaplan_meier_band():
    table = survival_table()
    time, event = table["time"], table["event"]
    patients = np.tile(np.arange(len(time)), 3)
    thrice = kaplan_meier(time[patients], event[patients], patients)
    assert thrice.to_numpy() == pytest.approx(kaplan_meier(time, event).to_numpy(), nan_ok=True)
