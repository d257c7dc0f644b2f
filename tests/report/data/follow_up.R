# Writes follow_up.tsv: simulated follow-up with many ties, and its median by reverse Kaplan-Meier.
# Run in this folder: Rscript follow_up.R
library(survival)
set.seed(1)
case <- function(n) {
  time <- sample(0:12, n, replace = TRUE)
  event <- rbinom(n, 1, runif(1, 0, 0.9))
  median <- summary(survfit(Surv(time, 1 - event) ~ 1))$table[["median"]]
  paste(median, paste(time, collapse = " "), paste(event, collapse = ""), sep = "\t")
}
writeLines(c(
  paste("#", R.version.string, "with survival", packageVersion("survival")),
  "median\ttime\tevent",
  sapply(rep(c(4, 6, 9, 30), each = 10), case)
), "follow_up.tsv")
