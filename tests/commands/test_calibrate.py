"""Calibration for another platform, on simulated assays."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.calibrate import calibrate
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Cutoff
from farmpipe.core.outcome_base import TimeScale
from farmpipe.deploy.model_file import read_model, save_model
from tests.commands.assays import Bench, frame, own_genes, qpcr
from tests.simulate import KINDS, cohort, platforms, pooled_cohort
from tests.study import TWO_GENES

OPTIONS = {"p": 60, "covariates": 2, **TWO_GENES}
CUTOFF = Cutoff(-0.8, "sensitivity", 0.9, prevalence=0.45)
COLUMN = {"column": "observed"}
PREDICTED = {"binary": "probability", "survival": "survival_probability", "continuous": "score"}


class Case:
    """A panel with covariates, and new patients on its array and on qPCR."""

    def __init__(self, folder, kind):
        bench, new = Bench(folder), cohort(kind, n=400, seed=1, **OPTIONS)
        cutoff = None if kind == "continuous" else CUTOFF
        source = replace(cohort(kind, n=150, **OPTIONS), time_scale=TimeScale(length=8, pace=6))
        self.model = bench.freeze(source, cutoff=cutoff)
        age, stage = new.data.covariates
        columns = {"age": age, "stage": np.where(stage, "II", "I"), **new.data.outcome.columns()}
        self.table = pd.DataFrame(columns, new.samples)
        self.array = bench.predict(self.model, frame(new), self.table)
        self.cycles = qpcr(own_genes(self.model, new))
        self.keys = COLUMN | ({"time": "time"} if kind == "survival" else {})

    def bridged(self, bench, samples, cycles=None, scale="ct"):
        values = (self.cycles if cycles is None else cycles)[samples]
        return bench.calibrate(self.model, values, self.array, self.table, scale=scale)

    def from_outcomes(self, bench, samples, prevalence, scale="ct"):
        options = {"prevalence": prevalence, "scale": scale, "outcome": self.keys}
        return bench.calibrate(self.model, self.cycles[samples], None, self.table, **options)

    def of_each_class(self, count):
        return self.table.groupby("observed").head(count).index


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return {kind: Case(tmp_path_factory.mktemp(kind), kind) for kind in KINDS}


@pytest.fixture
def binary(cases):
    return cases["binary"]


@pytest.mark.parametrize("kind", KINDS)
def test_thirty_bridging_samples_bring_the_arrays_predictions(bench, cases, kind, capsys):
    case, column = cases[kind], PREDICTED[kind]
    model = case.bridged(bench, case.table.index[:30])
    assert "30 bridging samples, whose scores correlate at 0.9" in capsys.readouterr().out
    table = bench.predict(model, case.cycles.iloc[:, 30:], case.table)
    limit = 0.15 * case.array.score.std() if kind == "continuous" else 0.05
    assert (table[column] - case.array[column]).abs().mean() < limit
    for label in {"call", "risk_group"} & set(case.array):
        assert (table[label] == case.array[label][30:]).mean() > 0.93
    patient = table.score.idxmax()
    alone = bench.predict(model, case.cycles[[patient]], case.table)
    assert alone.score.item() == pytest.approx(table.score[patient])


def test_bridging_samples_of_low_risk_alone_fit_no_slope_and_serve_high_risk(bench, binary, capsys):
    by_genes = bench.predict(
        binary.model,
        binary.cycles,
        binary.table.assign(age=60, stage="I"),
        scale="ct",
        standardize="cohort",
    ).score
    model = binary.bridged(bench, by_genes.nsmallest(130).index[::4])
    assert "only the intercept was fitted" in capsys.readouterr().out
    high = bench.predict(model, binary.cycles[by_genes.nlargest(50).index], binary.table)
    assert (high.probability - binary.array.probability).abs().mean() < 0.05


def test_a_narrow_range_still_shows_a_plain_slope(bench, binary, capsys):
    level = binary.table.assign(age=60, stage="I")
    by_genes = bench.predict(binary.model, binary.cycles, level, scale="ct", standardize="cohort")
    stretched = 1.35 * (40 - binary.cycles)
    model = binary.bridged(bench, by_genes.score.nsmallest(130).index[::2], stretched, "log")
    assert "the ratio of their SDs" in capsys.readouterr().out
    slope = read_model(model).model.weights / read_model(binary.model).model.weights
    assert slope == pytest.approx(1 / 1.35, abs=0.06)


def test_a_compressed_platform_gets_a_slope_and_the_array_is_then_refused(bench, binary):
    compressed = (40 - binary.cycles) / 3
    model = binary.bridged(bench, binary.table.index[:30], compressed, scale=None)
    table = bench.predict(model, compressed, binary.table)
    assert (table.probability - binary.array.probability).abs().mean() < 0.05
    with pytest.raises(InputError, match="is calibrated for a platform of scale log"):
        bench.predict(model, 40 - binary.cycles, binary.table)


@pytest.mark.parametrize("method", ["panel", "lasso"])
def test_a_model_calibrated_for_counts_scores_each_sample_by_itself(bench, method):
    new, rng = cohort(n=60, p=60, seed=1, **TWO_GENES), np.random.default_rng(0)
    model = bench.freeze(cohort(n=120, p=60, **TWO_GENES), method)
    array, logs = bench.predict(model, frame(new)), 40 - qpcr(frame(new), 1)
    counts = logs.apply(lambda sample: rng.poisson(2**sample / 8))
    model = bench.calibrate(model, counts.iloc[:, :30], array, scale="counts")
    table = bench.predict(model, counts)
    assert (table.probability - array.probability).abs().mean() < 0.07
    assert bench.predict(model, counts.iloc[:, -1:]).score.item() == table.score.iloc[-1]


def test_a_swapped_pair_is_named_and_left_out(bench, binary, capsys):
    first = binary.array.score[:30]
    pair = {first.idxmin(): first.idxmax(), first.idxmax(): first.idxmin()}
    binary.bridged(bench, first.index, binary.cycles.rename(columns=pair))
    printed = capsys.readouterr().out
    assert "28 bridging samples" in printed and all(name in printed for name in pair)


def test_too_few_samples_and_poor_agreement_are_refused(bench, binary):
    some = binary.table.index[:30]
    shuffled = binary.cycles.set_axis(binary.cycles.columns[::-1], axis=1)
    with pytest.raises(InputError, match=r"Only 9 samples.*at least 10"):
        binary.bridged(bench, some[:9])
    with pytest.raises(InputError, match=r"too poor.*ids name the same samples"):
        binary.bridged(bench, some, shuffled)
    with pytest.raises(InputError, match=r"too poor.*--scale ct"):
        binary.bridged(bench, some, scale=None)
    with pytest.raises(InputError, match="7 positive and 7 negative"):
        binary.from_outcomes(bench, binary.of_each_class(7), "0.2")
    with pytest.raises(InputError, match=r"too poor.*--scale ct"):
        binary.from_outcomes(bench, binary.of_each_class(30), "0.2", scale=None)
    with pytest.raises(InputError, match=r"too poor.*Check the ids"):
        options = {"prevalence": "0.2", "scale": "ct", "outcome": COLUMN}
        bench.calibrate(binary.model, shuffled[some], None, binary.table, **options)
    assert not list(bench.folder.glob("*.parquet"))


def test_cases_and_controls_give_the_stated_prevalence_and_the_same_calls(bench, binary):
    used, tables = binary.of_each_class(40), {}
    is_case = binary.table.observed.drop(used) == 1
    for prevalence in 0.12, 0.6:
        model = binary.from_outcomes(bench, used, str(prevalence))
        tables[prevalence] = table = bench.predict(
            model, binary.cycles.drop(columns=used), binary.table
        )
        by_class = table.probability.groupby(is_case).mean()
        mean_risk = prevalence * by_class[True] + (1 - prevalence) * by_class[False]
        assert mean_risk == pytest.approx(prevalence, abs=0.04)
    assert tables[0.12].call.equals(tables[0.6].call)
    assert (table.call == binary.array.call.drop(used)).mean() > 0.85


@pytest.mark.parametrize("kind", ["survival", "continuous"])
def test_follow_up_and_measurements_calibrate_too(bench, cases, kind):
    case, column = cases[kind], PREDICTED[kind]
    model = case.from_outcomes(bench, case.table.index[:200], "sample")
    table = bench.predict(model, case.cycles, case.table)
    limit = 0.3 * case.array.score.std() if kind == "continuous" else 0.08
    assert (table[column] - case.array[column]).abs().mean() < limit
    if kind == "survival":
        assert (table.risk_group == "high").mean() == pytest.approx(0.5, abs=0.08)


def test_a_pooled_model_gets_risks_from_outcomes_and_none_from_bridging(bench, capsys):
    *parts, new = platforms(sizes=(60, 70, 80))
    model = bench.freeze(pooled_cohort(parts), cutoff=CUTOFF)
    values = pd.DataFrame(new.expression, [f"g{gene}" for gene in range(40)]).add_prefix("n")
    cycles, known = qpcr(values), pd.DataFrame(new.outcome.columns(), values.columns)
    bridged = bench.calibrate(model, cycles, bench.predict(model, values), scale="ct")
    assert "no absolute risk" in capsys.readouterr().out
    assert list(bench.predict(bridged, cycles)) == ["score", "calibration", "model"]
    fitted = bench.calibrate(bridged, cycles, None, known, prevalence="sample", outcome=COLUMN)
    table = bench.predict(fitted, cycles)
    assert list(table) == ["score", "probability", "call", "model"]
    assert table.probability.mean() == pytest.approx(new.outcome.value.mean(), abs=1e-4)


@pytest.mark.parametrize("prevalence", [None, "12", "12%", "0", "nan"])
def test_outcomes_need_a_prevalence(bench, binary, prevalence):
    with pytest.raises(InputError, match="Set --prevalence"):
        binary.from_outcomes(bench, binary.of_each_class(20), prevalence)


def test_relative_scores_are_no_bridge(bench, binary):
    relative = bench.predict(
        binary.model, binary.cycles, binary.table, scale="ct", standardize="cohort"
    )
    with pytest.raises(InputError, match="only rank their samples"):
        bench.calibrate(binary.model, binary.cycles, relative, binary.table, scale="ct")


def test_no_input_is_overwritten_and_an_old_format_is_refused(bench, binary, tmp_path):
    files = [bench.write("a.tsv", binary.cycles), bench.write("b.tsv", binary.array)]
    model = Path(shutil.copy(binary.model, tmp_path))
    (tmp_path / "link.parquet").symlink_to(model)
    for output in model, tmp_path / "link.parquet", *files:
        with pytest.raises(InputError, match="one of the input files"):
            calibrate(model, files[0], output, files[1])
    old = Path(__file__).parents[1] / "deploy/format_1/model.parquet"
    with pytest.raises(InputError, match="Run the study again"):
        calibrate(old, files[0], tmp_path / "new.parquet", files[1])


def test_another_models_scores_are_refused_and_unnamed_ones_accepted(bench, binary):
    qpcr_model = binary.bridged(bench, binary.table.index[:30])
    others = bench.predict(qpcr_model, binary.cycles, binary.table)
    with pytest.raises(InputError, match=f"{others.model.iloc[0]}.*{binary.array.model.iloc[0]}"):
        bench.calibrate(binary.model, binary.cycles, others, binary.table, scale="ct")
    unnamed = binary.array.drop(columns="model")
    bench.calibrate(binary.model, binary.cycles, unnamed, binary.table, scale="ct")


@pytest.mark.parametrize(
    ("cell", "wells"), [("Undetermined", 30), ("Undetermined", 16), (25.0, 30), (np.nan, 20)]
)
def test_a_gene_without_a_signal_is_refused_by_name(bench, binary, cell, wells):
    cycles = binary.cycles.iloc[:, :30].astype(object)
    cycles.iloc[3, :wells] = cell
    with pytest.raises(InputError, match=rf"30 samples: {cycles.index[3]}\..*substitutes\.tsv"):
        binary.bridged(bench, cycles.columns, cycles)


def test_the_reference_gene_of_delta_ct_may_be_constant(bench, binary):
    delta, some = binary.cycles - binary.cycles.iloc[0], binary.table.index[:30]
    table = bench.predict(binary.bridged(bench, some, delta), delta, binary.table)
    assert (table.probability - binary.array.probability).abs().mean() < 0.05


class Overfitted:
    """A panel of a random outcome, with its training samples measured again."""

    def __init__(self, bench, kind):
        source = cohort(kind, n=80, effect=0.0)
        source = replace(source, time_scale=TimeScale(length=8, pace=6))
        self.bench, self.model = bench, bench.freeze(source)
        self.cycles = qpcr(own_genes(self.model, source), noise=0.1)
        self.table = pd.DataFrame(source.data.outcome.columns(), source.samples)
        self.options = {"scale": "ct", "prevalence": None if kind == "continuous" else "sample"}
        self.options["outcome"] = COLUMN | ({"time": "time"} if kind == "survival" else {})

    def slope(self, prefix, **options):
        cycles, table = self.cycles.add_prefix(prefix), self.table.add_prefix(prefix, axis=0)
        new = self.bench.calibrate(self.model, cycles, None, table, **self.options, **options)
        return np.mean(read_model(new).model.weights / read_model(self.model).model.weights)


@pytest.mark.parametrize("kind", KINDS)
def test_training_samples_keep_the_slope_and_show_no_performance(bench, kind, capsys):
    case = Overfitted(bench, kind)
    for prefix, evidence in ("", "Their ids"), ("tube", "Their values"):
        assert case.slope(prefix) == 1
        printed = capsys.readouterr().out
        assert evidence in printed and "that also trained it" in printed
        assert "outcomes (" not in printed and "errors have" not in printed
    assert case.slope("", patients="new") > 1.2
    assert b"s0_1" not in case.model.read_bytes()


def test_a_model_that_cannot_recognise_them_gives_no_slope_above_1(bench, capsys):
    case = Overfitted(bench, "binary")
    save_model(case.model, replace(read_model(case.model), trace=None))
    assert case.slope("") == 1
    assert "AUC" not in capsys.readouterr().out


def test_new_patients_get_a_slope_and_their_performance(bench, binary, capsys):
    binary.from_outcomes(bench, binary.of_each_class(20), "0.2")
    printed = capsys.readouterr().out
    assert "Neither their ids nor their values" in printed and "with outcomes (AUC" in printed
