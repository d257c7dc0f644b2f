"""What `farmpipe check` says of the genes that a config lists, and of the entries of `compare`."""

from pathlib import Path

from farmpipe.cohorts.genes.matched_sets import load_gene_sets
from farmpipe.cohorts.genes.panel_lists import match_gene_lists
from farmpipe.config.compare import CompareEntry
from farmpipe.config.root import Config
from farmpipe.core.cohort import Cohort
from farmpipe.core.gene_lists import GeneLists, ListedGene
from farmpipe.core.text import counted, listing
from farmpipe.deploy.signatures import match_signatures
from farmpipe.evaluation.testability import idle_comparison
from farmpipe.methods.compared.loading import new_estimator
from farmpipe.methods.study_rows import Design, StudyRows
from farmpipe.preprocess.screening import screen_cohorts
from farmpipe.readers.files.source import Source

_MOST_NAMED = 10

Genes = tuple[ListedGene, ...]


def check_given_genes(config: Config, cohort: Cohort, study: Path) -> tuple[StudyRows, int]:
    """Print what each list was matched with. Return the rows, and the number of warnings."""
    if config.gene_sets:
        analysed = screen_cohorts(cohort.data)[0].kept
        sets = load_gene_sets(Source.of(config.gene_sets, study), cohort, analysed)
        print(f"Gene sets: {sets.summary()}\n")
    warnings = _check_gene_lists(config, cohort, study) if config.has_gene_lists else 0
    rows = _check_compared(config, cohort, study)
    if idle := idle_comparison(config, rows):
        print(f"  Warning: {idle}\n")
    return rows, warnings + bool(idle)


def _check_gene_lists(config: Config, cohort: Cohort, study: Path) -> int:
    """Print what the panel's lists were matched with, and return the number of warnings."""
    lists = match_gene_lists(config.panel, cohort, study)
    candidates = "all" if lists.candidates is None else f"{len(lists.candidates):,}"
    print(
        f"Panel: {counted(len(lists.include), 'gene')} included, {len(lists.exclude):,} excluded, "
        f"and {candidates} among the candidates.\n"
    )
    for note in lists.notes:
        print(f"  Warning: {note}\n")
    return len(lists.notes)


def _check_compared(config: Config, cohort: Cohort, study: Path) -> StudyRows:
    """Make each estimator and match each signature, and print what was found."""
    matched = {entry.name: match_signatures(entry, cohort, study) for entry in config.compare}
    lines = []
    for entry in config.compare:
        if entry.estimator:
            new_estimator(entry.name, entry.estimator, entry.params, cohort.data.outcome.kind)
        lists = matched[entry.name]
        lines.append(
            f"  {entry.name}: {_how(entry, lists, config)}, on {_genes(entry, lists, cohort)}."
        )
        lines += [f"  - {note}" for note in lists.notes]
    if lines:
        print("To compare with\n", *lines, "", sep="\n")
    return Design.of(config).with_signatures(matched)


def absent_notes(rows: StudyRows, validation: Cohort) -> list[str]:
    """Name the signatures of which a validation cohort lacks more genes than training does."""
    lacking = [
        row
        for row in rows.compared
        if len(_missing(row.listed, validation)) > len(row.listed) - len(row.measured)
    ]
    notes = [
        f"{row.name} is judged here on {_found(row.listed, validation)}."
        for row in lacking
        if not row.of_sets
    ]
    if sets := [row.name for row in lacking if row.of_sets]:
        notes.append(f"Judged here on fewer genes: {counted(len(sets), 'set')} ({listing(sets)}).")
    return notes


def _how(entry: CompareEntry, lists: GeneLists, config: Config) -> str:
    if entry.estimator:
        return entry.estimator
    if next(iter(lists.signatures.values()))[0].weight is None:
        return "weights fitted in each split" if config.evaluation.splits else "weights fitted"
    how = "the mean z-score" if entry.score == "mean" else "weights as given"
    return how + (", reversed" if entry.direction == "down" else "")


def _genes(entry: CompareEntry, lists: GeneLists, cohort: Cohort) -> str:
    if not entry.sets:
        listed = lists.signatures[entry.name]
        return _found(listed, cohort) if listed else "all genes"
    few = [
        name
        for name, listed in lists.signatures.items()
        if 2 * len(_missing(listed, cohort)) > len(listed)
    ]
    text = f"each of {counted(len(lists.signatures), 'set')}"
    return f"{text} ({len(few):,} without most of their genes: {listing(few)})" if few else text


def _found(listed: Genes, cohort: Cohort) -> str:
    missing = _missing(listed, cohort)
    text = f"{len(listed) - len(missing):,} of its {counted(len(listed), 'gene')}"
    if missing:
        text += f" ({len(missing):,} missing: {listing(missing, _MOST_NAMED)})"
    return text


def _missing(listed: Genes, cohort: Cohort) -> list[str]:
    absent = set(cohort.absent_genes)
    return [gene.name for gene in listed if absent.issuperset(cohort.genes[r] for r in gene.rows)]
