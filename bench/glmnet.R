# Times glmnet, and prints the seconds, the intercept and the weights.
#
#   Rscript glmnet.R FOLDER FAMILY fit THRESHOLD PENALTY...   the model at the last penalty
#   Rscript glmnet.R FOLDER FAMILY path THRESHOLD PENALTY...  the model at each in turn
#   Rscript glmnet.R FOLDER FAMILY search                     the model that five folds choose
#
# FOLDER has raw arrays: `target`, and the matrix's `values` column by column. A sparse
# matrix also has each value's row in `rows`, and each column's first value in `starts`.
suppressPackageStartupMessages(library(glmnet))

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
family <- arguments[2]
job <- arguments[3]

read_array <- function(name, mode, size) {
  path <- file.path(folder, name)
  readBin(path, mode, n = file.size(path) / size, size = size)
}

read_matrix <- function(height) {
  values <- read_array("values", "double", 8)
  if (!file.exists(file.path(folder, "starts"))) {
    return(matrix(values, nrow = height))
  }
  starts <- read_array("starts", "integer", 4)
  Matrix::sparseMatrix(i = read_array("rows", "integer", 4), p = starts, x = values,
                       dims = c(height, length(starts) - 1), index1 = FALSE)
}

y <- read_array("target", "double", 8)
x <- read_matrix(length(y))

# R loads a function at its first call, which is no part of a fit.
warm_up <- glmnet(cbind(1:5, c(2, 7, 1, 8, 3)), c(3, 1, 4, 1, 5))

# The features keep their scales, so that the objective is descent's.
if (job != "search") {
  threshold <- as.numeric(arguments[4])
  penalties <- as.numeric(arguments[-(1:4)])
  clock <- system.time(
    model <- glmnet(x, y, family = family, standardize = FALSE, lambda = penalties, thresh = threshold, maxit = 1e8)
  )
  coefficients <- if (job == "fit") coef(model)[, length(penalties)] else as.vector(as.matrix(coef(model)))
} else {
  set.seed(1)
  clock <- system.time(model <- cv.glmnet(x, y, family = family, standardize = FALSE, nfolds = 5))
  coefficients <- coef(model, s = "lambda.min")[, 1]
}
writeLines(sprintf("%.17g", c(clock[["elapsed"]], coefficients)))
