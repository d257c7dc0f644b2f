"""Which genes several cohorts share, and the values that each gives them."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.commands.check import check
from farmpipe.commands.init import init
from farmpipe.core.errors import InputError
from tests.simulate import median_of_ratios, read_counts
from tests.study import Study

SYMBOLS = ["TP53", "ESR1", "SEPTIN9", "MYCN"]
ENSEMBL = ["ENSG00000141510.3", "ENSG00000091831.12", "ENSG00000184640.1", "ENSG00000134323.7"]


def with_ids(study, name, ids, symbols=None):
    """Keep as many rows as there are ids, and return them."""
    frame = study.frame(name).head(len(ids)).set_axis(ids)
    study.rewrite(name, frame)
    if symbols:
        rows = [["probe", "symbol"], *zip(ids, symbols, strict=True)]
        study.set_entry(name, annotation=study.write(f"{name}_annotation.tsv", rows))
    return frame


def with_counts(study, name, ids):
    counts = read_counts(len(ids), 30)
    study.rewrite(name, pd.DataFrame(counts, ids, study.frame(name).columns))
    study.set_entry(name, scale="counts")
    return counts


def values_of(cohort, name):
    rows = cohort.data.outcome.cohort_rows()[cohort.cohort_names.index(name)]
    return cohort.data.expression[:, rows]


def test_probes_ensembl_ids_and_old_symbols_meet_in_genes(tmp_path):
    study = Study.pooling(tmp_path)
    annotation = ["TP53", "ESR1", "TP53", "SEPTIN9", "MYCN /// ESR1"]
    probes = with_ids(study, "a", ["1_at", "2_at", "3_at", "4_at", "5_at"], annotation)
    ensembl = with_ids(study, "b", ENSEMBL)
    symbols = with_ids(study, "c", ["MYCN", "SEPT9", "ESR1", "TP53"])
    cohort = study.pooled()
    assert cohort.genes == SYMBOLS[:3]
    collapsed = [probes.iloc[[0, 2]].mean(), probes.iloc[1], probes.iloc[3]]
    for name, expected in zip("abc", (collapsed, ensembl[:3], symbols[:0:-1]), strict=True):
        np.testing.assert_allclose(values_of(cohort, name), expected, rtol=1e-6)
    assert [part.cost for part in cohort.parts] == [1, 0, 0]
    assert [part.gene_flow[-1].left for part in cohort.parts] == [3, 3, 3]


def test_a_shared_alias_that_one_cohort_settles_still_matches_itself_in_another(tmp_path):
    study = Study.pooling(tmp_path, names="ab")
    with_ids(study, "a", ["TAZ", "WWTR1", "SEPTIN9"])
    with_ids(study, "b", ["TAZ", "SEPT9"])
    assert study.pooled().genes == ["TAFAZZIN", "SEPTIN9"]


@pytest.mark.parametrize("second", [None, ["TP53", "TP53", "ESR1"]])
def test_cohorts_of_one_array_keep_their_probes(tmp_path, second):
    study, probes = Study.pooling(tmp_path, names="ab"), ["1_at", "2_at", "3_at"]
    with_ids(study, "a", probes, ["TP53", "TP53", "ESR1"])
    with_ids(study, "b", probes, second)
    cohort = study.pooled()
    assert cohort.genes == probes
    assert cohort.symbols == {"1_at": "TP53", "2_at": "TP53", "3_at": "ESR1"}


def test_two_arrays_that_number_their_probes_alike_are_matched_by_gene(tmp_path):
    study, numbers = Study.pooling(tmp_path, names="ab"), ["1", "2", "3", "4"]
    with_ids(study, "a", numbers, SYMBOLS)
    second = with_ids(study, "b", numbers, SYMBOLS[::-1])
    cohort = study.pooled()
    assert cohort.genes == SYMBOLS
    np.testing.assert_allclose(values_of(cohort, "b"), second[::-1], rtol=1e-6)


def test_ensembl_ids_of_two_releases_stay_as_they_are(tmp_path):
    study = Study.pooling(tmp_path, names="ab")
    with_ids(study, "a", ENSEMBL)
    with_ids(study, "b", [f"{gene}1" for gene in ENSEMBL])
    assert study.pooled().genes == ENSEMBL


def test_a_few_shared_counts_are_summed_and_normalised_over_the_whole_file(tmp_path):
    study, others = Study.pooling(tmp_path, names="ab"), [f"other{i}" for i in range(600)]
    with_ids(study, "a", SYMBOLS)
    counts = with_counts(study, "b", [*ENSEMBL, "ENSG00000141510.4", *others])
    counts[0] += counts[4]
    cohort = study.pooled()
    expected = median_of_ratios(np.delete(counts, 4, axis=0))[:4]
    np.testing.assert_allclose(values_of(cohort, "b"), expected, rtol=1e-5)

    study.rewrite("one", study.frame("b").iloc[:, [7]])
    new = read_new_samples(study.folder / "one.tsv", [], cohort.genes, cohort.coding, "counts")
    np.testing.assert_allclose(new.expression, expected[:, [7]], rtol=1e-5)
    assert cohort.coding.scale == "log" and cohort.coding.genes_to_measure(SYMBOLS, False) == 4


def test_a_cohorts_values_and_outcomes_have_no_say_in_the_others(tmp_path):
    study = Study.pooling(tmp_path, p=300)
    with_counts(study, "b", study.frame("b").index)
    before = study.pooled()
    changed = 3 - study.frame("a")
    changed.iloc[:20], changed.iloc[20:40] = np.nan, 1.0
    study.rewrite("a", changed)
    study.rewrite("a_samples", study.frame("a_samples").assign(status="ill"))
    after = study.pooled()
    assert (after.genes, after.coding) == (before.genes, before.coding)
    np.testing.assert_array_equal(after.data.expression[:, 30:], before.data.expression[:, 30:])
    np.testing.assert_array_equal(after.data.counts[1].values, before.data.counts[1].values)
    assert after.data.floors == before.data.floors


def test_the_order_of_the_list_changes_nothing(tmp_path):
    study = Study.pooling(tmp_path)
    study.rewrite("c", study.frame("c")[::-1])
    study.pooled()
    stored = study.intermediate("cohort").read_bytes()
    study.set("data", study.config["data"][::-1])
    study.pooled()
    assert study.intermediate("cohort").read_bytes() == stored


def test_a_cohort_that_shares_no_gene_is_named(tmp_path):
    study = Study.pooling(tmp_path)
    with_ids(study, "b", ["1_at", "2_at"])
    with pytest.raises(InputError, match=r"b has 1_at.*Without b, the others share 40 genes"):
        study.pooled()


def test_a_cohort_that_costs_most_genes_is_warned_of_unless_a_list_chose_them(tmp_path):
    study = Study.pooling(tmp_path)
    study.set_entry("c", genes=["g1", "g2"])
    assert (study.pooled().genes, study.pooled().warnings) == (["g1", "g2"], [])
    study.set_entry("c", genes=None)
    study.rewrite("c", study.frame("c").head(15))
    [warning] = study.pooled().warnings
    assert warning.startswith("c costs") and "share 15" in warning and "share 40" in warning


def test_the_example_shares_its_true_genes_and_check_shows_each_cohort(tmp_path, capsys):
    init(tmp_path, "cohorts", None, [])
    check(tmp_path)
    printed, cohort = capsys.readouterr().out, Study(tmp_path).pooled()
    assert set((tmp_path / "data/simulated_true_genes.txt").read_text().split()) < set(cohort.genes)
    assert "All 3 training cohorts (simulated data)" in printed and "Ready:" in printed
    assert "positive is disease" in printed
    for part in cohort.parts:
        assert f" {part.cost}  {part.name}\n" in printed


def test_the_advised_line_lets_a_targeted_cohort_be_normalised_as_pooled_counts(tmp_path, capsys):
    study = Study.pooling(tmp_path, p=120)
    for name, genes in ("b", 120), ("c", 40):
        study.rewrite(name, (2 ** study.frame(name)).round().head(genes))
        study.set_entry(name, scale="counts")
    *training, targeted = study.config["data"]
    study.write_config(study.config | {"data": training, "validation": [targeted]})
    check(tmp_path)
    printed = capsys.readouterr().out
    assert "Only weights that sum to zero" in printed
    name, line = re.search(r"in the entry (\w+) of data:\s+(.*)", printed).groups()
    study.set_entry(name, **yaml.safe_load(line))
    check(tmp_path)
    printed = capsys.readouterr().out
    assert "Only weights that sum to zero" not in printed and "It lacks" not in printed


def test_an_empty_copy_under_an_unknown_ensembl_id_does_not_halve_its_gene(tmp_path):
    study = Study.pooling(tmp_path, names="ab")
    ids = [f"ENSG0999000000{number}" for number in range(4)]
    logs = with_ids(study, "a", ids, [*SYMBOLS[:3], SYMBOLS[0]]).abs() + 1
    logs.iloc[3] = 0
    study.rewrite("a", logs)
    with_ids(study, "b", SYMBOLS[:3])
    np.testing.assert_allclose(values_of(study.pooled(), "a"), logs[:3], rtol=1e-6)
