"""How kernels compile, and their cache, which is tried on a copy of the package with added ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.errors import TypingError

import farmpipe
from farmpipe import kernel as kernels
from farmpipe.methods.run import train
from tests.simulate import KINDS, method, simulate
from tests.study import QUICK, ROOT, TWO_GENES

SOURCES = {
    "added/deeper/kernels.py": """
from farmpipe.apart.constants import OFFSET
from farmpipe.elsewhere.helpers import factor
from farmpipe.kernel import kernel

@kernel
def line(x):
    return factor() * x**1 + OFFSET
""",
    "elsewhere/helpers.py": """
from farmpipe.kernel import helper

@helper
def factor():
    return 2
""",
    "apart/constants.py": "OFFSET = 1\n",
}
PROGRAM = """
from numba.core.event import install_recorder
from farmpipe.added.deeper.kernels import line
{after_import}
with install_recorder("numba:compile") as recorder:
    value = line(10)
names = [event.data["dispatcher"].__name__ for _, event in recorder.buffer]
print(value, "compiled" if "line" in names else "loaded" if names else "interpreted")
"""
REFERENCE_COUNTS = """
import sys, numpy
from farmpipe import kernel
del kernel._OPTIONS["_nrt"]
from tests.test_kernel import lasso_coefficients, new_array
assert kernel.kernel(new_array)() == 3
numpy.save(sys.argv[1], lasso_coefficients())
"""
FILL_THE_QUOTA = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.gz")
    copy = shutil.copytree(Path(farmpipe.__file__).parent, tmp_path / "farmpipe", ignore=ignored)
    for name, source in SOURCES.items():
        (copy / name).parent.mkdir(parents=True)
        (copy / name).write_text(source)
    return copy


def answers(package, jobs=1, after_import="", **variables):
    """What each of these jobs prints, when they start together."""
    environment = os.environ | {
        "XDG_CACHE_HOME": str(package.parent / "cache"),
        "NUMBA_CACHE_DIR": "",
    }
    environment |= variables
    command = [sys.executable, "-B", "-c", PROGRAM.format(after_import=after_import)]
    started = [
        subprocess.Popen(command, cwd=package.parent, env=environment, stdout=subprocess.PIPE)
        for _ in range(jobs)
    ]
    return sorted(job.communicate()[0].decode().strip() for job in started)


def test_jobs_that_start_together_compile_once(package):
    assert answers(package, jobs=3) == ["21 compiled", "21 loaded", "21 loaded"]


def test_a_quota_that_fills_up_only_costs_the_cache(package):
    assert answers(package, after_import=FILL_THE_QUOTA) == ["21 compiled"]
    assert not list(package.parent.rglob("*.nb[ic]"))


def test_a_cache_that_cannot_be_read_or_made_only_costs_time(package):
    assert answers(package) == ["21 compiled"]
    (index,) = package.parent.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert answers(package) == ["21 compiled"]
    shutil.rmtree(index.parent)
    index.parent.touch()
    assert answers(package) == ["21 compiled"]
    assert not list(package.parent.rglob("*.nb[ic]"))


def test_numbas_own_variable_chooses_the_folder(package):
    assert answers(package, NUMBA_CACHE_DIR=str(package.parent / "chosen")) == ["21 compiled"]
    assert [path.parts[-5] for path in package.parent.rglob("*.nbc")] == ["chosen"]


def test_compilation_can_be_turned_off(package):
    assert answers(package, NUMBA_DISABLE_JIT="1") == ["21 interpreted"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("added/deeper/kernels.py", "x**1", "x**2", 201),
        ("elsewhere/helpers.py", "return 2", "return 3", 31),
        ("apart/constants.py", "OFFSET = 1", "OFFSET = 5", 25),
    ],
    ids=["kernel", "helper", "constant"],
)
def test_an_edit_in_any_folder_compiles_again(package, name, old, new, expected):
    assert answers(package) == ["21 compiled"]
    source = package / name
    before = source.stat()
    source.write_text(source.read_text().replace(old, new))
    # The size and the timestamp stay, so only the content can tell.
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answers(package) == [f"{expected} compiled"]


def new_array():
    return len(np.empty(3))


def lasso_coefficients():
    fits = [train(method("lasso", **QUICK), simulate(kind, p=40, **TWO_GENES)) for kind in KINDS]
    return np.concatenate([fit.coefficients for fit in fits])


def test_kernels_and_helpers_are_compiled_without_reference_counts():
    """Only code that counts references can allocate an array."""
    allocate = kernels.helper(new_array)
    for function in new_array, lambda: allocate():
        with pytest.raises(TypingError, match="function empty"):
            kernels.kernel(function)()


def test_the_solver_gives_the_same_fits_with_reference_counts(tmp_path):
    command = [sys.executable, "-c", REFERENCE_COUNTS, tmp_path / "fits.npy"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    expected = lasso_coefficients()
    assert len(expected) >= len(KINDS)
    np.testing.assert_allclose(np.load(tmp_path / "fits.npy"), expected, atol=1e-3)
