"""All of the report's wording that depends on the kind of outcome."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import assert_never

from farmpipe.core.cohort import Cohort
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Survival
from farmpipe.core.text import counted, joined
from farmpipe.report.numbers import brief, median_follow_up, percent, quartiles


@dataclass(frozen=True, kw_only=True)
class OutcomeWords:
    """The phrases of one study. Those with a default suit most kinds of outcome."""

    title: str
    samples: str
    """How many samples there are, and how many of them are events."""
    distribution: str
    """Sentences on the outcome's values in the cohort."""
    definition: str
    """A sentence for the methods text, which names the outcome and counts its events."""
    kinds: Mapping[int, str]
    """The names of the classes or statuses by their codes, with a positive one first."""
    shades: Sequence[str]
    """What the heat map's greys stand for, from the lowest outcome to the highest."""
    metric_meaning: str
    """A sentence that explains the deciding metric."""
    other_metrics: str = ""
    """What follows the label of every other metric."""
    loss: str = "deviance"
    """What cross-validation minimises."""
    predicted: str = "risk"
    """What a prediction is of."""
    raised: str
    """What a positive coefficient raises."""
    sample_order: str
    """How the heat map orders the samples."""
    ordered_by_outcome: bool = True
    """Whether that order goes by the outcome before the score."""
    models: str
    """The kind of regression, in the plural."""
    baseline: str = "intercept"
    """What each batch has of its own in such a regression."""
    each_class: str = ""
    """A sentence for notes and captions, where every class has a result of its own."""
    has_follow_up: bool = False
    """Whether every sample has a time, and a status at that time."""
    guidelines: Sequence[str] = ("TRIPOD+AI",)
    """The reporting guidelines that the checklist follows."""
    on_preparation: Sequence[str] = ()
    """Sentences that the methods text adds on how the data were prepared."""
    on_fitting: Sequence[str] = ()
    """Sentences that it adds on the models."""
    on_evaluation: Sequence[str] = ()
    """Sentences that it adds on the measures of performance."""


def outcome_words(cohort: Cohort, horizon: str) -> OutcomeWords:
    """Return the phrases for a cohort. `horizon` is as the page writes it, or empty."""
    outcome = cohort.data.outcome
    match outcome:
        case Binary():
            return _binary(cohort, horizon)
        case Multiclass():
            return _multiclass(cohort)
        case Continuous():
            return _continuous(cohort)
        case Survival():
            return _survival(cohort, outcome, horizon)
        case _:
            assert_never(outcome)


def _binary(cohort: Cohort, horizon: str) -> OutcomeWords:
    outcome = cohort.data.outcome
    positives, share = outcome.event.sum(), percent(outcome.event.mean())
    classes = [_class_name(cohort, value) for value in cohort.classes]
    on_preparation, name = [], cohort.outcome_name
    negatives = len(outcome) - positives
    definition = (
        f"The outcome was {name}: {cohort.classes[1]} ({counted(positives, 'sample')}) against "
        f"{cohort.classes[0]} ({negatives:,})."
    )
    if horizon:
        definition = (
            f"The outcome was {_an_event(cohort)} by {horizon}, which {positives:,} had and "
            f"{negatives:,} did not."
        )
        text = "Patients censored earlier were left out, "
        if outcome.is_censored:
            text += "and the others weighted by the inverse probability of remaining uncensored."
        else:
            text += "without weighting for them."
        on_preparation.append(text)
    return OutcomeWords(
        title=_binary_title(cohort, horizon),
        samples=f"{counted(len(outcome), 'sample')} ({positives:,} positive)",
        distribution=f"The positive class is {classes[1]}, with {positives:,} ({share}).",
        definition=definition,
        kinds={1: classes[1], 0: classes[0]},
        shades=classes,
        metric_meaning="AUC is the chance that a positive sample scores above a negative one; "
        "0.5 is guessing.",
        raised="the odds of the positive class",
        sample_order="by class, and within it by the signature's score",
        models="logistic regressions",
        on_preparation=on_preparation,
    )


def _multiclass(cohort: Cohort) -> OutcomeWords:
    outcome, classes = cohort.data.outcome, [_class_name(cohort, name) for name in cohort.classes]
    sizes = [f"{name} ({(outcome.value == code).sum():,})" for code, name in enumerate(classes)]
    return OutcomeWords(
        title=f"Predicting {cohort.outcome_name}: {len(classes)} classes",
        samples=f"{counted(len(outcome), 'sample')} in {len(classes)} classes",
        distribution=f"The classes are {joined(sizes)}.",
        definition=f"The outcome was {cohort.outcome_name}, with the classes {joined(sizes)}.",
        kinds=dict(enumerate(classes)),
        shades=classes,
        metric_meaning="AUC is the chance that a sample of a class is given a higher probability "
        "of it than another sample is, averaged over the classes; 0.5 is guessing.",
        predicted="probability",
        raised="the odds of that class against the rest",
        sample_order="by class, in the order of the key",
        models="logistic regressions of each class against the rest",
        each_class=" Each class is taken against the rest.",
        on_fitting=[
            "The classes' probabilities were divided by their sum, and a sample was assigned to "
            "the likeliest class."
        ],
        on_evaluation=[
            "AUC is the unweighted mean of each class's against the rest, and balanced accuracy "
            "the mean of the classes' sensitivities."
        ],
    )


def _continuous(cohort: Cohort) -> OutcomeWords:
    outcome, name = cohort.data.outcome, cohort.outcome_name
    return OutcomeWords(
        title=f"Predicting {name}",
        samples=counted(len(outcome), "sample"),
        distribution=f"The outcome's median and quartiles are {quartiles(outcome.value)}.",
        definition=f"The outcome was {name}, with median and quartiles {quartiles(outcome.value)}.",
        kinds={},
        shades=[f"Lowest {name}", f"Highest {name}"],
        metric_meaning="RMSE is the typical error of a prediction, in the outcome's unit; "
        "lower is better.",
        loss="squared error",
        predicted=name,
        raised="the prediction",
        sample_order="by outcome",
        models="linear regressions",
    )


def _survival(cohort: Cohort, outcome: Survival, horizon: str) -> OutcomeWords:
    scale = cohort.time_scale
    events, share = outcome.event.sum(), percent(outcome.event.mean())
    median = median_follow_up(outcome.time, outcome.event)
    length = "not reached" if math.isnan(median) else f"{brief(median)} {scale.unit or ''}".strip()
    follow_up = f"The median follow-up, by reverse Kaplan-Meier, was {length}."
    return OutcomeWords(
        title=f"Predicting the time to {_an_event(cohort)}",
        samples=f"{counted(len(outcome), 'sample')} ({counted(events, 'event')})",
        distribution=f"An event was seen in {events:,} ({share}), and the others were censored. "
        f"{follow_up} Risk is stated at the horizon, {horizon}.",
        definition=f"The outcome was the time to {_an_event(cohort)}, in "
        f"{scale.unit or f'the column {scale.name}'}; {events:,} had one, and "
        f"{len(outcome) - events:,} were censored. {follow_up}",
        kinds={1: "Event", 0: "Censored"},
        shades=["Censored", "Event"],
        metric_meaning="The C-index is the chance that the earlier of two events has the higher "
        "score; 0.5 is guessing.",
        other_metrics=" at the horizon",
        raised="the hazard",
        sample_order="by the signature's score",
        ordered_by_outcome=False,
        models="Cox regressions with Breslow's handling of ties",
        baseline="baseline hazard",
        has_follow_up=True,
        guidelines=("TRIPOD+AI", "REMARK"),
        on_fitting=[
            f"Each model's baseline survival at {horizon} was set so that the mean predicted "
            "survival of its training samples equalled their Kaplan-Meier estimate, which is "
            "farmpipe's own choice in place of Breslow's estimator."
        ],
        on_evaluation=[
            f"Measures at {horizon} were weighted by the inverse probability of remaining "
            "uncensored."
        ],
    )


def _binary_title(cohort: Cohort, horizon: str) -> str:
    if horizon:
        return f"Predicting {_an_event(cohort)} by {horizon}"
    negative, positive = cohort.classes
    if positive.lower() in ("1", "true", "yes"):
        return f"Predicting {cohort.outcome_name}"
    return f"Predicting {cohort.outcome_name}: {positive} against {negative}"


def _an_event(cohort: Cohort) -> str:
    if cohort.outcome_name.lower() == "event":
        return "an event"
    return f"an event ({cohort.outcome_name})"


def _class_name(cohort: Cohort, value: str) -> str:
    """Name a class. A code such as 1 or true says nothing without its column's name."""
    if value.isdecimal() or value.lower() in ("true", "false", "yes", "no"):
        return f"{cohort.outcome_name} = {value}"
    return value
