# Time cv.glmnet on the problem in a folder, and leave its answers there. Called by peer.py.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
family <- arguments[2]
alpha <- as.numeric(arguments[3])
repeats <- as.integer(arguments[4])

numbers <- function(name) if (file.exists(name)) readBin(name, "double", file.size(name) / 8)
y <- numbers("y")
x <- matrix(numbers("x"), nrow = length(y))
if (family == "cox") y <- cbind(time = numbers("time"), status = y)
lambda <- numbers("lambda")
fold <- numbers("fold")
weights <- numbers("weights")

seconds <- numeric(repeats)
for (round in seq_len(repeats)) seconds[round] <- system.time(
  cv <- suppressWarnings(
    cv.glmnet(x, y, weights, family = family, alpha = alpha, lambda = lambda, foldid = fold)
  )
)[["elapsed"]]

fit <- cv$glmnet.fit
writeBin(seconds, "seconds")
writeBin(cv$cvm, "loss")
writeBin(as.vector(as.matrix(fit$beta)), "coefficients")
writeBin(as.vector(predict(fit, x)), "scores")
cat(as.character(packageVersion("glmnet")))
