"""Methods text for a paper, true to this run. What is farmpipe's own is called so."""

from collections.abc import Iterator, Sequence

from farmpipe.core.cohort import Cohort, Exclusion
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.testability import batch_word
from farmpipe.inference.reported_sets import LEAST_CORRELATION, LEAST_PROBABILITY, MOST_GENES
from farmpipe.methods.base import CUTOFF_FOLDS
from farmpipe.methods.references import DEPTH, TECHNICAL
from farmpipe.methods.registry import CrossValidated
from farmpipe.report.blocks import Block, Passage
from farmpipe.report.data import ReportData, ValidationResults, frame
from farmpipe.report.sections.citations import Citations
from farmpipe.report.sections.genes.gene_sets import held_fixed
from farmpipe.report.sections.scores.comparison import basis_of_random_genes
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
    parts = (_preparation, _selection, _evaluation, _evidence)
    paragraphs = [" ".join(part(study, cite)) for part in parts]
    yield Passage(list(filter(None, paragraphs)), cite.references)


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
        f"The samples came from {len(cohort.parts)} cohorts, which were read apart and "
        "restricted to their shared genes. Where rows had to be matched by gene, a gene's log "
        "values were averaged and its counts summed."
    )
    for scale, sentence in _SCALES.items():
        if names := [part.name for part in cohort.parts if part.scale == scale]:
            yield f"In {joined(names)}, {sentence[0].lower()}{sentence[1:]}"


def _preparation(study: ReportData, cite: Citations) -> Iterator[str]:
    cohort, factors = study.cohort, study.config.factors
    samples = counted(len(cohort.samples), "simulated sample" if cohort.simulated else "sample")
    yield (
        f"We analysed {samples} and {counted(len(study.screening.kept), 'gene')} with farmpipe "
        f"{study.provenance.versions['farmpipe']} (seed {study.config.seed})."
    )
    yield study.words.definition
    for part in cohort.parts:
        yield from _exclusions("samples", part.sample_flow, f" of {part.name}")
    if not cohort.parts:
        yield from _exclusions("samples", cohort.sample_flow)
        yield from _exclusions("genes", cohort.gene_flow)
    yield from _pooling(cohort) if cohort.parts else [_SCALES[cohort.coding.scale]]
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
    covariates = f", with {joined(study.covariates)} unpenalised" if study.covariates else ""
    yield f"Models were {study.words.models}{covariates}."
    for method in study.rows:
        yield study.sentence(method, cite)
    yield from study.words.on_fitting
    if any(isinstance(method, CrossValidated) for method in study.methods.values()):
        yield (
            "Penalties were chosen by the least deviance in cross-validation within the training "
            f"set, with {study.config.tuning.folds} folds (fewer where events were few)."
        )


def _evaluation(study: ReportData, cite: Citations) -> Iterator[str]:
    yield study.evaluation.facts["scheme"]["procedure"]
    if study.is_evaluated:
        yield from _held_out(study, cite)
    else:
        yield from _validated_only(study)
    terms = ["the factors", *study.covariates]
    given = joined(filter(None, [*terms, study.verdict.hurdles.get(TECHNICAL.name)]))
    yield (
        f"Single genes were tested by a {study.association.facts['test']}, given {given}, with "
        f"Benjamini-Hochberg q-values {cite('benjamini')}."
    )
    yield from study.association.facts["notes"]
    yield from _gene_sets(study, cite)
    for cohort in study.validations:
        yield _validation(cohort)
        flow = [Exclusion(*step) for step in cohort.facts["sample_flow"]]
        yield from _exclusions("samples", flow, f" of {cohort.facts['name']}")


def _validated_only(study: ReportData) -> Iterator[str]:
    yield from _calls(study)
    if study.validations:
        yield f"{study.label(study.primary)} was the primary method."
        yield from _comparators(study)
        yield from study.words.on_evaluation


def _held_out(study: ReportData, cite: Citations) -> Iterator[str]:
    scheme = study.evaluation.facts["scheme"]
    beaten = [name for name in study.verdict.gains if name not in study.verdict.hurdles]
    rivals = joined(f"“{study.label(reference)}”" for reference in beaten)
    yield f"Intervals use {scheme['intervals']} {cite(scheme['source'])}."
    where = ""
    if study.leaves_cohorts_out:
        where = " in the left-out cohorts"
        yield (
            "Each cohort was also left out in turn, and ranked by the raw weights of models "
            "trained on the others. The results were averaged with weights from their sizes. "
            "Their intervals come from a bootstrap within each cohort, with the variance of the "
            "mean doubled for trained scores, because the cohorts train each other's models. The "
            f"spread between cohorts is that of DerSimonian and Laird {cite('dersimonian')}."
        )
    yield (
        f"{study.label(study.primary)} was the primary method. It was said to predict the outcome "
        f"only if the 95% interval of its gain in {METRICS[study.verdict.metric].label} over "
        f"{rivals}{where} lay above zero. Gains of other methods were exploratory, and "
        "Bonferroni-adjusted, as were their gains over the primary method."
    )
    if given := [*study.covariates, *study.verdict.hurdles.values()]:
        yield (
            f"Its held-out gene score also had to add to {joined(given)} in a one-sided score test "
            "at 2.5%, with the variance doubled. There, a number with few values was a factor, "
            "and any other a spline, in its log if it was skewed, with any plain steps."
        )
    if DEPTH.name in study.verdict.hurdles:
        yield "It also had to predict better than depth did, by any margin."
    yield (
        f"Since random genes predict some outcomes {cite('venet')}, each random set's mean over "
        f"{basis_of_random_genes(study)} was compared with that of {study.label(study.primary)}. A "
        "set's ridge penalty maximised its approximate marginal likelihood in the training samples."
    )
    yield from _comparators(study)
    if not study.cohort.data.has_all_covariates().all():
        yield "Gains over the covariates were tested on the samples that had all of them."
    yield from study.words.on_evaluation
    yield from _calls(study)
    if not frame(study.evaluation, "effects").empty:
        yield (
            f"The {study.outcome.effect} of a gene score comes from one mean held-out score a "
            "sample, with its variance doubled because each sample helped to train the others' "
            "scores."
        )
    if not frame(study.evaluation, "decision").empty:
        yield f"Clinical use was judged by decision curves {cite('vickers')}."
    yield f"Selection stability was measured by the index of Nogueira et al. {cite('nogueira')}."


def _comparators(study: ReportData) -> Iterator[str]:
    """Say how the entries of `compare` were judged."""
    if not study.config.compare:
        return
    doubled = ", with the variance doubled on held-out samples" if study.is_evaluated else ""
    yield (
        f"Comparators had no part in the finding. The score of {study.label(study.primary)} was "
        "said to add to a comparator's if a one-sided score test, in a regression on that "
        f"comparator's score, rejected at 2.5%{doubled}."
    )
    if study.validations:
        yield (
            "For each validation cohort, comparators were fitted to all training samples with the "
            "genes that both cohorts had."
        )


def _calls(study: ReportData) -> Iterator[str]:
    """Say how the cut-offs were chosen and judged."""
    if (decision := study.config.decision) is None:
        return
    text = f"Samples were called positive at {cutoff_words(decision)}"
    if decision.target == "risk":
        yield f"{text}."
    else:
        yield (
            f"{text}, set by farmpipe's own rule on scores from a {CUTOFF_FOLDS}-fold "
            "cross-validation of the whole method within the training set (fewer folds where "
            "events were few)."
        )
    if study.is_evaluated:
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


def _validation(cohort: ValidationResults) -> str:
    events = cohort.facts["events"]
    text = (
        f"The models fitted on all samples were applied unchanged to {cohort.facts['name']} "
        f"({counted(cohort.facts['samples'], 'sample')}"
        f"{'' if events is None else ', ' + counted(events, 'event')})"
    )
    if cohort.facts["relative"]:
        text += ", with each gene rescaled to its training mean and SD"
    if cohort.facts["has_batches"]:
        text += ", and its samples were compared and permuted within their batches"
    return (
        f"{text}; intervals there come from a bootstrap of the patients, and a gain also had to "
        "pass a one-sided permutation test at 2.5%."
    )
