"""What `predict` makes of covariates, of one sample's quantification, and of damaged models."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.predict import predict
from farmpipe.core.cohort import Covariate
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import FORMAT, read_model, write_model
from tests.simulate import Simulation, cohort, trained
from tests.study import QUICK, TWO_GENES, Study

FORMAT_1 = Path(__file__).parents[1] / "deploy/format_1"
NEW = cohort(n=50, p=60, seed=1, covariates=2, **TWO_GENES)
AGE = NEW.data.covariates[0]


def scores(folder, model, expression, samples=(), **options):
    predict(model, expression, samples, folder / "scores.tsv", **options)
    return pd.read_csv(folder / "scores.tsv", sep="\t", index_col="sample")


def with_ages(folder, model, ages, genes=NEW.genes):
    samples = NEW.samples[: len(ages)]
    matrix = pd.DataFrame(NEW.data.expression[:, : len(ages)], genes, samples)
    matrix.to_csv(folder / "new.tsv", sep="\t", index_label="gene")
    table = pd.DataFrame({"sample": samples, "age": ages, "stage": "I"})
    table.to_csv(folder / "samples.tsv", sep="\t", index=False)
    return scores(folder, model, folder / "new.tsv", [folder / "samples.tsv"])


def model_of(folder, age_unit=1.0, **options):
    source = cohort(n=120, p=60, covariates=2, age_effect=1.0, **TWO_GENES, **options)
    source.data.covariates[0] *= age_unit
    write_model(folder / "model.parquet", "lasso", trained("lasso", source.data, **QUICK), source)
    return folder / "model.parquet"


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize(("trained_in", "given_in"), [(1, 365), (365, 1), (1, 12), (12, 1)])
def test_a_covariate_in_another_unit_is_refused(tmp_path, trained_in, given_in, count):
    with pytest.raises(InputError, match=r"covariate age .* unit of the training table"):
        with_ages(tmp_path, model_of(tmp_path, trained_in), given_in * AGE[:count])


@pytest.mark.parametrize("ages", [AGE + 25, AGE / 2, [18], [104]])
def test_older_and_younger_patients_are_scored(tmp_path, ages):
    assert with_ages(tmp_path, model_of(tmp_path), ages).score.notna().sum() == len(ages)


@pytest.mark.parametrize("unit", [1, 1 / 60])
def test_a_logged_covariate_is_judged_as_it_was_written(tmp_path, unit):
    """In a unit that puts the values around 1, their logs are around 0."""
    source = cohort(n=120, p=60, covariates=2, age_effect=1.0, **TWO_GENES)
    source.data.covariates[0] = np.log(unit * source.data.covariates[0])
    source.coding.covariates[0] = Covariate("age", transform="log")
    model = tmp_path / "model.parquet"
    write_model(model, "lasso", trained("lasso", source.data, **QUICK), source)
    assert with_ages(tmp_path, model, unit * np.full(12, 60.1)).score.notna().all()
    with pytest.raises(InputError, match=f": {720 * unit:g} in s1_0, where training had typically"):
        with_ages(tmp_path, model, [720 * unit])


def test_a_few_missing_covariates_are_named_and_many_are_refused(tmp_path, capsys):
    model, position = model_of(tmp_path), np.arange(50)
    table = with_ages(tmp_path, model, np.where(position == 3, np.nan, AGE))
    assert table.filled_covariates.dropna().to_dict() == {"s1_3": "age"}
    assert "age was filled with its training mean in 1 sample: s1_3" in capsys.readouterr().err
    with pytest.raises(InputError, match="age is missing in 45 of 50"):
        with_ages(tmp_path, model, np.where(position < 45, np.nan, AGE))


def test_a_model_of_format_1_says_that_it_cannot_check_a_covariates_unit(capsys):
    predict(FORMAT_1 / "model.parquet", FORMAT_1 / "expression.tsv", [FORMAT_1 / "samples.tsv"])
    assert "too old to check the unit of age" in capsys.readouterr().err


def test_selected_genes_that_became_dates_are_named_as_the_cause(tmp_path):
    model = model_of(tmp_path, names=("MARCH1", "SEPT2"))
    with pytest.raises(InputError, match=r"1-Mar, 2-Sep look like .* dates, and MARCH1, SEPT2"):
        with_ages(tmp_path, model, AGE, ["1-Mar", "2-Sep", *NEW.genes[2:]])


QUANTIFIERS = {
    "A.star_gene_counts.tsv": (
        "# gene-model: made up\ngene_id\tgene_name\tunstranded\tstranded_first\tstranded_second\t"
        "tpm_unstranded\tfpkm_unstranded\nN_unmapped\t\t9\t9\t9\t\t",
        "{gene}\tSYM\t{count}\t1\t2\t{tpm}\t3",
    ),
    "A/quant.sf": ("Name\tLength\tEffectiveLength\tTPM\tNumReads", "{gene}\t9\t8\t{tpm}\t{count}"),
    "A.genes.results": (
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM",
        "{gene}\tt1,t2\t9\t8\t{count}\t{tpm}\t3",
    ),
    "A/abundance.tsv": (
        "target_id\tlength\teff_length\test_counts\ttpm",
        "{gene}\t9\t8\t{count}\t{tpm}",
    ),
    "A_ReadsPerGene.out.tab": (
        "N_unmapped\t9\t9\t9\nN_multimapping\t8\t8\t8",
        "{gene}\t{count}\t1\t2",
    ),
}


@pytest.mark.parametrize("scale", ["counts", "linear"])
def test_a_quantifiers_file_is_one_sample_on_the_models_scale(tmp_path, scale):
    study = Study.of(tmp_path, simulation=Simulation(p=60, **TWO_GENES), data={"scale": scale})
    path = tmp_path / "expression.tsv"
    values = (2 ** pd.read_csv(path, sep="\t", index_col=0)).round()
    values.to_csv(path, sep="\t")
    source, model = study.load(), tmp_path / "model.parquet"
    write_model(model, "lasso", trained("lasso", source.data, **QUICK), source)
    expected = scores(tmp_path, model, path).score.iloc[0]
    (tmp_path / "A").mkdir()
    for name, (header, row) in QUANTIFIERS.items():
        right = "count" if scale == "counts" else "tpm"
        rows = [
            row.format(**{"gene": gene, "count": 5, "tpm": 5, right: value})
            for gene, value in values.iloc[:, 0].items()
        ]
        (tmp_path / name).write_text("\n".join([header, *rows]) + "\n")
        with pytest.raises(InputError, match="one sample from"):
            predict(model, tmp_path / name, scale="log")
        if right in row:
            found = scores(tmp_path, model, tmp_path / name).score.to_dict()
            assert found == {"A": pytest.approx(expected)}, name


def test_a_flipped_bit_in_a_model_changes_nothing_or_is_refused(tmp_path):
    path = model_of(tmp_path)
    intact, expected = path.read_bytes(), pickle.dumps(read_model(path))
    bits = np.random.default_rng(0).choice(8 * len(intact), 1500, replace=False).tolist()
    for key in f'"model_format": {FORMAT}'.encode(), b'"checksum"':
        start = intact.index(key)
        bits += range(8 * start, 8 * (start + len(key)))
    refused = 0
    for bit in bits:
        damaged = bytearray(intact)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            frozen = read_model(path)
        except InputError as error:
            assert "damaged" in str(error)
            refused += 1
        else:
            assert pickle.dumps(frozen) == expected
    assert refused > len(bits) / 4
