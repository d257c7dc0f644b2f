import pytest

from farmpipe.storage.parquet import write_tables
from farmpipe.storage.schema import FileSchema, TableSchema, UndeclaredError

SCHEMA = FileSchema({"genes": TableSchema("gene z", r"factor_\d+"), "roc": TableSchema("x y")})
GENES = {"gene": ["TP53"], "z": [1.5]}


@pytest.mark.parametrize(
    ("tables", "named"),
    [
        ({"gense": GENES}, "'gense'"),
        ({"genes": GENES | {"factor_1x": [0.1]}}, "'factor_1x'"),
        ({"genes": {"gene": ["TP53"]}}, "'z'"),
    ],
)
def test_what_differs_from_the_declaration_is_neither_written_nor_read(tables, named, tmp_path):
    with pytest.raises(UndeclaredError, match=named):
        SCHEMA.results(tables, {})
    write_tables(tmp_path / "file", tables)
    with pytest.raises(UndeclaredError, match=named):
        SCHEMA.read(tmp_path / "file")


def test_an_absent_table_is_empty_and_an_undeclared_one_raises(tmp_path):
    SCHEMA.results({"genes": GENES | {"factor_1": [0.1]}}, {"seed": 1}).write(tmp_path / "file")
    results = SCHEMA.read(tmp_path / "file")
    assert results.frame("genes").to_dict("list") == GENES | {"factor_1": [0.1]}
    assert results.facts == {"seed": 1}
    assert results.frame("roc").to_dict("list") == {"x": [], "y": []}
    for ask in results.columns, results.frame:
        with pytest.raises(UndeclaredError, match="'rocs' is none of the tables genes, roc"):
            ask("rocs")
