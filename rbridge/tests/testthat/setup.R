fates <- c("A", "B", "C")
reach <- "sccs_future_fate_reach"

run <- function(object = raw, root = "Progenitor", branches = fates, ...) {
  arguments <- override(list(ordering = "pseudotime", group.by = "cell_type"), list(...))
  do.call(RunCommitment, c(list(object, root = root, branches = branches), arguments))
}

# The default method, on the graph and the metadata of the simulated object unless others are given.
score <- function(matrix = graph, frame = meta, ...) run(matrix, meta.data = frame, ...)

compare <- function(object = scored, ...) {
  CompareCommitment(object, "condition", "replicate", ..., n.bootstrap = 200)
}

compare_frame <- function(frame, ..., matrix = graph) {
  compare(
    matrix, ...,
    meta.data = frame, root = "Progenitor", branches = fates, group.by = "cell_type",
    ordering = "pseudotime"
  )
}

numbers <- function(x) {
  frame <- if (inherits(x, "Seurat")) x[[]] else x
  frame <- frame[grepl("^sccs_", names(frame)) & vapply(frame, is.double, logical(1))]
  unname(as.matrix(frame[setdiff(names(frame), "sccs_ordering")]))
}

# An absolute bound on every number, with NA in the same places.
expect_close <- function(actual, expected, bound = 1e-12) {
  actual <- unname(as.matrix(actual))
  expected <- unname(as.matrix(expected))
  testthat::expect_identical(is.na(actual), is.na(expected))
  testthat::expect_gt(sum(!is.na(expected)), 0)
  testthat::expect_lte(max(abs(actual - expected), na.rm = TRUE), bound)
}

expect_scores <- function(actual, bound = 1e-12) {
  expect_close(numbers(actual), numbers(scored), bound)
}

expect_refusal <- function(code, pattern) {
  testthat::expect_error({{ code }}, pattern, class = "sccs_input_error")
}

changed <- function(frame = meta, ...) override(frame, list(...))

quietly <- function(code) suppressWarnings(code, classes = "sccs_caution")

shuffled <- function(x, seed = 1) withr::with_seed(seed, sample(x))

python <- function(code) reticulate::py_run_string(code, local = TRUE)

raw <- SimulateCommitment(n.cells = 1200, n.neighbors = 20)
scored <- run(raw)
graph <- methods::as(raw[["transition"]], "dgCMatrix")
meta <- raw[[c("cell_type", "pseudotime", "condition", "replicate")]]
cells <- colnames(raw)
