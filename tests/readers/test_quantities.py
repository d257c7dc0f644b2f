"""Which cells of an export are a gene's value. The values are made up."""

import anndata
import numpy as np
import pandas as pd
import pytest

from farmpipe.cohorts.survey import survey
from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import Source
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.tables.quantities import Wanted
from tests.small_tables import SAMPLES, as_text, matrix_rows, transposed, writing_h5ad

GENES = [f"G{number}" for number in range(8)]
COUNTS = np.random.default_rng(0).integers(50, 5000, (len(GENES), len(SAMPLES)))


def read(study, name, content=None, **wanted):
    if content:
        (study.folder / name).parent.mkdir(exist_ok=True)
        study.write(name, content)
    return read_grid(Source(study.folder / name), Wanted(**wanted))


def test_maxquant_gives_lfq_without_zeros_decoys_and_contaminants(study):
    lfq = COUNTS * 10**6
    lfq[0, :3] = 0
    kinds = "Peptides", "Intensity", "LFQ intensity"
    header = ["Protein IDs", "Peptide counts (all)", "Intensity"]
    header += [*(f"{k} {s}" for k in kinds for s in SAMPLES), "Reverse", "Potential contaminant"]
    marks = [("", "")] * 6 + [("+", ""), ("", "+")]
    rows = [
        [gene, "7;3", 9, *[4] * 12, *2 * row, *row, *mark]
        for gene, row, mark in zip(GENES, lfq, marks, strict=True)
    ]
    path = study.write("proteinGroups.txt", [header, *rows])
    cohort = study.load(expression=path, scale="linear")
    assert cohort.genes == GENES[:6] and not cohort.warnings
    expected = np.log2(1 + np.where(lfq[:6] > 0, lfq[:6], np.nan))
    np.testing.assert_allclose(cohort.data.expression, expected, rtol=1e-6)
    assert read(study, path, quantity="Intensity").values[1].tolist() == (2 * lfq[1]).tolist()
    frame = pd.DataFrame(rows, columns=header).drop(columns="Reverse")
    frame.replace({"G6": "REV__G6"}).to_parquet(study.folder / "m.parquet")
    typed = study.load(expression="m.parquet", scale="linear")
    np.testing.assert_array_equal(typed.data.expression, cohort.data.expression)
    assert survey(study.folder / path, [study.folder / "samples.tsv"]).scale == "linear"


def test_maxquants_contaminants_are_told_by_their_majority_proteins(study):
    groups = [*GENES[:6], "P1;CON__P2", "REV__P3"]
    header = ["Protein IDs", "Majority protein IDs", "Gene names"]
    rows = [
        [f"{group};CON__P9", group, gene, *row]
        for group, gene, row in zip(groups, GENES, COUNTS * 10**6, strict=True)
    ]
    path = study.write("groups.txt", [[*header, *(f"LFQ intensity {s}" for s in SAMPLES)], *rows])
    assert (
        study.load(expression={"path": path, "id": "Gene names"}, scale="linear").genes == GENES[:6]
    )
    assert len(study.load(expression=path, scale="linear").genes) == 6


def rcc(probes):
    table = as_text([["CodeClass", "Name", "Accession", "Count"], *probes], ",")
    return f"<Header>\nFileVersion,1.7\n</Header>\n<Code_Summary>\n{table}</Code_Summary>\n"


def test_a_plexset_lane_has_a_sample_for_each_set(study):
    rng = np.random.default_rng(1)
    for lane in range(2):
        probes = [
            [f"{'Endogenous' if i else 'Housekeeping'}{k + 1}s", gene, "NM_1", row[4 * lane + k]]
            for i, (gene, row) in enumerate(zip(GENES, COUNTS, strict=True))
            for k in range(4)
        ]
        shuffled = [probes[i] for i in rng.permutation(len(probes))]
        one = read(study, f"rcc/L{lane}.RCC", rcc([["Positive", "POS_1", "E", 9], *shuffled]))
    both = read(study, "rcc")
    assert both.columns == [f"L{lane}_{k}" for lane in range(2) for k in range(1, 5)]
    assert one.columns == both.columns[4:]
    np.testing.assert_array_equal(both.values[np.argsort(both.row_ids)], COUNTS[:, :8])
    with pytest.raises(InputError, match="PlexSet samples do not all have the same probes"):
        read(study, "short.RCC", rcc(probes[1:]))


def test_every_class_of_nanostring_controls_is_left_out(study):
    controls = ["SNV_POS", "SNV_NEG", "SNV_PCR_CTL", "PROTEIN_NEG", "SpikeIn", "Ligation"]
    kept = ["Endogenous1", "Endogenous2", "Housekeeping", "PROTEIN"]
    grid = read(study, "S1.RCC", rcc([[kind, kind, "A", 5] for kind in [*controls, *kept]]))
    assert grid.row_ids == kept


def test_a_counters_summary_rows_are_no_genes_in_any_spelling(study):
    names = ["__no_feature", "X__too_low_aQual", "__AMBIGUOUS", "N.unmapped", "n_multimapping"]
    names += ["Unassigned_NoFeatures", "no feature", "Total reads", "TOTAL"]
    rows = matrix_rows(COUNTS, GENES) + [[name, *[10**6] * 12] for name in names]
    assert study.load(expression=study.write("m.tsv", rows), scale="counts").genes == GENES


def test_a_total_has_no_say_in_the_scale(study):
    logs = np.log2(COUNTS)
    rows = [*matrix_rows(logs, GENES), ["Total", *logs.sum(axis=0)]]
    assert study.load(expression=study.write("m.tsv", rows)).genes == GENES


def test_intensities_less_a_background_are_unlogged(study):
    values = np.random.default_rng(2).uniform(-400, 150, (200, 12))
    values[:20] = np.geomspace(500, 65000, 20)[:, None] + values[:20]
    path = study.write("m.tsv", matrix_rows(values, [f"G{number}" for number in range(200)]))
    with pytest.raises(InputError, match="do not look logged"):
        study.load(expression=path)
    notes = " ".join(study.load(expression=path, scale="linear").notes)
    assert "Negative intensities" in notes and "logged already" not in notes


def test_firehoses_scaled_estimates_become_tpm(study):
    rows = [["Hybridization REF", *np.repeat(SAMPLES, 2)]]
    rows += [["gene_id", *["raw_count", "scaled_estimate"] * 12]]
    pairs = np.stack([COUNTS, COUNTS / 1e7], axis=2).reshape(len(GENES), -1)
    rows += matrix_rows(pairs, GENES)[1:]
    cohort = study.load(expression=study.write("m.tsv", rows), scale="linear")
    np.testing.assert_allclose(cohort.data.expression, np.log2(1 + COUNTS / 10), rtol=1e-6)


@pytest.mark.parametrize("turn", [list, transposed])
def test_unnamed_shares_are_told_by_their_totals(study, turn):
    shares = np.random.default_rng(3).dirichlet(np.ones(1000), 12).T
    names = [f"G{number}" for number in range(1000)]
    for values, factor in (shares, 1e6), (shares * 50, 1):
        study.write("matrix.tsv", turn(matrix_rows(values, names)))
        found = study.load(scale="linear").data.expression
        np.testing.assert_allclose(found, np.log2(1 + factor * values), rtol=1e-5)


@pytest.mark.parametrize("genes", [20, 2000])
def test_shares_do_not_pass_as_logs(study, genes):
    shares = np.random.default_rng(3).dirichlet(np.full(genes, 20), 12).T
    path = study.write("matrix.tsv", matrix_rows(shares, [f"G{gene}" for gene in range(genes)]))
    with pytest.raises(InputError, match=r"shares.*data\.scale to linear"):
        study.load()
    assert survey(study.folder / path, [study.folder / "samples.tsv"]).scale == "linear"
    np.testing.assert_allclose(study.load(scale="as_is").data.expression, shares, rtol=1e-5)


@pytest.mark.parametrize(
    ("header", "described"),
    [(["Length", "Start", "Geneid"], [900, 12000]), (["id", "Protein IDs"], [0])],
)
def test_numbers_before_the_ids_are_not_taken_for_them(study, header, described):
    columns = [f"Intensity {name}" for name in SAMPLES] if "id" in header else SAMPLES
    rows = [[*(first + i for first in described), GENES[i], *row] for i, row in enumerate(COUNTS)]
    assert read(study, "m.tsv", [header + columns, *rows]).row_ids == GENES
    with pytest.raises(InputError, match="no values"):
        read(study, "m.tsv", [header + columns])


def test_rsem_with_credibility_intervals_is_one_sample(study):
    header = ["gene_id", "transcript_id(s)", "length", "effective_length", "expected_count", "TPM"]
    header += ["FPKM", "posterior_mean_count", "posterior_standard_deviation_of_count"]
    bounds = "ci_lower_bound", "ci_upper_bound", "coefficient_of_quartile_variation"
    header += ["pme_TPM", "pme_FPKM", *(f"{q}_{b}" for q in ("TPM", "FPKM") for b in bounds)]
    rows = [[g, "T1", 900, 750, n, *[3] * 12] for g, n in zip(GENES, COUNTS[:, 0], strict=True)]
    grid = read(study, "S1.genes.results", [header, *rows], scale="counts")
    assert (grid.columns, grid.values[:, 0].tolist()) == (["S1"], COUNTS[:, 0].tolist())


def test_h5ad_gives_the_layer_of_the_scale_and_raw_with_its_own_genes(study):
    with writing_h5ad():
        whole = anndata.AnnData(COUNTS.T + 1.0)
        whole.obs_names, whole.var_names = SAMPLES, GENES
        data = whole[:, :5].copy()
        data.raw, data.layers["counts"], data.X = whole, COUNTS.T[:, :5], np.log2(data.X)
        data.write_h5ad(study.folder / "a.h5ad")
    np.testing.assert_array_equal(read(study, "a.h5ad", scale="counts").values, COUNTS[:5])
    np.testing.assert_array_equal(read(study, "a.h5ad").values, np.log2(COUNTS[:5] + 1))
    raw = read(study, "a.h5ad", quantity="raw")
    assert (raw.row_ids, raw.values.tolist()) == (GENES, (COUNTS + 1).tolist())
