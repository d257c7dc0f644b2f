"""A job keeps what it read only if that has the digests of its run's plan."""

import hashlib
import os

import pytest

from farmpipe.core.errors import InputError
from farmpipe.readers.digests import PlannedFiles, unchanged

DIGEST = hashlib.sha256(b"old").hexdigest()
CHANGED = r"input\.tsv changed after this run began"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "input.tsv"
    path.write_text("old")
    return path


def test_a_file_with_the_planned_content_passes(file):
    with unchanged(PlannedFiles({str(file): DIGEST})):
        assert file.read_text() == "old"


@pytest.mark.parametrize("digest", [DIGEST, None], ids=["replaced", "absent at the start"])
def test_other_content_is_refused_unless_a_rule_makes_the_file(file, digest):
    file.write_text("new")
    with pytest.raises(InputError, match=CHANGED), unchanged(PlannedFiles({str(file): digest})):
        file.read_text()
    with unchanged(PlannedFiles({str(file): digest}, made=[str(file)])):
        file.read_text()


@pytest.mark.parametrize("is_made", [False, True])
def test_a_change_during_the_read_is_refused_though_it_is_undone(file, is_made):
    planned = PlannedFiles({str(file): DIGEST}, [str(file)] if is_made else [])
    os.utime(file, (1e9, 1e9))
    restored = file.with_name("restored")
    restored.write_text("old")
    os.utime(restored, (1e9, 1e9))
    with pytest.raises(InputError, match=CHANGED), unchanged(planned):
        file.write_text("new")
        restored.replace(file)


def test_a_change_is_told_in_place_of_the_fault_that_it_causes(file):
    with pytest.raises(InputError, match=CHANGED), unchanged(PlannedFiles({str(file): DIGEST})):
        file.write_text("o")
        raise InputError("cut short")
