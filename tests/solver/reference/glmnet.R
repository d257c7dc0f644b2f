# Writes glmnet_paths.tsv and glmnet_coefficients.tsv from input.tsv. Run it in this folder.
library(glmnet)
input <- read.delim("input.tsv")
x <- as.matrix(input[, -(1:3)])
# Whole-number follow-up, so that times tie; tests/models/test_agreement.py derives the same.
survival <- cbind(time = ceiling(rank(-input$continuous) / 4), status = seq_len(nrow(x)) %% 3 > 0)
outcomes <- list(
  binary = list(y = input$binary, family = "binomial"),
  continuous = list(y = input$continuous, family = "gaussian"),
  survival = list(y = survival, family = "cox")
)
spread <- apply(x, 2, function(gene) sqrt(mean((gene - mean(gene))^2)))
paths <- coefficients <- NULL
for (outcome in names(outcomes)) for (penalty in c("lasso", "elastic_net")) {
  fit <- function(method, ...) method(
    x, outcomes[[outcome]]$y, family = outcomes[[outcome]]$family, thresh = 1e-14, maxit = 1e7,
    alpha = if (penalty == "lasso") 1 else 0.5, ...
  )
  lambda <- fit(glmnet, nlambda = 3, lambda.min.ratio = 0.5)$lambda[1] * 0.05^(0:19 / 19)
  cv <- fit(cv.glmnet, lambda = lambda, foldid = input$fold)
  paths <- rbind(paths, data.frame(
    outcome, factors = 0, penalty, step = 1:20, lambda = signif(lambda, 10),
    cv_loss = signif(cv$cvm, 8)
  ))
  beta <- as.matrix(cv$glmnet.fit$beta) * spread
  at <- which(beta != 0, arr.ind = TRUE)
  coefficients <- rbind(coefficients, data.frame(
    outcome, factors = 0, penalty, step = at[, 2], gene = rownames(at),
    coefficient = signif(beta[at], 7)
  ))
}
write.table(paths, "glmnet_paths.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
write.table(coefficients, "glmnet_coefficients.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
