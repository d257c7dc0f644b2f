"""qPCR cycles, and undetermined wells."""

import numpy as np
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.core.errors import InputError
from farmpipe.core.fits.typical import Typical
from tests.small_tables import GENES, VALUES, matrix_rows, transposed

CYCLES = (25 + VALUES / 4).round(2)


def with_wells(word, columns=(2,), cycles=CYCLES):
    """The rows of a matrix whose fourth gene has this word in these samples."""
    rows = matrix_rows(cycles)
    for column in columns:
        rows[4][1 + column] = word
    return rows


def expected(columns=(2,)):
    values = 40 - CYCLES
    values[3, list(columns)] = 0
    return pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize(
    "word",
    [
        "Undetermined",
        "UNDET.",
        "No Ct",
        "No Cq",
        "ND",
        "n.d.",
        "Not detected",
        ">40",
        999,
        0,
        -1,
        "N/A",
        "n/a",
    ],
)
def test_an_undetermined_well_is_the_last_cycle(study, word, turn):
    study.write("matrix.tsv", turn(with_wells(word, range(9))))
    cohort = study.load(scale="ct")
    assert cohort.data.expression == expected(range(9))
    assert any("last cycle, 40, in 9 wells" in note for note in cohort.notes)


def test_the_word_undetermined_tells_the_scale_and_nd_does_not(study):
    study.write("matrix.tsv", with_wells("Undetermined"))
    assert study.load().data.expression == expected()
    with pytest.raises(InputError, match=r"'Undetermined' for .* S3 .* data\.scale to ct"):
        study.load(scale="log")
    study.write("matrix.tsv", with_wells("ND"))
    cohort = study.load()
    assert cohort.coding.scale == "log" and np.isnan(cohort.data.expression[3, 2])


def test_new_samples_inherit_the_scale(study):
    study.write("matrix.tsv", matrix_rows(CYCLES))
    coding = study.load(scale="ct").coding
    path = study.folder / study.write("new.tsv", with_wells("ND"))
    assert read_new_samples(path, [], GENES, coding).expression == expected()


def test_a_longer_run_ends_later_and_a_replicate_well_is_preferred(study):
    rows = with_wells("Undetermined", (2, 5))
    rows[1][3] = 43.5
    rows.append([GENES[3], *["Undetermined"] * 5, 31, *[""] * 6])
    study.write("matrix.tsv", rows)
    assert study.load().data.expression[3, [2, 5]].tolist() == [-3.5, 9]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (with_wells("Undetermined", cycles=CYCLES - 24), "S3 .* ΔCt values.* raw Ct"),
        (matrix_rows(CYCLES * 100), "are not qPCR cycles"),
    ],
)
def test_what_is_no_cycle_is_refused(study, rows, message):
    study.write("matrix.tsv", rows)
    with pytest.raises(InputError, match=message):
        study.load(scale="ct")


@pytest.mark.parametrize("level", [0, 14])
def test_zero_and_minus_one_are_values_among_differences_of_cycles(study, level):
    """Against 18S the differences are as large as raw cycles, but the reference is always 0."""
    differences = CYCLES - 25 + level
    differences[0] = 0
    if not level:
        differences[1, :2] = 0, -1
    rows = with_wells("N/A", cycles=differences)
    differences[3, 2] = np.nan
    study.write("matrix.tsv", rows)
    found = study.load(scale="ct").data.expression
    assert found == pytest.approx(40 - differences, abs=1e-5, nan_ok=True)


def test_a_total_is_no_cycle(study):
    study.write("matrix.tsv", [*matrix_rows(CYCLES), ["Total", *CYCLES.sum(axis=0)]])
    assert study.load(scale="ct").data.expression == expected(())


def test_a_lone_zero_among_early_cycles_is_no_guess_in_a_gene_that_a_model_reads(study):
    early = CYCLES - 10
    study.write("matrix.tsv", matrix_rows(early))
    training = study.load(scale="ct")

    def read(cell, genes=GENES, typical=None):
        rows = [row[:2] for row in with_wells(cell, [0], early)]
        path = study.folder / study.write("patient.tsv", rows)
        return read_new_samples(path, [], genes, training.coding, typical=typical)

    for typical in None, Typical.of(training.data):
        with pytest.raises(InputError, match=r"1000_at is 0 in every .* Undetermined .* 0\.001"):
            read(0, typical=typical)
    assert read("Undetermined").expression[3, 0] == 0
    assert read(0.001).expression[3, 0] == pytest.approx(39.999)
    assert any("taken as the reference" in note for note in read(0, GENES[:3]).notes)


def test_the_reference_of_training_is_that_of_new_samples(study):
    path = study.folder / study.write("matrix.tsv", with_wells(0, range(12), CYCLES - 10))
    training = study.load(scale="ct")
    new = read_new_samples(path, [], GENES, training.coding, typical=Typical.of(training.data))
    assert new.expression[3].tolist() == [40] * 12
