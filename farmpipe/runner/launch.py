"""The process that `farmpipe run` starts: Snakemake, with its events written to a pipe.

python -m farmpipe.runner.launch DESCRIPTOR PROFILES [SNAKEMAKE OPTIONS]

PROFILES is a list in JSON.
"""

import gc
import json
import os
import sys
from functools import partial

from farmpipe.core.errors import InputError
from farmpipe.runner.events import write_event
from farmpipe.runner.job import OBJECTS_BETWEEN_COLLECTIONS


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    from farmpipe.runner.snakemake_api.command_line import run_snakemake

    descriptor, profiles, *options = sys.argv[1:]
    os.set_inheritable(int(descriptor), False)
    with os.fdopen(int(descriptor), "w") as pipe:
        try:
            succeeded = run_snakemake(options, partial(write_event, pipe), json.loads(profiles))
        except InputError as error:
            sys.exit(f"Error: {error}")
    gc.freeze()  # Python would otherwise search all of Snakemake's objects as it exits.
    sys.exit(0 if succeeded else 1)


if __name__ == "__main__":
    main()
