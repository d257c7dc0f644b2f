"""What a frozen model's predictions and calls mean."""

from typing import assert_never

from farmpipe.core.links import ClassLink, HazardLink, IdentityLink, LogitLink
from farmpipe.core.transforms import TRANSFORMS
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.platforms import POOLED


def meaning(frozen: FrozenModel) -> list[str]:
    """Say how to read the columns of a prediction, whatever the samples."""
    notes = ["The model was trained on simulated data."] if frozen.simulated else []
    if not frozen.genes:
        notes.append(f"The {frozen.method} model uses no gene.")
    if frozen.transfer:
        notes.append(frozen.transfer)
    if frozen.model.pooled:
        return [*notes, POOLED]
    match frozen.model.link:
        case HazardLink():
            when = f"time {frozen.horizon:g}"
            if frozen.time_scale.unit:
                when += f" ({frozen.time_scale.unit})"
            notes.append(f"survival_probability is that of no event by {when}.")
        case LogitLink():
            negative, positive = frozen.classes
            notes.append(f"probability is that of {positive}, against {negative}.")
        case ClassLink():
            notes.append(
                "class is the likeliest of the classes of training. A sample of any other kind "
                "still gets one of them."
            )
        case IdentityLink():
            if transform := TRANSFORMS.get(frozen.coding.outcome_transform):
                notes.append(
                    f"score is on the natural log scale, {transform.form.format('outcome')}. "
                    "prediction is on the outcome's own scale: a typical value, below the mean."
                )
        case _:
            assert_never(frozen.model.link)
    return notes + call_notes(frozen)


def call_notes(frozen: FrozenModel) -> list[str]:
    """Explain the column `call`, if the model gives one."""
    model, cutoff = frozen.model, frozen.model.cutoff
    if cutoff is None or model.pooled:
        return []
    negative, positive = frozen.call_labels
    if isinstance(model.link, HazardLink):
        positive += f" (by time {frozen.horizon:g})"
    return [
        f"call is {positive} for a score of {cutoff.score:.4g} or more, and otherwise {negative}. "
        f"That cut-off was chosen for a {cutoff.target} of {100 * cutoff.wanted:g}%."
    ]
