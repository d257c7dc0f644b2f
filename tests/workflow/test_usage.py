"""The ways to start the workflow, and what the command prints."""

import csv
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from farmpipe.commands.run import run
from farmpipe.config.reading import validate_config
from farmpipe.core.errors import InputError
from farmpipe.runner.plan import Plan
from tests.study import CONFIG, FARMPIPE, ROOT, Study, assert_same_results, jobs_in
from tests.workflow.forks import dry_run, snakemake

SNAKEFILE = ["--snakefile", ROOT / "workflow/Snakefile"]
MODEL = "results/models/lasso.parquet"
LOGGER = """
import sys
from snakemake_interface_logger_plugins.base import LogHandlerBase

class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def emit(self, record):
        print("mine saw", getattr(record, "event", None), file=sys.stderr)
"""


def test_a_run_with_nothing_to_do_prints_the_summary_and_the_reports_path(study):
    printed = study.attempt().stdout
    with (study.results / "tables/summary.tsv").open(encoding="utf-8-sig") as file:
        lasso = next(
            row for row in csv.DictReader(file, delimiter="\t") if row["method"] == "lasso"
        )
    (line,) = (line for line in printed.splitlines() if "Lasso" in line and "(" in line)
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
    assert "━" in shown.decode() and "2/2" in shown.decode() and "Report: " in shown.decode()


def test_an_unknown_option_gets_one_line(study):
    assert study.attempt("--corse", "2").stderr.splitlines() == [
        "Error: Snakemake stopped: unrecognized arguments: --corse"
    ]


def test_a_dry_run_names_an_unknown_target(study):
    refused = study.attempt("-n", "results/absent.tsv").stderr
    assert refused.startswith("Error: Snakemake stopped: ") and "results/absent.tsv" in refused


def test_an_option_that_runs_no_job_prints_its_answer_alone(study):
    answered = study.attempt("--unlock")
    assert (answered.stdout, answered.stderr) == ("", "Unlocked working directory.\n")


def test_a_target_that_is_up_to_date_gets_no_summary(study):
    (line,) = study.attempt(MODEL).stdout.splitlines()
    assert line.startswith("Nothing to do")


def test_a_users_logger_works_beside_ours(study, tmp_path):
    plugin = tmp_path / "plugins/snakemake_logger_plugin_mine"
    plugin.mkdir(parents=True)
    (plugin / "__init__.py").write_text(LOGGER)
    (study.folder / MODEL).unlink()
    path = os.pathsep.join([str(plugin.parent), str(ROOT)])
    ran = study.attempt("--logger", "mine", env=os.environ | {"PYTHONPATH": path})
    assert "mine saw job_finished\n" in ran.stderr and "Report: " in ran.stdout


def test_a_python_with_spaces_in_its_path_runs_jobs(tmp_path):
    environment = tmp_path / "l'entorno nuevo"
    environment.symlink_to(sys.prefix)
    python = environment / Path(sys.executable).relative_to(sys.prefix)
    study = Study.new(tmp_path / "study")
    subprocess.run([python, *FARMPIPE[1:], "run", study.folder, "load"], check=True)
    assert jobs_in(study.messages()) == {"load"}


def test_a_python_with_spaces_in_its_path_is_refused_for_a_cluster(study, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/entorno nuevo/bin/python")
    with pytest.raises(InputError, match="entorno nuevo"):
        run(study.folder, [], slurm=True)


def test_a_module_without_a_config_reads_the_studys_and_needs_no_warm_process(tmp_path):
    study = Study.new(tmp_path / "study")
    study.write(
        "Snakefile",
        f"""
module signature:
    snakefile: "{ROOT}/workflow/Snakefile"

use rule * from signature as signature_*
""",
    )
    assert study.run("signature_load", snakefile="Snakefile", warm=False) == {"load"}


def test_options_of_snakemake_change_the_config_with_values_as_typed(study):
    (study.folder / "extra.yaml").write_text("seed: 010")
    study.set("seed", 10)
    expected = study.planned()
    study.set("seed", 1)
    assert study.planned("--config", "seed=10") == expected != set()
    assert study.planned("--configfile", "extra.yaml") == expected
    assert "'seed': 10" in dry_run(study.folder, [*SNAKEFILE, "--configfile", "extra.yaml"])


def test_the_root_snakefile_plans_the_same_jobs(finished, tmp_path):
    study = Study.new(tmp_path / "study")
    assert study.planned(snakefile=ROOT / "Snakefile") == jobs_in(finished.messages())
    assert "profiles/default" in dry_run(study.folder, ["--snakefile", ROOT / "Snakefile"])


def test_another_workflow_can_feed_ours_as_a_module(finished, tmp_path):
    study = Study.new(tmp_path / "study")
    (study.folder / "data/annotation.tsv").rename(study.folder / "upstream.txt")
    (study.folder / "Snakefile").write_text(f"""
from farmpipe.config.reading import read_yaml

module signature:
    snakefile: "{ROOT}/workflow/Snakefile"
    config: read_yaml("config/config.yaml")
    prefix: "signature"

use rule * from signature as signature_*

rule annotate:
    input: "upstream.txt"
    output: "data/annotation.tsv"
    shell: "cp {{input}} {{output}}"

rule use_summary:
    input: "signature/results/tables/summary.tsv"
    output: "summary.tsv"
    shell: "cp {{input}} {{output}}"
""")
    assert study.planned(snakefile="Snakefile") == jobs_in(finished.messages())

    # The run starts with this file's digest, and then makes the file again.
    (study.folder / "data/annotation.tsv").write_text("g0\n")
    os.utime(study.folder / "data/annotation.tsv", (1e9, 1e9))
    status, printed = snakemake(study.folder, ["--cores", "2", "summary.tsv"])
    assert status == 0, printed
    assert_same_results(Study(study.folder / "signature"), finished)
    assert (study.folder / "summary.tsv").read_bytes() == finished.published()["tables/summary.tsv"]


def test_planning_imports_no_numerical_library():
    script = (
        "import sys, farmpipe.cli, farmpipe.commands.run, farmpipe.runner.plan;"
        "assert not {'numpy', 'pyarrow', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("values", "size"), [(10**6, 50), (3 * 10**7, 10), (10**9, 1)])
def test_larger_matrices_get_smaller_batches_that_more_splits_leave_alone(values, size):
    def batches(splits):
        plan = Plan.of(validate_config(CONFIG | {"evaluation": {"splits": splits}}))
        planned = Plan(**vars(plan) | {"values": values}).batches()
        return [(batch["start"], batch["stop"]) for batch in planned if batch["job"] == "lasso"]

    few, many = batches(105), batches(230)
    assert few[0] == (0, size)
    assert few[:-1] == many[: len(few) - 1]
    assert [split for batch in many for split in range(*batch)] == list(range(230))
