"""What each of a study's outcomes is given from the shared files, and which configs are refused."""

import re
from unittest.mock import patch

import numpy as np
import pytest

from farmpipe.cohorts import shared_files
from farmpipe.cohorts.outcome_cohorts import OutcomeCohorts
from farmpipe.commands.check import check
from farmpipe.config.outcomes import MOST_OUTCOMES, folders_of, validate_study
from farmpipe.core.errors import InputError
from farmpipe.evaluation.claims.outcomes import corrections
from tests.simulate import OUTCOMES
from tests.study import THREE_OUTCOMES, Study

DRUGS = {"columns": "^ic50_", "type": "continuous"}


def loaded(study):
    cohorts = OutcomeCohorts(validate_study(study.config), study.folder)
    return {target.name: cohorts.load(target) for target in cohorts.targets}


def with_drugs(folder, count, outcomes=(DRUGS,)):
    study = Study.of_outcomes(folder, list(outcomes))
    samples, rng = study.frame("samples"), np.random.default_rng(7)
    drugs = {f"ic50_{drug}": rng.normal(size=len(samples)).round(3) for drug in range(count)}
    study.rewrite("samples", samples.assign(**drugs))
    return study


def pooled(folder):
    study = Study.pooling(folder)
    config = {key: value for key, value in study.config.items() if key != "outcome"}
    study.write_config(config | {"outcomes": [OUTCOMES["binary"], OUTCOMES["continuous"]]})
    return study


def test_the_files_are_read_once_and_an_entry_has_its_own_samples_and_covariates(tmp_path):
    study = Study.of_outcomes(tmp_path, covariates=["sex"])
    with patch.object(shared_files, "read_samples", wraps=shared_files.read_samples) as reading:
        cohorts = {name: each.training[0] for name, each in loaded(study).items()}
    assert reading.call_count == 1
    assert {name: len(cohort.samples) for name, cohort in cohorts.items()} == {
        "status": 90,
        "level": 90,
        "os": 60,
    }
    covariates = [[each.column for each in c.coding.covariates] for c in cohorts.values()]
    assert covariates == [["sex"], ["age"], ["sex"]]


def test_a_pattern_gives_an_outcome_for_each_column_unless_an_entry_names_it(tmp_path):
    stated = {"column": "ic50_1", "type": "continuous", "covariates": ["ic50_0"]}
    cohorts = loaded(study := with_drugs(tmp_path, 3, [DRUGS, stated]))
    assert list(cohorts) == ["ic50_0", "ic50_2", "ic50_1"]
    samples = study.frame("samples")
    for name, each in cohorts.items():
        np.testing.assert_allclose(each.training[0].data.outcome.value, samples[name])
    np.testing.assert_allclose(cohorts["ic50_1"].training[0].data.covariates[0], samples.ic50_0)


def test_one_outcome_is_neither_a_rival_nor_a_gene_of_another(tmp_path):
    study = Study.of_outcomes(
        tmp_path, [OUTCOMES["binary"], {"column": "rin", "type": "continuous"}]
    )
    samples, matrix = study.frame("samples"), study.frame("expression")
    samples["rin"] = (7 + (samples.status == "ill") + samples.level / 10).round(3)
    matrix.loc["quality"] = samples["rin"]
    study.rewrite("samples", samples)
    study.rewrite("expression", matrix)
    cohort, clinical = loaded(study)["status"].training
    assert "quality" not in cohort.genes and "rin" not in clinical
    assert not re.search(r"\brin\b", str(cohort.assumptions()))


def test_a_cohort_codes_an_outcome_in_its_own_way_or_is_left_out_of_it(tmp_path):
    study = pooled(tmp_path)
    expected = loaded(study)["status"].training[0].data.outcome.value
    samples = study.frame("b_samples")
    samples["response"] = samples.pop("status").map({"ill": "PD", "well": "CR"})
    study.rewrite("b_samples", samples.drop(columns="level"))
    study.set_entry("b", outcomes={"status": {"column": "response", "positive": "PD"}})
    cohorts = loaded(study)
    np.testing.assert_array_equal(cohorts["status"].training[0].data.outcome.value, expected)
    level = cohorts["level"].training[0]
    assert level.cohort_names == ["a", "c"] and "b is left out of this outcome" in level.notes[0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"outcome": {"column": "sex"}}, "both outcome and outcomes"),
        ({"outcomes": [{"columns": "^auc_"}]}, r"no column matches \^auc_"),
        ({"outcomes": [*THREE_OUTCOMES, {"column": "staus"}]}, "Outcome staus: .*status"),
        ({"outcomes": [{"column": "status", "positive": "il"}]}, "Outcome status: .*ill"),
        ({"outcomes": [{"column": "sex"}, {"column": "sex"}]}, "more than one called sex"),
        ({"outcomes": [{"name": "none"}]}, "either column, or columns"),
        ({"outcomes": [THREE_OUTCOMES[1] | {"covariates": ["aeg"]}]}, "Outcome level: .*aeg"),
        (
            {"compare": [{"name": "s", "genes": ["g0"], "direction": {"pfs": "down"}}]},
            "pfs in a direction in compare, and no outcome of that name",
        ),
    ],
)
def test_a_mistake_in_the_config_stops_the_study(tmp_path, keys, message):
    study = Study.of_outcomes(tmp_path)
    study.write_config(study.config | keys)
    with pytest.raises(InputError, match=message):
        check(study.folder)


def test_too_many_outcomes_are_refused(tmp_path):
    study = validate_study(Study.of_outcomes(tmp_path, [DRUGS]).config)
    with pytest.raises(InputError, match="at most 2,000"):
        study.targets([f"ic50_{drug}" for drug in range(MOST_OUTCOMES + 1)])


def test_a_direction_may_differ_by_outcome(tmp_path):
    compare = [{"name": "s", "genes": ["g0"], "score": "mean", "direction": {"os": "down"}}]
    study = validate_study(Study.of_outcomes(tmp_path, compare=compare).config)
    assert [config.compare[0].direction for config in study.examples] == ["up", "up", "down"]


def test_check_summarises_and_lists_an_outcome_with_too_few_samples(tmp_path, capsys):
    study = with_drugs(tmp_path, 40)
    samples = study.frame("samples")
    samples.loc[samples.index[3:], "ic50_7"] = np.nan
    study.rewrite("samples", samples)
    check(study.folder)
    printed = capsys.readouterr().out
    assert printed.startswith("39 outcomes of 40 genes") and len(printed.splitlines()) < 50
    assert "ic50_7: " in printed.split("Not analysed")[1]


def test_any_names_get_distinct_plain_folders():
    names = ["os", "OS", "pfs", "../x", "a/b", "a_b", "a b", ".", "..", "{x}", "基因", "x" * 300]
    folders = folders_of(names)
    assert len({folder.casefold() for folder in folders.values()}) == len(names)
    assert folders["pfs"] == "pfs" and folders["a_b"] == "a_b"
    for folder in folders.values():
        assert folder[0].isalnum() and folder.isascii() and len(folder) <= 60
        assert folder.replace("_", "").replace("-", "").isalnum()


def test_an_untested_outcome_does_not_count_in_the_correction():
    found = corrections({"a": 0.02, "b": 0.5, "c": None})
    assert [tuple(each) for each in found.values()] == [(0.04, 2), (0.5, 2), (None, 2)]
    assert [each.is_passed for each in found.values()] == [True, False, False]
