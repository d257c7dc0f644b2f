"""Settings that say which files a cohort has, and how to read them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from farmpipe.config.section import Section
from farmpipe.config.values import Labels, Pattern, Text, as_list
from farmpipe.core.choices import Axis, Scale


def _known_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise ValueError("is not an encoding such as utf-8, cp1252 or utf-16") from None
    return encoding


class FileSettings(Section):
    path: str
    """The file. Give the path alone unless one of the keys beside it is needed."""
    sheet: Text | None = None
    """Which of several to read: a sheet, a member of a zip, an R object, or a SOFT platform."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The text encoding, such as `cp1251`. By default UTF-8, UTF-16 and cp1252 are recognised."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    delimiter: Literal["tab", "comma", "semicolon", "bar", "space"] | None = None
    """What separates the cells of a text file. By default, what cuts its rows most evenly."""
    header: Annotated[int, Field(ge=1)] | None = None
    """The number of the line, or of the sheet's row, that names the columns."""
    id: Text | None = None
    """The column of ids by which this table is matched."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where dates such as 03/04/2019 leave it open."""
    unpack: bool = True
    """Split a GEO characteristic such as `age: 61; relapse: 0` into its facts."""


class AnnotationSettings(FileSettings):
    symbol: Text | None = None
    """The column of gene symbols, where its name does not tell."""


class LongColumns(Section):
    sample: Text | None = None
    """The column that names each row's sample."""
    gene: Text | None = None
    """The column that names each row's gene, target or assay."""
    value: Text | None = None
    """The column of values, such as `Cq` or `NPX`."""


class MatrixSettings(FileSettings):
    long: LongColumns | None = None
    """The columns of a table with a row for each well or measurement, where its headers do not
    tell."""
    first_gene: Text | None = None
    """In a table that holds clinical columns too, the first gene. Those before it are no genes."""
    last_gene: Text | None = None
    """The last gene of such a table. Those after it are no genes."""


File = str | FileSettings
Matrix = str | MatrixSettings
Files = Annotated[
    list[File], BeforeValidator(as_list, json_schema_input_type=File | list[File] | None)
]


GeneList = File | list[Text]


class SharedMatrix(FileSettings):
    quantity: Text | None = None
    """As for `data`."""
    genes_in: Axis | None = None
    """Where the genes are, if the ids on both sides match."""
    annotation: str | AnnotationSettings | None = None
    """A table that gives a gene symbol for each of its probes."""


_Matrix = str | SharedMatrix


class SharedGenes(Section):
    shared_with: Annotated[
        list[_Matrix], BeforeValidator(as_list, json_schema_input_type=_Matrix | list[_Matrix])
    ] = Field([])
    """Keep the genes that all these matrices have too. Their values are not used."""
    among: GeneList | None = None
    """Of those, keep only these: a list, or a file with one name a line."""

    def files(self) -> list[str]:
        annotations = (each.annotation for each in self.shared_with if not isinstance(each, str))
        return paths_of(*self.shared_with, *annotations, self.among)


def paths_of(*files: File | list[str] | None) -> list[str]:
    named = (file for file in files if isinstance(file, str | FileSettings))
    return list(dict.fromkeys(file if isinstance(file, str) else file.path for file in named))


class PatternSettings(Section):
    pattern: Pattern
    """A regular expression that the value must contain."""


class Reading(Section):
    """The keys that `data` shares with each validation cohort."""

    samples: Files = Field([])
    """The sample table, or a list of tables to join. Optional where the matrix file has one."""
    id: Text | None = None
    """The id column of each sample table that has it, where matching cannot tell."""
    subset: dict[Text, PatternSettings | Labels] = Field({})
    """Keep samples by column: a value, a list of values, or `{pattern: REGEX}`."""
    scale: Scale | None = None
    """What the values are. `linear` gives log2(x + 1), `counts` are normalised, and `ct` gives
    40 − Ct. By default they must look logged, or be Ct values with undetermined wells. Logs with
    a floor, such as log2(TPM + 0.001), become log2(TPM + 1), unless this is `as_is`."""
    quantity: Text | None = None
    """Which values to read where a file has several kinds: a column, an assay or a layer."""
    genes_in: Axis | None = None
    """Where the genes are, for a matrix in which matching the sample ids cannot tell."""
    annotation: str | AnnotationSettings | None = None
    """A table that gives a gene symbol for each probe, or for ids that are not human."""
    simulated: bool = False
    """Label the results as coming from simulated data."""


class CohortFiles(Reading):
    """One cohort's matrix and sample tables, and how to read them."""

    expression: Matrix
    """The matrix, with genes in rows or columns, or a long table. Or a folder or a pattern of
    samples' or plates' files."""

    @property
    def stated_quantity(self) -> str | None:
        """The kind of value that either setting names, which a model then asks of new files."""
        long = None if isinstance(self.expression, str) else self.expression.long
        return (long and long.value) or self.quantity


class TrainingFiles(CohortFiles):
    """A training cohort's files, and the genes to keep."""

    genes: GeneList | SharedGenes | None = None
    """The genes to keep: a list, a file with one name a line, or `{shared_with: MATRIX}`."""

    @property
    def shared_genes(self) -> SharedGenes:
        """`genes` in its longest form."""
        if isinstance(self.genes, SharedGenes):
            return self.genes
        return SharedGenes(among=self.genes)
