"""`data` as a list: what each cohort inherits, and the lists that are refused."""

import pytest
import yaml

from farmpipe.config.reading import validate_config
from farmpipe.core.errors import InputError

SURVIVAL = "type: survival, column: dead, time: os"


def config(first="", second="", outcome="column: y", rest=""):
    data = f"[{{name: b, expression: b, {first}}}, {{name: a, expression: a, {second}}}]"
    return validate_config(yaml.safe_load(f"data: {data}\noutcome: {{{outcome}}}\n{rest}"))


def test_cohorts_go_by_name():
    assert config().cohort_names == ["a", "b"]


def test_a_list_of_one_is_a_single_cohort():
    entry, outcome = {"expression": "x", "scale": "counts"}, {"column": "y"}
    listed = validate_config({"data": [entry | {"name": "a"}], "outcome": outcome})
    plain = validate_config({"data": entry, "outcome": outcome})
    assert listed.cohort_names == [] and listed.cohort_settings() == plain.cohort_settings()


def test_an_outcome_without_a_column_says_only_what_differs():
    default = f"{SURVIVAL}, positive: x, unit: years, horizon: 5"
    study = config("outcome: {unit: months}", "outcome: {column: event, time: t}", default)
    b, a = (study.cohort_settings(name).outcome for name in "ba")
    assert (b.column, b.positive, b.time, b.unit, b.horizon) == ("dead", ["x"], "os", "months", 5)
    assert (a.type, a.column, a.positive, a.unit) == ("survival", "event", [], "years")
    assert validate_config(study.model_dump()) == study


def test_one_horizon_may_be_stated_in_two_units():
    days, years = "outcome: {unit: days, horizon: 1825}", "outcome: {unit: years, horizon: 5}"
    pooled = config(days, years, SURVIVAL).pool_settings().outcome
    assert (pooled.unit, pooled.horizon) == ("years", 5)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"second": "scal: log"}, "`data.scal` (entry 2, a). Did you mean `data.scale`?"),
        ({"first": "scale: raw"}, "`data.scale` (entry 1, b) is 'raw'"),
        ({"second": "name: B"}, "data has more than one cohort named"),
        ({"second": "name: null"}, "entry 2 of data needs a name"),
        ({"first": "outcome: {type: continuous}"}, "outcome of b in data needs type: binary"),
        ({"first": "outcome: {time: t}"}, "outcome of b has a time, so it needs a horizon"),
        ({"first": "outcome: {unit: days}", "outcome": SURVIVAL}, "b states its unit of time"),
        (
            {"first": "outcome: {horizon: 60}", "outcome": f"{SURVIVAL}, horizon: 5"},
            "the horizon of b (60) is not that of outcome",
        ),
        (
            {
                "first": "outcome: {unit: days}",
                "second": "outcome: {unit: years}",
                "outcome": f"{SURVIVAL}, horizon: 5",
            },
            "outcome.horizon needs outcome.unit",
        ),
        ({"rest": "validation: [{name: v}]"}, "v needs its own expression and samples"),
        ({"rest": "validation: [{name: a, expression: v}]"}, "both data and validation"),
    ],
)
def test_a_list_that_makes_no_study_is_refused_by_entry(keys, message):
    with pytest.raises(InputError) as error:
        config(**keys)
    assert message in str(error.value)
