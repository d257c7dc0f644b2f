"""Follow-up, its unit, wild values, and rows of the matrix that are the outcome. Simulated."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.predict import predict
from farmpipe.core.errors import InputError
from tests.simulate import Simulation
from tests.small_tables import matrix_rows, removed, table_rows
from tests.study import ROOT, TWO_GENES, Study

N = 60
NAMES = [f"S{number}" for number in range(N)]
EVENT = np.arange(N) % 2
DAYS = np.random.default_rng(0).integers(20, 3000, N)
MONTHS, YEARS = DAYS / 30.4375, DAYS / 365.25
LEVEL = np.random.default_rng(1).normal(20, 3, N).round(2)
SURVIVAL = {"type": "survival", "time": "days"}
CONTINUOUS = {"type": "continuous", "column": "level"}
COPIES = "The outcome or follow-up under another name"
STARTS = [date(2011, 1, 3) + timedelta(days=17 * number) for number in range(N)]
ENDS = [start + timedelta(days=int(days)) for start, days in zip(STARTS, DAYS, strict=True)]
DATE_FORMS = {
    "iso": date.isoformat,
    "with time": lambda day: f"{day}T00:00:00",
    "day first": lambda day: f"{day:%d.%m.%Y}",
    "month first": lambda day: f"{day.month}/{day.day}/{day.year}",
    "named month": lambda day: f"{day:%d-%b-%y}",
    "digits": lambda day: f"{day:%Y%m%d}",
    "serial": lambda day: (day - date(1899, 12, 30)).days,
}


def write(study, rows=None, prefix="S", **columns):
    """Twenty genes of noise with these further rows, and a table with these further columns."""
    rows, names = rows or {}, [f"{prefix}{number}" for number in range(N)]
    noise = np.random.default_rng(ord(prefix)).normal(8, 1, (20, N)).round(3)
    genes = [*(f"G{gene}" for gene in range(20)), *rows]
    files = ("matrix.tsv", "samples.tsv") if prefix == "S" else ("new.tsv", "new_samples.tsv")
    study.write(files[0], matrix_rows(np.vstack([noise, *rows.values()]), genes, names))
    study.write(files[1], table_rows(names, **{"y": EVENT, "days": DAYS, "level": LEVEL} | columns))
    return dict(zip(("expression", "samples"), files, strict=True))


def with_value(values, value):
    return np.where(np.arange(N) == 7, value, values)


def test_the_first_time_column_with_a_value_counts_and_the_second_is_suggested(study):
    death, contact = np.where(EVENT, DAYS.astype(str), "'--"), DAYS - 10 * EVENT
    write(study, days_to_birth=-20000 - DAYS, days_to_death=death, days_to_last_follow_up=contact)
    with pytest.raises(InputError, match=r"30 of 30 .* \[days_to_death, days_to_last_follow_up\]"):
        study.load(outcome=SURVIVAL | {"time": "days_to_death"})
    cohort = study.load(outcome=SURVIVAL | {"time": ["days_to_death", "days_to_last_follow_up"]})
    assert cohort.data.outcome.time.tolist() == DAYS.tolist()


def test_follow_up_that_is_missing_alike_in_both_statuses_passes(study):
    write(study, days=np.where(np.arange(N) < 25, np.nan, DAYS))
    assert len(study.load(outcome=SURVIVAL).samples) == 35


@pytest.mark.parametrize("form", DATE_FORMS)
def test_dates_give_a_follow_up_and_never_pass_as_one(study, form):
    written = DATE_FORMS[form]
    write(study, first=list(map(written, STARTS)), last=list(map(written, ENDS)))
    dates = SURVIVAL | {"time": {"from": "first", "to": "last"}}
    assert study.load(outcome=dates).data.outcome.time.tolist() == DAYS.tolist()
    in_years = study.load(outcome=dates | {"unit": "years"})
    np.testing.assert_allclose(in_years.data.outcome.time, YEARS)
    with pytest.raises(InputError, match=r"must be a duration.*from: START, to: last"):
        study.load(outcome=SURVIVAL | {"time": "last"})


def test_calendar_years_are_no_duration_but_long_times_in_days_are(study):
    write(study, year=[day.year for day in ENDS], late=DAYS + 1900, age=18000 + 4 * DAYS)
    with pytest.raises(InputError, match="calendar years"):
        study.load(outcome=SURVIVAL | {"time": "year"})
    for column in ("late", "age"):
        assert len(study.load(outcome=SURVIVAL | {"time": column}).samples) == N


def test_an_order_of_day_and_month_that_cannot_be_told_is_refused(study):
    write(study, first=["01/02/2015"] * N, last=[f"{1 + i % 12}/03/2018" for i in range(N)])
    with pytest.raises(InputError, match="order of day, month and year"):
        study.load(outcome=SURVIVAL | {"time": {"from": "first", "to": "last"}})


@pytest.mark.parametrize("kind", ["survival", "binary"])
def test_another_unit_is_refused_until_both_units_or_a_horizon_are_stated(study, kind):
    write(study, time=YEARS.round(4))
    entry = write(study, prefix="V", time=MONTHS.round(3))
    outcome = {"type": kind, "column": "y", "time": "time"}
    training = outcome | {"horizon": 3, "unit": "years"}
    with pytest.raises(InputError, match=r"another unit.*12 times.*Set unit"):
        study.validate(entry, outcome=training)
    expected = study.load(outcome=training).data.outcome
    for stated in ({"unit": "months"}, {"unit": "months", "horizon": 36}):
        converted = study.validate(entry | {"outcome": outcome | stated}, outcome=training)
        assert converted.data.outcome.horizon == 3
        np.testing.assert_allclose(converted.data.outcome.time, expected.time, atol=1e-3)
    as_it_is = study.validate(entry | {"outcome": outcome | {"horizon": 36}}, outcome=training)
    assert as_it_is.data.outcome.horizon == 36


def test_a_study_that_ends_early_is_in_the_same_unit(study):
    write(study)
    entry = write(study, prefix="V", days=np.minimum(DAYS, 400), y=EVENT * (DAYS < 400))
    assert len(study.validate(entry, outcome=SURVIVAL | {"horizon": 365}).samples) == N


@pytest.mark.parametrize("scale", [None, "linear"])
@pytest.mark.parametrize("outcome", [SURVIVAL, {"time": "days", "horizon": 1000}])
def test_copies_of_status_and_follow_up_are_no_genes(study, outcome, scale):
    rows = {
        "OS": EVENT,
        "vital": with_value(2 - EVENT, np.nan),
        "OS.time": with_value(DAYS, np.nan),
        "months": MONTHS.round(1),
        "years": YEARS.round(),
        "log": -np.log2(DAYS + 1).round(2),
        "to_death": np.where(EVENT, DAYS, np.nan),
    }
    write(study, rows | {"MARKER": 5 + 4 * EVENT + LEVEL / 20, "CLOSE": np.log(DAYS) + LEVEL / 30})
    cohort = study.load(outcome=outcome, scale=scale)
    assert cohort.genes[20:] == ["MARKER", "CLOSE"]
    assert removed(cohort.gene_flow) == {COPIES: len(rows)}
    assert not cohort.coding.large_values


def test_copies_of_a_measurement_and_of_several_labels_are_no_genes(study):
    grade = np.arange(N) % 3
    write(study, {"A": LEVEL.round(), "B": 2**LEVEL, "C": grade}, grade=grade)
    assert study.load(outcome=CONTINUOUS).genes[20:] == ["C"]
    outcome = {"column": "grade", "positive": [0, 2], "negative": 1}
    assert study.load(outcome=outcome, scale="log").genes[20:] == ["A", "B"]


def test_a_sparse_count_that_matches_two_events_by_chance_stays(study):
    rare = 1 * (np.arange(N) < 2)
    sparse = np.random.default_rng(2).poisson(0.04, (500, N))
    write(study, {f"R{row}": values for row, values in enumerate([rare, *sparse])}, y=rare)
    for outcome in ({}, SURVIVAL):
        assert COPIES not in removed(study.load(outcome=outcome).gene_flow)


def test_a_gene_that_separates_the_lineages_of_leukemia_stays(study):
    folder = ROOT / "farmpipe/examples/leukemia"
    table = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str)
    study.describe(table.iloc[:, 0].tolist(), y=table["BT"].str.startswith("T").tolist())
    cohort = study.load(expression=str(folder / "expression.tsv.gz"))
    assert "38319_at" in cohort.genes
    assert (removed(cohort.gene_flow), cohort.warnings) == ({}, [])


@pytest.mark.parametrize("value", [999, -9, 215.3])
def test_a_wild_outcome_is_named_and_can_be_set_missing(study, value):
    write(study, level=with_value(LEVEL, value))
    (warning,) = study.load(outcome=CONTINUOUS).warnings
    assert f"level is {value} in 1 sample (S7)" in warning
    assert "outcome.missing" in warning
    cohort = study.load(outcome=CONTINUOUS | {"missing": value})
    assert (cohort.warnings, len(cohort.samples)) == ([], N - 1)


def test_a_code_in_follow_up_or_a_covariate_is_named(study):
    write(study, months=with_value(MONTHS.round(), 999), age=with_value(LEVEL * 3, 999).round())
    outcome = SURVIVAL | {"time": "months"}
    warnings = study.load(outcome=outcome, covariates=["age"]).warnings
    assert [text.split(" in ")[0] for text in warnings] == ["months is 999", "age is 999"]
    assert "S7" not in study.load(outcome=outcome | {"missing": 999}).samples
    write(study, days=with_value(DAYS, 999))
    assert study.load(outcome=SURVIVAL).warnings == []


@pytest.mark.parametrize(("log_sd", "warns"), [(0.1, False), (0.4, False), (1.5, True)])
def test_only_a_strong_skew_draws_a_warning(study, log_sd, warns):
    write(study, level=np.exp(log_sd * (LEVEL - 20) / 3).round(5))
    warnings = study.load(outcome=CONTINUOUS).warnings
    assert ["outcome.transform: log." in text for text in warnings] == [True] * warns
    assert study.load(outcome=CONTINUOUS | {"transform": "log"}).warnings == []


def test_a_transform_reaches_validation_and_refuses_what_it_cannot_take(study):
    write(study)
    entry = write(study, prefix="V", other=LEVEL, zeros=with_value(LEVEL, 0))
    logged = CONTINUOUS | {"transform": "log"}
    cohort = study.validate(entry | {"outcome": CONTINUOUS | {"column": "other"}}, outcome=logged)
    np.testing.assert_allclose(cohort.data.outcome.value, np.log(LEVEL))
    assert cohort.outcome_name == "log(other)"
    with pytest.raises(InputError, match=r"V7 is 0.*log1p"):
        study.validate(entry | {"outcome": CONTINUOUS | {"column": "zeros"}}, outcome=logged)


def test_predict_gives_both_scales_and_ignores_a_row_that_was_the_outcome(tmp_path, capsys):
    study = Study.of(tmp_path, "continuous", Simulation(p=20, **TWO_GENES))
    matrix = pd.read_csv(tmp_path / "expression.tsv", sep="\t", index_col=0)
    level = pd.read_csv(tmp_path / "samples.tsv", sep="\t", index_col=0)["level"]
    matrix.loc["copy"] = 100 * level
    matrix.to_csv(tmp_path / "expression.tsv", sep="\t")
    study.set("outcome.transform", "log")
    predict(study.run_stages().model("lasso"), tmp_path / "expression.tsv", [], tmp_path / "p.tsv")
    scores = pd.read_csv(tmp_path / "p.tsv", sep="\t")
    assert scores["score"].mean() == pytest.approx(np.log(level).mean(), abs=1e-3)
    np.testing.assert_allclose(scores["prediction"], np.exp(scores["score"]), rtol=1e-4)
    assert "natural log scale" in capsys.readouterr().err
