# Writes survival_r.tsv from the simulated survival.tsv, whose `time` has ties and zeros.
# Run in this folder: Rscript survival_r.R
library(survival)
d <- read.delim("survival.tsv")
d$scaled <- d$score / sqrt(mean((d$score - mean(d$score))^2))
formula <- Surv(time, event) ~ scaled + age + stage
fit <- coxph(formula, d)
clustered <- coxph(formula, d, cluster = group)
groups <- coxph(Surv(time, event) ~ I(score > 0), d)
curve <- summary(survfit(Surv(time, event) ~ 1, d[d$score > 0, ], conf.type = "log-log"))
at_risk <- summary(survfit(Surv(time, event) ~ 1, d[d$score > 0, ]), seq(0, 8, 2))
untied <- coxph(Surv(exact_time, event) ~ scaled + age + stage, d)

values <- list(
  c_index = concordance(Surv(time, event) ~ score, d, reverse = TRUE)$concordance,
  coefficient = coef(fit),
  error = sqrt(diag(vcov(fit))),
  p = summary(fit)$coefficients[, 5],
  clustered_error = sqrt(diag(vcov(clustered))),
  proportional_p = cox.zph(fit)$table[1:3, "p"],
  untied_proportional_p = cox.zph(untied)$table[1:3, "p"],
  group_ratio = exp(c(coef(groups), confint(groups))),
  high_time = curve$time, high_survival = curve$surv,
  high_low = curve$lower, high_high = curve$upper, high_at_risk = at_risk$n.risk
)
writeLines(c(
  paste("#", R.version.string, "with survival", packageVersion("survival")),
  paste(names(values), sapply(values, function(v) paste(signif(v, 12), collapse = "\t")), sep = "\t")
), "survival_r.tsv")
