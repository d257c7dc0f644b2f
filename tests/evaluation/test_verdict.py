"""Studies that invite a false finding, and ones that must give a true one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from farmpipe.core.cohort import Coding, Covariate
from farmpipe.core.dataset import Technical
from farmpipe.core.outcomes import Binary, Continuous, Survival
from tests.simulate import cohort
from tests.study import TWO_GENES, Study


def with_data(source, **changes):
    return replace(source, data=replace(source.data, **changes))


def run(folder, source, splits=20, **keys):
    study = Study.of(folder, source.data.outcome.kind, evaluation={"splits": splits}, **keys)
    return study.run_stages(source)


def test_noise_with_six_events_gives_no_finding(tmp_path):
    source, findings = cohort("survival", p=40, effect=0), 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        outcome = Survival(1.0 * (rng.permutation(80) < 6), rng.exponential(size=80), horizon=1.0)
        findings += run(tmp_path, with_data(source, outcome=outcome), 10).verdict.finding
    assert findings == 0


def test_genes_that_recover_a_missing_age_add_nothing_to_it(tmp_path):
    source, rng = cohort(n=200, p=30, effect=0, covariates=1), np.random.default_rng(5)
    age = rng.normal(size=200)
    expression = source.data.expression.copy()
    expression[:10] += 3 * age
    outcome = Binary(1.0 * (3 * age + rng.logistic(size=200) > 0))
    covariates = np.where(rng.random(200) < 0.35, np.nan, age)[None]
    study = run(
        tmp_path, with_data(source, expression=expression, outcome=outcome, covariates=covariates)
    )
    on_all = study.table("differences").query("method == 'lasso' and reference == 'clinical'")
    assert on_all.query("metric == 'auc'")["low"].item() > 0
    verdict = study.verdict
    assert verdict.gains["baseline"].clears and not verdict.finding
    assert "samples whose covariates are all known" in verdict.warnings[0]


@pytest.mark.parametrize("effect", [0, 3])
def test_genes_must_add_to_a_depth_that_follows_the_outcome(tmp_path, effect):
    source, rng = cohort(n=160, p=30, effect=0), np.random.default_rng(5)
    depth, own = rng.normal(size=(2, 160))
    expression = source.data.expression.copy()
    expression[:10] += 3 * depth
    expression[10] = own
    outcome = Binary(1.0 * (2 * depth + effect * own + rng.logistic(size=160) > 0))
    source = with_data(source, expression=expression, outcome=outcome, log_depth=depth)
    verdict = run(tmp_path, source).verdict
    assert verdict.gains["baseline"].clears
    assert verdict.finding == verdict.gains["depth"].clears == (effect > 0)
    assert verdict.warnings[0].startswith("Sequencing depth follows the outcome.")


def test_genes_that_add_to_depth_but_predict_less_well_are_no_finding(tmp_path):
    rng = np.random.default_rng(5)
    source = cohort(n=400, p=12, effect=0)
    depth, error, noise = rng.normal(size=(3, 400))
    expression = source.data.expression.copy()
    expression[0] = depth + noise
    outcome = Binary(1.0 * (4 * depth + rng.logistic(size=400) > 0))
    source = with_data(
        source, expression=expression, outcome=outcome, log_depth=depth + 0.6 * error
    )
    gain = run(tmp_path, source, 10).verdict.gains["depth"]
    assert gain.p < 0.05 and gain.gain < 0 and not gain.clears


def test_a_depth_that_is_unrelated_to_the_outcome_is_no_hurdle(tmp_path):
    depth = np.random.default_rng(5).normal(size=120)
    verdict = run(tmp_path, with_data(cohort(n=120, p=30, **TWO_GENES), log_depth=depth)).verdict
    assert verdict.finding and list(verdict.gains) == ["baseline"] and not verdict.warnings


def echoing(rival, effect, rng, gene_effect=0):
    """A cohort whose genes and outcome both follow `effect`, beside one gene that may act."""
    source = cohort(n=len(rival), p=30, effect=0)
    expression, effect = source.data.expression.copy(), stats.zscore(1.0 * effect)
    expression[:10] += 3 * effect
    expression[10] = rng.normal(size=len(rival))
    odds = 2 * effect + gene_effect * expression[10] + rng.logistic(size=len(rival))
    return with_data(source, expression=expression, outcome=Binary(1.0 * (odds > 0)))


DAYS = 1.0 * np.random.default_rng(2).integers(300, size=160)
TECHNICAL = {
    "a drift": (Technical("scan date", DAYS), DAYS),
    "a wave": (Technical("scan date", DAYS), np.sin(DAYS / 50)),
    "a step": (Technical("scan date", DAYS), DAYS > 110),
    "levels": (Technical("run", DAYS % 8, has_levels=True), DAYS % 2),
}


@pytest.mark.parametrize("gene_effect", [0, 2])
@pytest.mark.parametrize("shape", TECHNICAL)
def test_genes_must_add_to_a_technical_column(tmp_path, shape, gene_effect):
    column, effect = TECHNICAL[shape]
    source = echoing(DAYS, effect, np.random.default_rng(5), gene_effect)
    study = run(tmp_path, with_data(source, technical=(column,)), 10)
    verdict = study.verdict
    assert verdict.gains["baseline"].clears and verdict.hurdles == {"technical": column.name}
    assert verdict.finding == (gene_effect > 0) == (column.name not in verdict.headline)
    assert study.table("summary", index_col="method").auc["technical"] > 0.7


def test_genes_need_not_beat_a_harmless_date(tmp_path):
    source = cohort(n=160, p=30, **TWO_GENES)
    date = 2 * source.data.outcome.value + np.random.default_rng(5).normal(size=160)
    verdict = run(tmp_path, with_data(source, technical=(Technical("date", date),)), 10).verdict
    assert verdict.gains["technical"].gain < 0 and verdict.finding


@pytest.mark.parametrize("shape", ["code", "square", "log"])
def test_genes_that_stand_in_for_the_shape_of_a_covariate_add_nothing(tmp_path, shape):
    rng = np.random.default_rng(5)
    normal, code = rng.normal(size=300), np.arange(300) % 3
    shapes = {
        "code": (code, code == 1),
        "square": (normal, normal**2),
        "log": (np.exp(DAYS[np.arange(300) % 160] / 25), DAYS[np.arange(300) % 160]),
    }
    covariate, effect = shapes[shape]
    source = echoing(normal, effect, rng)
    source = replace(source, coding=Coding(covariates=[Covariate("marker")]))
    if shape == "log":  # A line ranks as the log does, so only an error shows the shape.
        level = Continuous(2 * stats.zscore(effect) + rng.normal(size=300))
        source = with_data(source, outcome=level)
    study = run(tmp_path, with_data(source, covariates=1.0 * covariate[None]), 10)
    gain = study.verdict.gains["clinical"]
    assert gain.low > 0 and gain.p > 0.05 and not study.verdict.finding
    assert study.table("association").q.min() > 0.05


def test_a_validation_cohort_that_its_batch_explains_does_not_confirm(tmp_path):
    runs = Technical("run", DAYS % 2, has_levels=True)
    old, new = (echoing(DAYS, DAYS % 2, np.random.default_rng(seed)) for seed in (5, 6))
    study = run(tmp_path, old, 5)
    study.run_validation("plain", cohort=new)
    study.run_validation("known", cohort=with_data(new, technical=(runs,)))
    assert study.verdict.validation == {"plain": "confirmed", "known": "cannot tell"}
    assert "beyond run" in study.verdict.validation_reasons["known"]


def test_only_the_primary_method_makes_a_finding(tmp_path, binary_study):
    study = binary_study.copy(tmp_path / "study")
    assert (study.verdict.primary, study.verdict.finding) == ("panel", True)
    assert sorted(study.verdict.exploratory) == ["farmselect", "lasso"]
    study.set("primary", "lasso")
    assert study.run_stages(study.cohort).verdict.primary == "lasso"


@pytest.mark.parametrize(
    ("events", "reversed_signal", "status"),
    [(1, False, "cannot tell"), (20, False, "confirmed"), (20, True, "not confirmed")],
)
def test_what_a_validation_cohort_can_say(binary_study, tmp_path, events, reversed_signal, status):
    new = cohort(p=300, n=40, seed=1, **TWO_GENES)
    signal = np.subtract(*stats.zscore(new.data.expression[:2], axis=1))
    ranks = stats.rankdata(signal if reversed_signal else -signal)
    study = binary_study.copy(tmp_path / "study")
    study.run_validation("second", cohort=with_data(new, outcome=Binary(1.0 * (ranks <= events))))
    verdict = study.verdict
    assert verdict.validation == {"second": status}
    assert verdict.statement.endswith("Validation confirms it.") == (status == "confirmed")
    assert ("and it has 1." in verdict.validation_reasons.get("second", "")) == (events == 1)


def test_a_loss_allows_for_the_share_of_events_which_stratified_splits_hold_fixed(tmp_path):
    observed = 1.0 * (np.arange(100) < 20)
    study = run(tmp_path, with_data(cohort(n=100, p=10, effect=0), outcome=Binary(observed)), 40)
    row = study.table("summary", index_col="method").loc["baseline"]
    error = stats.sem((observed - 0.2) ** 2, ddof=0)
    assert row["brier_high"] - row["brier"] == pytest.approx(stats.t.isf(0.025, 19) * error, 0.05)
