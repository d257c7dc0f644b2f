"""What a job imports decides how soon it starts."""

import subprocess
import sys

import pytest


def test_aggregation_imports_no_heavy_library():
    code = "import sys, farmpipe.stages.aggregate; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"statsmodels", "scipy.stats", "sklearn", "matplotlib"} & set(modules)


@pytest.mark.parametrize("stage", ["preprocess", "fit", "hold_out"])
def test_a_fitting_job_imports_no_heavy_library(stage):
    fits = ", ".join(f"farmpipe.methods.{name}" for name in ("penalised", "panel", "map.method"))
    code = f"import sys, farmpipe.stages.{stage}, {fits}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "statsmodels", "sklearn"} & set(modules)
