"""Made-up matrices as Firehose, Illumina, NanoString, DepMap and spreadsheets lay them out."""

import gzip
from datetime import datetime, timedelta

import numpy as np
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.commands.arguments import named_matrix
from farmpipe.core.errors import InputError
from farmpipe.readers.files import streams
from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.readers.genes.gene_list import read_gene_list
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.tables.quantities import Wanted
from tests.small_tables import (
    CLASSES,
    GENES,
    SAMPLES,
    VALUES,
    as_text,
    assert_is_clean,
    matrix_rows,
    removed,
    transposed,
    workbook,
)

HEADER, *ROWS = matrix_rows()


def load(study, content, name="export.txt", **keys):
    return study.load(expression=study.write(name, content), **keys)


def spread(row, *others):
    """Follow each value of a row by these."""
    return [cell for value in row[1:] for cell in (value, *others)]


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize("is_padded", [False, True])
@pytest.mark.parametrize(
    "below",
    [
        [["Values are log2 after RMA"]],
        [[], ["Confidential"]],
        [["See Smith", *["et al."] * 20, 2020]],
        [["*imputed"], ["Abbreviations", "see the paper"]],
        [[], ["", "Exported on 3 May 2020"]],
    ],
)
def test_footnotes_are_skipped_and_named(study, turn, is_padded, below):
    rows = turn(matrix_rows())
    below = [[*row, *[""] * is_padded * (len(rows[0]) - len(row))] for row in below]
    cohort = load(study, as_text(rows + below, ","))
    assert_is_clean(cohort)
    assert any(note.startswith("Skipped below the table") for note in cohort.notes)


def test_a_last_row_without_values_is_no_footnote(study):
    assert load(study, [*matrix_rows(), ["KRT5", *[""] * 12]]).genes == [*GENES, "KRT5"]
    with pytest.raises(InputError, match="cut short"):
        load(study, [*matrix_rows(), ["KRT5"]])


@pytest.mark.parametrize("corners", [("Hybridization REF", "gene_id"), ("sample", "gene")])
def test_a_second_header_row_is_no_gene(study, corners):
    assert_is_clean(load(study, [[corners[0], *SAMPLES], [corners[1], *["signal"] * 12], *ROWS]))


def test_firehose_has_several_quantities_under_each_barcode(study):
    rows = [
        ["Hybridization REF", *np.repeat(SAMPLES, 3)],
        ["gene_id", *["scaled_estimate", "raw_count", "transcript_id"] * 12],
        *([row[0], *spread(row, 70, "uc011lsn.1")] for row in ROWS),
    ]
    with pytest.raises(InputError, match="quantity to one of scaled_estimate, raw_count"):
        load(study, rows)
    assert_is_clean(load(study, rows, quantity="scaled_estimate"))


@pytest.mark.parametrize("order", [1, -1])
def test_classes_may_stand_above_or_below_the_ids(study, order):
    headings = [HEADER, ["y", *(["no", "yes"][y] for y in CLASSES)]][::order]
    study.write("samples.tsv", [["sample", "age"], *([sample, 5] for sample in SAMPLES)])
    assert_is_clean(load(study, headings + ROWS, outcome={"positive": "yes"}))


@pytest.mark.parametrize(
    "names",
    [
        ("{}.AVG_Signal", "{}.Detection Pval"),
        ("AVG_Signal-{}", "Detection-{}"),
        ("{}.AVG_Signal", "{}.BEAD_STDERR"),
        ("{}", "Detection Pval"),
        ("{}", "{}.Detection.Pval"),
    ],
)
def test_illumina_gives_each_samples_signal_by_probe(study, names):
    header = ["TargetID", "ProbeID", *(name.format(s) for s in SAMPLES for name in names)]
    rows = [[f"SYM{i}", 100 + i, *spread(row, 0.01), 7, row[0]] for i, row in enumerate(ROWS)]
    table = as_text([[*header, "CHROMOSOME", "PROBE_ID"], *rows])
    controls = as_text([header, ["BIOTIN", 5, *[1] * 24]])
    above = "[Header]\nGSGX Version\t1.9.0\n[Sample Probe Profile]\n"
    assert_is_clean(load(study, f"{above}{table}[Control Probe Profile]\n{controls}"))


def test_quantity_picks_the_columns_that_end_in_it(study):
    header = ["gene", *(f"{sample}_{kind}" for sample in SAMPLES for kind in ("log_TPM", "count"))]
    rows = [[row[0], *spread(row, 70)] for row in ROWS]
    assert_is_clean(load(study, [header, *rows], quantity="log TPM"))


PROBES = [["Endogenous", row[0], "NM_1.1", *row[1:]] for row in ROWS]
PROBES[-1][0] = "Housekeeping"
PROBES += [[kind, kind[:3].upper(), "ERCC_1", *[900] * 12] for kind in ("Positive", "Negative")]
COLLECTOR = [
    ["File Attributes"],
    ["File name", "", "", *(f"run1_{sample}_01" for sample in SAMPLES)],
    ["Sample ID", "", "", *SAMPLES],
    [],
    ["Lane Attributes"],
    ["Lane ID", "", "", *range(1, 13)],
    ["Reporter Counts"],
    ["Code Class", "Name", "Accession"],
    *PROBES,
]
NSOLVER = [
    ["Probe Name", "Accession #", "Class Name", "Avg Count", "%CV", *(f"{s}.RCC" for s in SAMPLES)],
    ["Binding Density", "", "", "", "", *[0.5] * 12],
    *([name, accession, kind, 5, 9, *values] for kind, name, accession, *values in PROBES),
]


@pytest.mark.parametrize(
    "rows", [COLLECTOR, NSOLVER, [["Code.Class", "Name", "Accession", *SAMPLES], *PROBES]]
)
def test_nanostring_gives_its_genes_without_the_control_probes(study, rows):
    assert_is_clean(load(study, as_text(rows, ",")))
    assert_is_clean(load(study, workbook(counts=rows), "export.xlsx"))


def depmap(flags):
    header, *rows = transposed(matrix_rows())
    rows.append([SAMPLES[0], *[1.5] * 6])
    return [
        ["", "SequencingID", "ModelID", *["IsDefaultEntryForModel"] * flags, *header[1:]],
        *(
            [i, f"CDS-{i}", row[0], *["No" if i == 12 else "Yes"] * flags, *row[1:]]
            for i, row in enumerate(rows[: 12 + flags])
        ),
    ]


@pytest.mark.parametrize("flags", [0, 1])
def test_of_several_id_columns_the_one_that_matches_is_taken(study, flags):
    assert_is_clean(load(study, depmap(flags)))


def test_id_names_the_column_of_gene_ids(study):
    rows = [[f"ENSG{i}" if i else "ensembl", *row] for i, row in enumerate(matrix_rows())]
    assert load(study, rows).genes[0] == "ENSG1"
    assert_is_clean(study.load(expression={"path": "export.txt", "id": "gene"}))
    with pytest.raises(InputError, match=r"no column 'symbol'.*ensembl, gene"):
        study.load(expression={"path": "export.txt", "id": "symbol"})


@pytest.mark.parametrize(
    "path",
    [
        "star/{}/Aligned.sortedByCoord.out.bam",
        "/data/{}/tophat/accepted_hits.bam",
        "C:\\runs\\{}\\mapped.bam",
        "star/{}_Aligned.sortedByCoord.out.bam",
        "star/{}Aligned.sortedByCoord.out.bam",
        "star.{}.Aligned.sortedByCoord.out.bam",
    ],
)
def test_featurecounts_columns_are_matched_by_the_part_that_names_the_sample(study, path):
    cohort = load(study, matrix_rows(samples=[path.format(sample) for sample in SAMPLES]))
    assert cohort.data.outcome.value.tolist() == CLASSES
    np.testing.assert_array_equal(cohort.data.expression, VALUES.astype(np.float32))


@pytest.mark.parametrize("blank", ["NA", "", "---", "#N/A"])
def test_rows_without_a_symbol_are_never_merged(study, blank):
    rows = matrix_rows(genes=[blank, "TP53", blank, blank, "MYCN", blank])
    assert removed(load(study, rows).gene_flow) == {"No id": 4}
    entrez = ["Entrez_Gene_Id", 11, 7157, 33, 44, 4613, blank]
    rows = [[row[0], number, *row[1:]] for row, number in zip(rows, entrez, strict=True)]
    assert load(study, rows).genes == ["11", "TP53", "33", "44", "MYCN"]


@pytest.mark.parametrize("corner", ["id", ""])
@pytest.mark.parametrize("width", [3, 12])
def test_a_gct_keeps_numeric_ids_as_written(study, corner, width):
    ids, samples = ["3", "1", "007", "12", "5", "9"], ["20", "04", "7", *map(str, range(30, 39))]
    header, *rows = matrix_rows(VALUES[:, :width], ids, samples[:width])
    rows = [[row[0], f"SYM{row[0]}", *row[1:]] for row in rows]
    table = [[corner, "pr_gene_symbol", *header[1:]], ["dose", "na", *range(width)], *rows]
    study.write("m.gct", f"#1.3\n6\t{width}\t1\t1\n{as_text(table)}")
    grid = read_grid(Source(study.folder / "m.gct"), Wanted())
    assert (grid.row_ids, grid.columns) == (ids, samples[:width])


def test_a_long_table_with_unknown_names_is_refused_as_long(study):
    rows = [[s, row[0], row[1 + i]] for row in ROWS for i, s in enumerate(SAMPLES)]
    with pytest.raises(InputError, match="a row for each pair of sample and gene"):
        load(study, [["sample", "gene", "reading"], *rows, *rows])


def test_counts_under_a_date_format_are_read_unless_they_may_be_dates(study):
    counts = np.random.default_rng(0).integers(100, 3000, VALUES.shape)
    rows = matrix_rows(counts)
    rows[2][1:] = [datetime(1899, 12, 30) + timedelta(count) for count in rows[2][1:]]
    cohort = load(study, workbook(counts=rows), "m.xlsx", scale="linear")
    np.testing.assert_allclose(cohort.data.expression, np.log2(counts + 1), rtol=1e-6)
    rows[3][4] = datetime(2024, 5, 1)
    with pytest.raises(InputError, match=r"7A5, column S4 .* date format"):
        load(study, workbook(counts=rows), "m.xlsx", scale="linear")


def test_genes_in_settles_a_file_that_predict_cannot_turn(study):
    cohort = study.load()
    file = study.folder / study.write("square.tsv", matrix_rows(VALUES[:, :6], samples=GENES))
    with pytest.raises(InputError, match="Set --genes-in to rows or columns"):
        read_new_samples(file, [], cohort.genes, cohort.coding)
    new = read_new_samples(named_matrix([file], None, "columns"), [], cohort.genes, cohort.coding)
    np.testing.assert_allclose(new.expression, VALUES[:, :6].T, rtol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Köln", "±", "é", "€", "“µg”", "≥5", "β", "東京"])
def test_an_encoding_is_found_wherever_its_first_letter_is(tmp_path, monkeypatch, encoding, word):
    monkeypatch.setattr(streams, "_BLOCK_BYTES", 64)
    if word.encode(encoding, "ignore").decode(encoding) != word:
        word = "ß"
    for above in 0, 61, 62, 63, 500:
        text = "a" * above + f"{word}\t1\n" * 9
        (tmp_path / "file.txt").write_bytes(text.encode(encoding))
        with open_text(Source(tmp_path / "file.txt")) as opened:
            assert "".join(opened.lines) == text


def platform(name, rows):
    about = "".join(f"!Platform_sample_id = GSM{number}\n" for number in range(12_000))
    table = "".join("\t".join(row) + "\n" for row in rows)
    return f"^PLATFORM = {name}\n{about}#ID = \n!platform_table_begin\n{table}!platform_table_end\n"


ASSIGNED = [
    ["ID", "title", "gene_assignment"],
    [
        "101",
        '"5 prime',
        "NM_1 // TP53 // tumor // 17p // 7157 /// E1 // TP53 // p53 // 17p",
    ],
    ["102", "", "NM_2 // DDR1 // kinase // 6p // 780 /// NR_3 // MIR4640 // --- // 6p // 1"],
    ["103", "", "---"],
]
FAMILY = (
    "^DATABASE = GeoMiame\n^SERIES = GSE1\n!Series_title = Made up\n"
    + platform("GPL1", [["ID", "Gene Symbol"], ["101", "KRT5"], ["9", "ESR1"]])
    + platform("GPL2", ASSIGNED)
    + "^SAMPLE = GSM1\n!sample_table_begin\n"
    + "ID_REF\tVALUE\tA\tB\n103\t7.5\tP\t1\n!sample_table_end\n"
)


def test_a_soft_family_gives_the_symbols_of_the_platform_that_has_the_probes(study):
    file = study.folder / study.write("family.soft.gz", gzip.compress(FAMILY.encode()))
    probes = ["101", "102", "103"]
    assert read_symbols(file, probes) == {"101": "TP53", "102": "DDR1 /// MIR4640"}
    assert read_symbols(Source(file, sheet="GPL1"), probes) == {"101": "KRT5"}
    for key in "expression", "samples":
        with pytest.raises(InputError, match=r"SOFT file.*data\.annotation"):
            study.load(**{key: file.name})


def test_a_platform_that_is_cut_short_is_refused(study):
    file = study.write(
        "GPL2.soft", platform("GPL2", ASSIGNED).removesuffix("!platform_table_end\n")
    )
    with pytest.raises(InputError, match="cut short"):
        read_symbols(study.folder / file, ["101"])


def test_a_platforms_table_may_follow_any_number_of_comments(study):
    file = study.write("GPL2.txt", "#ID = probe\n" * 12_000 + as_text(ASSIGNED))
    assert read_symbols(study.folder / file, ["101"]) == {"101": "TP53"}


def test_a_description_before_the_ids_is_not_taken_for_them(study):
    titles = ["about", *(f"made up protein {number}" for number in range(6))]
    assert_is_clean(load(study, [[t, *row] for t, row in zip(titles, matrix_rows(), strict=True)]))


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nMYCN\n",
        "TP53, MYCN\n",
        "TP53,gene\nMYCN,gene\n",
        "sep=;\nOur panel\n\ngene;weight\nTP53;1,5\nMYCN;2\nTotal;3,5\n",
        '"","x"\n"1","TP53"\n"2","MYCN"\n',
        '"symbol"\t"p"\n"1"\t"TP53"\t0.1\n"2"\t"MYCN"\t0.2\n',
        "TP53 MYCN\n",
        'Our panel\n""\ngene\nTP53\nMYCN\n',
        '"x"\n"1" "TP53"\n"2" "MYCN"\n',
        "1\tTP53\n2\tMYCN\n",
        "up,down\nTP53,MYCN\n",
        "rank,weight,Gene Symbol\n1,0.5,TP53\n2,0.25,MYCN\n",
    ],
)
def test_a_gene_list_gives_its_names_however_it_was_saved(study, text):
    assert read_gene_list(Source(study.folder / study.write("genes.csv", text))) == ["TP53", "MYCN"]


@pytest.mark.parametrize("names", [["TP53 (7157)", "MYCN (4613)"], ["TP53|7157", "MYCN|4613"]])
def test_spaces_and_bars_are_part_of_a_listed_id(study, names):
    assert read_gene_list(Source(study.folder / study.write("ids.txt", "\n".join(names)))) == names


def test_a_shifted_header_is_named_in_a_format_with_its_own_header(study):
    rows = [[number, *row] for number, row in enumerate(PROBES, 1)]
    with pytest.raises(InputError, match="the header has a name too few"):
        load(study, [["Code.Class", "Name", "Accession", *SAMPLES, ""], *rows])


def test_id_names_a_gene_lists_column(study):
    file = study.folder / study.write("genes.csv", "mouse,human\nTrp53,TP53\n")
    assert read_gene_list(Source(file, id="human")) == ["TP53"]
