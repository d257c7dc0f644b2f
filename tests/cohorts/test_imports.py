"""Checking a study stays quick, since it imports only what reading needs."""

import subprocess
import sys


def test_check_imports_no_slow_library():
    code = "import sys, farmpipe.commands.check; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "pandas"} & set(imported)
