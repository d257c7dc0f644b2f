"""`panel.include`, `exclude` and `candidates`, from the config to the tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farmpipe.cohorts.genes.panel_lists import match_gene_lists
from farmpipe.commands.check import check
from farmpipe.config.analysis import AnalysisSettings, PanelSettings
from farmpipe.core.errors import InputError
from farmpipe.evaluation.tables.selection import best_substitutes
from farmpipe.methods.registry import selector
from farmpipe.methods.run import train
from tests.simulate import Simulation, cohort
from tests.study import Study

NAMES = ("ENSG00000091831.24", "205225_at", "211233_x_at", "XIST", "flat")
"""The first is ESR1."""


def matched(folder=None, **keys):
    source = cohort(p=20, names=NAMES)
    source.data.expression[4] = 5
    annotated = replace(source, symbols={"205225_at": "PGR", "211233_x_at": "PGR"})
    return match_gene_lists(PanelSettings(**keys), annotated, folder)


def test_symbols_find_ensembl_ids_and_probes(tmp_path):
    (tmp_path / "genes.csv").write_text("symbol,why\nESR1,known\ng9,\nNONE,\n")
    include = ["ESR1", "ENSG00000091831", "PGR"]
    lists = matched(tmp_path, include=include, exclude=["XIST"], candidates="genes.csv")
    assert lists[:3] == (((0,), (1, 2)), (3,), (0, 9))
    assert len(lists.notes) == 1 and "1 name of panel.candidates: NONE" in lists.notes[0]
    assert matched(include=["PGR"], exclude=["205225_at"]).include == ((2,),)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"include": ["ESR11"]}, "lacks ESR11 of panel.include"),
        ({"include": "ESR1"}, r"in brackets, as in include: \[ESR1\]"),
        ({"include": ["ESR1", "PGR"], "size": 1}, "2 genes, but panel.size"),
        ({"include": ["ESR1"], "exclude": [NAMES[0]]}, "both have ESR1"),
        ({"include": ["flat"]}, "No weight can be fitted to flat"),
        ({"candidates": ["NONE"]}, "No gene of panel.candidates"),
        ({"candidates": []}, "No gene of panel.candidates"),
        ({"candidates": ["XIST", "flat"], "exclude": ["XIST"]}, "no gene to choose from"),
    ],
)
def test_lists_that_no_panel_could_obey_are_refused(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        matched(tmp_path, **keys)


def test_a_study_obeys_the_lists_in_every_split_and_in_its_substitutes(tmp_path, capsys):
    candidates = [f"g{gene}" for gene in range(20)]
    panel = {"size": 4, "include": ["g30"], "exclude": ["g0", "NONE"], "candidates": candidates}
    simulation = Simulation(p=40, effect=(2.0, 2.0, -2.0), factors=0)
    keys = {"methods": ["panel"], "panel": panel, "evaluation": {"splits": 3}}
    study = Study.of(tmp_path, simulation=simulation, **keys)
    check(tmp_path)
    assert "Warning: The matrix lacks 1 name of panel.exclude" in capsys.readouterr().out
    tables = study.run_stages().results / "tables"
    signature = pd.read_csv(tables / "signature.tsv", sep="\t", index_col="gene")
    substitutes = pd.read_csv(tables / "substitutes.tsv", sep="\t")
    assert len(signature) == 4 and signature.selection_frequency["g30"] == 1
    assert substitutes.gene.value_counts().to_dict() == dict.fromkeys(signature.index, 3)
    assert set(substitutes.substitute) <= set(candidates[1:]) - set(signature.index)


def test_symbols_bind_the_panel_only_where_they_name_most_of_its_candidates():
    assert matched().unnamed == matched().same_gene == ()
    lists = matched(candidates=["PGR", "g9"])
    assert lists.same_gene == ((1, 2),) and 9 in lists.unnamed and 1 not in lists.unnamed


def test_a_panel_and_its_substitutes_are_distinct_named_genes_unless_included():
    source = cohort(p=60, effect=(2.0, 2.0, -2.0), factors=0)
    values = source.data.expression
    values[3:5] = values[0] + np.random.default_rng(0).normal(0, 0.1, values[3:5].shape)
    symbols = {f"g{row}": f"SYM{row // 2}" for row in range(6, 60)}
    symbols |= {"g0": "ABL1", "g3": "ABL1", "g4": "ABL1 /// BCR", "g2": "TP53"}

    def fitted(symbols, **keys):
        lists = match_gene_lists(PanelSettings(**keys), replace(source, symbols=symbols))
        method = selector("panel", AnalysisSettings(panel={"size": 8})).rows(lists)[0]
        return train(method, source.data)

    def names(rows):
        return [symbols.get(f"g{row}", "").split(" ")[0] for row in rows]

    unbound = names(fitted({}).selected)
    assert unbound.count("ABL1") > 1 and "" in unbound
    result = fitted(symbols)
    chosen, table = names(result.selected), pd.DataFrame(result.tables()["substitutes"])
    assert "ABL1" in chosen and len(set(chosen) - {""}) == 8
    for _, rows in table.groupby("gene")["substitute"]:
        assert len(set(names(rows)) - {"", *chosen}) == 6
    assert {0, 1, 3} <= set(fitted(symbols, include=["g0", "g1", "g3"]).selected)


def test_another_probe_of_a_panel_gene_is_no_substitute():
    shortlist = pd.DataFrame(
        {"gene": "a1", "substitute": ["a2", "b1", "b2", "c"], "cost": [0.0, 0.3, 0.2, 0.1]}
    )
    table = best_substitutes(shortlist, {"a1": "A", "a2": "A", "b1": "B", "b2": "B"})
    assert table.substitute.tolist() == ["c", "b2"]
    assert table.substitute_symbol.tolist() == ["", "B"]
    assert best_substitutes(shortlist[:0], {}).empty
