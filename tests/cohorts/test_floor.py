"""Abundances with a floor, such as log2(TPM + 0.001), in training and in new files."""

from dataclasses import replace

import numpy as np
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.cohorts.pooling.datasets import pooled
from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.counts import Counts
from farmpipe.methods.registry import selector
from farmpipe.methods.run import train
from tests.small_tables import matrix_rows

RNG = np.random.default_rng(0)
NAMES = [f"g{number}" for number in range(300)]
READS = RNG.poisson(np.exp2(RNG.normal(6, 4, (300, 1)) + RNG.normal(0, 1, (300, 12))))
TPM = READS / 20
NORMAL = RNG.normal(size=(300, 12))
DETECTED = np.flatnonzero(READS.min(axis=1) > 0)[:20]


def loaded(study, values, **keys):
    study.write("matrix.tsv", matrix_rows(values.round(4), NAMES))
    return study.load(**keys)


def read_new(study, coding, values, rows=range(300), **keys):
    names, samples = [NAMES[row] for row in rows], [f"N{i}" for i in range(values.shape[1])]
    path = study.write("new.tsv", matrix_rows(values[rows].round(4), names, samples))
    return read_new_samples(study.folder / path, [], names, coding, **keys)


@pytest.mark.parametrize("pseudocount", [0.001, 0.5, 1])
def test_training_values_do_not_depend_on_their_pseudocount(study, pseudocount):
    cohort = loaded(study, np.log2(TPM + pseudocount), scale="log")
    np.testing.assert_allclose(cohort.data.expression, np.log2(TPM + 1), atol=1e-4)
    assert cohort.coding.pseudocount == pseudocount and cohort.data.floors == {0: 1}
    (note,) = (note for note in cohort.assumptions()["training"] if note.subject == "floor")
    assert f"log2(x + {pseudocount})" in note and note.setting == "scale: as_is"


@pytest.mark.parametrize(("values", "scale"), [(TPM, "linear"), (np.log2(TPM + 0.001), None)])
def test_a_panel_takes_genes_that_reach_one_tpm_in_most_samples(study, values, scale):
    data = loaded(study, values, scale=scale).data
    outcome = replace(data.outcome, value=(TPM[DETECTED[0]] > np.median(TPM[DETECTED[0]])) * 1.0)
    result = train(selector("panel", AnalysisSettings()), replace(data, outcome=outcome))
    assert result.model.sums_to_zero
    assert ((TPM[result.selected] >= 1).mean(axis=1) >= 0.9).all()


def test_log_cpm_whose_floor_follows_depth_gives_a_sample_the_same_values_alone(study):
    cpm = (READS + 0.5) / np.linspace(5, 40, 12)
    cohort = loaded(study, np.log2(cpm))
    np.testing.assert_allclose(cohort.data.expression, np.log2(cpm + 1), atol=1e-4)
    alone = read_new(study, cohort.coding, np.log2(cpm[:, :1]))
    np.testing.assert_array_equal(alone.expression, cohort.data.expression[:, :1])


@pytest.mark.parametrize(
    "values",
    [8 + 2 * NORMAL, np.maximum(5 + 2 * NORMAL, 3.3), NORMAL.clip(-1.5, 1.5), NORMAL.round()],
    ids=["array", "clipped array", "clipped ratios", "rounded z-scores"],
)
def test_other_values_are_used_as_they_are(study, values):
    cohort = loaded(study, values)
    np.testing.assert_allclose(cohort.data.expression, values, atol=1e-4)
    assert cohort.coding.pseudocount is None and not cohort.data.floors


def test_as_is_overrules_the_floor_in_training_and_in_new_files(study):
    logs = np.log2(TPM + 0.001)
    cohort = loaded(study, logs, scale="as_is")
    assert (cohort.coding.scale, cohort.coding.pseudocount, cohort.data.floors) == ("log", None, {})
    for values in (
        cohort.data.expression,
        read_new(study, cohort.coding, logs).expression,
        read_new(study, loaded(study, logs).coding, logs, scale="as_is").expression,
    ):
        np.testing.assert_allclose(values, logs, atol=1e-4)


@pytest.mark.parametrize("pseudocount", [0.001, 0.01, 1, 5])
@pytest.mark.parametrize("samples", [1, 12])
def test_a_new_file_that_shows_its_floor_may_have_any_pseudocount(study, pseudocount, samples):
    coding, tpm = loaded(study, np.log2(TPM + 0.001)).coding, TPM[:, :samples]
    new = read_new(study, coding, np.log2(tpm + pseudocount))
    np.testing.assert_allclose(new.expression, np.log2(tpm + 1), atol=1e-3)
    assert any("lowest value" in note for note in new.notes) == (pseudocount != 0.001)


def test_a_new_file_without_a_floor_is_told_which_pseudocount_is_assumed(study):
    coding = loaded(study, np.log2(TPM + 0.25)).coding
    new = read_new(study, coding, np.log2(TPM + 0.25), DETECTED)
    np.testing.assert_allclose(new.expression, np.log2(TPM[DETECTED] + 1), atol=1e-4)
    assert any("assumed" in note and "log2(x + 0.25)" in note for note in new.notes)


def test_a_cohort_keeps_its_floor_in_a_split_beside_one_of_counts(study):
    logged = loaded(study, np.log2(TPM + 0.001)).data
    counted = replace(logged, counts={0: Counts(READS.astype(np.float32), 300)})
    training, _ = pooled([logged, counted]).split(np.arange(2, 22), np.array([0, 1, 22, 23]))
    assert training.floors[0] == 1 and training.floors[1] >= np.log2(11)
