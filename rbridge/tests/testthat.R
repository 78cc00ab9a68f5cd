library(testthat)
library(sccsR)

# The tests need Python, so without it the run fails at once and says why.
invisible(CommitmentMetrics())

# The reporter also counts a skip of a whole file, which the returned results leave out.
reporter <- CheckReporter$new()
real <- nzchar(Sys.getenv("SCCS_DATA"))
test_check(
  "sccsR",
  reporter = reporter, filter = if (!real) "^real-", invert = !real, stop_on_warning = TRUE
)
if (reporter$skips$size() > 0) {
  stop("A skipped test counts as a failure.")
}
