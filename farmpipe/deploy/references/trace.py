"""Recognise a model's training samples, from a file that holds no id or value of any of them.

Ids are recognised by a Bloom filter so coarse that about a fifth of all possible ids pass it.
Values are recognised by sums over all training samples of sin(ω·u), for fixed random ω, where u is
the direction in which a sample's genes lie from the mean of its class. A sample that is measured
again has nearly the same sines, whatever offsets the platform adds. Either way one sample is lost
among the others, and it takes a set of samples to stand out.
"""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.choices import Patients
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import average_ranks, evenly_spaced
from farmpipe.core.within import centred_within
from farmpipe.deploy.references.pattern import without_sample_offsets

# Stored sums depend on the next four values, so another choice needs another model format.
_SEED = 5
_FREQUENCY = 2.0
"""The SD of ω·u. Lower ones see the shape of the population, and higher ones the assay's noise."""
_RIDGE = 0.3
"""Keeps the whitening from magnifying directions that hold little but noise."""
_SLOTS_PER_ID = 4

_MOST_GENES = 24
_FEWEST_GENES = 4
_MOST_SUMS = 8192
_MOST_SAMPLES = 100
"""More add time and no certainty."""
_SHUFFLES = 60

# These limits were set by trial on real cohorts.
_PLAIN_ERRORS = 3.0
_LEAST_ECHO = 0.3
"""Copies of training samples have about 0.9, and the same on another real platform about 0.4. New
patients have about 0.1, as they share the shape of the population."""
_DOUBT_ERRORS = 1.5
_PLAIN_ID_ERRORS = 4.0


class Origin(NamedTuple):
    """Whether some samples trained a model."""

    patients: Patients | Literal["unknown"]
    reason: str


@dataclass(frozen=True)
class TrainingTrace:
    """What the training samples leave behind as a set."""

    genes: list[int]
    """Positions among the genes of the score."""
    whitening: list[list[float]]
    sums: list[int]
    """Rounded, and fewer than the values that went into them."""
    id_filter: str
    """A 1 for each slot that some id falls in, and otherwise a 0."""

    @classmethod
    def of(
        cls, values: Floats, reach: Floats, outcome: Outcome, ids: Collection[str]
    ) -> "TrainingTrace":
        """Sum up the (genes, n) values of the genes that move the score most, and the ids."""
        slots = np.full(_SLOTS_PER_ID * len(ids), "0")
        slots[_slots(ids, len(slots))] = "1"
        if len(values) < _FEWEST_GENES:
            return cls([], [], [], "".join(slots))
        genes, classes = np.argsort(-reach, kind="stable")[:_MOST_GENES], _classes(outcome)
        ranks = _ranks(values[genes], classes)
        variances, axes = np.linalg.eigh(ranks @ ranks.T / len(classes))
        whitening = (axes / np.sqrt(variances + _RIDGE) @ axes.T).round(3)
        waves = _Waves(min((len(genes) - 1) * len(classes), _MOST_SUMS), len(genes), classes)
        sums = waves.summed(whitening @ ranks).round().astype(int)
        return cls(genes.tolist(), whitening.tolist(), sums.tolist(), "".join(slots))

    def judge(self, values: Floats, outcome: Outcome, ids: Collection[str]) -> Origin:
        """Say whose (genes of the score, n) values these are. They may be of any platform."""
        if self._has_ids(ids):
            return Origin("training", "Their ids are those of the model's training samples")
        if self.genes:
            echo, error = self._echo(values[self.genes], _classes(outcome))
            if echo > max(_LEAST_ECHO, _PLAIN_ERRORS * error):
                return Origin("training", "Their values match the model's training samples")
            if echo + _DOUBT_ERRORS * error < _LEAST_ECHO:
                return Origin("new", "Neither their ids nor their values match training samples")
        return Origin("unknown", "Their values cannot show whether these samples trained the model")

    def _has_ids(self, ids: Collection[str]) -> bool:
        """Tell whether far more of these ids pass the filter than other ids would."""
        passed = sum(self.id_filter[slot] == "1" for slot in _slots(ids, len(self.id_filter)))
        chance = self.id_filter.count("1") / len(self.id_filter)
        error = np.sqrt(len(ids) * chance * (1 - chance))
        return bool(passed > len(ids) * chance + _PLAIN_ID_ERRORS * error)

    def _echo(self, values: Floats, classes: Indices) -> tuple[float, float]:
        """Return the slope of the stored sums on those of these samples, and its standard error.

        Shuffling the genes and their signs gives sets that are as spread out, and are nobody's.
        """
        some = evenly_spaced(np.arange(len(classes)), _MOST_SAMPLES)
        points = (self.whitening @ _ranks(values, classes))[:, some]
        waves, stored = _Waves(len(self.sums), len(points), classes[some]), np.array(self.sums)
        rng, sums = np.random.default_rng(_SEED), waves.summed(points)
        chance = [
            stored @ waves.summed(rng.permutation(points) * rng.choice([-1, 1], (len(points), 1)))
            for _ in range(_SHUFFLES)
        ]
        if not (squares := float(sums @ sums)):
            return 0.0, np.inf
        return float(stored @ sums) / squares, float(np.std(chance)) / squares


class _Waves:
    """The random ω, and a random sign for each ω and class, so that only like classes match."""

    def __init__(self, count: int, genes: int, classes: Indices) -> None:
        rng = np.random.RandomState(_SEED)  # NumPy keeps this stream the same in every version.
        omega = rng.normal(size=(count, genes))
        omega *= _FREQUENCY * np.sqrt(genes) / np.linalg.norm(omega, axis=1, keepdims=True)
        self._omega, self._classes = omega.astype(np.float32), classes
        self._signs = np.sign(rng.normal(size=(classes.max() + 1, count)))

    def summed(self, points: Floats) -> Floats:
        """Return, for each ω, the signed sum of sin(ω·u) over the (genes, n) points."""
        directions = (points / np.fmax(np.linalg.norm(points, axis=0), 1e-9)).astype(np.float32)
        return np.sum(
            [
                signs * np.sin(self._omega @ directions[:, self._classes == code]).sum(axis=1)
                for code, signs in enumerate(self._signs)
            ],
            axis=0,
        )


def _classes(outcome: Outcome) -> Indices:
    """Return the class or the event of each sample, or the half in which its measurement lies."""
    value = outcome.value if outcome.predicts_risk else outcome.value > np.median(outcome.value)
    return value.astype(np.intp)


def _ranks(values: Floats, classes: Indices) -> Floats:
    """Rank each gene with an SD of 1, without the offsets of genes, samples and classes."""
    deviations = np.nan_to_num(centred_within(without_sample_offsets(values), classes))
    ranks = np.array([average_ranks(gene) for gene in deviations])
    return ((ranks - 0.5) / len(classes) - 0.5) * np.sqrt(12)


def _slots(ids: Collection[str], count: int) -> list[int]:
    """Hash each id without its case and punctuation, or the X and zeros that lead a number."""
    keys = (re.sub(r"^x?0*(?=\d)|[\W_]", "", name.casefold()) for name in ids)
    digests = (hashlib.sha256(key.encode()).digest() for key in keys)
    return [int.from_bytes(digest, "big") % count for digest in digests]
