"""The rows of a matrix whose ids show that they are no genes."""

import re

_SUMMARY = re.compile(
    r"(X?__|N.|Unassigned.)?_*(no.?features?|ambiguous|ambiguity|too.low.aQual|not.aligned"
    r"|alignment.not.unique|unmapped|multi.?mapping)|Unassigned[_.]\w+"
    r"|((grand|col|column).?)?(totals?(.(reads|counts?))?|sums?|means?|average|median):?"
    r"|lib(rary)?.?size",
    re.IGNORECASE,
)
"""What HTSeq, STAR, featureCounts and spreadsheets add, also as R and other tools respell it."""

DECOY_PREFIXES = ("REV__", "CON__")
"""MaxQuant puts these before the ids of its decoys and contaminants."""
NO_GENES = ("No id", "Summary row, not a gene", "Decoy or contaminant")
"""The reasons that `why_no_gene` gives."""


def why_no_gene(name: str) -> str:
    """Say why the row of this id is no gene, or nothing if it may be one."""
    no_id, summary, decoy = NO_GENES
    if not name:
        return no_id
    if _SUMMARY.fullmatch(name):
        return summary
    return decoy if name.startswith(DECOY_PREFIXES) else ""
