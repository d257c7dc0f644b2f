import gzip

import pytest

from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes import gmt
from farmpipe.readers.genes.gmt import read_gene_sets

PLAIN = "CELL CYCLE\tna\tCDK1\tMKI67\nER\t\tESR1\n"


def read(folder, text, name="sets.gmt"):
    content = text.encode()
    (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return read_gene_sets(Source(folder / name))


@pytest.mark.parametrize("name", ["sets.gmt", "sets.gmt.gz"])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\t\t\r\n") + "\t\t\t\r\n",
        "# Made by hand\n\n" + PLAIN + PLAIN,
        '"CELL CYCLE"\t"5\' ends, 2" long\t"CDK1"\t MKI67 \nER\t\tESR1',
        "CELL CYCLE\t\tCDK1,1.0\tMKI67,0.5\t\nER\t\tESR1,1\t\n",
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, text, name):
    assert read(tmp_path, text, name) == {"CELL CYCLE": ["CDK1", "MKI67"], "ER": ["ESR1"]}


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "sets.gmt", "no set with genes"),
        ("ER\tESR1\nER\tPGR\n", "sets.gmt", "no set with genes"),
        (PLAIN.replace("\t", ","), "sets.gmt", "line 1: this line has no tab"),
        (PLAIN + "ER\tna\tPGR\n", "sets.gmt", "line 3: a second set is called ER"),
        (PLAIN + "\tna\tPGR\n", "sets.gmt", "line 3: this set has no name"),
        (PLAIN, "sets.gmx.gz", "Transpose"),
    ],
)
def test_another_layout_is_refused(tmp_path, text, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, name)


@pytest.mark.parametrize("limit", ["MAX_SETS", "MAX_CHARACTERS"])
def test_a_file_beyond_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(gmt, limit, 1)
    with pytest.raises(InputError, match="Keep only the collections"):
        read(tmp_path, PLAIN)
