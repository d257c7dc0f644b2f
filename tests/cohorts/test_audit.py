"""What the audit makes of a sample table and of the values, under names that users choose."""

import numpy as np
import pytest
from scipy import stats

from farmpipe.cohorts.audit.explained import outcome_p
from farmpipe.cohorts.audit.hurdles import hurdle_names, hurdles_of
from farmpipe.commands.check import check
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Continuous
from tests.small_tables import matrix_rows, removed, table_rows

N = 120
NAMES = [f"S{sample}" for sample in range(N)]
HALVES = np.arange(N) // (N // 2)
CLASS = np.where(np.arange(N) % 10 == 0, 1 - HALVES, HALVES)
"""Nine in ten samples have the class of their half."""
DAYS = np.datetime64("2019-03-01") + 2 * (np.arange(N) // 2)
SURVIVAL = {"type": "survival", "time": "time"}


def noise(genes=60, seed=0):
    return np.random.default_rng(seed).normal(8, 1, (genes, N))


def write(study, values=None, y=CLASS, **columns):
    values = noise() if values is None else values
    genes = [f"G{gene}" for gene in range(len(values))]
    study.write("matrix.tsv", matrix_rows(values.round(3), genes, NAMES))
    study.write("samples.tsv", table_rows(NAMES, y=y, **columns))


def hurdles(cohort):
    return hurdle_names(hurdles_of(cohort.data))


def settings(cohort):
    return [note.setting for note in cohort.assumptions()["training"]]


@pytest.mark.parametrize(
    "name",
    [
        *("seq_batch", "Library Prep Batch", "batch_rna", "Sentrix_ID", "flow cell", "seqRun"),
        *("RNA extraction kit", "Comment[sequencing centre]", "hospital", "operator:ch1"),
        *("sequencing depth", "library_size"),
    ],
)
def test_a_column_of_the_lab_that_follows_the_outcome_is_a_hurdle(study, name):
    write(study, **{name: np.where(HALVES, "new", "old")})
    cohort = study.load()
    assert hurdles(cohort) == {"technical": name} and "technical" in settings(cohort)
    assert cohort.data.outcome.batches is None and not hurdles(study.load(technical="none"))


@pytest.mark.parametrize(
    "name",
    [
        *("MSI", "study_arm", "germinal center", "site", "lab_result", "platelets", "bone_scan"),
        *("tumour size", "depth of invasion"),
        *("death_in_hospital", "status at end of study", "last_batch_of_chemotherapy"),
    ],
)
def test_a_column_that_may_be_biology_or_an_endpoint_is_no_hurdle(study, name):
    write(study, **{name: np.where(HALVES, "high", "low")})
    assert not study.load().data.technical


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("scan_date", "%Y-%m-%d"),
        ("Date of RNA extraction", "%d/%m/%Y"),
        ("HybridizationDate", "%m/%d/%y %H:%M"),
        ("rundate", "%Y%m%d"),
        ("sequenced", "%d %b %Y"),
    ],
)
def test_a_date_that_is_named_for_a_step_in_the_lab_is_a_trend(study, name, form):
    write(study, **{name: [day.item().strftime(form) for day in DAYS]})
    (hurdle,) = hurdles_of(study.load().data)
    np.testing.assert_array_equal(hurdle.rival.values, DAYS.astype(float))


@pytest.mark.parametrize(
    "name", ["date_of_death", "last_contact", "last_scan_date", "ct_scan_date", "biopsy_date"]
)
def test_any_other_date_is_no_hurdle(study, name):
    write(study, with_pattern(np.arange(N)), **{name: DAYS})
    cohort = study.load()
    assert not cohort.data.technical
    assert bool(cohort.warnings) == (name in ("ct_scan_date", "biopsy_date"))


def test_dates_with_an_effect_each_are_levels(study):
    write(study, y=np.arange(N) // 4 % 2, scan_date=np.repeat(DAYS[::4], 4))
    assert [each.rival.has_levels for each in hurdles_of(study.load().data)] == [True]


def test_a_found_column_counts_only_if_it_follows_and_a_stated_one_always(study):
    write(study, y=np.arange(N) % 2, scan_date=DAYS, purity=np.arange(N) // 2 / N)
    assert not hurdles(study.load())
    assert hurdles(study.load(technical="purity")) == {"technical": "purity"}


@pytest.mark.parametrize(
    ("named", "message"), [("y", "also the outcome"), ("rim", "no column"), ("note", "their own")]
)
def test_a_technical_column_that_cannot_serve_is_refused(study, named, message):
    write(study, note=[f"text {name}" for name in NAMES])
    with pytest.raises(InputError, match=message):
        study.load(technical=named)


def test_time_stamps_that_batch_names_give_a_batch_a_day(study):
    stamps = DAYS[0] + np.arange(N) // 30 + np.timedelta64(7, "m") * (70 + np.arange(N) % 30)
    write(study, scan_date=[str(stamp).replace("T", " ") for stamp in stamps])
    cohort = study.load(batch="scan_date")
    assert cohort.batch_names == [str(DAYS[0] + day) for day in range(4)]
    assert cohort.data.outcome.batches.tolist() == (np.arange(N) // 30).tolist()


def test_a_drift_over_batches_too_small_to_keep_is_a_hurdle(study):
    write(study, scan_date=DAYS)
    assert hurdles(study.load(batch="scan_date")) == {"technical": "scan_date"}


PATIENTS = np.random.default_rng(3).permutation(N) // 4
OF_PATIENTS = noise(300) + 0.4 * noise(300, seed=1)[:, PATIENTS]


@pytest.mark.parametrize("name", ["Patient Number", "Tier", "x7"])
@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_patients_are_found_under_any_name(study, name, kind):
    level = noise(2, seed=4) - 8
    y = PATIENTS % 2 if kind == "binary" else level[0, PATIENTS] + 0.5 * level[1]
    write(study, OF_PATIENTS, y, **{name: PATIENTS + 100})
    groups = study.load(outcome={"type": kind}).data.groups
    assert len(set(zip(groups, PATIENTS, strict=True))) == len(set(groups)) == 30
    assert study.load(outcome={"type": kind}, not_replicates="all").data.groups is None


def test_a_name_finds_patients_whose_samples_differ_in_outcome(study):
    write(study, y=np.arange(N) % 2, **{"Mouse no.": np.arange(N) // 2})
    assert study.load().data.groups.tolist() == (np.arange(N) // 2).tolist()


def test_a_column_is_no_patient_if_only_outcome_or_only_expression_follows_it(study):
    write(study, OF_PATIENTS, age=PATIENTS)
    assert study.load().data.groups is None
    level = np.arange(N) / 30
    write(
        study, noise(300) + level * (noise(300, seed=1)[:, :1] - 8), level, band=np.arange(N) // 4
    )
    assert study.load(outcome={"type": "continuous"}).data.groups is None


def with_pattern(pattern):
    return noise() + 2 * stats.zscore(1.0 * pattern) * (noise(seed=1)[:, :1] - 8)


@pytest.mark.parametrize("column", [np.where(HALVES, "MSI", "MSS"), np.arange(N) / 7])
def test_a_column_that_explains_a_component_and_the_outcome_is_a_caution(study, column):
    write(study, with_pattern(HALVES), other=column, sex=np.arange(N) % 2)
    (warning,) = study.load().warnings
    assert warning.startswith("other follows the outcome")
    assert study.load(covariates=["other"]).warnings == []
    write(study, other=column)
    assert study.load().warnings == []
    write(study, with_pattern(HALVES), np.arange(N) % 2, other=column)
    assert study.load().warnings == []


def test_columns_that_restate_the_outcome_are_no_caution(study):
    time, event = np.random.default_rng(0).exponential(2, N).round(2), np.arange(N) % 4 > 0
    at_one_year = np.where(time > 1, "a", np.where(event, "b", ""))
    columns = {"survival_1yr": at_one_year, "landmark": at_one_year, "months": 12 * time}
    write(study, with_pattern(time > 1), 1 * event, time=time, flag=1 * event, **columns)
    assert not [text for text in study.load(outcome=SURVIVAL).warnings if "follows" in text]


def test_the_test_of_a_column_against_the_outcome_is_kruskal_and_wallis():
    value, level = noise(1)[0] + 0.05 * (np.arange(N) % 3), np.arange(N) % 3
    expected = stats.kruskal(*(value[level == code] for code in range(3))).pvalue
    found = outcome_p(1.0 * (level == np.array([[1], [2]])), Continuous(value))
    assert found == pytest.approx(expected, abs=0.02) and 0.005 < expected < 0.5


def reads(depth, genes=1000):
    rng = np.random.default_rng(0)
    means = rng.lognormal(1, 2, (genes, 1)) * rng.lognormal(0, 0.3, (genes, N))
    return rng.poisson(means * depth)


SCALES = {
    "prior count": lambda counts: np.log2(1e6 * (counts + 0.5) / counts.sum(axis=0)),
    "pseudocount": lambda counts: np.log2(1 + 1e6 * counts / counts.sum(axis=0)),
    "linear": lambda counts: 1e6 * counts / counts.sum(axis=0),
    "tpm": lambda counts: np.log2(0.001 + counts / noise(1000)[:, :1] / counts.mean(axis=0)),
    "missing": lambda counts: np.log2(np.where(counts, counts / counts.mean(axis=0), np.nan)),
}


@pytest.mark.parametrize("scale", SCALES)
def test_a_floor_shows_the_depth_of_logged_values(study, scale):
    counts = reads(np.where(CLASS, 0.25, 1))
    write(study, SCALES[scale](counts))
    cohort = study.load(scale="linear" if scale == "linear" else "log")
    assert list(hurdles(cohort)) == ["depth"] and len(cohort.samples) == N
    depth = np.log2(counts.sum(axis=0))
    assert np.corrcoef(cohort.data.log_depth, depth)[0, 1] > 0.97
    if scale in ("prior count", "pseudocount", "linear"):
        assert np.ptp(cohort.data.log_depth - depth) < 0.01


def test_values_without_a_floor_have_no_depth(study):
    write(study, noise(1000))
    assert study.load().data.log_depth is None


@pytest.mark.parametrize("scale", ["counts", "tpm"])
def test_a_failed_library_is_set_aside_unless_it_is_kept(study, scale):
    counts = reads(np.where(np.arange(N) == 7, 0.01, 1))
    write(study, counts if scale == "counts" else SCALES[scale](counts))
    keys = {"scale": "counts" if scale == "counts" else "log"}
    cohort = study.load(**keys)
    assert set(NAMES) - set(cohort.samples) == {"S7"} and "keep_samples" in settings(cohort)
    assert removed(cohort.sample_flow) == {"Failed measurement": 1}
    for kept in ["S7"], "all":
        assert study.load(keep_samples=kept, **keys).samples == NAMES


def test_an_array_of_noise_is_set_aside(study):
    values = noise(1000) + 3 * noise(1000, seed=1)[:, :1]
    values[:, 7] = np.random.default_rng(0).permutation(values[:, 7])
    write(study, values - 24)
    assert set(NAMES) - set(study.load().samples) == {"S7"}


@pytest.mark.parametrize(("failed", "genes"), [(7, 1000), (1, 999)])
def test_many_poor_samples_or_a_short_list_of_genes_lose_no_sample(study, failed, genes):
    write(study, SCALES["pseudocount"](reads(np.where(np.arange(N) < failed, 0.01, 1), genes)))
    cohort = study.load()
    assert cohort.samples == NAMES
    assert any("too large a share" in text for text in cohort.warnings) == (failed > 1)


def test_a_covariate_is_transformed_and_check_shows_each_coding(study, capsys):
    write(
        study,
        tmb=range(N),
        grade=np.arange(N) % 3 + 1,
        sex=np.where(HALVES, "M", "F"),
        plate=HALVES,
    )
    covariates = [{"column": "tmb", "transform": "log1p"}, "grade", "sex"]
    cohort = study.load(covariates=covariates)
    np.testing.assert_allclose(cohort.data.covariates[0], np.log(1 + np.arange(N)))
    with pytest.raises(InputError, match=r"tmb of sample S0 is 0.*log1p"):
        study.load(covariates=[{"column": "tmb", "transform": "log"}])
    study.set("covariates", covariates)
    check(study.folder)
    printed = capsys.readouterr().out
    assert "log(1 + tmb): a number" in printed and "sex: categories, M against F" in printed
    assert "its 3 values are codes" in printed and "by name: plate. [batch]" in printed
