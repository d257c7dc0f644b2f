# Fit cv.glmnet's multinomial lasso to the samples in a folder, and predict the new ones there.
suppressMessages(library(glmnet))
setwd(commandArgs(trailingOnly = TRUE)[1])

numbers <- function(name) readBin(name, "double", file.size(name) / 8)
y <- factor(numbers("y"))
x <- matrix(numbers("x"), nrow = length(y))
new <- matrix(numbers("new"), ncol = ncol(x))

# Its folds must leave two samples of each class, which ours, being stratified, do.
seconds <- system.time(
  cv <- suppressWarnings(cv.glmnet(x, y, family = "multinomial", foldid = numbers("fold")))
)[["elapsed"]]

used <- Reduce(`|`, lapply(coef(cv, s = "lambda.min"), function(b) as.vector(b)[-1] != 0))
writeBin(c(seconds, sum(used)), "cost")
writeBin(as.vector(predict(cv, new, s = "lambda.min", type = "response")), "predicted")
