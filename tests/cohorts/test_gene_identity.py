"""Which names are one gene. The expected genes are those of NCBI's and HGNC's records."""

import pytest

from farmpipe.cohorts.gene_identity import (
    gene_symbols,
    identities,
    match_genes,
    match_trained_genes,
)
from farmpipe.cohorts.gene_identity.human import human_genes
from farmpipe.readers.genes.annotation import read_symbols
from tests.small_tables import GENES, matrix_rows

CURRENT = ["TP53", "ERBB2", "MARCHF1", "HLA-A"]
ENSEMBL = ["ENSG00000141510.17", "ENSG00000141736", "ENSG00000145416.5_2", "ENSG00000206503.1"]
ENTREZ = ["7157", "2064", "55016", "3105"]
KINDS = [
    CURRENT,
    ENSEMBL,
    ENTREZ,
    ["LFS1", "HER2", "MARCH1", "HLA.A"],
    ["TP53|7157", "ERBB2|2064", "?|55016", "HLA-A|3105"],
]


@pytest.mark.parametrize("wanted", KINDS)
@pytest.mark.parametrize("ids", KINDS)
def test_every_kind_of_human_id_matches_every_other(wanted, ids):
    assert identities(ids) == CURRENT
    assert match_genes(wanted, ids[::-1]) == [[3], [2], [1], [0]]


@pytest.mark.parametrize(
    ("name", "gene"),
    [
        ("SEPT2", ""),  # An alias of SEPTIN2 and of SEPTIN6.
        ("COX1", "COX1"),  # Also an alias of PTGS1.
        ("MT-CO1", "COX1"),
        ("C1ORF112", "C1orf112"),
        ("1-Mar", ""),
        ("36951", ""),  # 1 March 2001.
        ("Pnutl3", "Pnutl3"),  # In the table, but written as a mouse gene is.
        ("Actb", "Actb"),
        ("ENSMUSG00000059552.13", "ENSMUSG00000059552"),
        ("ENSG00000159216", "RUNX1"),  # NCBI also gives it to an unnamed gene within RUNX1.
        ("ENSG00000203668.3", "ENSG00000203668"),  # CHML or OPN3.
    ],
)
def test_a_name_is_never_guessed(name, gene):
    assert identities(["ESR1", name, "GATA3"]) == ["ESR1", gene, "GATA3"]


def test_ambiguous_names_match_only_as_written():
    ids = ["SEPT2", "1-Mar", "PTGS1", "p4"]
    wanted = ["SEPTIN2", "SEPTIN6", "MARCHF1", "2-Mar", "COX1", "DDR1", "SEPT2", "1-Mar"]
    assert match_genes(wanted, ids, {"p4": "DDR1 /// MIR4640"}) == [[]] * 6 + [[0], [1]]


@pytest.mark.parametrize(
    "ids",
    [
        ["1", "2", "3"],
        [str(row) for row in range(2000)],
        [str(row) for row in range(3, 3000, 7)],
        ["21652", "25725", "26184", "361323", "770394", "1435862"],  # IMAGE clones.
        [f"G{row}" for row in range(1, 30)],
        ["CDC2", "HER2", *(f"YAL{row:04}W" for row in range(1000))],
    ],
)
def test_row_numbers_clones_and_other_species_are_not_looked_up(ids):
    assert identities(ids) == ids
    assert gene_symbols(ids, {}) == {}


def test_a_file_with_an_old_and_the_current_symbol_has_two_genes():
    assert identities(["DHFR", "DHFRP1"]) == ["DHFR", "DHFRP1"]
    assert match_trained_genes(["DHFR", "DHFRP1"], {}, ["DHFR"], {}) == [[0], []]
    assert match_genes(["ERBB2", "HER2"], ["ERBB2"]) == [[0], [0]]


@pytest.mark.parametrize("prefix", ["probe", "ENSG0999"])
def test_a_current_symbol_is_never_another_genes_alias(prefix):
    names = ["HFE", "HLA-H", "DHFR", "DHFRP1", "MTTP", "MT-TP", "TK2", "MT-TK"]
    names += ["MT-CO2", "MTCO2P12"]
    symbols = {f"{prefix}{row}": name for row, name in enumerate(names)}
    assert identities(list(symbols), symbols) == [*names[:-2], "COX2", "MTCO2P12"]
    assert match_genes(["HFE", "MTTP", "TK2"], ["HLA-H", "MT-TP", "MT-TK"]) == [[], [], []]


def test_a_known_id_comes_before_an_alias():
    symbols = {"ENSG00000141736": "ERBB2", "ENSG00000141510": "HER2", "ENSG09990": "NGL"}
    assert identities(list(symbols), symbols) == ["ERBB2", "TP53", "ENSG09990"]


@pytest.mark.parametrize(
    ("ids", "gene"),
    [
        (["GBA", "GBAP1"], "GBA1"),
        (["TAZ", "WWTR1"], "TAFAZZIN"),
        (["TAZ", "TAFAZZIN"], "WWTR1"),
        (["MARS", "SLA2"], "MARS1"),
        (["SEPT2", "SEPT6"], "SEPTIN2"),
        (["TAZ", "TAFAZZIN", "WWTR1"], "TAZ"),
    ],
)
def test_a_shared_alias_means_the_gene_that_has_no_row_of_its_own(ids, gene):
    assert identities(ids)[0] == gene


@pytest.mark.parametrize(
    ("ids", "gene"),
    [
        (["CHP", "CHP1"], ""),
        (["MLL2", "KABUK1"], ""),
        (["GBA", "GBAP"], "GBA1"),
        (["MARS", "C20orf156"], "MARS1"),
    ],
)
def test_a_doubtful_row_of_the_other_gene_settles_only_an_alias_that_is_spelt_alike(ids, gene):
    """CHP1 once was the name of CHORDC1, in files that called today's CHP1 CHP."""
    assert identities(ids)[0] == gene


def test_the_former_name_of_an_open_reading_frame_is_no_mouse_symbol():
    assert identities(["C11orf30", "C10ORF54"]) == ["EMSY", "VSIR"]


@pytest.mark.parametrize("copy", ["ENSG00000292348.1", "ENSGR0000002586.13"])
def test_a_copy_on_y_is_no_row_of_its_gene(copy):
    symbols = {copy: "CD99", "ENSG00000002586.20": "CD99"}
    assert match_trained_genes(["CD99"], {}, list(symbols), symbols) == [[1]]


@pytest.mark.parametrize(("in_matrix", "in_table"), [(".4", ""), ("", ".2"), (".4", ".2")])
def test_an_annotation_matches_ensembl_ids_of_any_version(study, in_matrix, in_table):
    symbols = {"ENSMUSG00000059552": "Trp53", "ENSMUSG00000029580": "Actb"}
    rows = ([gene + in_table, symbol] for gene, symbol in symbols.items())
    table = study.write("genes.tsv", [["id", "Gene name"], *rows])
    expected = {gene + in_matrix: symbol for gene, symbol in symbols.items()}
    assert read_symbols(study.folder / table, list(expected)) == expected


def test_probes_match_by_their_symbols_of_any_age():
    symbols = {"a": "HER2", "b": "ERBB2", "c": "ERBB2 /// HER2", "d": "Trp53", "7157": "ESR1"}
    assert identities([*symbols, "e"], symbols) == [*["ERBB2"] * 3, "Trp53", "ESR1", "e"]
    wanted = ["ENSG00000141736", "Trp53", "TP53", "b"]
    assert match_genes(wanted, list(symbols), symbols) == [[0, 1, 2], [3], [], [1]]


def test_an_ensembl_id_settles_an_unclear_symbol_and_the_copy_on_y_stays_apart():
    symbols = {
        "ENSG00000168385.1": "SEPT2",
        "ENSG00000002586.20": "CD99",
        "ENSG00000002586.20_PAR_Y": "CD99",
    }
    assert match_genes(["SEPTIN2", "SEPT2", "CD99"], list(symbols), symbols) == [[0], [0], [1]]


def test_on_the_same_array_no_probe_stands_in_for_another():
    symbols = {"a": "TP53", "b": "TP53", "c": "ESR1"}
    assert match_trained_genes(list(symbols), symbols, ["b", "c"], symbols) == [[], [0], [1]]
    assert match_trained_genes(list(symbols), symbols, ["ESR1", "TP53"], {}) == [[1], [1], [0]]


def test_ids_that_match_as_written_need_no_table():
    human_genes.cache_clear()
    assert match_genes(["HER2", "7157"], ["ERBB2", "7157", "HER2"]) == [[2], [1]]
    assert gene_symbols(["HER2", "1000_at"], {}) == {}
    assert human_genes.cache_info().currsize == 0


def test_given_symbols_come_before_those_of_the_table():
    first, second, third, _ = ENSEMBL
    symbols = gene_symbols([first, second, third, "x"], {first: "A", second: "C"})
    assert symbols == {first: "A", second: "C", third: "MARCHF1"}


@pytest.mark.parametrize(
    ("column", "cells", "symbols"),
    [
        ("gene_name", ["A", "", "B /// C", "NA", "TP53", "A"], ["A", "B /// C", "A"]),
        ("Description", ["A", "---", "B", "", "", "C"], ["A", "B", "C"]),
        ("Gene Name", [f"kinase {number}" for number in range(6)], []),
        ("gene", [f"ENSG0000000{number}" for number in range(6)], []),
    ],
)
def test_a_cohort_keeps_the_symbols_of_its_matrix(study, column, cells, symbols):
    rows = zip(matrix_rows(), [column, *cells], strict=True)
    header, *body = ([row[0], cell, *row[1:]] for row, cell in rows)
    study.write("matrix.tsv", [["id", *header[1:]], *body])
    cohort = study.load()
    assert cohort.genes == GENES
    assert cohort.symbols == dict(zip(["NA", "7A5", "MYCN"], symbols, strict=False))


def test_the_name_of_a_family_is_no_gene():
    symbols = {f"ENSG9990000{number:04}": "Y_RNA" for number in range(30)}
    assert match_trained_genes(["Y_RNA"], {}, list(symbols), symbols) == [[]]


def test_a_row_that_matches_by_id_stands_in_for_no_other_gene():
    symbols = {"ENSMUSG01.1": "Pakap", "ENSMUSG02.1": "Pakap"}
    assert match_trained_genes(list(symbols), symbols, ["ENSMUSG02"], {"ENSMUSG02": "Pakap"}) == [
        [],
        [0],
    ]
