"""The exact jobs that each change reruns, and that the results are those of a clean run."""

import hashlib
import os
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import yaml

from farmpipe.config.keys import config_keys
from farmpipe.deploy.model_file import read_model
from farmpipe.runner.fingerprints import software_versions
from farmpipe.storage.parquet import read_tables
from tests.rules import graph_of, reruns
from tests.study import CONFIG, ROOT, Study, assert_same_results, jobs_in


def fits(*jobs):
    return {f"fit/{job}" for job in jobs}


def splits(*jobs, batch="0-4"):
    return {f"evaluate_splits/{job}/{batch}" for job in jobs}


def training(*jobs):
    return fits(*jobs) | splits(*jobs) | GATHERING | {"validate/other"}


def refitted(name):
    return splits(name) | GATHERING | {"validate/other", f"refit_compared/other/{name}"}


def compared(name):
    return refitted(name) | {f"match_compared/{name}"}


LISTED = {"name": "known", "genes": ["g0", "SYM1"]}
TREE = "sklearn.tree.DecisionTreeClassifier"
PATHS = ("farmselect", "lasso")
JOBS = (*PATHS, "map", "references")
RANDOM = "random_genes"
GATHERING = {"aggregate", "report", "publish"}
VALIDATING = {"validate/other", "report", "publish"}
VALIDATION = VALIDATING | {"load_validation/other"}
ANNOTATION = GATHERING | VALIDATION | {"load_annotation", "associate"}
GENE_SETS = {"relate_gene_sets", "report", "publish"}
FROZEN = (*PATHS, "map", "baseline", "clinical", "factors_only")
CUTOFFS = GATHERING | VALIDATING | {f"choose_cutoffs/{method}" for method in FROZEN}
CLINICAL = fits("clinical")
SINGLE_GENES = {"associate", "weigh_genes"}
FACTORS = training("farmselect", "map", "references") | {"estimate_factors", *SINGLE_GENES}
TRAINING = training(*JOBS) | CLINICAL
EVERYTHING = TRAINING | FACTORS | ANNOTATION | {"load", "standardize/plain", RANDOM}

READING = {"id": "sample", "scale": "log", "quantity": "signal", "genes_in": "rows"}
FILE = {"path": "data/moved.tsv", "sheet": "Sheet2", "encoding": "cp1252", "decimal": ","}
FILE |= {"delimiter": "comma", "header": 2, "id": "name", "date_order": "dmy", "unpack": False}
MATRIX_FILE = FILE | {"first_gene": "g0", "last_gene": "g9"}
MATRIX_FILE |= {"long.sample": "Sample", "long.gene": "Target", "long.value": "Cq"}
ANNOTATION_FILE = FILE | {"symbol": "symbol"}
SHARED_GENES = {
    **{f"among.{key}": {"among": FILE} for key in FILE},
    **{
        f"shared_with.{key}": {"shared_with": FILE | {"quantity": "signal", "genes_in": "rows"}}
        for key in (*FILE, "quantity", "genes_in")
    },
    **{
        f"shared_with.annotation.{key}": {"shared_with": FILE | {"annotation": ANNOTATION_FILE}}
        for key in ANNOTATION_FILE
    },
}
OUTCOME = {
    "column": "relapse",
    "positive": "1",
    "negative": "0",
    "missing": 999,
    "unit": "years",
    "horizon": 2,
    "censoring_weights": False,
}
MAP = {
    "prior": "binomial",
    "search": "ssvs",
    "q": 0.25,
    "xi": 0.01,
    "g": 50,
    "variance": 1.0,
    "steps": 500,
}
SURVIVAL = {"outcome.type": "survival", "validation.outcome.type": "survival"}
DATES = {"from": "diagnosed", "to": "last_seen"}
LEVEL = {"type": "continuous", "column": "level"}
SITES = {"type": "multiclass", "column": "scanner"}
CONTINUOUS = {"outcome": LEVEL, "validation.outcome": LEVEL}


def cases(section, values, jobs):
    return {
        f"{section}.{key}": ({f"{section}.{key}": value}, jobs) for key, value in values.items()
    }


CASES = {
    **cases("data", READING | {"simulated": False}, EVERYTHING),
    "technical": ({"technical": "scanner"}, EVERYTHING),
    "not_replicates": ({"not_replicates": "all"}, EVERYTHING),
    "keep_samples": ({"keep_samples": ["s1_1"]}, EVERYTHING),
    "covariates.transform": ({"covariates.transform": "log"}, EVERYTHING),
    "data.subset.pattern": ({"data.subset.site.pattern": "A"}, EVERYTHING),
    **cases("data.expression", MATRIX_FILE, EVERYTHING),
    **cases("data.samples", FILE, EVERYTHING),
    **{
        f"data.genes.{key}": ({"data.genes": {"path": "data/genes.txt", key: value}}, EVERYTHING)
        for key, value in FILE.items()
    },
    **{
        f"data.genes.{key}": ({"data.genes": {"shared_with": "data/other.tsv"} | keys}, EVERYTHING)
        for key, keys in SHARED_GENES.items()
    },
    **cases("data.annotation", ANNOTATION_FILE, ANNOTATION),
    **{
        f"validation.annotation.{key}": (
            {"validation.annotation": {"path": "data/annotation.tsv", key: value}},
            VALIDATION,
        )
        for key, value in ANNOTATION_FILE.items()
    },
    **cases("data", {"name": "first", "unrelated_ids": True}, {"report", "publish"}),
    **cases("data.outcome", OUTCOME, EVERYTHING),
    "data.outcome.horizon": ({"outcome.horizon": 2, "data.outcome.horizon": 2}, EVERYTHING),
    **{f"data.outcome.time.{key}": ({"data.outcome.time": DATES}, EVERYTHING) for key in DATES},
    "data.outcome.transform": (CONTINUOUS | {"data.outcome.transform": "log"}, EVERYTHING),
    "data.outcome.type": (SURVIVAL | {"data.outcome.type": "survival"}, EVERYTHING),
    **cases("outcome", OUTCOME, EVERYTHING),
    **{f"outcome.time.{key}": ({"outcome.time": DATES}, EVERYTHING) for key in DATES},
    "outcome.transform": (CONTINUOUS | {"outcome": LEVEL | {"transform": "log"}}, EVERYTHING),
    "outcome.type": (SURVIVAL, EVERYTHING),
    **{
        f"{section}.classes": (
            {
                "outcome": SITES,
                "validation.outcome": SITES,
                section: SITES | {"classes": [3, 2, 1]},
            },
            EVERYTHING,
        )
        for section in ("outcome", "data.outcome", "validation.outcome")
    },
    **cases("covariates", {"column": "sex", "type": "numeric", "reference": "M"}, EVERYTHING),
    **cases("group", {"column": "site", "pattern": r"\d{2}"}, EVERYTHING),
    "batch": ({"batch": "scanner"}, EVERYTHING),
    **cases("validation", READING | {"simulated": True, "unrelated_ids": True}, VALIDATION),
    "validation.subset.pattern": ({"validation.subset.site.pattern": "A"}, VALIDATION),
    **cases("validation.expression", MATRIX_FILE, VALIDATION),
    **cases("validation.samples", FILE, VALIDATION),
    **cases("validation.outcome", OUTCOME, VALIDATION),
    **{
        f"validation.outcome.time.{key}": ({"validation.outcome.time": DATES}, VALIDATION)
        for key in DATES
    },
    "validation.outcome.transform": (
        CONTINUOUS | {"validation.outcome": LEVEL | {"transform": "log"}},
        EVERYTHING,
    ),
    "validation.outcome.type": (SURVIVAL, EVERYTHING),
    **cases("validation", {"standardize": "cohort"}, VALIDATING),
    **cases("validation", {"name": "b"}, {"load_validation/b", "validate/b", "report", "publish"}),
    **cases("factors", {"number": 2, "max": 5}, FACTORS),
    **cases("factors", {"robust": True}, FACTORS | {"standardize/robust"}),
    "methods": ({"methods": [*CONFIG["methods"], "scad"]}, training("scad")),
    **cases("farmselect", {"penalty": "mcp"}, training("farmselect")),
    **cases("map", MAP, training("map")),
    **cases("panel", {"sum_to_zero": False}, {"report", "publish"}),
    **{
        f"panel.{name}.{key}": (
            {f"panel.{name}": {"path": "data/genes.txt", key: value}},
            {"report", "publish"},
        )
        for name in ("include", "exclude", "candidates")
        for key, value in FILE.items()
    },
    **cases("decision", {"sensitivity": 0.9, "specificity": 0.9}, TRAINING | CUTOFFS),
    **cases("decision", {"risk": 0.2}, CUTOFFS),
    **cases("panel", {"size": 5}, GATHERING | VALIDATING | {RANDOM}),
    **{
        f"gene_sets.{key}": ({"gene_sets": {"path": "data/sets.gmt", key: value}}, GENE_SETS)
        for key, value in FILE.items()
    },
    "compare.name": ({"compare": [LISTED]}, compared("known")),
    "compare.estimator": ({"compare": [{"name": "tree", "estimator": TREE}]}, refitted("tree")),
    "compare.params": (
        {"compare": [LISTED | {"estimator": TREE, "params": {"max_depth": 2}}]},
        compared("known"),
    ),
    **{
        f"compare.genes.{key}": (
            {"compare": [LISTED | {"genes": {"path": "data/genes.txt", key: value}}]},
            compared("known"),
        )
        for key, value in FILE.items()
    },
    "compare.score": ({"compare": [LISTED | {"score": "mean"}]}, compared("known")),
    "compare.direction": ({"compare": [LISTED | {"direction": "down"}]}, compared("known")),
    **{
        f"compare.sets.{key}": (
            {"compare": [{"name": "known", "sets": {"path": "data/sets.gmt", key: value}}]},
            compared("known"),
        )
        for key, value in FILE.items()
    },
    "subgroups": ({"subgroups": ["sex"]}, GATHERING),
    **cases("tuning", {"folds": 5}, training(*PATHS)),
    "primary": ({"primary": "lasso"}, GATHERING | VALIDATING),
    **cases("evaluation", {"splits": 6}, splits(*JOBS, batch="0-6") | GATHERING | {RANDOM}),
    **cases(
        "evaluation", {"test_size": 20, "stratify": False}, splits(*JOBS) | GATHERING | {RANDOM}
    ),
    **cases("evaluation", {"first": 3}, training(*PATHS)),
    "seed": ({"seed": 2}, training(*PATHS, "map") | splits("references") | {RANDOM, "weigh_genes"}),
    "evidence.fdr": ({"evidence.fdr": 0.2}, {"report", "publish"}),
}


def test_every_config_key_has_a_case():
    """Those of several outcomes have theirs in test_outcomes.py."""
    keys = [key for key in config_keys() if "outcomes" not in key.split(".")]
    assert set(CASES) == {key for key in keys if not any(k.startswith(f"{key}.") for k in keys)}


def test_a_clean_run_is_every_job_and_records_its_provenance(finished):
    assert jobs_in(finished.messages()) == EVERYTHING
    page = (finished.results / "report.html").read_text()
    for file in (finished.folder / "data").glob("*.tsv"):
        assert hashlib.sha256(file.read_bytes()).hexdigest() in page
    for recorded in (*software_versions().values(), "seed: 1", "folds: 4"):
        assert recorded in page


@pytest.fixture(scope="module")
def only_planned(finished, tmp_path_factory):
    """One copy of the study, for the cases that change only its config and run no job."""
    return finished.copy(tmp_path_factory.mktemp("planned") / "study")


@pytest.fixture(scope="module")
def first_jobs(finished):
    return graph_of(finished.folder)


@contextmanager
def rerunning(study, jobs):
    """Check that the changes made within give new params to these jobs, and to no other."""
    before = graph_of(study.folder)
    yield
    assert reruns(before, graph_of(study.folder)) == jobs


def with_case(study, finished, key):
    study.write_config(finished.config)
    for changed, value in CASES[key][0].items():
        study.set(changed, value)
    return study


@pytest.mark.parametrize("key", CASES)
def test_a_key_changes_the_params_of_exactly_the_jobs_that_read_it(
    only_planned, finished, first_jobs, key
):
    study = with_case(only_planned, finished, key)
    assert reruns(first_jobs, graph_of(study.folder)) == CASES[key][1]


@pytest.mark.parametrize("key", {frozenset(jobs): key for key, (_, jobs) in CASES.items()}.values())
def test_snakemake_reruns_those_jobs_for_one_key_of_each_kind(only_planned, finished, key):
    assert with_case(only_planned, finished, key).planned() == CASES[key][1]


@pytest.mark.parametrize(
    ("entry", "change", "subjects_jobs"),
    [
        (LISTED, {"direction": "down"}, {RANDOM, "fit/known"}),
        (LISTED, {"genes": ["g0", "g2"]}, {RANDOM, "fit/known"}),
        # A mean of z-scores within a cohort has no model to freeze.
        (LISTED, {"score": "mean"}, {RANDOM}),
        ({"name": "known", "sets": "data/sets.gmt"}, {"sets": "data/moved.gmt"}, {RANDOM}),
    ],
)
def test_an_edited_signature_reruns_its_row_and_more_if_it_is_the_subject(
    only_planned, finished, entry, change, subjects_jobs
):
    def rerun_with(**keys):
        graphs = []
        for each in entry, entry | change:
            only_planned.write_config(finished.config | keys | {"compare": [each]})
            graphs.append(graph_of(only_planned.folder))
        return reruns(*graphs)

    assert rerun_with() == compared("known")
    assert rerun_with(primary="known") == compared("known") | subjects_jobs


def test_comments_order_and_spelt_out_defaults_rerun_nothing(study):
    config = study.config | {"seed": "01", "factors": {"robust": "no"}}
    study.config_file.write_text("# A comment\n" + yaml.safe_dump(config, sort_keys=True))
    assert study.planned() == set()


def test_the_order_of_methods_reruns_only_what_lists_them(study):
    study.set("methods", CONFIG["methods"][::-1])
    assert study.planned() == GATHERING | VALIDATING


def test_touched_and_copied_inputs_rerun_nothing(study):
    data = study.folder / "data"
    shutil.copytree(data.rename(study.folder / "old"), data, copy_function=shutil.copy)
    # Snakemake's own checksums would hide the fault for files as small as these.
    assert study.planned("--max-checksum-file-size", "0") == set()


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("expression {1}.tsv", EVERYTHING),
        ("échantillons.tsv", EVERYTHING),
        ("annotation.tsv", ANNOTATION),
        ("other.tsv", VALIDATION),
        ("other_samples.tsv", VALIDATION),
    ],
)
def test_new_content_of_the_same_size_with_an_older_timestamp_reruns(study, file, jobs):
    path = study.folder / "data" / file
    path.write_bytes(path.read_bytes().replace(b"1", b"2", 1))
    os.utime(path, (1e9, 1e9))
    assert study.planned() == jobs


def test_a_file_named_from_the_home_folder_is_tracked_too(study, monkeypatch):
    monkeypatch.setenv("HOME", str(study.folder))
    study.set("data.annotation", "~/data/annotation.tsv")
    target = "results/intermediate/annotation.parquet"
    assert study.run(target) == {"load_annotation"}
    (study.folder / "data/annotation.tsv").write_text("probe\tsymbol\ng0\tNEW\n")
    assert study.run(target) == {"load_annotation"}


def test_an_annotation_that_decides_the_listed_genes_is_a_training_file(study):
    study.set("data.genes", ["SYM0", "SYM1", "g2"])
    assert study.run("load") == {"load"}
    assert study.planned("load") == set()
    (study.folder / "data/annotation.tsv").write_text("probe\tsymbol\ng3\tSYM0\n")
    assert study.planned("load") == {"load"}


def write_set(study, name):
    return study.write("data/sets.gmt", "\t".join([name, "na", *(f"SYM{k}" for k in range(12))]))


def test_gene_sets_rerun_alone_and_leave_with_their_key(study, finished):
    with rerunning(study, GENE_SETS):
        study.set("gene_sets", write_set(study, "FIRST"))
    with rerunning(study, GENE_SETS):
        os.utime(study.folder / write_set(study, "OTHER"), (1e9, 1e9))
    with rerunning(study, {"report", "publish"}):
        study.write_config(finished.config)


def test_the_optional_rules_run_and_then_have_nothing_to_do(study):
    study.set("methods", ["panel"])
    study.set("panel", {"include": study.write("data/wanted.txt", "SYM7\n")})
    study.set("decision", {"sensitivity": 0.9})
    study.set("gene_sets", write_set(study, "FIRST"))
    weighted = {"name": "v1.0", "genes": study.write("weights.csv", "SYM0,1\ng1,-1\n")}
    study.set("compare", [weighted, {"name": "tree", "estimator": TREE}])
    optional = compared("v1.0") | refitted("tree") | GENE_SETS
    optional |= {"load_gene_lists", "choose_cutoffs/panel"}
    assert optional <= study.run()
    panel = read_model(study.results / "models/panel.parquet")
    assert "g7" in panel.genes and panel.model.cutoff.wanted == 0.9
    assert set(study.table("gene_sets")["set"]) == {"FIRST"}
    tables = ("panel", "substitutes", "compare", "validation/other/compare")
    assert {f"tables/{name}.tsv" for name in tables} <= set(study.published())
    assert study.planned() == set()


def test_results_without_snakemakes_records_are_not_trusted(study):
    shutil.rmtree(study.folder / ".snakemake")
    assert study.planned() == EVERYTHING


@pytest.mark.parametrize("result", ["models/lasso.parquet", "report.html", "tables/summary.tsv"])
def test_a_deleted_result_is_copied_again(study, result):
    (study.results / result).rename(study.folder / "moved")
    assert study.planned() == {"publish"}
    assert study.run(f"results/{result}") == {"publish"}
    assert (study.results / result).read_bytes() == (study.folder / "moved").read_bytes()
    assert study.planned() == set()


@pytest.fixture
def reinstalled(tmp_path):
    """A copy of the package with new timestamps."""
    options = {"copy_function": shutil.copy, "ignore": shutil.ignore_patterns("__pycache__")}
    return shutil.copytree(ROOT / "farmpipe", tmp_path / "site/farmpipe", **options)


@pytest.mark.parametrize(
    ("edited", "jobs"),
    [
        (["cli.py", "commands/progress.py", "estimators/map.py", "examples/simulated.py"], set()),
        (["report/templates/style.css"], {"report", "publish"}),
        (
            ["evaluation/measures/metrics.py", "evaluation/judge/judgement.py"],
            GATHERING | VALIDATING,
        ),
        (["evaluation/splits.py"], splits(*JOBS) | GATHERING | VALIDATING | {RANDOM}),
        (["inference/association.py"], SINGLE_GENES | {"report", "publish"}),
        (["core/outcomes.py"], EVERYTHING),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_an_edit_reruns_the_jobs_that_run_the_code(finished, first_jobs, reinstalled, edited, jobs):
    for name in edited:
        with (reinstalled / name).open("a") as file:
            file.write("\n")
    assert reruns(first_jobs, graph_of(finished.folder, package=reinstalled)) == jobs


def test_installing_the_same_code_again_reruns_nothing(study, reinstalled, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{reinstalled.parent}{os.pathsep}{ROOT}")
    planned = study.attempt("--dry-run")
    assert planned.returncode == 0, planned.stderr
    assert f"Snakefile: {reinstalled}" in planned.stdout and jobs_in(planned.stdout) == set()


def test_the_arithmetic_of_an_older_processor_stays_within_the_stated_tolerance(
    study, finished, monkeypatch
):
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    table = "results/intermediate/published/aggregate/tables/predictions.parquet"
    shutil.rmtree(study.folder / ".snakemake/log")
    assert study.attempt("aggregate", "--forcerun", "evaluate_splits").returncode == 0
    assert jobs_in(study.messages()) == splits(*JOBS) | {"aggregate"}
    older, native = (pd.read_parquet(each.folder / table) for each in (study, finished))
    pd.testing.assert_frame_equal(older, native, rtol=0, atol=1e-3)


def test_a_split_does_not_depend_on_its_batch(study):
    folder = "results/intermediate/splits/farmselect"
    study.run(f"{folder}/3-4.parquet")
    alone, last = (read_tables(study.folder / folder / f"{n}.parquet")[0] for n in ("3-4", "0-4"))
    assert alone
    for name, table in alone.items():
        for column, values in table.items():
            np.testing.assert_array_equal(values, last[name][column][last[name]["split"] == 3])


def test_what_leaves_the_config_leaves_the_results_and_returns_without_a_fit(study, finished):
    users_file = study.results / "tables/validation/other/notes.tsv"
    users_figure = study.results / "figures/mine.svg"
    users_file.write_text("mine")
    users_figure.write_text("mine")
    study.set("validation", [])
    study.set("methods", ["map"])
    assert study.run() == GATHERING
    assert "models/lasso.parquet" not in study.published()
    assert list(users_file.parent.iterdir()) == [users_file]
    assert users_figure.exists() and "figures/cv_lasso.svg" not in study.published()

    users_file.unlink()
    users_figure.unlink()
    study.write_config(finished.config)
    assert study.run() == GATHERING
    assert_same_results(study, finished)


def test_a_smaller_panel_reruns_it_and_the_random_genes(study):
    study.set("methods", ["panel", "farmselect"])
    with rerunning(study, training("panel") | {"load_gene_lists", RANDOM}):
        study.set("panel.size", 5)


def test_another_cut_off_refits_nothing(study, finished):
    study.set("decision", {"sensitivity": 0.9})
    with rerunning(study, CUTOFFS):
        study.set("decision", {"specificity": 0.8})
    with rerunning(study, TRAINING):
        study.write_config(finished.config)


def test_changing_a_compared_row_reruns_only_that_row(study, monkeypatch):
    monkeypatch.syspath_prepend(study.folder)
    study.write("mine.py", "from trees import Tree\n")
    study.write("trees.py", "from sklearn.tree import DecisionTreeClassifier as Tree\n")
    rows = [
        {"name": "v1.0", "genes": study.write("weights.csv", "SYM0,1\ng1,-1\n")},
        {"name": "tree", "estimator": "mine.Tree"},
    ]
    with rerunning(study, compared("v1.0") | refitted("tree")):
        study.set("compare", rows)
    with rerunning(study, compared("v1.0")):
        study.write("weights.csv", "SYM0,1\ng1,-2\n")
    with rerunning(study, refitted("tree")):
        study.write("trees.py", "from sklearn.tree import ExtraTreeClassifier as Tree\n")


def test_a_method_that_returns_is_not_fitted_again(study, finished):
    study.set("methods", ["map"])
    study.run()
    study.write_config(finished.config)
    assert study.run() == GATHERING | VALIDATING
    assert_same_results(study, finished)


def test_more_splits_keep_the_full_batches_and_give_the_results_of_a_clean_run(study, tmp_path):
    study.set("validation", [])
    study.set("methods", ["lasso"])
    study.set("evaluation.splits", 51)
    batches = splits("lasso", "references", batch="0-50")
    again = GATHERING | {RANDOM}
    assert study.run() == batches | splits("lasso", "references", batch="50-51") | again

    clean = Study.new(tmp_path / "clean", study.config)
    clean.run()
    assert_same_results(study, clean)

    study.set("evaluation.splits", 53)
    assert study.planned() == splits("lasso", "references", batch="50-53") | again


def test_no_splits_leave_no_held_out_table_and_refit_nothing(study, finished):
    study.set("evaluation.splits", 0)
    assert study.run() == GATHERING
    before, now = finished.published(), study.published()
    gone = {name for name in before.keys() - now.keys() if name.startswith("tables/")}
    held_out = ("summary.tsv", "differences.tsv", "by_size.tsv", "effects.tsv")
    of_page = {name for name in gone if name.startswith("tables/report/")}
    assert gone - of_page == {f"tables/{name}" for name in (*held_out, "predictions.parquet")}
    assert "tables/report/performance.tsv" in of_page
    assert all(now[name] == before[name] for name in before if name.startswith("models/"))
    study.set("evaluation.splits", 6)
    assert study.planned() == splits(*JOBS, batch="0-6") | GATHERING | {RANDOM}


def test_a_gene_list_and_its_content_rerun_the_panel_alone(study):
    panel = fits("panel") | splits("panel") | GATHERING | {"load_gene_lists"}
    study.set("validation", [])
    with rerunning(study, panel):
        study.set("methods", [*CONFIG["methods"], "panel"])
        study.set("panel", {"include": study.write("data/wanted.txt", "SYM7\n")})
    with rerunning(study, panel):
        study.write("data/wanted.txt", "SYM8\n")
    with rerunning(study, panel):
        study.set("panel", {})
    with rerunning(study, panel | {"load_annotation", "associate"}):
        study.write("data/annotation.tsv", "probe\tsymbol\ng0\tNEW\n")
