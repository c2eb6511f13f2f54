# Usage: Rscript glm.R TABLE CALL..., where each is a call of fit.
# Prints CSV: a coefficient's name, the fit's number, the estimate, its standard error and p-value,
# the mean deviances of the fit and of a constant, and its robust and clustered errors.
suppressMessages(library(statmod))
library(sandwich)
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
for (name in names(Filter(is.factor, table))) {
  table[[name]] <- relevel(table[[name]], names(which.max(summary(table[[name]]))))
}
fit <- function(formula, family, ...) {
  call <- match.call()
  call[[1]] <- quote(glm)
  call$data <- quote(table)
  call$control <- glm.control(epsilon = 1e-13, maxit = 200)
  suppressWarnings(eval(call))
}
calls <- commandArgs(TRUE)[-1]
for (k in seq_along(calls)) {
  model <- eval(parse(text = calls[k]))
  clustered <- vcovCL(model, cluster = table$broker, type = if (model$family$family == "gaussian") "HC1" else "HC0")
  rows <- cbind(k, coef(summary(model))[, -3], deviance(model) / sum(model$prior.weights), model$null.deviance / sum(model$prior.weights),
                sqrt(diag(vcovHC(model, type = "HC3"))), sqrt(diag(clustered)))
  write.table(cbind(rownames(rows), format(rows, digits = 15, trim = TRUE)), sep = ",", row.names = FALSE, col.names = FALSE)
}
