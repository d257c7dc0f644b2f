"""What `predict` accepts of a panel's genes alone, and which other platforms it refuses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import read_model
from tests.commands.assays import Bench, frame, own_genes, qpcr
from tests.simulate import cohort, platforms, pooled_cohort
from tests.study import TWO_GENES, Study

TRAINING = cohort(n=120, p=60, **TWO_GENES)
NEW = cohort(n=30, p=60, seed=1, **TWO_GENES)


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("panel")).freeze(TRAINING)


@pytest.mark.parametrize("count", [1, 30])
def test_a_panel_takes_its_own_genes_at_any_common_offset(bench, panel, count):
    expected = bench.predict(panel, frame(NEW)).score[:count].tolist()
    values = own_genes(panel, NEW).iloc[:, :count]
    cycles = qpcr(values, gene_sd=0, sample_sd=2, noise=0)
    for given, scale in (values + 20, None), (cycles, "ct"), (cycles - cycles.iloc[0], "ct"):
        assert bench.predict(panel, given, scale=scale).score.tolist() == pytest.approx(
            expected, abs=1e-4
        )


def test_a_missing_well_is_filled_at_its_samples_offset(bench, panel):
    values = own_genes(panel, NEW)
    values.iloc[3, 0] = np.nan
    expected = bench.predict(panel, values).score.tolist()
    scores = bench.predict(panel, 30 - values, scale="ct").score
    assert scores.tolist() == pytest.approx(expected, abs=1e-4)


def test_standardising_a_panel_by_the_cohort_ignores_sample_offsets(bench, panel):
    values = own_genes(panel, TRAINING)
    table = bench.predict(panel, qpcr(values, noise=0), scale="ct", standardize="cohort")
    assert table.score.tolist() == pytest.approx(bench.predict(panel, values).score, abs=1e-4)


@pytest.mark.parametrize(("count", "how"), [(1, "training"), (30, "training"), (30, "cohort")])
def test_a_reversed_scale_is_refused(bench, panel, count, how):
    values = own_genes(panel, NEW).iloc[:, :count]
    for given in qpcr(values), values.mean() - values:
        with pytest.raises(InputError, match="--scale to ct"):
            bench.predict(panel, given, standardize=how)
    with pytest.raises(InputError, match=r"reversed.*--scale to log"):
        bench.predict(panel, values, scale="ct", standardize=how)


def test_cycles_for_a_model_of_log_ratios_must_be_declared(bench):
    means = TRAINING.data.expression.mean(axis=1, keepdims=True)
    ratios = replace(
        TRAINING, data=replace(TRAINING.data, expression=TRAINING.data.expression - means)
    )
    model, values = bench.freeze(ratios), frame(NEW) - means
    with pytest.raises(InputError, match="look like qPCR cycles"):
        bench.predict(model, 25 - values, standardize="cohort")
    expected = bench.predict(model, values).score.tolist()
    for given, scale in (25 - values, "ct"), (25 + values, "log"):
        scores = bench.predict(model, given, scale=scale).score
        assert scores.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("count", "gene_sd"), [(1, 4), (30, 2)])
def test_gene_offsets_are_refused_with_calibration_as_the_remedy(bench, panel, count, gene_sd):
    cycles = qpcr(own_genes(panel, NEW).iloc[:, :count], gene_sd)
    with pytest.raises(InputError, match=r"relative to each other.*farmpipe calibrate"):
        bench.predict(panel, cycles, scale="ct")


def test_a_file_of_cases_alone_is_no_other_platform(bench, panel):
    many = cohort(n=400, p=60, seed=2, **TWO_GENES)
    scores = bench.predict(panel, own_genes(panel, many)).score
    assert len(bench.predict(panel, own_genes(panel, many)[scores.nlargest(40).index])) == 40


def test_replicates_of_one_sample_are_no_other_platform(bench, panel):
    noise = np.random.default_rng(0).normal(0, 0.05, (17, 12))
    for _, sample in own_genes(panel, NEW).iloc[:, :10].items():
        replicates = pd.DataFrame(sample.to_numpy()[:, None] + noise, sample.index).add_prefix("r")
        assert len(bench.predict(panel, replicates)) == 12


def test_one_sample_in_another_base_of_logarithm_is_refused(bench, panel):
    for sample in NEW.samples[:5]:
        with pytest.raises(InputError, match="another scale"):
            bench.predict(panel, own_genes(panel, NEW)[[sample]] * np.log10(2))


def test_a_score_far_outside_the_training_range_is_refused(bench, panel):
    values = own_genes(panel, NEW)
    values.loc["g0", "s1_0"] -= 25
    with pytest.raises(InputError, match="far outside the training range of"):
        bench.predict(panel, values[["s1_0"]])
    with pytest.raises(InputError, match=r"score of 1 of the 30 samples \(s1_0\)"):
        bench.predict(panel, values)


def test_thinned_counts_of_the_panel_alone_give_the_whole_matrixs_scores(bench, tmp_path):
    source, rng = cohort(n=100, p=200, **TWO_GENES), np.random.default_rng(0)
    counts = frame(source).apply(lambda logs: rng.poisson(2**logs * rng.uniform(4, 16)))
    bench.write("expression.tsv", counts)
    bench.write("samples.tsv", pd.DataFrame({"y": source.data.outcome.value}, source.samples))
    model = bench.freeze(
        Study.of(tmp_path, data={"scale": "counts"}, outcome={"column": "y"}).load()
    )
    frozen, whole = read_model(model), bench.predict(model, counts).score
    assert frozen.sizes["genes_to_measure"] == len(frozen.genes)
    of_panel = counts.loc[frozen.genes]
    assert bench.predict(model, of_panel).score.tolist() == pytest.approx(
        whole, abs=0.05 * whole.std()
    )
    thinned = of_panel.apply(lambda reads: rng.binomial(reads, 0.25))
    scores = bench.predict(model, thinned).score
    assert scores.corr(whole) > 0.97 and abs((scores - whole).mean()) < 0.05 * whole.std()
    assert bench.predict(model, thinned.iloc[:, :1]).score.item() == pytest.approx(scores.iloc[0])


@pytest.mark.parametrize("kind", ["binary", "survival", "continuous"])
def test_a_pooled_model_ranks_samples_of_any_platform_on_a_log_scale(bench, kind, capsys):
    source = pooled_cohort(platforms(kind))
    model = bench.freeze(source, "lasso")
    values = frame(source).iloc[:, :25] + np.random.default_rng(0).normal(3, 1, (40, 1))
    table, frozen = bench.predict(model, values), read_model(model)
    expected = frozen.model.intercept + frozen.model.weights @ values.loc[frozen.genes]
    assert list(table) == ["score", "calibration", "model"]
    assert "calibrate" in capsys.readouterr().err
    assert table.score.tolist() == pytest.approx(expected, abs=1e-4)
    assert bench.predict(model, values.iloc[:, :1]).score.item() == table.score.iloc[0]
    with pytest.raises(InputError, match="reversed"):
        bench.predict(model, 35 - values)
    for scale in None, "log":
        with pytest.raises(InputError, match=r"--scale.*linear"):
            bench.predict(model, 2**values, scale=scale)


def test_logs_are_not_logged_again_for_a_panel_trained_on_unlogged_values(bench):
    coding = replace(TRAINING.coding, scale="linear", large_values=True)
    model = bench.freeze(replace(TRAINING, coding=coding))
    values = own_genes(model, NEW).clip(lower=0)
    with pytest.raises(InputError, match=r"look logged.*--scale to log"):
        bench.predict(model, values)
    expected = bench.predict(model, values, scale="log").score.tolist()
    assert bench.predict(model, 2**values - 1).score.tolist() == pytest.approx(expected, abs=1e-3)
