"""An estimator's digest follows the code that it can run, and no other."""

import pytest

from farmpipe.methods.compared.loading import classes_in
from farmpipe.runner import estimator_code
from farmpipe.runner.estimator_code import estimator_digest

USED = {
    "lab/__init__.py": "raise RuntimeError('Planning must not run this.')",
    "lab/models.py": """
import json, absent, __main__, lab_masks as masks
from . import sibling
from .deep.weights import *
def fit():
    from lab_late import value
""",
    "lab/sibling.py": "from lab import models",
    "lab/deep/weights.py": "from ..scales import Scale",
    "lab/scales.py": "this is no Python",
    "lab_masks.py": "from . import nothing\nimport lab_library",
    "lab_late.py": "",
    "lab_library/__init__.py": "",
    "lab_inner.py": "",
}
RECORD = "lab_library-1.dist-info/RECORD"
OTHERS = {
    "lab/unused.py": "",
    "lab_unused.py": "",
    RECORD: "lab_library/core.py,sha256=a,1\nlab_library/__pycache__/core.pyc,,\n",
}
PARAMS = {"steps": [["first", {"estimator": "lab_inner.Step", "params": {"depth": "2"}}]]}


def digest():
    estimator_code._records.cache_clear()
    return estimator_digest(["lab.models.Mine", *classes_in(PARAMS)])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, source in (USED | OTHERS).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_an_edit_counts_in_just_the_modules_that_are_imported(folder):
    counted = set()
    for name, source in (USED | OTHERS).items():
        before = digest()
        (folder / name).write_text(f"{source}\n# edited")
        if digest() != before:
            counted.add(name)
    assert counted == set(USED)


def test_a_library_counts_when_it_is_installed_with_other_content(folder):
    before = digest()
    (folder / RECORD).write_text("lab_library/core.py,sha256=a,1\n")
    assert digest() == before
    (folder / RECORD).write_text("lab_library/core.py,sha256=b,1\n")
    assert digest() != before
