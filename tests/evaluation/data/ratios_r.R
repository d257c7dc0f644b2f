# Writes ratios_r.tsv from the simulated survival.tsv, which is dealt into two cohorts.
# Run in this folder: Rscript ratios_r.R
library(survival)
library(metafor)
d <- read.delim("survival.tsv")
row <- seq_len(nrow(d)) - 1
d$cohort <- ifelse(row < 45, "A", "B")
d$arm <- row %% 2
d$scaled <- ave(d$score, d$cohort, FUN = function(x) (x - mean(x)) / sqrt(mean((x - mean(x))^2)))

effect <- function(fit) c(coef(fit)[["scaled"]], sqrt(vcov(fit)["scaled", "scaled"]))
common <- function(effects) rma(effects[1, ], sei = effects[2, ], method = "EE")
# The ratio, its interval and its p, in cohort A, in cohort B and pooled.
ratios <- function(fit) {
  each <- sapply(split(d, d$cohort), function(part) effect(fit(part)))
  pooled <- common(each)
  all <- cbind(each, c(pooled$beta, pooled$se))
  apply(all, 2, function(e) {
    c(exp(e[1] + c(0, -1, 1) * qnorm(0.975) * e[2]), 2 * pnorm(-abs(e[1] / e[2])))
  })
}
logistic <- function(formula, part) glm(formula, binomial, part, control = list(epsilon = 1e-12))
by_arm <- sapply(split(d, d$arm), function(part) {
  effect(coxph(Surv(time, event) ~ scaled + strata(cohort), part))
})
product <- coxph(Surv(time, event) ~ scaled + scaled:arm + strata(cohort, arm), d)

values <- list(
  survival = ratios(function(part) coxph(Surv(time, event) ~ scaled, part)),
  survival_adjusted = ratios(function(part) coxph(Surv(time, event) ~ scaled + age + stage, part)),
  binary = ratios(function(part) logistic(event ~ scaled, part)),
  binary_adjusted = ratios(function(part) logistic(event ~ scaled + age + stage, part)),
  arm_ratio = exp(by_arm[1, ]),
  heterogeneity_p = common(by_arm)$QEp,
  product_p = summary(product)$coefficients["scaled:arm", 5]
)
versions <- paste("survival", packageVersion("survival"), "and metafor", packageVersion("metafor"))
writeLines(c(
  paste("#", R.version.string, "with", versions),
  paste(names(values), sapply(values, function(v) paste(signif(v, 12), collapse = "\t")), sep = "\t")
), "ratios_r.tsv")
