"""Files of several named tables, which are checked against their declaration both ways."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from farmpipe.core.arrays import Columns, HasColumns
from farmpipe.core.fits.classes import CLASS
from farmpipe.storage.parquet import read_tables, write_tables
from farmpipe.storage.tsv import write_tsv

if TYPE_CHECKING:
    import pandas as pd

FactsT = TypeVar("FactsT", bound=Mapping[str, object])


class UndeclaredError(LookupError):
    """The code names a table or a column that `storage.tables` does not declare."""


@dataclass(frozen=True)
class TableSchema:
    columns: str
    """The names of the columns that the table always has, with spaces between them."""
    optional: str = ""
    """A regular expression for those that depend on the study. Any table may have `class`."""

    def check(self, table: HasColumns, name: str = "the table") -> None:
        """Raise unless the table's columns are the declared ones."""
        found, required = {str(column) for column, _ in table.items()}, set(self.columns.split())
        extra = found - required - {CLASS}
        unknown = {column for column in extra if not re.fullmatch(self.optional, column)}
        if wrong := unknown | (required - found):
            raise UndeclaredError(f"{name} differs from its declaration in {sorted(wrong)}")


@dataclass(frozen=True)
class Published(TableSchema):
    """A table that a study which has it also gets as `NAME.tsv` in its results."""

    beside: str = ""
    """Names another table. Wherever that one is published, this one is too, even without rows."""


@dataclass(frozen=True)
class FileSchema(Generic[FactsT]):
    """The tables that a file may hold. A study leaves out those that do not apply to it."""

    tables: Mapping[str, TableSchema]

    def table(self, name: str) -> TableSchema:
        if name not in self.tables:
            raise UndeclaredError(f"{name!r} is none of the tables {', '.join(self.tables)}")
        return self.tables[name]

    def results(self, tables: Mapping[str, HasColumns], facts: FactsT) -> "Results[FactsT]":
        """Check the tables, and hold them with their facts. One without columns is left out."""
        checked = {}
        for name, table in tables.items():
            schema = self.table(name)
            if columns := {str(column): values for column, values in table.items()}:
                schema.check(columns, name)
                checked[name] = columns
        return Results(self, checked, facts)

    def read(self, path: str | Path) -> "Results[FactsT]":
        tables, facts = read_tables(path)
        return self.results(tables, facts)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Results(Generic[FactsT]):
    """The tables and the facts of one file."""

    schema: FileSchema[FactsT]
    tables: Mapping[str, Columns]
    """Those that the file has. `columns` and `frame` also know those that it may lack."""
    facts: FactsT

    def columns(self, name: str) -> Columns:
        """Return a table, which has no rows if the study lacks it. An unknown name raises."""
        declared = self.schema.table(name).columns.split()
        return self.tables.get(name) or {column: np.empty(0, dtype=object) for column in declared}

    def frame(self, name: str) -> "pd.DataFrame":
        """Return `columns` as a data frame. Only this imports pandas, which no fit needs."""
        import pandas as pd

        return pd.DataFrame(self.columns(name))

    def of_class(self, name: str) -> "Results[FactsT]":
        """Return the results with one class's rows alone, in each table that has rows by class."""
        tables = dict(self.tables)
        for table, columns in self.tables.items():
            if CLASS in columns:
                rows = np.asarray(columns[CLASS]) == name
                others = (column for column in columns if column != CLASS)
                tables[table] = {column: np.asarray(columns[column])[rows] for column in others}
        return replace(self, tables=tables)

    def publish(self, folder: Path) -> None:
        """Write the tables that are declared `Published` into the folder."""
        for name, table in self.schema.tables.items():
            if isinstance(table, Published) and {name, table.beside} & self.tables.keys():
                write_tsv(folder / f"{name}.tsv", self.columns(name))

    def write(self, path: str | Path) -> None:
        write_tables(path, self.tables, dict(self.facts))
