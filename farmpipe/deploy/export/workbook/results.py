"""The steps from the values of genes and covariates to the scores, and to what they mean."""

import numpy as np

from farmpipe.core.links import LOGISTIC_FORMULA
from farmpipe.deploy.export.formula import OUT_OF_RANGE, Formula, identifier
from farmpipe.deploy.export.workbook.covariates import covariate_parts
from farmpipe.deploy.export.workbook.steps import NO_NUMBER, Steps, message_if


def add_results(steps: Steps, formula: Formula) -> dict[str, str]:
    """Add the last steps, with `problem` and `notes`. Return the step of each result column."""
    for term, value in (formula.constants | formula.labels).items():
        steps.constant(identifier(term), [value])
    steps.first_fault("fault", steps.faults)
    steps.add("notes", "&".join(steps.notes) or '""')
    scores, faults = [], ["{fault}"]
    for score, intercept in enumerate(formula.intercepts, 1):
        total = steps.constant(f"intercept_{score}", [intercept])
        if formula.frozen.genes:
            values = "IF(ISTEXT({logs}),of_used_fill+{offset},{logs})"
            total += f"+SUM(of_weights_{score}*{values})"
        code = f'IF({{fault}}="",{total},{NO_NUMBER})'
        steps.add(of_genes := f"genes_{score}", code, is_array=True)
        parts = [f"{{{of_genes}}}", *covariate_parts(steps, formula, score)]
        # Adding 0 turns the word of a sample at fault into an error, where it is the only part.
        steps.add(f"score_{score}", "+".join(parts) + "+0")
        scores.append(f"score_{score}")
        if np.isfinite(limits := formula.score_limits[score - 1]).all():
            low, high = limits.tolist()
            faults.append(message_if(f"({parts[0]}+0<{low!r})+({parts[0]}>{high!r})", OUT_OF_RANGE))
        faults.append(f'IF(ISNUMBER({{score_{score}}}),"","The score cannot be computed")')
    steps.first_fault("problem", faults)
    outputs = dict(zip(formula.score_names, scores, strict=True))
    for name, expression in formula.results.items():
        steps.add(name, expression.replace("{score}", "{score_1}"))
        outputs[name] = name
    return (_add_classes(steps, formula, scores) if formula.has_classes else {}) | outputs


def _add_classes(steps: Steps, formula: Formula, scores: list[str]) -> dict[str, str]:
    classes = formula.frozen.classes
    for score in scores:
        steps.add(f"logistic_{score}", LOGISTIC_FORMULA.replace("{score}", f"{{{score}}}"))
    every = f"{{logistic_{scores[0]}}}:{{logistic_{scores[-1]}}}"
    for score in scores:
        steps.add(f"probability_{score}", f"{{logistic_{score}}}/SUM({every})")
    names = steps.constant("classes", classes)
    steps.add("class", f"INDEX({names},1,MATCH(MAX({every}),{every},0))")
    pairs = zip(classes, scores, strict=True)
    return {"class": "class"} | {f"probability_{c}": f"probability_{s}" for c, s in pairs}
