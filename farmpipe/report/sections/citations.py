"""The works that the methods paragraph may cite, numbered in the order of first mention."""

_WORKS = {
    "ahn": "Ahn SC, Horenstein AR. Eigenvalue ratio test for the number of factors. "
    "Econometrica 2013;81:1203–1227.",
    "abramovich": "Abramovich F, Grinshtein V. MAP model selection in Gaussian regression. "
    "Electronic Journal of Statistics 2010;4:932–949.",
    "benjamini": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B "
    "1995;57:289–300.",
    "dersimonian": "DerSimonian R, Laird N. Meta-analysis in clinical trials. "
    "Controlled Clinical Trials 1986;7:177–188.",
    "efron": "Efron B. The efficiency of Cox's likelihood function for censored data. "
    "Journal of the American Statistical Association 1977;72:557–565.",
    "farmselect": "Fan J, Ke Y, Wang K. Factor-adjusted regularized model selection. "
    "Journal of Econometrics 2020;216:71–85.",
    "scad": "Fan J, Li R. Variable selection via nonconcave penalized likelihood and its oracle "
    "properties. Journal of the American Statistical Association 2001;96:1348–1360.",
    "george": "George EI, McCulloch RE. Variable selection via Gibbs sampling. "
    "Journal of the American Statistical Association 1993;88:881–889.",
    "grambsch": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on "
    "weighted residuals. Biometrika 1994;81:515–526.",
    "held": "Held L, Sabanés Bové D, Gravestock I. Approximate Bayesian model selection with the "
    "deviance statistic. Statistical Science 2015;30:242–257.",
    "nadeau": "Nadeau C, Bengio Y. Inference for the generalization error. "
    "Machine Learning 2003;52:239–281.",
    "nogueira": "Nogueira S, Sechidis K, Brown G. On the stability of feature selection "
    "algorithms. Journal of Machine Learning Research 2018;18(174):1–54.",
    "paul": "Paul D, Bair E, Hastie T, Tibshirani R. “Preconditioning” for feature selection and "
    "regression in high-dimensional problems. Annals of Statistics 2008;36:1595–1618.",
    "zero_sum": "Altenbuchinger M, Rehberg T, Zacharias HU, et al. Reference point insensitive "
    "molecular data analysis. Bioinformatics 2017;33:219–226.",
    "lasso": "Tibshirani R. Regression shrinkage and selection via the lasso. "
    "Journal of the Royal Statistical Society B 1996;58:267–288.",
    "venet": "Venet D, Dumont JE, Detours V. Most random gene expression signatures are "
    "significantly associated with breast cancer outcome. PLoS Computational Biology "
    "2011;7:e1002240.",
    "vickers": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Medical Decision Making 2006;26:565–574.",
    "camera": "Wu D, Smyth GK. Camera: a competitive gene set test accounting for inter-gene "
    "correlation. Nucleic Acids Research 2012;40:e133.",
    "wang": "Wang G, Sarkar A, Carbonetto P, Stephens M. A simple new approach to variable "
    "selection in regression, with application to genetic fine mapping. "
    "Journal of the Royal Statistical Society B 2020;82:1273–1300.",
    "mcp": "Zhang CH. Nearly unbiased variable selection under minimax concave penalty. "
    "Annals of Statistics 2010;38:894–942.",
    "elastic_net": "Zou H, Hastie T. Regularization and variable selection via the elastic net. "
    "Journal of the Royal Statistical Society B 2005;67:301–320.",
}


class Citations:
    """The works cited so far. Calling it with a work's key returns its number in brackets."""

    def __init__(self) -> None:
        self._cited: list[str] = []

    def __call__(self, work: str) -> str:
        if work not in self._cited:
            self._cited.append(work)
        return f"[{self._cited.index(work) + 1}]"

    @property
    def references(self) -> list[str]:
        return [f"{self(work)} {_WORKS[work]}" for work in self._cited]
