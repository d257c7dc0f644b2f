"""`farmpipe run`: Snakemake in a subprocess, with its output reduced to a bar and a result.

The Snakefile validates the config, so that Snakemake's `--config` and `--configfile` count too.
"""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import farmpipe
from farmpipe.commands.failure import explain_failure, without_preamble
from farmpipe.config import CONFIG_FILE
from farmpipe.core.errors import InputError
from farmpipe.runner.guard import PARENT_VARIABLE

WORKFLOW = Path(farmpipe.__file__).parent / "workflow"

_SETS_FOLDER = re.compile(r"--directory(=|$)|-d")
_SETS_CORES = re.compile(r"--(cores|jobs|profile)(=|$)|-[a-zA-Z]*[cj](\d*|all)$")
_NAMES_NO_TARGET = re.compile(r"-[\w-]+|\d+|all")
_FINISHED = "localrule all:\n"
_NOTHING_TO_DO = "Nothing to be done"


def run(study: Path, options: list[str], slurm: bool = False) -> None:
    if not (study / CONFIG_FILE).exists() and not any("--configfile" in word for word in options):
        raise InputError(f"{study / CONFIG_FILE} does not exist. `farmpipe init` starts a study.")
    with _start(_command(options, slurm), study) as snakemake:
        # These imports take place while Snakemake is busy with its own.
        from farmpipe.commands.progress import DONE, follow
        from farmpipe.commands.summary import print_summary

        output = follow(snakemake.stderr or [])
    if snakemake.returncode:
        raise InputError(explain_failure(output, study))
    up_to_date = any(line.startswith(_NOTHING_TO_DO) for line in output)
    if up_to_date:
        print("Nothing to do: the results are up to date.")
    elif not any(map(DONE.match, output)):
        sys.stderr.write("".join(without_preamble(output)))
    # After a run for some targets alone, the summary on disk may be that of an earlier config.
    if _FINISHED in output or (up_to_date and all(map(_NAMES_NO_TARGET.fullmatch, options))):
        print_summary(study / "results")


def _command(options: list[str], slurm: bool) -> list[str]:
    if any(map(_SETS_FOLDER.match, options)):
        raise InputError("Give the study's folder first, and no --directory: farmpipe run STUDY")
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("--slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
    if slurm:
        options = ["--profile", str(WORKFLOW / "profiles/slurm"), *options]
    elif not (any(map(_SETS_CORES.match, options)) or "SNAKEMAKE_PROFILE" in os.environ):
        memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
        options = ["--resources", f"mem_mb={memory_mb}", "--cores", "all", *options]
    # A profile of the user's for the workflow adds to the packaged one, and cannot replace it.
    packaged = ["--profile", str(WORKFLOW / "profiles/default")]
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--nocolor"]
    return [*snakemake, *packaged, "--snakefile", str(WORKFLOW / "Snakefile"), *options]


@contextmanager
def _start(command: list[str], study: Path) -> Iterator[subprocess.Popen[str]]:
    """Snakemake's messages are piped. What it prints as data, as for -n, goes straight out."""
    with subprocess.Popen(
        command,
        cwd=study,
        env=os.environ | {PARENT_VARIABLE: str(os.getpid())},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        process_group=0,
    ) as snakemake:
        try:
            yield snakemake
        except KeyboardInterrupt:
            with suppress(ProcessLookupError):
                os.killpg(snakemake.pid, signal.SIGINT)
            snakemake.communicate()
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise SystemExit(130) from None
