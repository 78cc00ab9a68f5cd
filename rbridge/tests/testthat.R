library(testthat)
library(sccsR)

# The tests need Python, so without it the run fails at once and says why.
invisible(CommitmentMetrics())
results <- as.data.frame(test_check("sccsR", stop_on_warning = TRUE))
if (any(results$skipped)) {
  stop("Skipped: ", toString(results$test[results$skipped]))
}
