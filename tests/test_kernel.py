import os
import shutil
import subprocess
import sys
from pathlib import Path

import farmpipe

PROGRAM = """
import numpy as np
from farmpipe.core.probe import scaled
print(scaled(1.0), sum(scaled.stats.cache_misses.values()))
"""
PROBE = """
from farmpipe.core.factor import factor
from farmpipe.kernel import kernel
@kernel
def scaled(x):
    return factor() * x
"""
FACTOR = "from farmpipe.kernel import helper\n@helper\ndef factor():\n    return {}\n"


def test_jobs_that_start_together_compile_once_and_an_edit_elsewhere_compiles_again(tmp_path):
    package = tmp_path / "farmpipe"
    shutil.copytree(Path(farmpipe.__file__).parent / "core", package / "core")
    shutil.copy(farmpipe.__file__, package)
    shutil.copy(Path(farmpipe.__file__).with_name("kernel.py"), package)
    (package / "core/probe.py").write_text(PROBE)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run(factor, jobs):
        (package / "core/factor.py").write_text(FACTOR.format(factor))
        command = [sys.executable, "-B", "-c", PROGRAM]
        started = [
            subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)
            for _ in range(jobs)
        ]
        return sorted(job.communicate()[0].decode().strip() for job in started)

    assert run(2, jobs=3) == ["2.0 0", "2.0 0", "2.0 1"]
    assert run(3, jobs=1) == ["3.0 1"]
