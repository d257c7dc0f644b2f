"""Files that name the training genes in another way get the same scores."""

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.predict import predict
from farmpipe.core.errors import InputError
from tests.simulate import Simulation, read_counts
from tests.small_tables import matrix_rows, transposed
from tests.study import TWO_GENES, Study

SYMBOLS = ["ERBB2", "MARCHF1", "TP53", "ESR1"]
OLD_SYMBOLS = ["HER2", "MARCH1", "LFS1", "ESRA"]
ENTREZ = ["2064", "55016", "7157", "2099"]
ENSEMBL = ["ENSG00000141736", "ENSG00000145416", "ENSG00000141510", "ENSG00000091831"]
PROBES = [f"p{number}" for number in range(4)]
SAMPLES = [f"new{number}" for number in range(6)]
VALUES = 8 + Simulation(n=6, p=4, seed=3, **TWO_GENES).dataset("binary").expression.round(3)


def trained_on(folder, ids, own_symbols=None, values=None, **data):
    study = Study.of(folder, "binary", Simulation(n=60, p=4, **TWO_GENES), data)
    study.set("evaluation.splits", 2)
    matrix = pd.read_csv(folder / "expression.tsv", sep="\t", index_col=0) + 8
    matrix = pd.DataFrame(matrix.values if values is None else values, ids, matrix.columns)
    if own_symbols:
        matrix.insert(0, "gene_name", own_symbols)
    matrix.to_csv(folder / "expression.tsv", sep="\t", index_label="id")
    study.write("probes.tsv", [["probe", "symbol"], *zip(PROBES, OLD_SYMBOLS, strict=True)])
    return study.run_stages()


def scores(study, ids, values=VALUES, turn=list, **options):
    new = study.folder / study.write("new.tsv", turn(matrix_rows(values, ids, SAMPLES)))
    predict(study.results / "models/lasso.parquet", new, (), study.folder / "out.tsv", **options)
    return pd.read_csv(study.folder / "out.tsv", sep="\t").score.to_numpy()


@pytest.fixture(scope="module")
def by_ensembl(tmp_path_factory):
    return trained_on(tmp_path_factory.mktemp("study"), [f"{gene}.4" for gene in ENSEMBL])


@pytest.fixture(scope="module")
def expected(by_ensembl):
    expected = scores(by_ensembl, [f"{gene}.4" for gene in ENSEMBL])
    assert expected.std() > 0.1
    return expected


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize(
    "ids", [ENSEMBL, [f"{gene}.15" for gene in ENSEMBL], SYMBOLS, OLD_SYMBOLS, ENTREZ]
)
def test_any_kind_of_human_id_gives_the_same_scores(by_ensembl, expected, ids, turn, capsys):
    np.testing.assert_array_equal(scores(by_ensembl, ids[::-1], VALUES[::-1], turn), expected)
    assert "Found under another id: 4 training genes" in capsys.readouterr().err


def test_ensembl_ids_get_their_symbols_in_the_tables(by_ensembl):
    signature = by_ensembl.table("signature").set_index("gene")
    assert signature.symbol["ENSG00000141736.4"] == "ERBB2"


@pytest.mark.parametrize(("scale", "unlog"), [(None, np.asarray), ("linear", lambda x: 2**x - 1)])
def test_probes_collapse_to_the_mean_of_their_logs(by_ensembl, expected, scale, unlog):
    probes = [f"q{number}" for number in range(9)]
    symbols = [*SYMBOLS, *OLD_SYMBOLS, "ERBB2 /// TP53"]
    table = by_ensembl.write("array.tsv", [["ID", "Symbol"], *zip(probes, symbols, strict=True)])
    values = unlog(np.vstack([VALUES + 0.5, VALUES - 0.5, VALUES[:1] + 3]).astype(float))
    found = scores(by_ensembl, probes, values, scale=scale, annotation=by_ensembl.folder / table)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    with pytest.raises(InputError, match=r"none of the model's genes.*annotation"):
        scores(by_ensembl, probes, values, scale=scale)


def test_a_symbol_lost_to_a_date_is_named_and_never_guessed(tmp_path):
    study = trained_on(tmp_path, SYMBOLS)
    with pytest.raises(InputError, match=r"1-Mar look like .* MARCHF1"):
        scores(study, ["HER2", "1-Mar", "TP53", "ESR1"])


@pytest.mark.parametrize("keys", [{"annotation": "probes.tsv"}, {"own_symbols": OLD_SYMBOLS}])
def test_a_model_of_probes_carries_their_symbols(tmp_path, expected, keys):
    study = trained_on(tmp_path, PROBES, **keys)
    np.testing.assert_array_equal(scores(study, ENTREZ), expected)
    assert study.table("signature").set_index("gene").symbol["p0"] == "HER2"


def test_a_model_without_symbols_takes_them_from_the_option(tmp_path, expected):
    study = trained_on(tmp_path, PROBES)
    found = scores(study, OLD_SYMBOLS, annotation=tmp_path / "probes.tsv")
    np.testing.assert_array_equal(found, expected)


def test_counts_of_one_gene_are_summed_before_they_are_normalised(tmp_path):
    counts = 20 + read_counts(4, 66)
    training, new = counts[:, :60], counts[:, 60:]
    training[0, Simulation(n=60, p=4, **TWO_GENES).dataset("binary").outcome.value == 1] *= 4
    study = trained_on(tmp_path, ENSEMBL, values=training, scale="counts")
    whole = scores(study, ENSEMBL, new)
    parts = np.vstack([new[:1] - 7, new[1:], np.full((1, 6), 7)])
    assert whole.std() > 0
    np.testing.assert_array_equal(scores(study, [*OLD_SYMBOLS, "NGL"], parts), whole)


@pytest.mark.parametrize("scale", ["log", "linear", "counts"])
def test_a_gene_stands_in_for_each_of_its_probes_at_that_probes_level(tmp_path, scale):
    """The first two probes are one gene's, and differ only in that one is 16 times as bright."""
    logs = 12 + Simulation(n=60, p=4, **TWO_GENES).dataset("binary").expression.astype(float)
    logs = np.vstack([logs[:1] + 4, logs])
    values = logs if scale == "log" else np.round(2**logs)
    probes = ["bright", *PROBES]
    study = trained_on(tmp_path, probes, ["HER2", *OLD_SYMBOLS], values, scale=scale)
    new = values[:, :6]
    gene = {"log": new[1] + 2, "linear": 4 * new[1], "counts": new[0] + new[1]}[scale]
    expected = scores(study, probes, new)
    assert expected.std() > 0.1
    found = scores(study, SYMBOLS, np.vstack([gene, new[2:]]))
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_an_empty_copy_on_y_moves_no_gene_in_training_or_in_a_new_file(tmp_path):
    logs = 8 + Simulation(n=60, p=4, **TWO_GENES).dataset("binary").expression.astype(float)
    ids, names = ["ENSG00000002586", *ENSEMBL[1:], "ENSG00000292348"], ["CD99", *SYMBOLS[1:]]
    study = trained_on(tmp_path, ids, [*names, "CD99"], np.vstack([logs, np.zeros(60)]))
    expected = scores(study, ids[:4])
    assert expected.std() > 0.1
    np.testing.assert_array_equal(scores(study, names), expected)


def test_a_model_remembers_which_gene_a_shared_alias_meant(tmp_path):
    logs = 8 + Simulation(n=60, p=4, **TWO_GENES).dataset("binary").expression.astype(float)
    study = trained_on(
        tmp_path, ["MARS", *SYMBOLS[1:], "SLA2"], None, np.vstack([logs, np.ones(60)])
    )
    expected = scores(study, ["MARS", *SYMBOLS[1:]])
    np.testing.assert_array_equal(scores(study, ["MARS1", *SYMBOLS[1:]]), expected)
