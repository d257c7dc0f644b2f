"""The ways to start the workflow, and what the command prints."""

import csv
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml

from farmpipe.config.reading import validate_config
from farmpipe.runner.plan import Plan
from tests.workflow.study import CONFIG, FARMPIPE, ROOT, Study, jobs_in


def test_a_run_with_nothing_to_do_prints_the_summary_and_the_reports_path(study):
    printed = study.attempt().stdout
    with (study.results / "tables/summary.tsv").open(encoding="utf-8-sig") as file:
        lasso = next(
            row for row in csv.DictReader(file, delimiter="\t") if row["method"] == "lasso"
        )
    (line,) = (line for line in printed.splitlines() if "Lasso" in line)
    assert f"{float(lasso['auc']):.3f} ({float(lasso['auc_low']):.3f}," in line
    assert printed.startswith("Nothing to do") and "4 test splits, simulated data" in printed
    assert printed.endswith(f"Report: {study.results / 'report.html'}\n")


def test_a_terminal_shows_a_progress_bar(study):
    (study.results / "models/lasso.parquet").unlink()
    screen, terminal = pty.openpty()
    command = [*FARMPIPE, "run", study.folder]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert "━" in shown.decode() and "3/3" in shown.decode() and "Report: " in shown.decode()


def test_an_unknown_option_gets_one_line(study):
    assert study.attempt("--corse", "2").stderr.splitlines() == [
        "Error: Snakemake stopped: unrecognized arguments: --corse"
    ]


def test_a_second_folder_is_refused(study):
    assert "Give the study's folder first" in study.attempt("--directory", "other").stderr


def test_options_of_snakemake_change_the_config_with_values_as_typed(study):
    (study.folder / "extra.yaml").write_text("seed: 010")
    study.set("seed", 10)
    expected = study.planned()
    study.set("seed", 1)
    assert study.planned("--config", "seed=10") == expected != set()
    assert study.planned("--configfile", "extra.yaml") == expected
    assert "'seed': 10" in (study.folder / "dry-run.txt").read_text()


def test_the_root_snakefile_plans_the_same_jobs(finished, tmp_path):
    study = Study.new(tmp_path / "study")
    assert study.planned(snakefile=ROOT / "Snakefile") == jobs_in(finished.messages())
    assert "profiles/default" in (study.folder / "dry-run.txt").read_text()


def test_another_workflow_can_feed_ours_as_a_module(finished, tmp_path):
    study = Study.new(tmp_path / "study")
    (study.folder / "data/genes.txt").rename(study.folder / "upstream.txt")
    (study.folder / "Snakefile").write_text(f"""
from farmpipe.config.reading import read_yaml

module signature:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: read_yaml("config/config.yaml")
    prefix: "signature"

use rule * from signature as signature_*

rule choose_genes:
    input: "upstream.txt"
    output: "data/genes.txt"
    shell: "cp {{input}} {{output}}"
""")
    assert study.planned(snakefile="Snakefile") == jobs_in(finished.messages())
    model = "results/models/lasso.parquet"
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--quiet", "all", "--"]
    subprocess.run([*command, f"signature/{model}"], cwd=study.folder, check=True)
    assert (study.folder / "signature" / model).read_bytes() == (
        finished.folder / model
    ).read_bytes()


def test_planning_imports_no_numerical_library():
    script = (
        "import sys, farmpipe.cli, farmpipe.commands.run;"
        "import farmpipe.runner.hooks;"
        "assert not {'numpy', 'pyarrow', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("file_mb", "size"), [(10, 100), (240, 10), (5000, 1)])
def test_larger_files_get_smaller_batches_that_more_splits_leave_alone(file_mb, size):
    def batches(splits):
        plan = Plan.of(validate_config(CONFIG | {"evaluation": {"splits": splits}}))
        planned = Plan(**vars(plan) | {"file_mb": file_mb}).batches()
        return [(batch["start"], batch["stop"]) for batch in planned if batch["job"] == "lasso"]

    few, many = batches(105), batches(230)
    assert few[0] == (0, size)
    assert few[:-1] == many[: len(few) - 1]
    assert [split for batch in many for split in range(*batch)] == list(range(230))


def test_the_layout_meets_the_rules_of_the_workflow_catalog():
    readme = (ROOT / "README.md").read_text(encoding="utf-8").lower()
    assert "snakemake" in readme and "workflow" in readme
    assert (ROOT / "workflow/Snakefile").is_file() and (ROOT / "config/README.md").is_file()
    catalog = yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_bytes())
    assert catalog["usage"]["software-stack-deployment"]["conda"] is True
