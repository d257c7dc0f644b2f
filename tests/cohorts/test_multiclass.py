from itertools import cycle

import numpy as np
import pytest

from farmpipe.cohorts.outcomes.multiclass import all_classes, as_classes
from farmpipe.commands.calibrate import _class_shares
from farmpipe.core.assumptions import assumptions_among
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Multiclass
from farmpipe.evaluation.testability import too_few_to_tell
from tests.simulate import CLASSES, Simulation
from tests.study import Study

LABELS = ["A"] * 12 + ["B"] * 10 + ["C"] * 8


def study_with(folder, labels=LABELS, **outcome):
    study = Study.of(folder, "multiclass", Simulation(n=len(labels), p=20))
    study.rewrite("samples", study.frame("samples").assign(subtype=labels))
    study.set("outcome", {"type": "multiclass", "column": "subtype"} | outcome)
    return study


def names(cohort):
    return cohort.data.outcome.columns()["observed"].tolist()


def test_every_label_is_a_class_and_a_sample_without_one_is_left_out(tmp_path):
    cohort = study_with(tmp_path, [*LABELS, "a ", ""]).load()
    assert (cohort.classes, names(cohort)) == (["A", "B", "C"], [*LABELS, "A"])


def test_labels_that_differ_in_case_are_one_class_unless_each_is_listed(tmp_path):
    labels = ["Rr", "rr", "KO", "null", "wt"] * 8
    merged = study_with(tmp_path, labels).load()
    assert merged.classes == ["KO", "Rr", "wt"]
    [note] = [note for note in assumptions_among(merged.notes) if note.subject == "labels"]
    assert "rr is read as Rr" in note and note.setting == "outcome.classes"
    listed = study_with(tmp_path, labels, classes=labels[:5]).load()
    assert (listed.classes, names(listed)) == (labels[:5], labels)


def test_two_classes_may_differ_only_in_case(tmp_path):
    study = study_with(tmp_path, ["Rr", "rr"] * 10, type="binary", positive="rr", negative="Rr")
    assert study.load().data.outcome.value.tolist() == [0, 1] * 10


def test_other_cohorts_keep_classes_apart_that_differ_in_case():
    both, one = Multiclass(np.arange(3.0), ["rr", "Rr", "KO"]), Multiclass(np.zeros(1), ["Rr"])
    study = all_classes([one, both])
    assert sorted(study) == ["KO", "Rr", "rr"]
    assert [study[int(code)] for code in as_classes(both, study).value] == both.classes


def test_numbered_classes_are_in_the_order_of_their_numbers(tmp_path):
    assert study_with(tmp_path, [10, 9, 2] * 8).load().classes == ["2", "9", "10"]
    assert study_with(tmp_path, ["C10", "C9", "C2"] * 8).load().classes == ["C2", "C9", "C10"]


def test_listed_classes_keep_their_order_and_may_be_merged(tmp_path):
    cohort = study_with(tmp_path, [*LABELS, "D", "E"], classes=["c", ["B", "D"], "A"]).load()
    assert cohort.classes == ["C", "B or D", "A"]
    assert names(cohort)[-1] == "B or D"
    assert (cohort.sample_flow[-1].reason, cohort.sample_flow[-1].removed) == ("subtype is E", 1)


@pytest.mark.parametrize(
    ("labels", "outcome", "message"),
    [
        ([*LABELS, "D", "D"], {}, r"too small: D \(2 samples\).*outcome.classes: \[A, B, C\]"),
        (LABELS, {"classes": ["A", "B", "C", "X"]}, r"too small: X \(0 samples\)"),
        (LABELS[:24], {}, "To compare A and B alone, make the outcome binary"),
        (LABELS[:22], {}, "has only A and B.*set outcome.type to binary"),
        (LABELS, {"classes": ["A", ["B", "a"], "C"]}, "A is in two entries"),
        (LABELS, {"classes": ["X", "Y", "Z"]}, r"No sample is of X, Y, Z.*A \(12\)"),
        (list(range(60)), {}, "has 60 classes, and at most 50"),
        (LABELS, {"positive": "A"}, "takes no positive"),
        (LABELS, {"type": "binary"}, "set outcome.type to multiclass"),
        (LABELS, {"type": "binary", "positive": "A"}, "set outcome.type to multiclass"),
        (LABELS, {"type": "binary", "classes": ["A", "B"]}, "classes needs type: multiclass"),
    ],
)
def test_what_cannot_be_classes_is_refused_with_the_remedy(tmp_path, labels, outcome, message):
    with pytest.raises(InputError, match=message):
        study_with(tmp_path, labels, **outcome).load()


def test_a_row_that_marks_one_class_exactly_is_no_gene(tmp_path):
    study = study_with(tmp_path)
    matrix = study.frame("expression")
    matrix.loc["is_b"] = [float(label == "B") for label in LABELS]
    study.rewrite("expression", matrix)
    assert "is_b" not in study.load().genes


def other_cohort(study, labels, **outcome):
    Simulation(n=len(labels), p=20, seed=5).write(study.folder / "x.tsv", study.folder / "y.tsv")
    study.rewrite("y", study.frame("y").assign(subtype=labels))
    entry = {"expression": "x.tsv", "samples": "y.tsv"}
    return study.validate(entry | ({"outcome": outcome} if outcome else {}))


@pytest.mark.parametrize(
    ("labels", "outcome", "expected"),
    [
        (["c", "B", "other"], {}, ["C", "B"]),
        (["C", "A", "B"], {"classes": ["C", "A"]}, ["C", "A"]),
        (["z", "x", "y"], {"classes": ["x", "y", "z"]}, ["C", "A", "B"]),
    ],
)
def test_a_validation_cohort_takes_the_classes_of_training(tmp_path, labels, outcome, expected):
    cohort = other_cohort(study_with(tmp_path), labels * 6, **outcome)
    assert (cohort.classes, names(cohort)) == (["A", "B", "C"], expected * 6)


def test_classes_that_match_neither_by_name_nor_by_order_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be matched with the study's A, B, C"):
        other_cohort(study_with(tmp_path), ["B", "A", "z"] * 6, classes=["B", "A", "z"])


def test_pooled_cohorts_share_their_codes_though_one_lacks_a_class(tmp_path):
    study = Study.pooling(tmp_path, "multiclass", subtypes=True)
    first = study.frame("a_samples")
    study.rewrite("a_samples", first[first.subtype != "basal"])
    tables = [study.frame(f"{name}_samples") for name in "abc"]
    cohort = study.pooled()
    assert cohort.classes == CLASSES
    assert names(cohort) == [label for table in tables for label in table.subtype]


def test_a_cohort_that_names_a_class_differently_is_warned_of_until_it_lists_them(tmp_path):
    study = Study.pooling(tmp_path, "multiclass", subtypes=True)
    expected = names(study.pooled())
    study.rewrite("b_samples", study.frame("b_samples").replace({"her2": "ERBB2"}))
    assert any("Only b has the class ERBB2" in text for text in study.pooled().warnings)
    study.set("outcome.classes", CLASSES)
    study.set_entry("b", outcome={"classes": ["basal", "ERBB2", "luminal"]})
    assert names(study.pooled()) == expected


def test_a_cohort_whose_labels_all_differ_gets_one_warning_with_both_steps(tmp_path):
    study = Study.pooling(tmp_path, "multiclass", subtypes=True)
    renamed = dict(zip(CLASSES, "xyz", strict=True))
    study.rewrite("b_samples", study.frame("b_samples").replace(renamed))
    study.set_entry("b", outcome={"classes": list("xyz")})
    (warning,) = (text for text in study.pooled().warnings if text.startswith("Only b"))
    assert "the classes x, y and z" in warning
    assert "top-level outcome.classes" in warning


def test_a_validation_cohort_of_one_class_is_told_that_any_two_would_do(tmp_path):
    cohort = other_cohort(study_with(tmp_path), ["B"] * 15 + ["C"] * 3)
    assert too_few_to_tell(cohort.data).endswith("has 3.")


def test_the_prevalence_of_classes_that_differ_in_case_is_stated_for_each():
    classes = ["Rr", "rr", "KO"]
    assert _class_shares("rr=0.2, Rr=0.5, ko=0.3", classes) == pytest.approx([0.5, 0.2, 0.3])
    with pytest.raises(InputError, match="share of each class"):
        _class_shares("rr=0.35,KO=0.3", classes)


@pytest.mark.parametrize("second", [("rr", "Rr"), ("Rr", "rr")])
def test_pooled_classes_that_differ_in_case_seem_reversed_only_if_they_are(tmp_path, second):
    study = Study.pooling(tmp_path, names="ab")
    for name, (positive, negative) in zip("ab", [("rr", "Rr"), second], strict=True):
        samples = study.frame(name).columns
        rows = [["sample", "genotype"], *zip(samples, cycle(["Rr", "rr"]))]
        outcome = {"column": "genotype", "positive": positive, "negative": negative}
        study.set_entry(name, samples=study.write(f"{name}_types.tsv", rows), outcome=outcome)
    is_warned = any("seems reversed" in warning for warning in study.pooled().warnings)
    assert is_warned == (second[0] == "Rr")
