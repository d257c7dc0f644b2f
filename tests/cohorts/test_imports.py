"""Loading reaches only the code that it needs."""

import subprocess
import sys

import pytest

from farmpipe.runner.code_hashes import PACKAGE, SourceTree

COHORTS = {"load", "load_member", "pool", "load_validation"}


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("cohorts/validation.py", {"load_validation"}),
        ("readers/genes/annotation.py", COHORTS | {"load_annotation", "load_gene_lists"}),
        ("preprocess/normalise.py", COHORTS),
        ("cohorts/pooling/genes.py", {"pool"}),
        ("readers/formats/archives/geo.py", COHORTS | {"load_annotation", "load_gene_lists"}),
    ],
)
def test_an_edit_changes_the_code_of_only_the_rules_that_run_it(file, rules):
    tree, scripts = SourceTree({}), PACKAGE.glob("workflow/scripts/*.py")
    assert {path.stem for path in scripts if PACKAGE / file in tree.reached_from([path])} == rules


def test_check_imports_no_slow_library():
    code = "import sys, farmpipe.commands.check; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "pandas"} & set(imported)
