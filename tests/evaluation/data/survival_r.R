# Writes survival_r.tsv from the simulated survival.tsv, whose `time` has ties and zeros.
# Run in this folder: Rscript survival_r.R
library(survival)
d <- read.delim("survival.tsv")
d$scaled <- d$score / sqrt(mean((d$score - mean(d$score))^2))
formula <- Surv(time, event) ~ scaled + age + stage
fit <- coxph(formula, d, ties = "breslow")
clustered <- coxph(formula, d, ties = "breslow", cluster = group)
groups <- coxph(Surv(time, event) ~ I(score > 0), d, ties = "breslow")
curve <- summary(survfit(Surv(time, event) ~ 1, d[d$score > 0, ], conf.type = "log-log"))
at_risk <- summary(survfit(Surv(time, event) ~ 1, d[d$score > 0, ]), seq(0, 8, 2))

# Grambsch and Therneau's statistic with the average information, from the scaled residuals.
ranks <- rank(sort(d$time[d$event == 1]))
ranks <- ranks - mean(ranks)
trend <- colSums(ranks * residuals(fit, "scaledsch"))
chi_square <- trend^2 / (sum(d$event) * diag(vcov(fit)) * sum(ranks^2))

values <- list(
  c_index = concordance(Surv(time, event) ~ score, d, reverse = TRUE)$concordance,
  coefficient = coef(fit),
  error = sqrt(diag(vcov(fit))),
  p = summary(fit)$coefficients[, 5],
  clustered_error = sqrt(diag(vcov(clustered))),
  proportional_p = pchisq(chi_square, 1, lower.tail = FALSE),
  cox_zph_p = cox.zph(fit, transform = "rank")$table[1:3, "p"],
  group_ratio = exp(c(coef(groups), confint(groups))),
  high_time = curve$time, high_survival = curve$surv,
  high_low = curve$lower, high_high = curve$upper, high_at_risk = at_risk$n.risk
)
writeLines(c(
  paste("#", R.version.string, "with survival", packageVersion("survival")),
  paste(names(values), sapply(values, function(v) paste(signif(v, 12), collapse = "\t")), sep = "\t")
), "survival_r.tsv")
