"""What goes with a model's weights wherever they are written: how to use them, and how not to."""

from collections.abc import Iterator

from farmpipe.core.cohort import Covariate
from farmpipe.core.counts import UPPER_QUARTILE
from farmpipe.core.links import LOGISTIC_FORMULA
from farmpipe.core.text import counted, joined
from farmpipe.core.transforms import LAST_CYCLE, TRANSFORMS
from farmpipe.deploy.export.formula import Formula, identifier, translated
from farmpipe.deploy.meaning import meaning

_SCALES = {
    "log": "log2 expression, normalised as on the model's platform",
    "linear": "unlogged expression, in the model's unit",
    "counts": "raw read counts",
    "ct": "qPCR cycles (Ct)",
}
_UNCHECKED = (
    "a failed library, another platform's gene offsets, a reversed scale, another level, spread "
    "or pseudocount, one wild value, and a covariate that is mostly missing or off in all samples"
)


def explanation(formula: Formula, is_program: bool = False) -> dict[str, str]:
    """Return a line of text by topic. A program computes the score, and a table has its weights."""
    sentences = {
        "Model": _model(formula),
        "Score": _score(formula),
        "Genes": _genes(formula),
        "Covariates": _covariates(formula),
        "Missing values": _missing(formula),
        "Results": _results(formula),
        "Limits": _limits(formula),
        "Checks": _checks(formula, is_program),
    }
    lines = {topic: _one_line(" ".join(parts)) for topic, parts in sentences.items()}
    return {topic: line for topic, line in lines.items() if line}


def _one_line(text: str) -> str:
    """Keep a user's tab or line break from ending a comment or a cell."""
    return "".join(character if character.isprintable() else " " for character in text)


def scale_in_words(formula: Formula) -> str:
    """Say what numbers the model takes for its genes."""
    if formula.pseudocount not in (None, 1):
        return f"log2(abundance + {formula.pseudocount:g}), in the model's unit, such as TPM"
    words = _SCALES[formula.scale]
    if formula.scale == "log" and formula.frozen.model.pooled:
        words = "log2 expression of one platform"
    return words + (
        " (for an abundance such as TPM, log2(abundance + 1))" if formula.pseudocount else ""
    )


def covariate_in_words(covariate: Covariate) -> str:
    """Say how a covariate is given."""
    if covariate.levels:
        return f"{covariate.column} is one of {joined(covariate.levels)}."
    unit = covariate.unit or "the unit of the training table"
    return f"{covariate.column} is a number in {unit}."


def _model(formula: Formula) -> Iterator[str]:
    frozen = formula.frozen
    genes = counted(len(frozen.genes), "gene")
    yield f"This is the farmpipe model {frozen.name}, of {genes}, for a {frozen.kind} outcome."


def _score(formula: Formula) -> Iterator[str]:
    yield "score = (intercept) + the sum of weight × value over the genes and covariates."
    if formula.frozen.model.link.scored_classes:
        yield "Each class has its own weights and score."
    if formula.frozen.model.sums_to_zero:
        yield "The genes' weights sum to zero, so an offset common to a sample has no effect."


def _genes(formula: Formula) -> Iterator[str]:
    frozen, coding = formula.frozen, formula.frozen.coding
    if not frozen.genes:
        return
    value = translated(formula.gene_value(), {}, {"size_factor": "size factor"})
    yield f"The input is {scale_in_words(formula)}. For an input x, a gene's value is {value}."
    if formula.scale == "ct":
        yield (
            f"An undetermined well counts as cycle {LAST_CYCLE:g}, or as the sample's highest Ct "
            "if that is later."
        )
        if not frozen.model.sums_to_zero:
            yield "The cycles must be normalised as the model's were, for example as ΔCt."
    if formula.normalises:
        genes = f"the {len(coding.normalisation_genes):,} genes that have a typical_count"
        factor = f"the median of count / typical_count over {genes}"
        if coding.by_upper_quartile:
            factor = f"the upper quartile of the counts above 0 of {genes}, over {UPPER_QUARTILE:g}"
        yield f"A sample's size factor is {factor} in an exported model."
        if frozen.model.sums_to_zero:
            yield "Without those, the panel's genes and their panel_count give nearly that score."
    if formula.clips:
        yield "Each value is then kept between the gene's lower and upper."
    if formula.genes["shift"].any():
        yield "Where a probe is measured as its whole gene, its shift is added to the log value."


def _covariates(formula: Formula) -> Iterator[str]:
    for covariate in formula.frozen.coding.covariates:
        yield covariate_in_words(covariate)
        if covariate.levels:
            others = ", and so on" if len(covariate.terms) > 1 else ""
            term, level = covariate.terms[0], covariate.levels[1]
            yield f"The term “{term}” is 1 for {level}, and otherwise 0{others}."
        elif covariate.transform in TRANSFORMS:
            yield f"Its weight is for {covariate.terms[0]}, the natural logarithm."


def _missing(formula: Formula) -> Iterator[str]:
    frozen, step = formula.frozen, formula.offset_step
    yield "A missing value is never 0: measure it again, or use the term's fill value."
    if frozen.model.fills_low:
        yield (
            "In training a missing value was one too low to detect, so a gene's fill value is low. "
            "A gene that was not measured takes the center that an exported model lists."
        )
    if step:
        genes = "the sample's other genes" if step == 1 else f"one gene in {step}, from the first"
        center = "center" if frozen.model.fills_low else "fill value"
        yield f"Add to a gene's fill value the median of value − {center} over {genes}."


def _results(formula: Formula) -> Iterator[str]:
    frozen = formula.frozen
    names = {identifier(term): term for term in formula.constants}
    names |= {name: f"“{label}”" for name, label in formula.labels.items()}
    if formula.has_classes:
        logistic = translated(LOGISTIC_FORMULA, {}, {})
        yield f"A class's probability is {logistic}, divided by the sum of that over all classes."
    elif not frozen.model.pooled:
        for column, expression in formula.results.items():
            yield f"{column} = {translated(expression, {}, names)}."
        if frozen.kind == "continuous" and "prediction" not in formula.results:
            yield "The score is the prediction."
        if frozen.coding.outcome_unit:
            yield f"The outcome is in {frozen.coding.outcome_unit}."
    yield from meaning(frozen)


def _limits(formula: Formula) -> Iterator[str]:
    frozen = formula.frozen
    yield (
        "The weights are no evidence that the model predicts: the study's report gives that. A "
        "weight is no effect or importance of its gene, and shows no cause."
    )
    if not frozen.model.pooled:
        yield (
            "Predictions hold only for patients like the model's, with the same mix of outcomes, "
            "and on its platform. Another platform needs `farmpipe calibrate` first."
        )
        if formula.scale != frozen.coding.scale:
            yield f"The model was made for the scale {frozen.coding.scale}, not {formula.scale}."
    yield "It is for research, and no proof that an assay works in the clinic."


def _checks(formula: Formula, is_program: bool) -> Iterator[str]:
    if not is_program:
        yield (
            "A score computed by hand skips every check of `farmpipe predict`: for a score or a "
            f"covariate far outside the training range, {_UNCHECKED}."
        )
        return
    yield "Text in place of a number, or an unknown level, gives no result."
    if formula.frozen.score_range and not formula.frozen.model.pooled:
        yield "Nor does a score far outside the training range."
    yield (
        f"This file lacks the checks of `farmpipe predict` for {_UNCHECKED}. It catches only "
        "gross cases of those, and finds a gene by no other name than its listed id or symbol."
    )
