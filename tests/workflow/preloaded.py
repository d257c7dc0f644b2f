"""What every start of Snakemake would do again, done once in the process that `forks` forks."""

import gc

import smart_open  # noqa: F401
import snakemake.cli

import farmpipe.runner.snakefile  # noqa: F401
from farmpipe.config.reading import validate_config

snakemake.cli.get_argument_parser()  # It finds and imports the plugins.
validate_config({"data": {"expression": "matrix.tsv"}, "outcome": {"column": "y"}})
gc.freeze()
