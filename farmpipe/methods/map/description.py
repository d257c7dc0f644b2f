"""What MAP's settings resolve to, in numbers for the search and in words for the report."""

from typing import Literal

from farmpipe.config.map import MapSettings
from farmpipe.core.text import joined
from farmpipe.methods.base import Account

_SYMBOLS = {"q": "q", "xi": "ξ"}


def size_parameter(settings: MapSettings) -> tuple[str, float | str] | None:
    """Return the name and setting of the prior's parameter, if it has one."""
    return {"geometric": ("q", settings.q), "binomial": ("xi", settings.xi)}.get(settings.prior)


def resolved_g(settings: MapSettings) -> float | Literal["empirical", "hyper", "flat", "n"]:
    """Return the g-prior's scale, with `auto` decided. `n` stands for the number of samples."""
    parameter = size_parameter(settings)
    if parameter is None:
        return "flat"
    if settings.g != "auto":
        return settings.g
    # Empirical g keeps every Bayes factor above 1, which inflates any sum over models.
    sums_over_models = settings.search == "ssvs" or parameter[1] == "em"
    return "n" if sums_over_models else "empirical"


def sentence(settings: MapSettings, account: Account) -> str:
    """Say how MAP selection was run."""
    cite, choices = account.cite, []
    criterion = f"the {settings.prior.upper()} penalty"
    if parameter := size_parameter(settings):
        criterion = f"a {settings.prior} prior on model size"
        choices += [_describe_parameter(*parameter), _describe_g(resolved_g(settings))]
    text = f"MAP selection {cite('abramovich')} with {criterion} was run in farmpipe's own form: "
    if account.outcome.predicts_risk:
        choices += ["normal priors on the coefficients", f"test-based Bayes factors {cite('held')}"]
    elif settings.variance:
        choices.append(f"a known noise variance of {settings.variance:g}")
    if len(effective := account.tables.get("patients", {}).get("effective_samples", [])):
        choices.append(
            f"each group weighted down, to {min(effective):,.0f} effective samples in all"
        )
    if settings.search == "ssvs":
        chains, steps = (account.tables["sampling"][name] for name in ("chains", "steps"))
        length = " to ".join(f"{end:,}" for end in sorted({min(steps), max(steps)}))
        choices.append(f"sampling {cite('george')} in {chains[0]} chains of {length} steps")
    else:
        choices.append("a stepwise search")
    return text + f"on factor-adjusted genes, with {joined(choices)}."


def _describe_parameter(name: str, value: float | str) -> str:
    if value == "em":
        return f"{_SYMBOLS[name]} estimated by EM"
    return f"{_SYMBOLS[name]} = {value:g}"


def _describe_g(g: float | str) -> str:
    if g == "empirical":
        return "empirical g"
    return "a hyper-g prior" if g == "hyper" else f"g = {g}"
