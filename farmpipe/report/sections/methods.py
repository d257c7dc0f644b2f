"""Methods text for a paper, true to this run. What is farmpipe's own is called so."""

from collections.abc import Iterator, Sequence

from farmpipe.core.cohort import Cohort, Exclusion
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.testability import batch_word
from farmpipe.inference.reported_sets import LEAST_CORRELATION, LEAST_PROBABILITY, MOST_GENES
from farmpipe.methods.compared.rows import Signature
from farmpipe.methods.references import CLINICAL, DEPTH, TECHNICAL, RandomGenes
from farmpipe.methods.registry import CrossValidated
from farmpipe.report.blocks import Block, Folded, Passage
from farmpipe.report.data import ReportData, ValidationResults, frame
from farmpipe.report.sections.citations import Citations
from farmpipe.report.sections.genes.gene_sets import held_fixed
from farmpipe.report.sections.scores.predictions import cutoff_words

_SCALES = {
    "log": "Expression values were used as given, on a log scale.",
    "linear": "Expression values x were transformed to log2(x + 1).",
    "ct": "Threshold cycles were transformed to 40 − Ct, with an undetermined well at the last "
    "cycle.",
    "counts": "Counts were divided by a size factor, the median of each sample's ratios to the "
    "mean profile of the training samples over well-expressed genes, and transformed to "
    "log2(x + 1).",
}


def blocks(study: ReportData) -> Iterator[Block]:
    cite = Citations()
    yield Passage("A paragraph for a paper", [" ".join(_in_brief(study, cite))], cite.references)
    cite = Citations()
    parts = (_preparation, _selection, _evaluation, _evidence, _files)
    paragraphs = list(filter(None, (" ".join(part(study, cite)) for part in parts)))
    rest = Passage("Text for a supplement", paragraphs, cite.references)
    yield Folded("The rest of the methods", [rest])


def _in_brief(study: ReportData, cite: Citations) -> Iterator[str]:
    """Yield what a paper's main text needs: the data, the primary row, and how it was tested."""
    cohort, label = study.cohort, study.label(study.primary)
    samples = counted(len(cohort.samples), "simulated sample" if cohort.simulated else "sample")
    if cohort.cohort_names:
        samples += f" from {len(cohort.cohort_names)} cohorts"
    yield (
        f"We analysed {samples} and {counted(len(study.screening.kept), 'gene')} with farmpipe "
        f"{study.provenance.versions['farmpipe']}."
    )
    yield study.words.definition
    if not cohort.parts:
        yield _SCALES[cohort.coding.scale]
    yield study.sentence(study.primary, cite)
    if not study.is_fixed or study.covariates:
        covariates = f", with {joined(study.covariates)} unpenalised" if study.covariates else ""
        yield f"Models were {study.words.models}{covariates}."
    yield from _finding(study, cite)
    if study.verdict.random_genes.held_out is not None:
        yield f"Random sets of genes served as controls {cite('venet')}."
    if not all(frame(each, "ratios").empty for each in study.evaluations):
        yield _ratios(study, cite)
    if (tested := study.verdict.signatures.tested) > 1:
        yield f"The {tested:,} signatures were tested with q-values {cite('benjamini')}."
    if study.evaluation.facts["is_best_of_sets"] and tested > 1:
        yield f"{label} was chosen as the strongest of its collection."
    if columns := dict.fromkeys(frame(study.evaluation, "subgroups")["column"]):
        yield (
            f"Ratios were compared between the levels of {joined(columns)} by Cochran's Q, with "
            "Bonferroni's correction for the number of such tests."
        )
    if study.validations:
        yield f"Independent validation used {joined(map(_sized, study.validations))}."


def _finding(study: ReportData, cite: Citations) -> Iterator[str]:
    scheme, metric = study.evaluation.facts["scheme"], METRICS[study.verdict.metric].label
    if study.is_fixed:
        yield (
            "As no outcome had a part in the score, it was tested on all samples. A finding "
            f"required its {metric} to beat chance, by a 95% bootstrap interval and a "
            "permutation test."
        )
        if CLINICAL.name in study.verdict.gains and study.has_splits:
            yield "It also had to improve the covariates' predictions of held-out samples."
    elif not study.is_evaluated:
        yield scheme["procedure"]
    else:
        yield (
            "Each cohort was left out in turn, and ranked by models trained on the others."
            if study.leaves_cohorts_out
            else scheme["procedure"]
        )
        beaten = "the baseline and the covariates alone" if study.covariates else "the baseline"
        source = "" if study.leaves_cohorts_out else f" {cite(scheme['source'])}"
        yield (
            f"A finding required the 95% interval{source} of the gain in {metric} of "
            f"{study.label(study.primary)} over {beaten} to lie above zero."
        )
    if study.verdict.hurdles:
        yield f"The score also had to add to {joined(study.verdict.hurdles.values())}."
    if study.evaluation.facts["needs_q"]:
        yield "No signature was named beforehand, so a finding also needed q < 0.05."


def _ratios(study: ReportData, cite: Citations) -> str:
    text = f"The {study.outcome.effect} per SD of the genes' score was estimated"
    if study.cohort.cohort_names or study.validations:
        text += " in each cohort"
    if study.words.has_follow_up:
        text += f" by Cox regression, with Efron's handling of ties {cite('efron')}"
    if study.covariates:
        text += ", with and without the covariates"
    if study.cohort.cohort_names:
        text += ", and pooled by inverse variance"
    if study.words.has_follow_up:
        text += f"; proportional hazards were checked by a score test {cite('grambsch')}"
    return f"{text}."


def _sized(cohort: ValidationResults) -> str:
    facts = cohort.facts
    events = "" if facts["events"] is None else f", {counted(facts['events'], 'event')}"
    return f"{facts['name']} ({counted(facts['samples'], 'sample')}{events})"


def _files(study: ReportData, cite: Citations) -> Iterator[str]:
    yield (
        f"The seed was {study.config.seed}. With the data, results/config.yaml and "
        "results/requirements.txt reproduce every table."
    )
    if study.is_evaluated or study.validations:
        yield "The scores that were tested, one for each sample, are in results/tables/scores.tsv."


def _exclusions(things: str, steps: Sequence[Exclusion], where: str = "") -> Iterator[str]:
    """Say how many of the samples or genes in the files were left out, and why."""
    if reasons := [f"{step.reason}: {step.removed:,}" for step in steps if step.removed]:
        start, removed = steps[0].left, sum(step.removed for step in steps)
        yield (
            f"Of the {start:,} {things} in the files{where}, {removed:,} "
            f"{'was' if removed == 1 else 'were'} excluded ({'; '.join(reasons)})."
        )


def _pooling(cohort: Cohort) -> Iterator[str]:
    yield (
        "The cohorts were read apart, and "
        "restricted to their shared genes. Where rows had to be matched by gene, a gene's log "
        "values were averaged and its counts summed."
    )
    for scale, sentence in _SCALES.items():
        if names := [part.name for part in cohort.parts if part.scale == scale]:
            yield f"In {joined(names)}, {sentence[0].lower()}{sentence[1:]}"


def _preparation(study: ReportData, cite: Citations) -> Iterator[str]:
    cohort, factors = study.cohort, study.config.factors
    for part in cohort.parts:
        yield from _exclusions("samples", part.sample_flow, f" of {part.name}")
    if not cohort.parts:
        yield from _exclusions("samples", cohort.sample_flow)
        yield from _exclusions("genes", cohort.gene_flow)
    else:
        yield from _pooling(cohort)
    if cohort.coding.pseudocount is not None and cohort.coding.scale == "log":
        yield "Logs of abundances x with a floor were first changed to log2(x + 1)."
    yield from study.words.on_preparation
    rare = ", hardly expressed" if cohort.data.floors else ""
    yield (
        f"In each training set, genes that were constant{rare} or mostly missing were dropped, "
        "missing values were filled, and genes were standardised."
    )
    yield from _batches(study)
    if study.screening.low_fill is None:
        yield "A missing value was set to the gene's mean."
    else:
        yield (
            "Missing values were commoner in genes of low mean, so by farmpipe's own rule they "
            "were taken as not detected and set half a typical SD below the gene's lowest value; "
            "a gene was kept if it was detected in a tenth of the samples, and in at least three."
        )
    if factors.robust:
        yield (
            "For the factor-adjusted methods and tests, training arrays that the others could not "
            "explain were set aside by farmpipe's own rule; on all samples their number was "
            f"{len(study.faulty_arrays)}. No test sample was set aside."
        )
    if factors.number == "ratio":
        yield (
            "Latent factors were estimated by principal components, and their number by the "
            f"eigenvalue ratio {cite('ahn')}, up to {factors.max}, with farmpipe's own rule "
            "that it is 0 unless the first eigenvalue stands clear of noise; on all samples it "
            f"was {study.factors.facts['n_factors']}."
        )
    else:
        yield f"The number of latent factors (principal components) was set to {factors.number}."


def _batches(study: ReportData) -> Iterator[str]:
    """Yield the methods text on batches, if there are any."""
    cohort, word = study.cohort, batch_word(study.cohort)
    if study.outcome.batches is None:
        return
    if word == "batch":
        sources = ["cohort"] if cohort.cohort_names else []
        by = " and ".join(filter(None, [*sources, cohort.batch_column]))
        yield f"The samples formed {len(cohort.batch_names):,} batches by {by}."
    yield (
        f"Each gene was centred on the training samples of each {word}, and every model had a "
        f"separate {study.words.baseline} for each {word}. Measures of ranking, tests and effects "
        f"compared only samples of the same {word}."
    )


def _selection(study: ReportData, cite: Citations) -> Iterator[str]:
    for method in study.rows:
        if method != study.primary:
            yield study.sentence(method, cite)
    sets = [row for row in study.study_rows.compared if row.of_sets and isinstance(row, Signature)]
    for is_mean in dict.fromkeys(row.is_mean for row in sets):
        how = "the mean of its genes' z-scores" if is_mean else "ridge regression on its genes"
        count = sum(row.is_mean == is_mean for row in sets)
        yield f"Each of {count:,} gene sets was scored by {how}."
    yield from study.words.on_fitting
    if any(isinstance(method, CrossValidated) for method in study.methods.values()):
        yield (
            "Penalties were chosen by the least deviance in cross-validation within the training "
            f"set, with {study.config.tuning.folds} folds (fewer where events were few)."
        )


def _evaluation(study: ReportData, cite: Citations) -> Iterator[str]:
    if study.has_splits:
        yield from _held_out(study, cite)
    if study.is_evaluated:
        yield from _beyond_the_gain(study)
    yield from _calls(study)
    if study.is_evaluated or study.validations:
        yield from _comparators(study)
        yield from study.words.on_evaluation
        yield from _effects(study)
    terms = ["the factors", *study.covariates]
    given = joined(filter(None, [*terms, study.verdict.hurdles.get(TECHNICAL.name)]))
    yield (
        f"Single genes were tested by a {study.association.facts['test']}, given {given}, with "
        f"Benjamini-Hochberg q-values {cite('benjamini')}."
    )
    yield from study.association.facts["notes"]
    yield from _gene_sets(study, cite)
    if study.validations:
        yield (
            "In validation, intervals come from a bootstrap of the patients, and a gain also had "
            "to pass a one-sided permutation test at 2.5%."
        )
    if study.verdict.validation_advice:
        yield study.verdict.validation_advice
    for cohort in study.validations:
        yield from _validation(cohort)
        flow = [Exclusion(*step) for step in cohort.facts["sample_flow"]]
        yield from _exclusions("samples", flow, f" of {cohort.facts['name']}")


def _held_out(study: ReportData, cite: Citations) -> Iterator[str]:
    scheme = study.evaluation.facts["scheme"]
    if study.verdict.basis != "random splits":
        yield scheme["procedure"]
    yield f"Intervals on the splits use {scheme['intervals']} {cite(scheme['source'])}."
    if study.leaves_cohorts_out:
        yield (
            "A left-out cohort was ranked by the raw weights of the other cohorts' models. The "
            "cohorts' results were averaged with weights from their sizes. "
            "Their intervals come from a bootstrap within each cohort, with the variance of the "
            "mean doubled for trained scores, because the cohorts train each other's models. The "
            f"spread between cohorts is that of DerSimonian and Laird {cite('dersimonian')}."
        )
    if set(study.selectors) - {study.primary}:
        yield (
            "Gains of other methods were exploratory, and Bonferroni-adjusted, as were their "
            f"gains over {study.label(study.primary)}."
        )
    if not study.cohort.data.has_all_covariates().all():
        yield "Gains over the covariates were tested on the samples that had all of them."
    if not frame(study.evaluation, "decision", method=study.primary).empty:
        yield f"Clinical use was judged by decision curves {cite('vickers')}."
    if study.selectors:
        yield f"Selection stability was measured by Nogueira's index {cite('nogueira')}."


def _beyond_the_gain(study: ReportData) -> Iterator[str]:
    label, doubled = study.label(study.primary), "" if study.is_fixed else ", with doubled variance"
    if given := [*study.covariates, *study.verdict.hurdles.values()]:
        yield (
            f"The gene score of {label} had to add to {joined(given)} in a one-sided score test "
            f"at 2.5%{doubled}. There, a number with few values was a factor, "
            "and any other a spline, in its log if it was skewed, with any plain steps."
        )
    if DEPTH.name in study.verdict.hurdles:
        yield "It also had to predict better than depth did, by any margin."
    if study.verdict.random_genes.held_out is None:
        return
    splits = min(study.evaluation.facts["splits"], RandomGenes.compared_splits)
    where = {"all samples": "all samples", "left-out cohorts": "the left-out cohorts"}
    yield (
        f"Each random set was compared with {label} on "
        f"{where.get(study.verdict.basis, f'the first {splits} splits')}."
    )
    if study.study_rows.random.is_fitted:
        yield "A set's ridge penalty maximised its approximate marginal likelihood in training."


def _effects(study: ReportData) -> Iterator[str]:
    yield f"The SD behind each {study.outcome.effect} is that of the score within a cohort."
    if study.cohort.cohort_names:
        yield "Pooling assumes that the cohorts share one effect."
    if study.is_evaluated and not study.is_fixed:
        yield (
            "A trained score is a sample's mean over the models that held it out. Each sample "
            "helped to train the others' scores, so the variance of its effect was doubled, except "
            "in a single left-out or validation cohort."
        )
    if any(frame(each, "risk_groups")["by_median"].any() for each in study.evaluations):
        yield "Where a score only ranks, Kaplan-Meier curves divide each cohort at its median."
    if not frame(study.evaluation, "subgroups").empty:
        yield "The levels of a subgroup column shared one SD, and were adjusted for any covariates."


def _comparators(study: ReportData) -> Iterator[str]:
    """Say how the entries of `compare` were judged."""
    if not [row for row in study.study_rows.compared if row.name != study.primary]:
        return
    yield (
        f"The score of {study.label(study.primary)} was said to add to a comparator's if a "
        "one-sided score test, in a regression on that comparator's score, rejected at 2.5%."
    )
    yield (
        "A signature's q-value comes from the largest p-value of its ratio and of its additions "
        "to any covariates and technical columns."
    )
    if study.validations:
        yield "In a validation cohort, comparators used the genes that it shared with training."


def _calls(study: ReportData) -> Iterator[str]:
    """Say how the cut-offs were chosen and judged."""
    if (decision := study.config.decision) is None:
        return
    text = f"Samples were called positive at {cutoff_words(decision)}"
    if decision.target == "risk":
        yield f"{text}."
    else:
        yield (
            f"{text}, set by farmpipe's own rule on cross-validated scores of the training samples."
        )
    if study.has_splits:
        yield (
            "Sensitivity, specificity and predictive values pool the calls of all splits, and "
            "their intervals are no narrower than Wilson's."
        )


def _gene_sets(study: ReportData, cite: Citations) -> Iterator[str]:
    """Say how the sets were tested, if the study has any."""
    if study.gene_sets is None:
        return
    yield (
        "Each gene was correlated with each factor and with the score of "
        f"{study.label(study.gene_sets.facts['method'])} on all samples{held_fixed(study)}. A "
        "gene set's mean correlation was compared with that of the other genes, allowing for "
        f"correlation between genes, in farmpipe's own variant of CAMERA {cite('camera')} that "
        "adds the variances from the choice of genes and of samples. The set's mean expression "
        "also had to go with the factor, or for the score with the outcome, in a t test. The "
        f"larger p-value gave the q-value {cite('benjamini')}, within each factor and the score."
    )
    if study.cohort.data.log_depth is not None:
        yield "The outcome was taken with and without sequencing depth, and the weaker test kept."


def _evidence(study: ReportData, cite: Citations) -> Iterator[str]:
    if chains := study.evidence.facts["chains"]:
        yield (
            "Each gene's probability of being in the model, beside the factors and any covariates, "
            f"came from stochastic search variable selection {cite('george')} on all samples, in "
            f"farmpipe's own form, with {chains} Metropolis-Hastings chains and a geometric prior "
            "on model size. The model had a background of many weak genes, whose variance was "
            "sampled too, and the scores of modules of correlated genes competed with single genes."
        )
        yield (
            f"Credible sets {cite('wang')} had at most {MOST_GENES} genes with pairwise absolute "
            f"correlations of at least {LEAST_CORRELATION}, and a probability of at least "
            f"{LEAST_PROBABILITY}. Those on which the chains agreed were reported, best first, "
            "while their mean probability of holding no true gene was at most "
            f"{study.config.evidence.fdr:g}."
        )
    yield from study.evidence.facts["notes"]


def _validation(cohort: ValidationResults) -> Iterator[str]:
    name = cohort.facts["name"]
    if cohort.facts["relative"]:
        yield f"In {name}, each gene was rescaled to its training mean and SD."
    if cohort.facts["has_batches"]:
        yield f"The samples of {name} were compared and permuted within their batches."
