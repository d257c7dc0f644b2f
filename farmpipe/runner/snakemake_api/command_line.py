"""Snakemake's command line, as `farmpipe run` starts it."""

import io
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr

from snakemake import cli
from snakemake.exceptions import format_exception_to_string

from farmpipe.core.errors import InputError
from farmpipe.runner import events
from farmpipe.runner.allowance import allowed_cores, allowed_memory_mb
from farmpipe.runner.snakemake_api.event_logger import Send, add_logger, raised


def run_snakemake(options: list[str], send: Send, profiles: Sequence[str] = ()) -> bool:
    """Run Snakemake with these options, send its events, and return whether it succeeded."""
    try:
        parser, args = parse_options(options, profiles)
        narrowed = args.until or args.omit_from or args.allowed_rules or args.batch
        whole_study = set(args.targets) <= {events.FINAL_RULE} and not narrowed
        send(events.Requested(whole_study, own_logger=bool(args.logger)))
        add_logger(args, send)
        return cli.args_to_api(args, parser)
    except InputError:
        raise
    except Exception as error:
        send(raised(format_exception_to_string(error), error))
        return False


def parse_options(options: list[str], profiles: Sequence[str]) -> tuple[ArgumentParser, Namespace]:
    """Parse the options, with `profiles` beneath any of the user's.

    Given as --profile, they would hide SNAKEMAKE_PROFILE and clash with `--profile none`.
    """
    usual, packaged = (cli.get_argument_parser, cli.available_cpu_count), profiles
    cli.get_argument_parser = lambda profiles=(): usual[0]([*packaged, *profiles])
    cli.available_cpu_count = allowed_cores  # What `--cores all` means.
    try:
        parser, args = _parse_quietly(options)
    finally:
        cli.get_argument_parser, cli.available_cpu_count = usual
    if args.directory:
        raise InputError("Give the study's folder first, and no --directory: farmpipe run STUDY")
    if args.executor in (None, "local"):
        _set_local_defaults(parser, args)
    return parser, args


def _parse_quietly(options: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Parse the options and the profiles, without Snakemake's usage text or list of profiles."""
    with redirect_stderr(io.StringIO()) as printed:
        try:
            return cli.parse_args(options)
        except SystemExit as stop:
            if not stop.code:
                raise
            # argparse ends with "PROGRAM: error: COMPLAINT", and Snakemake with "Error: COMPLAINT".
            complaint = re.split(": error: |Error: ", printed.getvalue(), maxsplit=1)[-1].strip()
            raise InputError(f"Snakemake stopped: {complaint}") from None


def _set_local_defaults(parser: ArgumentParser, args: Namespace) -> None:
    """Use what this process is allowed, unless an option or a profile says how much."""
    if args.cores is None and args.jobs is None:
        args.cores = allowed_cores()
    args.resources.setdefault("mem_mb", allowed_memory_mb())
    # The usual limit on jobs a second spares a cluster's queue. Here it would only make Snakemake
    # wait a second for the limit's timer before it exits.
    limit = args.max_jobs_per_timespan
    usual = limit.parse_choice(parser.get_default("max_jobs_per_timespan"))
    if vars(limit) == vars(usual):
        args.max_jobs_per_timespan = None
