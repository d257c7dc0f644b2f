"""Schedulers that refuse, homes that cannot be written, and the workflow catalog's recipe."""

import os
import shutil

import yaml

from farmpipe.runner.guard import STATE
from tests.study import ROOT, Study, jobs_in
from tests.workflow.forks import snakemake

REFUSAL = "sbatch: error: Batch job submission failed: Invalid account or account/partition"
DEPLOYED = """
import os

configfile: "config/config.yaml"

module farmpipe:
    snakefile: "{root}/workflow/Snakefile"
    config: config

use rule * from farmpipe

onstart:
    print("The host has a hook of its own.")
"""


def deploy(folder):
    """Write what `snakedeploy` writes, and return the options that the catalog tells users."""
    shutil.copytree(ROOT / "config", folder / "config")
    shutil.copytree(ROOT / "profiles", folder / "profiles")
    (folder / "Snakefile").write_text(DEPLOYED.format(root=ROOT))
    catalog = yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_text())
    return ["--cores", "1", *catalog["usage"]["mandatory-flags"]["flags"].split()]


def test_a_refused_job_is_retried_and_then_gets_the_schedulers_words(tmp_path):
    study = Study.new(tmp_path / "study")
    sbatch = f"echo >> {tmp_path}/calls; echo '{REFUSAL}' >&2; exit 1"
    for name in ("sbatch", "sacct", "sacctmgr", "scontrol", "sinfo", "squeue", "scancel"):
        (tmp_path / name).write_text(f"#!/bin/sh\n{sbatch if name == 'sbatch' else ''}\n")
        (tmp_path / name).chmod(0o755)
    path = os.pathsep.join([str(tmp_path), os.environ["PATH"]])
    # Snakemake exits only when its next look at the queue is due.
    soon = [
        "--slurm-init-seconds-before-status-checks",
        "1",
        "--seconds-between-status-checks",
        "1",
    ]
    refused = study.attempt("--slurm", *soon, env=os.environ | {"PATH": path})
    warning, early_words, summary, words = refused.stderr.splitlines()
    assert warning.startswith("Warning: ") and early_words == words == REFUSAL
    assert summary.startswith("Error: ") and "load (threads=4, mem_mb=1001, runtime=16)" in summary
    assert (refused.returncode, (tmp_path / "calls").read_text()) == (1, "\n" * 3)


def test_a_run_needs_no_home_and_finds_a_profile_from_the_callers_folder(study, tmp_path):
    (tmp_path / "home").touch()  # Permissions would not stop root.
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text("forcerun: [report]")
    environment = {name: value for name, value in os.environ.items() if "XDG" not in name}
    environment |= {"HOME": str(tmp_path / "home"), "SNAKEMAKE_PROFILE": "site"}
    shutil.rmtree(study.folder / ".snakemake/log")
    ran = study.attempt(env=environment, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert jobs_in(study.messages()) == {"report", "publish"}
    assert list((study.folder / STATE).glob("cache/matplotlib/fontlist*"))


def test_the_catalogs_recipe_has_its_data_and_keeps_values_as_typed(tmp_path):
    options = deploy(tmp_path)
    with (tmp_path / "config/config.yaml").open("a") as config:
        config.write("seed: 010\n")
    status, printed = snakemake(tmp_path, [*options, "--until", "load"])
    assert status == 0, printed
    (run,) = (tmp_path / STATE).glob("runs/*/plan-*.json")
    assert yaml.safe_load(run.read_text())["config"]["seed"] == 10


def test_a_module_takes_snakemakes_lock(tmp_path):
    options = deploy(tmp_path)
    with (tmp_path / "Snakefile").open("a") as snakefile:
        snakefile.write('    print("Locks:", len(os.listdir(".snakemake/locks")))\n    exit(1)\n')
    assert "Locks: 2" in snakemake(tmp_path, [*options, "--until", "load"])[1]
