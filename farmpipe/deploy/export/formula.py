"""A model's arithmetic, as tables and expressions that words, R and a spreadsheet can all state.

An expression has operators, functions in lower case, and names in braces. It never has a user's
text, which each writer keeps in strings or cells of its own.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.values.direction import LEAST_RISE, LEAST_SLOPE, RAW_CYCLES
from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.choices import Scale
from farmpipe.core.cohort import Covariate
from farmpipe.core.counts import MOST_ABSENT_GENES, MOST_MISSING_COUNTS
from farmpipe.core.fits.model import OFFSET_GENES
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.transforms import LAST_CYCLE, LEAST_RAW_CT, TRANSFORMS
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.scoring import MOST_MISSING, RANKS_ONLY
from farmpipe.readers.tables.cells import NOT_DETERMINED

UNDETERMINED_WORDS = (
    *("undetermined", "undet", "undet.", "undetected", "undetectable", "not detected"),
    *("not determined", "no ct", "no cq", "no amp", NOT_DETERMINED, "n.d.", "n/d", ">40"),
)
"""The usual spellings of those that `predict` knows for a well without a signal."""
MISSING_WORDS = ("", "na", "n/a", "nan", "null", "unknown", "missing")
OUT_OF_RANGE = "The score lies far outside the training range, as on another scale or platform"
OTHER_UNIT = "is far outside its training range, as in another unit"

_FEW_WELLS = 2
"""So many may be undetermined in a sound sample, however few the genes."""


class Check(NamedTuple):
    condition: str
    """It is positive for a sample that must get no result. A product stands for `and`."""
    message: str


class Term(NamedTuple):
    """One covariate's part of the K scores."""

    covariate: Covariate
    weights: Floats
    """(levels, K), with 0 for the reference. A number has one row, for a unit of `value`."""
    at_mean: Floats
    """(K,) what it adds where it is unknown."""
    value: str
    """The expression of a number x that is weighted."""
    bound: float
    """What x must exceed."""
    limits: tuple[float, float]
    """As `CovariateReference.limits`."""


@dataclass(frozen=True)
class Formula:
    frozen: FrozenModel
    stated_scale: Scale | None = None
    """What the new values are, if the user says so."""

    @property
    def scale(self) -> str:
        scale = self.stated_scale or self.frozen.coding.scale
        return "log" if scale == "as_is" else scale

    @property
    def pseudocount(self) -> float | None:
        """The c of values that are log2(x + c) of an abundance x."""
        if self.scale != "log" or self.stated_scale == "as_is":
            return None
        return self.frozen.coding.pseudocount

    @property
    def normalises(self) -> bool:
        return self.scale == "counts" and bool(self.frozen.genes)

    @property
    def drops_empty_copies(self) -> bool:
        """Whether a repeated gene's row at the sample's floor is left out of the gene's mean."""
        return self.frozen.coding.averaged_genes is not None and self.scale in ("log", "linear")

    @property
    def most_absent(self) -> int:
        """How many of the genes that normalise counts may be absent."""
        coding = self.frozen.coding
        share = 0 if coding.by_upper_quartile else MOST_ABSENT_GENES
        return int(share * len(coding.normalisation_genes))

    @property
    def offset_step(self) -> int:
        """Every so many genes give the offset that fill values follow, or 0 if they follow none."""
        model = self.frozen.model
        some = evenly_spaced(np.arange(len(model.genes)), OFFSET_GENES)
        if not (model.sums_to_zero or model.pooled) or not len(some):
            return 0
        return int(some[1]) if len(some) > 1 else 1

    @property
    def clips(self) -> bool:
        model = self.frozen.model
        return bool(np.isfinite([model.lower, model.upper]).any())

    @cached_property
    def genes(self) -> Columns:
        """The genes of the score, and then those that only normalise counts."""
        frozen, coding = self.frozen, self.frozen.coding
        normalisers = coding.normalisation_genes if self.normalises else []
        ids = list(dict.fromkeys([*frozen.genes, *normalisers]))
        table: Columns = {"gene": ids, "symbol": [frozen.symbols.get(gene, "") for gene in ids]}
        table["shift"] = np.array([coding.probe_offsets.get(gene, 0.0) for gene in ids])
        counts = np.ones(len(normalisers)) if coding.by_upper_quartile else coding.profile
        profile = dict(zip(normalisers, counts if normalisers else [], strict=True))
        table["typical_count"] = np.array([profile.get(gene, np.nan) for gene in ids])
        table["panel_count"] = np.full(len(ids), np.nan)
        if self.normalises and frozen.model.sums_to_zero:
            is_counted = frozen.mean > 0
            table["panel_count"][np.flatnonzero(is_counted)] = np.exp2(frozen.mean[is_counted]) - 1
        return table

    @property
    def intercepts(self) -> Floats:
        """(K,) with K = 1 unless there are several classes."""
        return np.ravel(self.frozen.model.intercept)

    @property
    def weights(self) -> Floats:
        """(genes of the score, K)"""
        return self.frozen.model.weights.astype(np.float64).reshape(-1, len(self.intercepts))

    @property
    def score_names(self) -> list[str]:
        return list(self.frozen.model.link.named("score", self.weights))

    @cached_property
    def terms(self) -> list[Term]:
        frozen, terms = self.frozen, []
        for covariate, rows in frozen.coding.covariate_rows():
            weights = frozen.model.covariate_weights[rows].reshape(-1, len(self.intercepts))
            at_mean = frozen.model.covariate_fill[rows] @ weights
            references, limits = frozen.covariate_references[rows], (0.0, np.inf)
            if references and weights.any():
                limits = references[0].limits
            if covariate.levels:
                weights = np.vstack([np.zeros_like(at_mean), weights])
            value, bound = "{x}", -np.inf
            if transform := TRANSFORMS.get(covariate.transform):
                value, bound = transform.form.format(value), transform.bound
            terms.append(Term(covariate, weights, at_mean, value, bound, limits))
        return terms

    @property
    def score_limits(self) -> Floats:
        """(K, 2) what the intercept and the genes may add up to. Infinite where it is unknown."""
        frozen = self.frozen
        limits = np.tile([-np.inf, np.inf], (len(self.intercepts), 1))
        if frozen.score_range and not frozen.model.pooled:
            at_means = sum(term.at_mean for term in self.terms)
            known = np.column_stack([np.ravel(end) - at_means for end in frozen.score_range.limits])
            has_range = np.ravel(frozen.score_range.width) > 0
            limits[has_range] = known[has_range]
        return limits

    @property
    def constants(self) -> dict[str, float]:
        """By their terms in a table of weights. An expression has the `identifier` of each."""
        model = self.frozen.model
        if model.pooled:
            return {}
        decision = {"(decision cut-off)": model.cutoff.score} if model.cutoff else {}
        return model.link.constants() | decision

    def gene_value(self, shifted: bool = False) -> str:
        """Return the expression that is weighted, of the number x that was given for a gene.

        A `shifted` one is for a probe that is found by its gene's symbol.
        """
        shift, pseudocount = " + {shift}" if shifted else "", self.pseudocount
        if self.scale == "counts":
            return "log2(1 + {x}" + (" * 2^{shift}" if shifted else "") + " / {size_factor})"
        if self.scale == "linear":
            value = "log2(1 + max({x}, 0))"
            return f"max({value}{shift}, 0)" if shifted else value
        if self.scale == "ct":
            return f"{LAST_CYCLE:g} - {{x}}{shift}"
        if pseudocount is None or pseudocount == 1:
            return "{x}" + shift
        abundance = f"2^{{x}} - {pseudocount:g}"
        return f"log2(1 + {f'max({abundance}, 0)' if pseudocount > 1 else abundance}){shift}"

    @property
    def has_classes(self) -> bool:
        """Whether the results are the likeliest class and each class's share of the logistic."""
        return bool(self.frozen.model.link.scored_classes) and not self.frozen.model.pooled

    @property
    def results(self) -> dict[str, str]:
        """The expressions for the columns of `predict` that follow the scores."""
        model = self.frozen.model
        if model.pooled:
            return {"calibration": f'"{RANKS_ONLY}"'}
        results = model.link.formulas()
        if model.cutoff:
            results["call"] = "if({score} >= {decision_cut_off}, {positive}, {negative})"
        if transform := TRANSFORMS.get(self.frozen.coding.outcome_transform):
            results["prediction"] = "exp({score})" + (" - 1" if transform.bound else "")
        return results

    @property
    def labels(self) -> dict[str, str]:
        """The texts that `results` name."""
        if "call" not in self.results:
            return {}
        return dict(zip(("negative", "positive"), self.frozen.call_labels, strict=True))

    def checks(self) -> Iterator[Check]:
        """Yield what keeps a sample's genes from being scored, the likeliest cause first.

        The names are of the numbers given for the genes of the score, as they were written.
        `slope` is theirs on the training means, and a share is by |weight| × SD.
        """
        frozen = self.frozen
        if not frozen.genes:
            return
        yield Check("{measured} + {undetermined} < 1", "No gene has a value")
        yield Check(
            f"{{unmeasured_share}} > {MOST_MISSING}",
            f"Genes without values carry over {MOST_MISSING:.0%} of the score",
        )
        if self.normalises:
            yield Check("{normalisers} < 1", "Too many genes that normalise the counts are absent")
            yield Check(
                f"({{counted}} < {1 - MOST_MISSING_COUNTS} * {{normalisers}}) + ({{reads}} <= 0)",
                "There are too few counts to normalise the sample",
            )
        elif self.scale == "linear" and frozen.model.sums_to_zero:
            yield Check("{highest} <= 0", "No gene is detected")
        elif self.scale == "ct":
            yield Check(
                f"({{undetermined}} > {{measured}}) * ({{undetermined}} > {_FEW_WELLS})",
                "Most wells are undetermined, so the assay has failed",
            )
            yield Check(
                f"({{undetermined}} > 0) * ({{median}} < {LEAST_RAW_CT:g})",
                "A well is undetermined among what look like ΔCt values, so give raw Ct values",
            )
            yield Check(
                f"({{lowest}} <= 0) * ({{median}} > {RAW_CYCLES[0]:g})",
                "A raw Ct is 0, so write Undetermined if that well gave no signal",
            )
        elif self.scale == "log" and self.stated_scale is None:
            low = max(RAW_CYCLES[0], np.median(frozen.model.center) + LEAST_RISE)
            yield Check(
                f"({{median}} > {low:.4g}) * ({{median}} < {RAW_CYCLES[1]:g}) "
                f"* ({{slope}} < {LEAST_SLOPE})",
                "The values look like Ct, and this model takes log expression",
            )


def identifier(term: str) -> str:
    """Return the name in expressions of a term such as `(cut-off)`."""
    return re.sub(r"\W", "_", term.strip("()"))


def translated(expression: str, functions: Mapping[str, str], names: Mapping[str, str]) -> str:
    """Write an expression with another language's functions and names. Others stay as they are."""
    called = re.sub(r"\w+(?=\()", lambda name: functions.get(name[0], name[0]), expression)
    return re.sub(r"\{(\w+)\}", lambda name: names.get(name[1], name[1]), called)
