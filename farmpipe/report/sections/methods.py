"""Methods text for a paper, true to this run. What is farmpipe's own is called so."""

from collections.abc import Iterator

from farmpipe.report.blocks import Block, Items, Text
from farmpipe.report.cells import count, listed
from farmpipe.report.citations import Citations
from farmpipe.report.data import ReportData, label

_PENALTIES = {
    "lasso": "the lasso",
    "scad": "SCAD (a = 3.7)",
    "mcp": "MCP (γ = 3)",
    "elastic_net": "the elastic net (α = 0.5)",
}
_SCALES = {
    "log": "Expression values were used as given, on a log scale.",
    "linear": "Expression values x were transformed to log2(x + 1).",
    "counts": "Counts were divided by a size factor from each sample's upper quartile and "
    "transformed to log2(x + 1).",
}
_MODELS = {
    "binary": "logistic regressions",
    "continuous": "linear regressions",
    "survival": "Cox regressions with Breslow's handling of ties",
}


def blocks(study: ReportData) -> Iterator[Block]:
    cite = Citations()
    for paragraph in (_preparation, _selection, _evaluation):
        yield Text(" ".join(paragraph(study, cite)))
    yield Text("References", "heading")
    yield Items(cite.references, numbered=True)


def _preparation(study: ReportData, cite: Citations) -> Iterator[str]:
    cohort, factors = study.cohort, study.settings["factors"]
    yield (
        f"We analysed {count(len(cohort.samples), 'simulated ' * cohort.simulated + 'sample')} "
        f"and {count(len(cohort.genes), 'gene')} with farmpipe "
        f"{study.provenance['versions']['farmpipe']} (seed {study.settings['seed']})."
    )
    yield _SCALES[cohort.coding.scale]
    if study.kind == "binary" and study.horizon:
        yield (
            f"The outcome was an event by {study.horizon}; patients censored earlier were left out"
            + (
                ", and the others weighted by the inverse probability of remaining uncensored."
                if study.evaluation.facts["weighted"]
                else ", without weighting for them."
            )
        )
    rare = ", hardly expressed" * (cohort.coding.scale == "counts")
    yield (
        f"In each training set, genes that were constant{rare} or mostly missing were dropped, "
        "missing values were set to the mean, and genes were standardised."
    )
    if factors["robust"]:
        yield (
            "For the factor-adjusted methods, values were first clipped at √(ln n) robust SDs "
            "from the median, which is farmpipe's own way to resist outliers."
        )
    if factors["number"] == "ratio":
        yield (
            "Latent factors were estimated by principal components, and their number by the "
            f"eigenvalue ratio {cite('ahn')}, up to {factors['max']}, with farmpipe's own rule "
            "that it is 0 unless the first eigenvalue stands clear of noise; on all samples it "
            f"was {study.factors.facts['n_factors']}."
        )
    else:
        yield f"The number of latent factors (principal components) was set to {factors['number']}."


def _selection(study: ReportData, cite: Citations) -> Iterator[str]:
    covariates = f", with {listed(study.covariates)} unpenalised" if study.covariates else ""
    yield f"Models were {_MODELS[study.kind]}{covariates}."
    yield from (_sentence(study, m, cite) for m in study.selectors if m not in _PENALTIES)
    if plain := [f"{_PENALTIES[m]} {cite(m)}" for m in study.selectors if m in _PENALTIES]:
        yield f"Genes were selected without factor adjustment by {listed(plain)}."
    yield (
        "The references were a model with no predictor"
        f"{', one with the covariates alone' * bool(covariates)} and one with the factors"
        f"{' and covariates' * bool(covariates)} but no selected gene."
    )
    if study.kind == "survival":
        yield (
            f"Each model's baseline survival at {study.horizon} was set so that the mean predicted "
            "survival of its training samples equalled their Kaplan-Meier estimate, which is "
            "farmpipe's own choice in place of Breslow's estimator."
        )
    if any({"cv", "blend"} & study.fits[method].tables.keys() for method in study.selectors):
        yield (
            "Penalties were chosen by the least deviance in cross-validation within the training "
            f"set, with {study.settings['tuning']['folds']} folds (fewer where events were few)."
        )


def _sentence(study: ReportData, method: str, cite: Citations) -> str:
    blend = (
        "lasso fits that also hold the leading principal components under ridge penalties of "
        "several strengths"
    )
    match method:
        case "farmselect":
            penalty = study.settings["farmselect"]["penalty"]
            return (
                f"FarmSelect {cite(method)} kept the factors unpenalised and selected among the "
                f"factor-adjusted genes with {_PENALTIES[penalty]} {cite(penalty)}"
                f"{', here applied to the partial likelihood' * (study.kind == 'survival')}."
            )
        case "map":
            return _map_sentence(study, cite)
        case "blend":
            return f"Blend, farmpipe's own method, averaged {blend}."
        case "panel":
            return (
                f"Panel, farmpipe's own use of preconditioning {cite('paul')}, selected at most "
                f"{count(study.settings['panel']['size'], 'gene')}, one at a time under a ridge "
                f"penalty, to reproduce an average of {blend}."
            )
    return f"{label(method)} was also fitted."


def _map_sentence(study: ReportData, cite: Citations) -> str:
    settings = study.settings["map"]
    prior, g, sampled = settings["prior"], settings["g"], settings["search"] == "ssvs"
    own = []
    if size := {"geometric": ("q", settings["q"]), "binomial": ("ξ", settings["xi"])}.get(prior):
        name, value = size
        criterion = f"a {prior} prior on model size"
        if g == "auto":
            g = "n" if value == "em" or sampled else "empirical"
        own.append(f"{name} estimated by EM" if value == "em" else f"{name} = {value:g}")
        own.append({"empirical": "empirical g", "hyper": "a hyper-g prior"}.get(g, f"g = {g}"))
    else:
        criterion = f"the {prior.upper()} penalty"
    text = f"MAP selection {cite('abramovich')} with {criterion} was run in farmpipe's own form: "
    if study.kind != "continuous":
        own += ["normal priors on the coefficients", f"test-based Bayes factors {cite('held')}"]
    elif settings["variance"]:
        own.append(f"a known noise variance of {settings['variance']:g}")
    own.append(
        f"Gibbs sampling {cite('george')} in four chains of {settings['steps']:,} steps"
        if sampled
        else "a stepwise search"
    )
    return text + f"on factor-adjusted genes, with {listed(own)}."


def _evaluation(study: ReportData, cite: Citations) -> Iterator[str]:
    facts = study.evaluation.facts
    manner = ["stratified by outcome"] * (
        study.settings["evaluation"]["stratify"] and study.kind != "continuous"
    )
    manner += ["keeping each group on one side"] * (study.cohort.data.groups is not None)
    yield (
        f"The cohort was split at random {facts['splits']:,} times into {facts['n_train']:,} "
        f"training and {facts['n_test']:,} test samples{''.join(f', {m}' for m in manner)}, and "
        "every step was repeated on the training samples alone."
    )
    yield (
        f"Intervals use the variance correction of Nadeau and Bengio {cite('nadeau')}. A method "
        f"was said to beat a reference only if the 95% interval of their paired difference in "
        f"{study.metric_label(study.metric)}, Bonferroni-adjusted over the methods, excluded zero "
        "in its favour."
    )
    if study.kind == "survival":
        yield (
            f"Measures at {study.horizon} were weighted by the inverse probability of remaining "
            "uncensored. Proportional hazards were tested on Schoenfeld residuals against ranked "
            "time."
        )
    if "effects" in study.evaluation.tables:
        yield (
            f"The {facts['effect']} of a gene score comes from one mean held-out score a sample, "
            "with its variance doubled because each sample helped to train the others' scores."
        )
    if "decision" in study.evaluation.tables:
        yield f"Clinical use was judged by decision curves {cite('vickers')}."
    yield f"Selection stability was measured by the index of Nogueira et al. {cite('nogueira')}."
    yield (
        f"Single genes were tested by a {study.association.facts['test']}, given the factors"
        f"{' and covariates' * bool(study.covariates)}, with Benjamini-Hochberg q-values "
        f"{cite('benjamini')}."
    )
    for cohort in study.validations:
        yield (
            f"The models fitted on all samples were applied unchanged to {cohort.facts['name']} "
            f"({count(cohort.facts['samples'], 'sample')})"
            + ", with each gene rescaled to its training mean and SD" * cohort.facts["relative"]
            + "; intervals there come from a percentile bootstrap of the patients."
        )
