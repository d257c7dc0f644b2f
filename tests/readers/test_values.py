"""Arrow's threads must hold no Python object, or releasing it at exit can abort the process."""

import sys

from farmpipe.readers.tables import values
from farmpipe.readers.tables.cells import NumberStyle


def test_a_thread_that_outlives_the_parse_holds_none_of_pythons_memory(monkeypatch):
    content = b"1.5\n-2\n"
    held, read_csv = [], values.csv.read_csv

    class Text(str):
        def encode(self):
            return content

    def read_and_hold(source, *options):
        held.append(source)
        return read_csv(source, *options)

    monkeypatch.setattr(values.csv, "read_csv", read_and_hold)
    references = sys.getrefcount(content)
    assert values._parse(Text(), NumberStyle()).tolist() == [1.5, -2]
    assert held
    assert sys.getrefcount(content) == references
