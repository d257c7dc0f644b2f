"""The process that `farmpipe run` starts: Snakemake, with its events written to a pipe.

python -m farmpipe.runner.launch DESCRIPTOR PROFILES [SNAKEMAKE OPTIONS]

PROFILES is a list in JSON.
"""

import gc
import json
import os
import sys
from functools import partial
from pathlib import Path

from farmpipe.config import CONFIG_FILE
from farmpipe.runner.events import write_event
from farmpipe.runner.guard import end_with_parent
from farmpipe.runner.job import OBJECTS_BETWEEN_COLLECTIONS
from farmpipe.runner.warm import warm_process


def main() -> None:
    end_with_parent()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if _likely_has_work():
        warm_process()  # It loads its libraries while Snakemake loads its own.
    from farmpipe.runner.hooks import one_message
    from farmpipe.runner.snakemake_api.command_line import run_snakemake

    descriptor, profiles, *options = sys.argv[1:]
    os.set_inheritable(int(descriptor), False)
    with os.fdopen(int(descriptor), "w") as pipe, one_message():
        succeeded = run_snakemake(options, partial(write_event, pipe), json.loads(profiles))
    gc.freeze()  # Python would otherwise search all of Snakemake's objects as it exits.
    sys.exit(0 if succeeded else 1)


def _likely_has_work() -> bool:
    """Guess from two dates. A wrong guess only costs a second."""
    try:
        return Path(CONFIG_FILE).stat().st_mtime > Path("results/report.html").stat().st_mtime
    except OSError:
        return True


if __name__ == "__main__":
    main()
