import numpy as np
import pytest

from farmpipe.cohorts.gene_identity.human import human_genes
from farmpipe.cohorts.genes.matched_sets import load_gene_sets
from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import Source
from tests.simulate import cohort

SYMBOLS = ["ERBB2", "TP53", "ESR1", "PGR", "MKI67", "CDK1", "EGFR", "MYC", "BRCA1", "PTEN"]


def ids_of(table):
    by_symbol = {symbol: gene for gene, symbol in table.items()}
    return tuple(by_symbol[symbol] for symbol in SYMBOLS)


def load(folder, genes, matrix, analysed=range(30)):
    (folder / "sets.gmt").write_text("\t".join(["SET", "na", *genes]) + "\nTINY\tna\tTP53\n")
    return load_gene_sets(Source(folder / "sets.gmt"), matrix, np.array(analysed))


def test_old_symbols_and_entrez_ids_find_ensembl_ids(tmp_path):
    matrix = cohort(p=30, names=ids_of(human_genes().by_ensembl))
    for genes in (["HER2", *SYMBOLS[1:]], ids_of(human_genes().by_entrez)):
        sets = load(tmp_path, genes, matrix)
        assert sets.members["SET"].tolist() == list(range(10))
        assert sets.summary().startswith("1 of 2 sets can be tested")


def test_the_probes_and_the_names_of_one_gene_count_once(tmp_path):
    probes = {f"g{row}": symbol for row, symbol in enumerate([*SYMBOLS, "HER2", "TP53"])}
    sets = load(tmp_path, [*SYMBOLS, "HER2"], cohort(p=30).with_symbols(probes))
    assert sets.gene_of_row[:13].tolist() == [*range(10), 0, 1, 10]
    assert sets.members["SET"].tolist() == list(range(10))


@pytest.mark.parametrize(
    ("names", "analysed"), [((), range(30)), (SYMBOLS, range(1, 30)), (SYMBOLS, range(19))]
)
def test_too_few_analysed_genes_in_or_outside_every_set_are_refused(tmp_path, names, analysed):
    with pytest.raises(InputError, match=r"0 of 2 sets can be tested.*data\.annotation"):
        load(tmp_path, SYMBOLS, cohort(p=30, names=tuple(names)), analysed)
