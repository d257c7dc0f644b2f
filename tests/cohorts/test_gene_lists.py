"""`data.genes` by any kind of id, and the line that trains on a validation cohort's genes."""

import numpy as np
import pytest
import yaml

from farmpipe.commands.check import check
from farmpipe.core.errors import InputError
from tests.simulate import read_counts
from tests.small_tables import SAMPLES, VALUES, matrix_rows, table_rows, transposed

SYMBOLS = ["ERBB2", "ERBB2", "TP53", "ESR1", "ID1", "SEPTIN2"]
PROBES = [f"p{number}_at" for number in range(6)]
OTHERS = [f"V{number}" for number in range(12)]
OTHER_VALUES = np.random.default_rng(1).normal(4, 3, (5, 12)).round(2)


@pytest.fixture
def probes(study):
    study.write("matrix.tsv", matrix_rows(VALUES, PROBES))
    study.write("probes.tsv", [["ID", "Gene Symbol"], *zip(PROBES, SYMBOLS, strict=True)])
    study.set("data.annotation", "probes.tsv")
    return study


def test_a_list_of_any_ids_keeps_every_probe_of_its_genes_as_it_is(probes):
    cohort = probes.load(genes=["HER2", "ENSG00000091831.2", "SEPT2", "p2_at"])
    assert cohort.genes == PROBES[:4]
    np.testing.assert_array_equal(cohort.data.expression, VALUES[:4].astype(np.float32))
    assert any("SEPT2" in note and "several" in note for note in cohort.notes)


def test_a_lists_header_is_no_gene(probes):
    assert probes.load(genes=probes.write("list.txt", "ID\n7157\n")).genes == ["p2_at"]


def test_a_list_finds_genes_by_the_matrixs_own_symbols(study):
    rows = zip(matrix_rows(VALUES, PROBES), ["gene_name", *"ABCDEF"], strict=True)
    study.write("matrix.tsv", [[row[0], name, *row[1:]] for row, name in rows])
    assert study.load(genes=["B", "F"]).genes == ["p1_at", "p5_at"]
    with pytest.raises(InputError, match=r"No gene of data\.genes .* annotation"):
        study.load(genes=["TP53"])


def validation(study, name, rows, **keys):
    samples = study.write("others.tsv", table_rows(OTHERS))
    return {
        "name": name,
        "expression": study.write(f"{name}, é.tsv", rows),
        "samples": samples,
    } | keys


def test_a_validation_cohort_of_other_probes_is_matched_through_both_annotations(probes):
    names = ["a", "b", "c", "d", "e"]
    probes.write(
        "other.tsv", [["ID", "Symbol"], *zip(names[:3], ["HER2", "LFS1", "TP53"], strict=True)]
    )
    entry = validation(probes, "second", matrix_rows(OTHER_VALUES, names, OTHERS))
    cohort = probes.validate(entry | {"annotation": "other.tsv"}, genes=PROBES[:4])
    a, b, c = OTHER_VALUES[:3]
    half = (VALUES[0].mean() - VALUES[1].mean()) / 2
    expected = [a + half, a - half, (b + c) / 2]
    np.testing.assert_allclose(cohort.data.expression[:3], expected, atol=1e-5)
    assert cohort.absent_genes == ["p3_at"]


def follow_the_advice(study, capsys):
    check(study.folder)
    [line] = [text for text in capsys.readouterr().out.splitlines() if text.startswith("  genes: ")]
    study.set("data.genes", yaml.safe_load(line)["genes"])
    check(study.folder)
    after = capsys.readouterr().out
    assert "lacks" not in after and "genes: {" not in after


def test_the_line_of_check_trains_on_what_every_cohort_has_of_the_listed_genes(probes, capsys):
    probes.set("data.genes", ["ERBB2", "TP53", "ESR1", "ID1"])
    entrez = matrix_rows(OTHER_VALUES[:4], ["2064", "7157", "3397", "4735"], OTHERS)
    other = matrix_rows(OTHER_VALUES, list("abcde"), OTHERS)
    symbols = ["HER2", "ESR1", "ID1", "SEPTIN2", "TP53 /// WRAP53"]
    table = probes.write("other.tsv", [["ID", "Symbol"], *zip("abcde", symbols, strict=True)])
    entries = [
        validation(probes, "turned", transposed(entrez)),
        validation(probes, "array", other, annotation=table),
    ]
    probes.set("validation", entries)
    follow_the_advice(probes, capsys)
    assert probes.load().genes == ["p0_at", "p1_at", "p4_at"]


def test_shared_counts_are_normalised_over_genes_that_both_files_have(study, capsys):
    counts, genes = read_counts(120, 24), [f"g{number}" for number in range(120)]
    study.write("matrix.tsv", matrix_rows(counts[:, :12], genes, SAMPLES))
    study.set("data.scale", "counts")
    rows = matrix_rows(counts[:50, 12:], genes[:50], OTHERS)
    study.set("validation", [validation(study, "targeted", rows)])
    follow_the_advice(study, capsys)
    assert set(study.load().coding.normalisation_genes) <= set(genes[:50])
