"""Follow-up and covariates with a unit in their cells, and follow-up from dates. Simulated."""

from datetime import date, timedelta

import numpy as np
import pytest

from farmpipe.core.errors import InputError
from tests.cohorts.test_outcome_values import DAYS, ENDS, STARTS, SURVIVAL, N, write

MONTHS = 1 + DAYS // 30
AGES = 30 + np.arange(N) % 41
TIMED = SURVIVAL | {"time": "time"}
DATED = SURVIVAL | {"time": {"from": "first", "to": "last"}}


def written(form, values):
    return [form.format(value) for value in values]


def with_one(cells, cell):
    return [cell, *cells[1:]]


@pytest.mark.parametrize("form", ["{} months", "{}mo", "{} Mos.", "{},0\u00a0month(s)", "{}m"])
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
