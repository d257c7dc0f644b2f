"""The entries of `compare`: their config, their files, and finding their genes."""

from dataclasses import replace

import pytest

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.config.compare import RESERVED_NAMES, CompareEntry
from farmpipe.config.reading import validate_config
from farmpipe.core.errors import InputError
from farmpipe.deploy.signatures import match_signatures
from farmpipe.methods.references import RANDOM_GENES, RIVALS, references
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.signatures import read_signature
from farmpipe.runner.plan import REFERENCE_JOB
from farmpipe.storage.tables import TREAT_ALL
from tests.simulate import cohort

WEIGHTS = {"GBP5": 1.5, "KLF2": -1.0}


def read(tmp_path, text):
    (tmp_path / "signature.txt").write_text(text)
    return read_signature(Source(tmp_path / "signature.txt"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GBP5\t1.5\nKLF2\t-1\n", WEIGHTS),
        ("# From a paper\ngene,weight\n\nGBP5,+1.5\nKLF2,−1\n", WEIGHTS),
        ("Gen;Gewicht\nGBP5;1,5\nKLF2;-1\n", WEIGHTS),
        ("GBP5   1.5\nKLF2 -1\n", WEIGHTS),
        ('"x"\n"GBP5"\t1.5\n"KLF2"\t-1\n', WEIGHTS),
        ("entrez\tSymbol\tcoef\tp\n115362\tGBP5\t1.5\t0.1\n10365\tKLF2\t-1\t0.2\n", WEIGHTS),
        ("term\tweight\tfill\n(intercept)\t3\t\nGBP5\t1.5\t7\nKLF2\t-1\t8\n", WEIGHTS),
        ("Table S2,\n,\ngene,weight\nGBP5,1.5\nKLF2,-1\n", WEIGHTS),
        ("sep=;\ngene;weight\nGBP5;1,5\nKLF2;-1\n", WEIGHTS),
        ('gene,weight,note\nGBP5,1.5,"up;\tin blood"\nKLF2,-1,\n', WEIGHTS),
        ("GBP5\nKLF2\nGBP5\n", list(WEIGHTS)),
        ("gene\tentrez_id\nGBP5\t115362\nKLF2\t10365\n", list(WEIGHTS)),
        ("GBP5\tup\nKLF2\tdown\n", list(WEIGHTS)),
        ("115362\n10365\n", ["115362", "10365"]),
        ("115362,10365\n", ["115362", "10365"]),
        *((f"GBP5{gap}KLF2{gap}TP53\n", [*WEIGHTS, "TP53"]) for gap in (",", ", ", " ", "\t")),
        ("genes\nGBP5;KLF2;TP53\n", [*WEIGHTS, "TP53"]),
        ("gene\tGBP5\tKLF2\n", list(WEIGHTS)),
        ("1\t0.5\n2\t-1\n", {"1": 0.5, "2": -1}),
        ('gene,note,weight\nGBP5,"two\nlines",1.5\nKLF2,5" long,-1\n', WEIGHTS),
        ("HGNC symbol\nGBP5\nKLF2\n", list(WEIGHTS)),
        ("GBP5 1.5\n", {"GBP5": 1.5}),
        ("Up\tDown-regulated\nGBP5\tKLF2\n\tTP53\n", [*WEIGHTS, "TP53"]),
        ('"","x"\n"1","GBP5"\n"2","KLF2"\n', list(WEIGHTS)),
        ('"","x"\n"1",7157\n"2",1e+05\n', ["7157", "100000"]),
        ('"x"\n"1" "GBP5"\n"2" "KLF2"\n', list(WEIGHTS)),
        ('"","x"\n"GBP5",1.5\n"KLF2",-1\n', WEIGHTS),
        ("1\tGBP5\t1.5\n2\tKLF2\t-1\n", WEIGHTS),
        ("gene,log HR\nGBP5,1.5\nKLF2,-1\n", WEIGHTS),
        ("1_at\tGBP5\n2_at\tKLF2\n", ["1_at", "2_at"]),
    ],
)
def test_a_file_gives_genes_and_any_weights(tmp_path, text, expected):
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene\n", "lists no gene"),
        ("GBP5\t1\nKLF2\n", "line 2: the weight of KLF2 is no number"),
        ("GBP5\t1\nGBP5\t2\n", "line 2: GBP5 has a second weight"),
        ("gene\tHR\tp\nGBP5\t1.5\t0.1\n", "which numbers are the weights"),
        *((f"gene,{name}\nGBP5,1.6\nKLF2,0.3\n", "holds ratios") for name in ("HR", "Odds ratio")),
        *((f"gene,{name}\nGBP5,0.1\n", "holds no weights") for name in ("p.value", "padj", "FDR")),
        ("GBP5,#DIV/0!\nKLF2,-1\n", "line 1: the weight of GBP5 is no number"),
        ('GBP5\n"KLF2\nTP53\n', "line 2: a quotation mark is never closed"),
        ("GBP5,KLF2\nTP53,ESR1\n", "other columns seem to hold genes too"),
        ("up,GBP5,TP53\ndown,KLF2\n", "other columns seem to hold genes too"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_stated_delimiter_counts(tmp_path):
    (tmp_path / "bars.txt").write_text("GBP5|1.5\nKLF2|-1\n")
    assert read_signature(Source(tmp_path / "bars.txt", delimiter="bar")) == WEIGHTS


def match_signature(entry, *arguments):
    return list(match_signatures(entry, *arguments).signatures[entry.name])


def test_genes_are_found_by_their_identity():
    made = cohort(names=("AURKA", "ENSG00000141510", "1_at", "2_at"))
    made = replace(made, symbols={"1_at": "ESR1", "2_at": "ESR1"})
    listed = match_signature(CompareEntry(name="a", genes=["STK6", "TP53", "ESR1", "XIST"]), made)
    assert [gene.rows for gene in listed] == [(0,), (1,), (2, 3), ()]
    with pytest.raises(InputError, match=r"no gene of a is among the genes analysed. It has XIST"):
        match_signature(CompareEntry(name="a", genes={"XIST": 1}), made)


def test_a_gmt_file_gives_the_set_with_the_entrys_name(tmp_path):
    (tmp_path / "sets.gmt").write_text("ONE\t\tg1\tg2\nTWO\t\tg3\n")
    listed = match_signature(CompareEntry(name="two", genes="sets.gmt"), cohort(), tmp_path)
    assert listed == [("g3", (3,), None)]
    with pytest.raises(InputError, match="no set called three"):
        match_signature(CompareEntry(name="three", genes="sets.gmt"), cohort(), tmp_path)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        *(({"name": name}, "has too") for name in ("Lasso", "mcp", "random_genes", "FIRST")),
        *(({"name": name}, "must be a word") for name in ("../a", "=a", "<b>", "NA", "1e5")),
        ({"genes": {"GBP5": "up"}}, "the weight of GBP5 must be a number"),
        ({"genes": {"GBP5": "nan"}}, "the weight of GBP5 must be a number"),
        ({"genes": []}, "at least one gene"),
        ({"genes": None}, "at least one gene"),
        ({"params": {"C": 1}}, "Name one"),
        ({"estimator": "SVC"}, "with its module"),
    ],
)
def test_a_faulty_entry_is_refused(entry, cause):
    entries = [{"name": "first", "genes": ["A"]}, {"name": "b", "genes": ["A"]} | entry]
    with pytest.raises(InputError, match=cause):
        validate_config(
            {"data": {"expression": "x"}, "outcome": {"column": "y"}, "compare": entries}
        )


def test_every_name_of_the_pipelines_own_is_reserved():
    rows = references(AnalysisSettings(), has_covariates=True)
    assert {*(row.name for row in rows), *RIVALS, RANDOM_GENES, REFERENCE_JOB, TREAT_ALL} == {
        *RESERVED_NAMES
    }


@pytest.mark.parametrize("name", ["Cox HR", "Hazard Ratio (HR)", "P>|z|", "FDR q-val"])
def test_one_word_of_a_heading_tells_that_its_numbers_are_no_weights(study, name):
    def read(heading):
        path = study.write("theirs.tsv", [["gene", heading], ["TP53", 0.2], ["ESR1", 0.7]])
        return read_signature(Source.of(study.folder / path))

    with pytest.raises(InputError, match="column headed `weight`"):
        read(name)
    assert read("Cox log(HR)") == {"TP53": 0.2, "ESR1": 0.7}
