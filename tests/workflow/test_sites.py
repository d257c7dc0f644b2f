"""Schedulers that refuse, homes that cannot be written, and the workflow catalog's recipe."""

import fcntl
import os
import shutil

import pytest
import yaml

from farmpipe.runner.guard import STATE
from tests.study import ROOT, Study, jobs_in
from tests.workflow.forks import snakemake

REFUSAL = "sbatch: error: Batch job submission failed: Invalid account or account/partition"
DEPLOYED = """
configfile: "config/config.yaml"

module farmpipe:
    snakefile: "{root}/workflow/Snakefile"
    config: config
    {prefix}

use rule * from farmpipe

onstart:
    print("The host has a hook of its own.")
"""


def deploy(folder, prefix=""):
    """Write what `snakedeploy` writes, and return the options that the catalog tells users."""
    shutil.copytree(ROOT / "config", folder / "config")
    shutil.copytree(ROOT / "profiles", folder / "profiles")
    (folder / "Snakefile").write_text(DEPLOYED.format(root=ROOT, prefix=prefix))
    catalog = yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_text())
    return ["--cores", "1", *catalog["usage"]["mandatory-flags"]["flags"].split()]


def test_a_refused_job_gets_the_schedulers_words_and_is_submitted_once(tmp_path):
    study = Study.new(tmp_path / "study")
    sbatch = f"echo >> {tmp_path}/calls; echo '{REFUSAL}' >&2; exit 1"
    for name in ("sbatch", "sacct", "sacctmgr", "scontrol", "sinfo", "squeue", "scancel"):
        (tmp_path / name).write_text(f"#!/bin/sh\n{sbatch if name == 'sbatch' else ''}\n")
        (tmp_path / name).chmod(0o755)
    path = os.pathsep.join([str(tmp_path), os.environ["PATH"]])
    refused = study.attempt("--slurm", env=os.environ | {"PATH": path})
    summary, words = refused.stderr.splitlines()
    assert summary.startswith("Error: The scheduler refused a job of load (threads=4, mem_mb=")
    assert (words, refused.returncode) == (REFUSAL, 1)
    assert (tmp_path / "calls").read_text() == "\n"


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
    (run,) = (tmp_path / STATE).glob("run-*.json")
    assert yaml.safe_load(run.read_text())["config"]["seed"] == 10


@pytest.mark.parametrize("prefix", ["", "signature"])
def test_a_module_is_refused_a_study_that_another_run_holds(tmp_path, prefix):
    options = deploy(tmp_path, f"prefix: {prefix!r}" if prefix else "")
    (tmp_path / prefix / STATE).mkdir(parents=True)
    with (tmp_path / prefix / STATE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        status, printed = snakemake(tmp_path, [*options, "--nolock", "--no-hooks"])
    assert status == 1 and "Error: Another run is using this study." in printed
    assert not list(tmp_path.glob("**/logs/load.log"))
