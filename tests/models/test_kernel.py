import os
import shutil
import subprocess
import sys
from pathlib import Path

import farmpipe

PROGRAM = """
import numpy as np
from farmpipe.models.probe import scaled
print(scaled(1.0), sum(scaled.stats.cache_misses.values()))
"""
PROBE = """
from farmpipe.models.factor import factor
from farmpipe.models.kernel import kernel
@kernel
def scaled(x):
    return factor() * x
"""
FACTOR = "from farmpipe.models.kernel import helper\n@helper\ndef factor():\n    return {}\n"


def test_jobs_that_start_together_compile_once_and_an_edit_elsewhere_compiles_again(tmp_path):
    package = tmp_path / "farmpipe"
    shutil.copytree(Path(farmpipe.__file__).parent / "models", package / "models")
    shutil.copy(farmpipe.__file__, package)
    (package / "models/probe.py").write_text(PROBE)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(factor, jobs):
        (package / "models/factor.py").write_text(FACTOR.format(factor))
        command = [sys.executable, "-B", "-c", PROGRAM]
        started = [
            subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)
            for _ in range(jobs)
        ]
        return sorted(job.communicate()[0].decode().strip() for job in started)

    assert run(2, jobs=3) == ["2.0 0", "2.0 0", "2.0 1"]
    assert run(3, jobs=1) == ["3.0 1"]
