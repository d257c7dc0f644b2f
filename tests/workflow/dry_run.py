"""Snakemake in a forked process. This file imports no farmpipe, so the Snakefile picks its own."""

import multiprocessing
import os

# A dry run spends most of its time on imports, which a fork server does once.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("snakemake.cli", "snakemake.workflow", "snakemake_executor_plugin_slurm"),
        *("snakemake.report.html_reporter", "pydantic", "yaml", __name__),
    ]
)


def dry_run(folder, arguments):
    """What Snakemake prints of its plan."""
    status, printed = snakemake(folder, ["--dry-run", *arguments])
    assert status == 0, printed
    return printed


def snakemake(folder, arguments):
    """Its exit status, and what it prints."""
    log = folder / "dry-run.txt"
    process = _FORKS.Process(target=_snakemake, args=(folder, arguments, log))
    process.start()
    process.join()
    return process.exitcode, log.read_text()


def _snakemake(folder, arguments, log):
    from snakemake.cli import main

    os.chdir(folder)
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    main(arguments)
