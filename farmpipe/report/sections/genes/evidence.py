"""Which genes act on the outcome, whatever the methods select."""

from collections.abc import Iterator

from farmpipe.core.text import counted
from farmpipe.report.blocks import Block, Cell, Row, Table, Text
from farmpipe.report.cells import share_cell
from farmpipe.report.charts import BLUE
from farmpipe.report.data import ReportData, frame
from farmpipe.report.numbers import percent

_MOST_SETS = 20
_LIMITS = (
    "A gene that acts only through a factor has no evidence of this kind, and neither have many "
    "genes that each act weakly. Real prognosis cohorts often have no set, even where a signature "
    "predicts well. A gene can also stand in for a cause that was not measured, if few other "
    "genes follow that cause."
)


def blocks(study: ReportData) -> Iterator[Block]:
    sets, fdr = study.verdict.credible_sets, study.config.evidence.fdr
    found = counted(len(sets), "set") if sets else "no set"
    yield Text("Which genes have evidence of their own", "heading")
    text = (
        "A credible set is one gene, or a few correlated ones that the data cannot tell apart, of "
        "which at least one bears on the outcome beyond the factors, any covariates, all other "
        "genes and what many genes share. At a false discovery rate of "
        f"{100 * fdr:g}%, this study has {found}."
    )
    yield Text(text + study.words.each_class)
    yield Text(" ".join(study.evidence.facts["notes"]), "warning")
    if sets:
        yield _sets(study)
    yield Text(_LIMITS, "aside")


def _sets(study: ReportData) -> Table:
    sets = study.verdict.credible_sets
    names = study.gene_names(study.set_numbers)
    chances = study.by_score(frame(study.evidence, "probabilities"), "gene", "probability")
    signatures = {
        study.label(name): set(study.signature(name)["gene"])
        for name in [*study.selectors, study.primary]
    }
    rows: list[Row] = [
        [
            Cell(f"Set {number}", number),
            found.of_class,
            ", ".join(
                f"{names[gene]} ({percent(chances[found.of_class or 'probability'][gene])})"
                for gene in found.genes
            ),
            share_cell(found.probability, BLUE),
            ", ".join(label for label, genes in signatures.items() if genes & set(found.genes)),
        ]
        for number, found in enumerate(sets[:_MOST_SETS], start=1)
    ]
    title = "Credible sets"
    if len(sets) > _MOST_SETS:
        title += f": the first {_MOST_SETS} of {len(sets)}"
    return Table(
        "credible_sets",
        title,
        [
            "Set",
            "Class",
            "Genes, each with its probability",
            "Probability of the set",
            "In the signature of",
        ],
        rows,
        "The probability of a set is that it holds at least one true gene.",
        "sortable prose",
    )
