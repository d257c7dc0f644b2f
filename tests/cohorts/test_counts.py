"""Size factors: their value, their freedom from depth and from test samples, and new files."""

import numpy as np
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.core.counts import Counts
from farmpipe.core.errors import InputError
from farmpipe.evaluation.claims.verdict import conclude
from farmpipe.methods import held_out
from farmpipe.methods.run import train_each
from farmpipe.storage.cohorts import read_cohort, write_cohort
from tests.simulate import median_of_ratios, method, read_counts
from tests.small_tables import matrix_rows, table_rows
from tests.study import QUICK, Study

N = 60
CLASSES = np.arange(N) % 2
COUNTS = read_counts(600, N)
GENES = [f"g{gene}" for gene in range(600)]
SAMPLES = [f"s{sample}" for sample in range(N)]


def study_of(folder, counts, **data):
    study = Study.of(
        folder, data={"scale": "counts"} | data, outcome={"column": "y"}, methods=["panel"]
    )
    study.write("expression.tsv", matrix_rows(counts, GENES, SAMPLES))
    study.write("samples.tsv", table_rows(SAMPLES, y=CLASSES))
    return study


def logged(counts):
    counts = Counts(counts.astype(np.float32), len(counts))
    return counts.log_expression(counts.profile())


def read_new(study, cohort, counts, genes):
    path = study.folder / study.write("new.tsv", matrix_rows(counts, genes, SAMPLES))
    return read_new_samples(path, [], cohort.genes, cohort.coding)


@pytest.mark.parametrize("p", [30, 600, 9000])
def test_values_agree_with_a_plain_median_of_ratios(p):
    counts = read_counts(p, 15)
    np.testing.assert_allclose(logged(counts), median_of_ratios(counts), rtol=1e-5)


def test_multiplying_a_library_changes_no_value():
    np.testing.assert_allclose(logged(COUNTS * np.arange(1, N + 1)), logged(COUNTS), rtol=1e-5)


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_thinning_a_library_shifts_no_well_expressed_gene(share):
    deep = read_counts(4000, 20)
    values = logged(np.hstack([deep, np.random.default_rng(1).binomial(deep, share)]))
    shifts = (values[:, 20:] - values[:, :20])[deep.mean(axis=1) > 300]
    assert abs(shifts.mean()) < 0.02


def test_a_sample_of_mostly_zeros_is_scaled_by_its_sum_and_gaps_are_passed_over():
    values = np.tile(np.float32([[100], [200], [300], [400], [500]]), 3)
    profile = Counts(values, 5).profile()
    values[:3, 1], values[:2, 2] = 0, np.nan
    factors = Counts(values, 5).size_factors(profile)
    assert factors / factors[0] == pytest.approx([1, 900 / 1500, 1])


@pytest.mark.parametrize(("quartile", "floor"), [(5000, 10), (1000, 10), (100, 100), (2, 1000)])
def test_the_floor_is_ten_reads_in_the_shallow_samples_within_limits(quartile, floor):
    depths = np.repeat([quartile, 8000], [5, 15])
    counts = Counts(np.outer([0.25, 0.5, 0.75, 1, 2], depths).astype(np.float32), 5)
    assert counts.expression_floor(counts.profile()) == pytest.approx(np.log2(1 + floor))


@pytest.mark.parametrize("listed", [None, GENES[:200]])
def test_no_count_of_a_test_sample_reaches_a_fit(tmp_path, monkeypatch, listed):
    training, test = np.arange(45), np.arange(45, N)
    changed = COUNTS.copy()
    changed[:, test] = COUNTS[::-1, test] // 7
    seen = []

    def recording(fitted, data, split):
        for each, result in train_each(fitted, data, split):
            seen.append([data.expression, data.log_depth, data.floors, vars(result.model)])
            yield each, result

    monkeypatch.setattr(held_out, "train_each", recording)
    cohorts = [study_of(tmp_path, counts, genes=listed).load() for counts in (COUNTS, changed)]
    for cohort in cohorts:
        held_out.train_and_score(cohort, [method("farmselect", **QUICK)], {0: (training, test)})
    np.testing.assert_equal(*seen)
    assert cohorts[0].coding.profile != cohorts[1].coding.profile


def test_test_samples_are_normalised_by_the_training_profile(tmp_path):
    _, test = study_of(tmp_path, COUNTS).load().data.split(np.arange(45), np.arange(45, N))
    expected = median_of_ratios(COUNTS[:, 45:], training=COUNTS[:, :45])
    np.testing.assert_allclose(test.expression, expected, rtol=1e-5)


def test_a_stored_cohort_has_its_counts_its_values_and_the_depth_of_the_whole_file(tmp_path):
    loaded = study_of(tmp_path, COUNTS, genes=GENES[5:9]).load()
    write_cohort(tmp_path / "cohort.parquet", loaded)
    stored = read_cohort(tmp_path / "cohort.parquet")
    np.testing.assert_array_equal(stored.data.expression, loaded.data.expression)
    np.testing.assert_array_equal(stored.data.counts[0].values, loaded.data.counts[0].values)
    np.testing.assert_allclose(stored.data.log_depth, np.log2(COUNTS.sum(axis=0)))
    assert stored.coding == loaded.coding


def test_a_validation_cohort_has_the_training_profile_and_its_own_depth(tmp_path):
    study, other = study_of(tmp_path, COUNTS, genes=GENES[:50]), read_counts(600, N, seed=5)
    names = [f"v{sample}" for sample in range(N)]
    entry = {
        "expression": study.write("other.tsv", matrix_rows(other, GENES, names)),
        "samples": study.write("other_samples.tsv", table_rows(names, y=CLASSES)),
    }
    data = study.validate(entry).data
    np.testing.assert_allclose(data.expression, median_of_ratios(other, COUNTS)[:50], rtol=1e-5)
    np.testing.assert_allclose(data.log_depth, np.log2(other.sum(axis=0)))


def test_new_samples_need_only_most_of_the_profile(tmp_path):
    study = study_of(tmp_path, COUNTS, genes=GENES[:3])
    cohort = study.load()
    profile = [int(gene[1:]) for gene in cohort.coding.normalisation_genes if gene not in GENES[:3]]
    assert len(profile) <= 150

    def without(absent):
        rows = [0, 1, 2, *profile[absent:]]
        return read_new(study, cohort, COUNTS[rows], [GENES[row] for row in rows])

    np.testing.assert_array_equal(without(0).expression, cohort.data.expression)
    typical = dict(zip(cohort.coding.normalisation_genes, cohort.coding.profile, strict=True))
    left = [row for row in [0, 1, 2, *profile[10:]] if GENES[row] in typical]
    factors = np.median([COUNTS[row] / typical[GENES[row]] for row in left], axis=0)
    np.testing.assert_allclose(without(10).expression, np.log2(1 + COUNTS[:3] / factors), rtol=1e-5)
    assert "lacks 10 of" in " ".join(without(10).notes)
    with pytest.raises(InputError, match=r"lacks 40 of.*may be absent"):
        without(40)


def test_counts_for_a_model_of_logs_are_normalised_by_their_own_profile(tmp_path):
    study = study_of(tmp_path, np.log2(1 + COUNTS), scale="log", genes=GENES[:3])
    cohort, path = (
        study.load(),
        tmp_path / study.write("new.tsv", matrix_rows(COUNTS, GENES, SAMPLES)),
    )
    new = read_new_samples(path, [], cohort.genes, cohort.coding, "counts")
    np.testing.assert_allclose(new.expression, median_of_ratios(COUNTS)[:3], rtol=1e-5)
    assert "own mean profile" in " ".join(new.notes)


def test_a_sample_without_a_read_in_the_profile_is_refused(tmp_path):
    counts = COUNTS.copy()
    counts[COUNTS.mean(axis=1) > 5, 7] = 0
    with pytest.raises(InputError, match="too few counts to normalise s7"):
        study_of(tmp_path, counts).load()


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_depth_that_follows_the_outcome_gives_a_warning_and_no_finding(tmp_path, share):
    thinned = np.random.default_rng(1).binomial(COUNTS, np.where(CLASSES, share, 1))
    verdict = conclude(study_of(tmp_path, thinned).run_stages().evaluation, [])
    assert not verdict.finding and not verdict.exploratory
    assert "depth follows the outcome" in " ".join(verdict.warnings)
    assert verdict.estimate < 0.7


def test_genes_that_follow_the_outcome_are_a_finding(tmp_path):
    counts = COUNTS.copy()
    counts[np.argsort(COUNTS.mean(axis=1))[400:405]] *= 1 + 2 * CLASSES
    assert conclude(study_of(tmp_path, counts).run_stages().evaluation, []).finding
