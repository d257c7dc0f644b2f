"""Follow-up and covariates with a unit in their cells, and follow-up from dates. Simulated."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from farmpipe.cli import app
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import read_model
from tests.cohorts.test_outcome_values import DAYS, ENDS, EVENT, STARTS, SURVIVAL, N, write
from tests.simulate import Simulation
from tests.study import TWO_GENES, Study

MONTHS = 1 + DAYS // 30
AGES = 30 + np.arange(N) % 41
TIMED = SURVIVAL | {"time": "time"}
DATED = SURVIVAL | {"time": {"from": "first", "to": "last"}}


def written(form, values):
    return [form.format(value) for value in values]


def with_one(cells, cell):
    return [cell, *cells[1:]]


@pytest.mark.parametrize(
    "form", ["{} months", "{}mo", "{} Mos.", "{},0\u00a0month(s)", "{}m", "{}-month", "{} (months)"]
)
def test_a_unit_in_every_cell_is_the_unit_of_the_follow_up(study, form):
    write(study, time=with_one(written(form, MONTHS), form.format(999)))
    cohort = study.load(outcome=TIMED | {"missing": 999})
    assert cohort.data.outcome.time.tolist() == MONTHS[1:].tolist()
    assert cohort.time_scale.unit == "months"
    in_years = study.load(outcome=TIMED | {"missing": 999, "unit": "years"})
    np.testing.assert_allclose(in_years.data.outcome.time, MONTHS[1:] / 12)


@pytest.mark.parametrize(("cell", "horizon"), [("24", None), ("2 years", 30)])
def test_cells_in_several_units_need_the_unit_of_whatever_has_none(study, cell, horizon):
    write(study, time=with_one(written("{} months", MONTHS), cell))
    with pytest.raises(InputError, match=r"set outcome\.unit"):
        study.load(outcome=TIMED | {"horizon": horizon})
    cohort = study.load(outcome=TIMED | {"horizon": horizon, "unit": "months"})
    assert cohort.data.outcome.time.tolist() == [24, *MONTHS[1:]]


@pytest.mark.parametrize("cell", ["46 kg", ">60 months", "46+", "12-24 months"])
def test_other_text_among_durations_is_named(study, cell):
    write(study, time=with_one(written("{} months", MONTHS), cell))
    with pytest.raises(InputError, match=r"time of sample S0 is .*, not a number in months"):
        study.load(outcome=TIMED)


def test_a_validation_cohort_is_converted_by_the_units_in_its_cells(study):
    write(study, time=written("{} months", MONTHS))
    entry = write(study, prefix="V", time=written("{} d", DAYS))
    cohort = study.validate(entry, outcome=TIMED | {"horizon": 36})
    np.testing.assert_allclose(cohort.data.outcome.time, DAYS / 30.4375)
    assert cohort.data.outcome.horizon == 36


def test_many_numbers_with_a_unit_are_a_measurement_and_a_few_are_levels(study):
    ages = with_one(written("{} years old", AGES), "6 months")
    write(study, age=ages, dose=["5 mg", "10 mg", "20 mg"] * 20, level=written("{}%", AGES))
    cohort = study.load(covariates=["age", "dose"])
    assert cohort.data.covariates[0].tolist() == [0.5, *AGES[1:]]
    assert cohort.coding.covariates[1].levels == ("5 mg", "10 mg", "20 mg")
    numeric = study.load(covariates=[{"column": "dose", "type": "numeric"}])
    assert numeric.data.covariates.tolist() == [[5, 10, 20] * 20]
    measured = study.load(outcome={"type": "continuous", "column": "level"})
    assert measured.data.outcome.value.tolist() == AGES.tolist()


def test_a_lone_unit_is_not_taken_for_that_of_the_bare_numbers(study):
    write(study, age=with_one(AGES, "6 months"))
    with pytest.raises(InputError, match=r"age of sample S0 is '6 months'.*every cell or in none"):
        study.load(covariates=["age"])


@pytest.mark.parametrize(
    ("order", "form"), [("dmy", "{:%d/%m/%Y}"), ("mdy", "{:%m/%d/%y}"), ("ymd", "{:%y.%m.%d}")]
)
def test_date_order_settles_what_the_cells_leave_open(study, order, form):
    starts = [date(2003, 1 + row % 5, 1 + row % 7) for row in range(N)]
    ends = [date(2011, 6 + row % 7, 8 + row % 5) for row in range(N)]
    write(study, first=written(form, starts), last=written(form, ends))
    with pytest.raises(InputError, match=r"cannot be told.*date_order"):
        study.load(outcome=DATED)
    cohort = study.load(outcome=DATED, samples={"path": "samples.tsv", "date_order": order})
    days = [(end - start).days for start, end in zip(starts, ends, strict=True)]
    assert cohort.data.outcome.time.tolist() == days


@pytest.mark.parametrize(
    "form", ["{:%d/%m/%y}", "{:%d%b%Y}:00:00:00", "{:%A, %B %dth, %Y}", "{:%Y年%m月%d日}"]
)
def test_dates_that_can_mean_one_thing_are_read(study, form):
    write(study, first=written(form, STARTS), last=with_one(written(form, ENDS), "99/99/9999"))
    cohort = study.load(outcome=DATED | {"missing": "99/99/9999"})
    assert cohort.data.outcome.time.tolist() == DAYS[1:].tolist()


def test_a_date_against_the_stated_order_is_named(study):
    write(study, first=written("{:%d/%m/%Y}", STARTS), last=ENDS)
    with pytest.raises(InputError, match="'20/01/2011', which is no full date in the order mdy"):
        study.load(outcome=DATED, samples={"path": "samples.tsv", "date_order": "mdy"})


def test_dates_that_a_spreadsheet_half_converted_are_refused(study):
    damaged = [f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in STARTS]
    write(study, first=damaged, last=[day + timedelta(days=400) for day in ENDS])
    with pytest.raises(InputError, match="swapped day and month in first"):
        study.load(outcome=DATED)


def test_the_end_of_follow_up_may_be_in_either_of_two_columns(study):
    died = [day if event else "" for day, event in zip(ENDS, EVENT, strict=True)]
    seen = [day - timedelta(days=9 * int(event)) for day, event in zip(ENDS, EVENT, strict=True)]
    write(study, first=STARTS, last=died, seen=seen)
    with pytest.raises(InputError, match=r"to: \[EVENT, LAST_CONTACT\]"):
        study.load(outcome=DATED)
    cohort = study.load(outcome=DATED | {"time": {"from": "first", "to": ["last", "seen"]}})
    assert cohort.data.outcome.time.tolist() == DAYS.tolist()


def test_a_validation_cohorts_measurements_take_the_units_of_training(study):
    keys = {"outcome": {"type": "continuous", "column": "level"}, "covariates": ["age"]}
    write(study, age=written("{} y", AGES), level=written("{} weeks", MONTHS))
    entry = write(
        study, prefix="V", age=written("{} mo", 12 * AGES), level=written("{} d", 7 * MONTHS)
    )
    data = study.validate(entry, **keys).data
    assert (data.covariates[0].tolist(), data.outcome.value.tolist()) == (list(AGES), list(MONTHS))
    write(study, prefix="V", age=AGES, level=written("{} kg", MONTHS))
    with pytest.raises(InputError, match="not a number in weeks"):
        study.validate(entry, **keys)


def test_pooled_cohorts_are_brought_to_one_unit(tmp_path):
    study = Study.pooling(tmp_path, "survival", "ab")
    study.set("covariates", ["age"])
    study.set("outcome", {"type": "survival", "column": "event", "time": "time"})
    for name, form, times in ("a", "{} years", 1), ("b", "{} months", 12):
        frame = study.frame(f"{name}_samples")
        frame["age"] = frame["time"] = written(form, times * AGES[:30])
        study.rewrite(f"{name}_samples", frame)
    with pytest.raises(InputError, match=r"a is written in years, .* Set outcome\.unit"):
        study.pooled()
    study.set("outcome.unit", "years")
    cohort = study.pooled()
    assert cohort.data.outcome.time.tolist() == 2 * list(AGES[:30])
    in_years = cohort.data.covariates[0] / (
        12 if cohort.coding.covariates[0].unit == "months" else 1
    )
    assert in_years.tolist() == 2 * list(AGES[:30])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study = Study.of(
        tmp_path_factory.mktemp("units"),
        "survival",
        Simulation(n=80, p=30, **TWO_GENES),
        covariates=["age", "city"],
        evaluation={"splits": 0},
    )
    frame = study.frame("samples")
    frame["age"] = written("{} years", 30 + np.arange(80) % 41)
    frame["city"] = ["Genève", "Köln"] * 40
    study.rewrite("samples", frame)
    study.set("outcome.unit", "years")
    return study.run_stages()


def run(study, command, *options):
    model, matrix = study.results / "models/lasso.parquet", study.folder / "expression.tsv"
    arguments = [command, model, matrix, *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_predict_takes_a_tables_options_its_units_and_its_unicode_form(trained, tmp_path):
    expected = run(trained, "predict", "--samples", trained.folder / "samples.tsv")
    frame = trained.frame("samples")[["age", "city"]].rename_axis("code")
    frame["age"] = written("{} months", 12 * (30 + np.arange(80) % 41))
    frame["city"] = frame["city"].str.normalize("NFD")
    frame["partner"] = frame.index[::-1]
    path = tmp_path / "new.xlsx"
    with pd.ExcelWriter(path) as book:
        frame.iloc[::-1].to_excel(book, sheet_name="Old")
        frame.to_excel(book, sheet_name="New", startrow=2)
    for options, remedy in (
        ("", "sheet: Old"),
        (", sheet: New", "id: COLUMN"),
        (", shet: 1", "keys"),
    ):
        with pytest.raises(InputError, match=remedy):
            run(trained, "predict", "--samples", f"{{path: {path}{options}}}")
    named = f"{{path: {path}, sheet: New, header: 3, id: code}}"
    assert run(trained, "predict", "--samples", named) == expected


def test_calibrate_takes_two_dates_in_a_stated_order(trained, tmp_path):
    frame = trained.frame("samples")
    ends = [date(2004, 1 + row % 12, 1 + row % 11) for row in range(80)]
    ends = np.array(sorted(ends))[frame["years"].rank(method="first").astype(int) - 1]
    ends = [day.replace(year=day.year + day.month // 2) for day in ends]
    frame["first"], frame["last"] = "01/01/2004", written("{:%d/%m/%Y}", ends)
    frame["days"] = [(day - date(2004, 1, 1)).days for day in ends]
    frame.to_csv(tmp_path / "new.csv")
    common = [
        "--prevalence",
        "sample",
        "--samples",
        f"{{path: {tmp_path}/new.csv, date_order: dmy}}",
    ]
    models = [tmp_path / "dates.parquet", tmp_path / "days.parquet"]
    for model, time in zip(models, ["{from: first, to: last}", "days"], strict=True):
        run(trained, "calibrate", *common, "--time", time, "--unit", "days", "-o", model)
    by_dates, by_days = (read_model(model).model for model in models)
    assert by_dates.link == by_days.link
    np.testing.assert_array_equal(by_dates.weights, by_days.weights)


def test_columns_that_are_written_differently_each_need_their_own_order(study):
    write(study, first=written("{:%d.%m.%Y}", STARTS), last=written("{:%m/%d/%Y}", ENDS))
    assert study.load(outcome=DATED).data.outcome.time.tolist() == DAYS.tolist()
    write(study, first=written("{:%d.%m.%Y}", STARTS), last=["03/04/2020"] * N)
    with pytest.raises(InputError, match="in last cannot be told"):
        study.load(outcome=DATED)
    write(study, first=written("{:%d/%m/%Y}", STARTS), last=with_one(["03/04/2020"] * N, "NaT"))
    days = [(date(2020, 4, 3) - start).days for start in STARTS[1:]]
    assert study.load(outcome=DATED).data.outcome.time.tolist() == days


@pytest.mark.parametrize("cell", ["9999-12-31", "1900-01-01"])
def test_a_databases_stand_in_for_no_date_is_named(study, cell):
    write(study, first=STARTS, last=with_one(ENDS, cell))
    with pytest.raises(InputError, match=f"{cell}', which is no full date"):
        study.load(outcome=DATED)


@pytest.mark.parametrize(
    "form", ["{} °C", "{} mm Hg", "{}kg/m²", "{} mL/min/1.73m2", "{} days 00:00:00"]
)
def test_a_covariate_may_have_any_one_unit(study, form):
    write(study, size=written(form, AGES))
    assert study.load(covariates=["size"]).data.covariates.tolist() == [AGES.tolist()]
