# Usage: Rscript glm.R TABLE CALL..., where each is a call of fit.
# Prints CSV: a coefficient's name, the fit's number, the estimate, its standard error and p-value,
# and the mean deviances of the fit and of a constant.
suppressMessages(library(statmod))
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
  rows <- cbind(k, coef(summary(model))[, -3], deviance(model) / sum(model$prior.weights), model$null.deviance / sum(model$prior.weights))
  write.table(cbind(rownames(rows), format(rows, digits = 15, trim = TRUE)), sep = ",", row.names = FALSE, col.names = FALSE)
}
