"""One table with ids, outcome and genes: no clinical column may pass for a gene."""

import numpy as np
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.cohorts.survey import survey
from farmpipe.core.errors import InputError
from farmpipe.readers.tables import layout
from tests.small_tables import AGES, CLASSES, SAMPLES, transposed

RNG = np.random.default_rng(0)
SYMBOLS = ["TP53", "HLA-A", "MLL", "C1orf112", "ESR1", "LOC999999999", "GATA3", "KRT5", "MKI67"]
PROBES = ["1007_s_at", "1053_at", "117_at", "121_at", "1255_g_at", "1294_at", "1316_at"]
NUMBERED = [f"G{number}" for number in range(1, 10)]
VALUES = RNG.normal(7, 1, (9, 12)).round(2)
MONTHS = RNG.uniform(1, 90, 12).round(1).tolist()


def table(genes, before=("months",), after=(), samples=SAMPLES, values=VALUES):
    def clinical(names):
        whole = {"MYCN": CLASSES[::-1], "PGR": list(range(300, 312))}
        return {name: whole.get(name, MONTHS) for name in names}

    columns = {"sample": samples, "y": CLASSES, "sex": ["F", "M"] * 6, "age": AGES}
    columns |= clinical(before) | dict(zip(genes, values.tolist(), strict=False)) | clinical(after)
    return transposed([[name, *cells] for name, cells in columns.items()])


def load(study, rows, samples=(), file=None, **keys):
    expression = {"path": study.write("all.csv", rows), **(file or {})}
    return study.load(expression=expression, samples=list(samples), **keys)


def assert_has(cohort, genes):
    assert cohort.genes == genes
    assert cohort.data.outcome.value.tolist() == CLASSES
    np.testing.assert_array_equal(cohort.data.expression, VALUES[: len(genes)].astype(np.float32))


@pytest.mark.parametrize("genes", [SYMBOLS, [gene.lower() for gene in SYMBOLS], PROBES, NUMBERED])
@pytest.mark.parametrize("samples", [[], ["all.csv"]])
@pytest.mark.parametrize("turn", [list, transposed])
def test_the_genes_are_told_from_the_clinical_columns(study, genes, samples, turn):
    cohort = load(study, turn(table(genes, after=["OS.time"])), samples, covariates=["age", "sex"])
    assert_has(cohort, genes)
    assert cohort.samples == SAMPLES
    assert cohort.data.covariates.tolist() == [AGES, [0, 1] * 6]


@pytest.mark.parametrize(
    "names",
    [
        ["OS"],
        ["PSA", "ER"],
        ["CRP"],
        ["IL6", "stage"],
        ["MYCN"],
        ["PGR"],
        ["eGFR"],
        ["PC1", "KI67"],
    ],
)
@pytest.mark.parametrize("genes", [SYMBOLS, NUMBERED])
def test_a_clinical_column_with_a_genes_name_stays_clinical(study, names, genes):
    assert_has(load(study, table(genes, before=names)), genes)
    assert_has(load(study, table(genes, after=names[::-1])), genes)


def test_names_that_do_not_tell_need_the_first_and_the_last_gene(study):
    genes = ["alpha", "beta", "gamma", "delta"]
    rows = table(genes, after=["days"])
    with pytest.raises(InputError, match=r"unclear which of .*months, alpha.*first_gene"):
        load(study, rows)
    assert_has(load(study, rows, file={"first_gene": "alpha", "last_gene": "delta"}), genes)
    with pytest.raises(InputError, match="first_gene is omega"):
        load(study, rows, file={"first_gene": "omega"})


def test_samples_without_ids_are_numbered(study):
    cohort = load(study, [[row[1], *row[3:]] for row in table(NUMBERED)])
    assert_has(cohort, NUMBERED)
    assert cohort.samples[:2] == ["row 1", "row 2"]


def test_new_samples_and_a_validation_cohort_may_come_in_the_same_form(study):
    keys = {"expression": "all.csv", "samples": "all.csv", "covariates": ["age", "sex"]}
    study.write("all.csv", table(SYMBOLS))
    cohort, values = study.load(**keys), RNG.normal(7, 1, VALUES.shape).round(2)
    others = [f"V{number}" for number in range(12)]
    file = study.write("new.csv", table(SYMBOLS, samples=others, values=values))
    new = read_new_samples(study.folder / file, [], cohort.genes, cohort.coding)
    second = study.validate({"expression": file}, **keys)
    for read in new, second.data:
        np.testing.assert_allclose(read.expression, values, rtol=1e-6)
        assert read.covariates.tolist() == [AGES, [0, 1] * 6]


def test_init_offers_the_clinical_columns_as_outcomes(study):
    found = survey(study.folder / study.write("all.csv", table(SYMBOLS)), [])
    assert {line.partition(":")[0] for line in found.outcomes} == {"y", "sex", "age", "months"}


def test_a_clinical_column_may_mix_numbers_and_words(study):
    stages = ["stage", *[1, 2, "3a"] * 4]
    rows = [[*row, stage] for row, stage in zip(table(SYMBOLS), stages, strict=True)]
    assert_has(load(study, rows), SYMBOLS)


def test_such_words_may_come_below_the_first_rows(study, monkeypatch):
    monkeypatch.setattr(layout, "_PREVIEW_ROWS", 6)
    codes = ["code", *range(11), "LAL5"]
    rows = [[row[0], code, *row[1:]] for row, code in zip(table(SYMBOLS), codes, strict=True)]
    assert_has(load(study, rows), SYMBOLS)


def test_a_numbered_clinical_series_beside_symbols_is_not_taken_for_the_genes(study):
    visits = [f"visit{number}" for number in range(20)]
    with pytest.raises(InputError, match="first_gene"):
        load(study, table(SYMBOLS, before=visits))


def test_depmaps_names_are_known_by_their_entrez_ids(study):
    genes = ["TP53 (7157)", "MYCN (4613)", "ESR1 (2099)", "GATA3 (2625)", "KRT5 (3852)"]
    assert_has(load(study, table(genes)), genes)
    assert load(study, table(genes), genes=["MYCN"]).genes == ["MYCN (4613)"]
