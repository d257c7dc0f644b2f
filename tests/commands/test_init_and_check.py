"""`farmpipe init`, `farmpipe check` and the examples."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from farmpipe import examples
from farmpipe.cohorts.loading import load_cohort
from farmpipe.commands.check import check
from farmpipe.commands.init import init
from farmpipe.commands.predict import predict
from farmpipe.config import CONFIG_FILE
from farmpipe.config.reading import read_config, validate_config
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Binary
from farmpipe.examples.simulated import simulate
from tests.small_tables import AGES, VALUES, as_text, matrix_rows
from tests.study import Study

CHECKOUT = Path(__file__).parents[2]


def test_the_leukemia_example_keeps_the_b_lineage_and_its_notice(tmp_path, capsys):
    init(tmp_path, None, None, [])
    check(tmp_path)
    printed = capsys.readouterr().out
    assert re.search(r"128 +Samples.*-33 +BT is not.*-16 +mol.biol.* 79 +Samples", printed, re.S)
    assert "BCR/ABL (37 samples)" in printed
    assert "Xiaochun Li" in (tmp_path / "data/NOTICE").read_text()
    assert "Artistic License 2.0" in (tmp_path / "data/LICENSE").read_text()


def test_the_checkout_is_the_leukemia_example():
    config = (CHECKOUT / CONFIG_FILE).read_text()
    assert config.replace("config/example", "data") == examples.config_text("leukemia")
    assert all((CHECKOUT / file).is_file() for file in read_config(CHECKOUT).data.files())


def test_the_commented_options_are_valid_and_show_the_defaults():
    text = examples.config_text("leukemia")
    uncommented = re.sub(r"^# (?=\w+:( |$)|  -)", "", text, flags=re.M)
    configs = [validate_config(yaml.safe_load(each)) for each in (text, uncommented)]
    plain, full = (each.model_dump() | {"primary": each.primary_method} for each in configs)
    without_default = {"covariates", "group", "batch", "validation"}
    without_default |= {"decision", "compare", "gene_sets"}
    assert {key for key in full if full[key] != plain[key]} == without_default


def test_the_simulated_example_runs_200_46_and_is_checked_without_heavy_imports(tmp_path):
    init(tmp_path, "simulated", None, [])
    command = [sys.executable, "-X", "importtime", "-c", "import farmpipe.cli as c; c.main()"]
    run = subprocess.run([*command, "check", tmp_path], capture_output=True, text=True, check=True)
    for fact in ("(simulated data)", "10,707", "1 (56 samples)", "200 training and 46 test"):
        assert fact in run.stdout
    assert not re.search(r"\| +(pandas|numba|scipy|sklearn|snakemake)$", run.stderr, re.M)


def test_the_simulated_cohort_has_four_strong_factors():
    expression = simulate().expression.astype(float)
    centred = expression - expression.mean(axis=1, keepdims=True)
    scaled = centred / centred.std(axis=1, keepdims=True)
    eigenvalues = np.linalg.eigvalsh(scaled.T @ scaled)[::-1]
    assert np.argmax(eigenvalues[:15] / eigenvalues[1:16]) + 1 == 4
    assert eigenvalues[:10].sum() > 0.5 * eigenvalues.sum()


def test_the_generator_follows_its_shape_and_its_seed():
    first, again, other = (simulate(50, 80, 20, seed) for seed in (3, 3, 4))
    assert (first.expression.shape, first.outcome.sum()) == ((80, 50), 20)
    np.testing.assert_array_equal(first.expression, again.expression)
    assert not np.array_equal(first.expression, other.expression)


def test_the_neuroblastoma_example_keeps_one_array_a_patient(tmp_path):
    init(tmp_path, "neuroblastoma", None, [])
    fates = [[300, "relapse of disease"], [2000, "death from disease"], [500, "no event"]]
    fates = [*fates, [1500, "no event"]] * 3
    arrays = {f"NB{i:03d} Hyb{dye}": fates[i] for i in range(12) for dye in (1, 2)}
    factors = [f"Factor Value [{name}]" for name in ("EventFreeSurvival", "ClinicalInformation")]
    sheet = [["Source Name", "Hybridization Name", *factors]]
    sheet += [[array[:5], array, *fate] for array, fate in arrays.items()]
    (tmp_path / "data/E-TABM-38.sdrf.txt").write_text(as_text(sheet))
    header, *rows = matrix_rows(np.hstack([VALUES, -VALUES]), samples=list(arrays))
    with zipfile.ZipFile(tmp_path / "data/E-TABM-38.processed.1.zip", "w") as archive:
        archive.writestr("m.txt", as_text([header, ["Reporter REF", *["ratio"] * 24], *rows]))
    cohort = Study(tmp_path).load()
    assert all(sample.endswith("Hyb1") for sample in cohort.samples)
    assert cohort.data.outcome.value.tolist() == [1, 0, 0] * 3
    assert type(cohort.data.outcome) is Binary


@pytest.mark.parametrize("existing", [CONFIG_FILE, "data/samples.tsv"])
def test_init_never_overwrites(tmp_path, existing):
    (tmp_path / existing).parent.mkdir()
    (tmp_path / existing).write_text("mine")
    with pytest.raises(InputError, match="never overwrites"):
        init(tmp_path, "leukemia", None, [])
    assert [path.read_text() for path in tmp_path.glob("*/*")] == ["mine"]


def test_init_lists_possible_outcomes_and_writes_a_config_that_lacks_only_the_choice(study, capsys):
    study.describe(age=AGES, **{"état: #1": ["a\nseed: 2", "b"] * 6})
    matrix = study.folder / study.write("données #1: $x.tsv", matrix_rows(100 * VALUES))
    folder = study.folder / "new study"
    init(folder, None, matrix, [study.folder / "samples.tsv"])
    printed = capsys.readouterr().out
    assert "y: 0 (6), 1 (6)" in printed
    assert "age: numbers from 30.5 to 63.5" in printed
    with pytest.raises(InputError, match=r"outcome\.column"):
        check(folder)
    config = folder / CONFIG_FILE
    config.write_text(config.read_text().replace("  column: ", "  column: y "))
    settings = read_config(folder)
    assert (settings.data.scale, settings.seed) == ("linear", 1)
    assert len(load_cohort(settings.cohort_settings(), folder)[0].data) == 12


def test_init_writes_the_config_in_which_a_fault_can_be_settled(study):
    study.config_file.unlink()
    study.write("samples.tsv", "sample\ty\nS1\tKöln\n".encode("utf-16-le"))
    with pytest.raises(InputError, match=r"(?s)encoding.*Wrote"):
        init(study.folder, None, study.folder / "matrix.tsv", [study.folder / "samples.tsv"])
    assert 'samples: ["samples.tsv"]' in (study.folder / CONFIG_FILE).read_text()


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"outcome": {"column": "age"}}, r"outcome\.type to continuous"),
        ({"outcome": {"time": "age"}}, "type: survival"),
        ({"outcome": {"type": "survival", "time": "y"}}, "must differ"),
        ({"covariates": "age, sex"}, r"a list, as in \[a, b\]"),
    ],
)
def test_a_beginners_config_gets_its_remedy(study, keys, remedy):
    with pytest.raises(InputError, match=remedy):
        study.load(**keys)


def test_a_file_in_place_of_the_study_is_explained(study):
    with pytest.raises(InputError, match="Name the study's folder"):
        check(study.folder / "matrix.tsv")


@pytest.mark.parametrize("name", ["scores.csv", "scores.XLSX"])
def test_scores_are_not_written_under_another_formats_name(tmp_path, name):
    with pytest.raises(InputError, match=r"in \.tsv"):
        predict(tmp_path / "model.parquet", tmp_path / "new.tsv", output=tmp_path / name)
