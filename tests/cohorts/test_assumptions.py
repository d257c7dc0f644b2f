"""What reading infers is listed with the setting that overrules it. The values are made up."""

import numpy as np
import pytest

from farmpipe.cohorts.known_samples import read_known_outcomes
from farmpipe.cohorts.outcomes.classes import may_mark_no_event
from farmpipe.cohorts.outcomes.reading import OutcomeReading
from farmpipe.cohorts.sample_tables.cohort_files import read_samples
from farmpipe.config.keys import config_keys
from farmpipe.core.assumptions import assumptions_among
from farmpipe.core.errors import InputError
from farmpipe.deploy.screening import set_aside_outliers
from farmpipe.readers.files.source import COMMAND, Source
from tests.simulate import Simulation
from tests.small_tables import (
    AGES,
    CLASSES,
    GENES,
    SAMPLES,
    VALUES,
    as_text,
    matrix_rows,
    table_rows,
    transposed,
)
from tests.study import Study

KEYS = config_keys()
TIMES = list(range(10, 130, 10))
SURVIVAL = {"type": "survival", "time": "t"}
ROWS = matrix_rows()
THREE_DECIMALS = [[gene, *(f"{abs(value) + 1:.3f}" for value in row)] for gene, *row in ROWS[1:]]
DATES = {"a": ["03/04/2019"] * 12, "b": [f"{day}/05/2020" for day in range(13, 25)]}
BETWEEN = {"outcome": {"type": "survival", "time": {"from": "a", "to": "b"}, "horizon": 410}}
LAYERS = [["Hybridization REF", *(s for s in SAMPLES for _ in "ab")]]
LAYERS += [["Reporter REF", *["tpm", "other"] * 12]]
LAYERS += [[gene, *np.repeat(abs(row), 2)] for gene, row in zip(GENES, VALUES, strict=True)]
ONE_TABLE = transposed([["sample", *SAMPLES], ["y", *CLASSES]] + [
    [f"g{number}", *row] for number, row in enumerate(VALUES)
])  # fmt: skip
ANNOTATION = [["probe", "old", "Symbol", "Gene Name"]] + [[g, g, f"A{g}", f"B{g}"] for g in GENES]
ANNOTATED = {"annotation": {"path": "a.tsv"}, "genes": GENES}
STAGES = {"samples.tsv": table_rows(stage=[1, 2, 3] * 4, sex=list("FM") * 6)}

CASES = {
    # The setting: a value for it, the files that differ, and the config's other keys.
    "data.genes_in": ("rows", {}, {}),
    "data.samples.id": ("sample", {}, {}),
    "outcome.positive": (1, {}, {}),
    "data.expression.header": (2, {"matrix.tsv": [["Table 1"], *ROWS]}, {}),
    "data.samples.header": (2, {"samples.tsv": [["Table 2"], *table_rows()]}, {}),
    "data.expression.delimiter": (
        "semicolon",
        {"matrix.tsv": as_text(ROWS, ";").replace(".", ",")},
        {},
    ),
    "data.expression.decimal": (".", {"matrix.tsv": [ROWS[0], *THREE_DECIMALS]}, {}),
    "data.samples.decimal": (
        ".",
        {"samples.tsv": table_rows(t=[f"{number}.125" for number in TIMES])},
        {"outcome": SURVIVAL},
    ),
    "data.samples.encoding": (
        "cp1252",
        {"samples.tsv": as_text(table_rows(town=["Besançon"] * 12)).encode("cp1252")},
        {},
    ),
    "data.expression.id": (
        "gene",
        {"matrix.tsv": [[row[0], f"x{row[0]}", *row[1:]] for row in ROWS]},
        {},
    ),
    "data.expression.first_gene": ("g0", {"matrix.tsv": ONE_TABLE}, {"samples": []}),
    "data.quantity": ("tpm", {"matrix.tsv": LAYERS}, {"scale": "linear"}),
    "data.annotation.id": ("probe", {"a.tsv": ANNOTATION}, ANNOTATED),
    "data.annotation.symbol": ("Symbol", {"a.tsv": ANNOTATION}, ANNOTATED),
    "data.samples.date_order": ("dmy", {"samples.tsv": table_rows(**DATES)}, BETWEEN),
    "outcome.unit": ("days", {"samples.tsv": table_rows(**DATES)}, BETWEEN),
    "outcome.horizon": (50, {"samples.tsv": table_rows(t=TIMES)}, {"outcome": SURVIVAL}),
    "covariates.type": ("numeric", STAGES, {"covariates": [{"column": "stage"}]}),
    "covariates.reference": ("F", STAGES, {"covariates": [{"column": "sex"}]}),
}


def settings_of(notes):
    """The first key of each assumption's setting, which must be a key of the config."""
    keys = [note.setting.split(":")[0].split(",")[0] for note in assumptions_among(notes)]
    assert set(keys) <= set(KEYS)
    return keys


@pytest.mark.parametrize("setting", CASES)
def test_stating_a_setting_removes_its_assumption(study, setting):
    value, files, keys = CASES[setting]
    for name, content in files.items():
        study.write(name, content)
    study.set("data", {"expression": {"path": "matrix.tsv"}, "samples": {"path": "samples.tsv"}})
    for key, stated in keys.items():
        if key == "outcome":
            stated = {"column": "y", **stated}
        study.set(key if key in KEYS else f"data.{key}", stated)
    before = settings_of(study.load().notes)
    study.set(setting, value)
    before.remove(setting)
    assert set(settings_of(study.load().notes)) <= set(before) - {setting}


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
def test_a_plain_study_assumes_little(study, delimiter):
    study.write("matrix.tsv", "# A comment\n" + as_text(ROWS, delimiter))
    study.write("samples.tsv", as_text(table_rows(age=AGES), delimiter))
    found = settings_of(study.load(scale="log", covariates=["age"]).notes)
    assert found == ["data.genes_in", "data.samples.id", "outcome.positive"]
    assert "data.samples.id" not in settings_of(study.load(id="sample").notes)


@pytest.fixture
def pair(tmp_path):
    """A simulated survival study with the files of a validation cohort, and that entry."""
    study = Study.of(tmp_path, "survival", Simulation(n=60, p=40, seed=1))
    Simulation(n=40, p=40, seed=2).write(tmp_path / "new.tsv", tmp_path / "new_samples.tsv")
    return study, {"expression": "new.tsv", "samples": "new_samples.tsv", "unrelated_ids": True}


def test_a_validation_cohort_names_its_own_keys(pair):
    study, entry = pair
    found = settings_of(study.validate(entry, outcome={"unit": "years"}).notes)
    expected = {"genes_in", "samples.id", "outcome.positive", "outcome.unit"}
    assert {f"validation.{key}" for key in expected} <= set(found)
    entry |= {"genes_in": "rows", "id": "sample", "outcome": {"positive": 1, "unit": "years"}}
    found = settings_of(study.validate(entry, outcome={"unit": "years"}).notes)
    assert not {f"validation.{key}" for key in expected} & set(found)


def test_an_outlier_is_set_aside_unless_it_is_kept(pair):
    study, entry = pair
    values = study.frame("new")
    values.iloc[:, 0] += 50
    study.rewrite("new", values)
    for keep in [], [values.columns[0]]:
        cohort = study.validate(entry | {"scale": "log"}, keep_samples=keep)
        cohort = set_aside_outliers(cohort, study.load(), "training", any_offset=False)
        assert len(cohort.samples) == 39 + len(keep)
        assert ("keep_samples" in settings_of(cohort.notes)) == (not keep)


def test_pooled_cohorts_assume_one_unit_and_their_coding(tmp_path):
    study = Study.pooling(tmp_path, "survival", "ab")
    study.set("covariates", [{"column": "sex"}])
    cohort = study.pooled()
    assert {"data.outcome.unit", "covariates.reference"} <= set(settings_of(cohort.notes))
    assert "data.outcome.positive" in settings_of(cohort.parts[0].notes)
    study.set("covariates.reference", "M")
    for name in "ab":
        study.set_entry(name, outcome={"unit": "years", "positive": 1})
    cohort = study.pooled()
    assert not {"data.outcome.unit", "covariates.reference"} & set(settings_of(cohort.notes))
    assert "data.outcome.positive" not in settings_of(cohort.parts[0].notes)


REVERSED = """censored censor cens is_censored OS_CNSR OSCNSR os.cens censoring_status alive isAlive
living survived survivor survival overall_survival survival_5y event_free eventfree RelapseFree
no_recurrence not_dead nonrelapse disease_free_status event_free_survival dead_or_alive NED
no_evidence_of_disease pfs_event_censored censored_1_yes_0_no status_0_dead_1_alive"""
USUAL = """event status OS DFS_STATUS vital_status survival_status relapse-free_survival_event
disease_free_survival_status progression_free_event death non_relapse_mortality relapse_yes_no
uncensored not_censored drfs_1_event_0_censored status(0=alive,1=dead) os(dead=1,alive=0) consensus
relapse(1=yes,0=no) event_occurred_os event_overall_survival node_relapse non_cancer_death"""


def test_the_name_of_a_status_tells_whether_one_may_be_no_event():
    assert [name for name in REVERSED.split() if not may_mark_no_event(name)] == []
    assert [name for name in USUAL.split() if may_mark_no_event(name)] == []


@pytest.mark.parametrize("outcome", [SURVIVAL, {"time": "t", "horizon": 10}])
@pytest.mark.parametrize("codes", [(1, 0), ("TRUE", "FALSE")])
def test_a_censoring_flag_needs_the_positive_value(study, outcome, codes):
    study.describe(t=[TIMES[1], TIMES[0], *TIMES[2:]], censored=[codes[y] for y in CLASSES])
    outcome = outcome | {"column": "censored"}
    with pytest.raises(InputError, match=r"no event. Set outcome\.positive"):
        study.load(outcome=outcome)
    assert study.load(outcome=outcome | {"positive": codes[1]}).data.outcome.value[1] == 1
    assert study.load(outcome={"column": "censored"}).classes[1] == str(codes[0])


@pytest.mark.parametrize("labels", [("Alive", "Dead"), ("0:LIVING", "1:DECEASED")])
def test_labels_that_name_the_event_need_no_setting(study, labels):
    study.describe(t=TIMES, alive=[labels[y] for y in CLASSES])
    cohort = study.load(outcome=SURVIVAL | {"column": "alive"})
    assert cohort.data.outcome.value.tolist() == CLASSES


def test_a_censoring_flag_is_refused_in_other_cohorts(pair, tmp_path):
    study, entry = pair
    outcome = study.config["outcome"] | {"column": "CNSR"}
    study.rewrite("new_samples", study.frame("new_samples").assign(CNSR=[0, 1] * 20))
    with pytest.raises(InputError, match=r"Set validation\.outcome\.positive"):
        study.validate(entry | {"outcome": outcome})
    pooled = Study.pooling(tmp_path / "pooled", "survival", "ab")
    pooled.rewrite("b_samples", pooled.frame("b_samples").assign(CNSR=[0, 1] * 15))
    pooled.set_entry("b", outcome=outcome)
    with pytest.raises(InputError, match=r"Cohort b: .* Set data\.outcome\.positive"):
        pooled.pooled()


def test_calibration_takes_no_code_to_or_from_a_censoring_flag(study):
    study.describe(t=TIMES, censored=[1 - y for y in CLASSES])
    matrix = read_samples(study.settings().data, study.folder, COMMAND).matrix
    tables = [Source(study.folder / "samples.tsv", section=COMMAND)]

    def events(trained, **changes):
        known = read_known_outcomes(matrix, tables, SURVIVAL | trained, changes, OutcomeReading())
        return known.outcome.value.tolist()

    flag = {"column": "censored", "positive": ["0"]}
    assert events(flag) == events(flag, column="y") == CLASSES
    with pytest.raises(InputError, match=r"no event.*--positive"):
        events({"column": "y", "positive": ["1"]}, column="censored")
    assert events({"column": "y"}, column="censored", positive=["0"]) == CLASSES
