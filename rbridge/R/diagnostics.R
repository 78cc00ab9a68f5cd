#' Check what could mislead
#'
#' The checks that prevent a wrong result run in every call; this one lists them all. It can come
#' before [RunCommitment()] if given that function's arguments.
#'
#' @inheritParams CommitmentReplicates
#' @param condition.by,replicate.by As in [CompareCommitment()]; leave both out for data without
#'   conditions.
#' @returns A data frame of `check`, `subject`, `finding` and `status` (`"ok"`, `"caution"` or
#'   `"error"`). The attributes `cautions` and `errors` hold the full messages.
#' @examplesIf sccs_available()
#' CommitmentPreflight(
#'   SimulateCommitment(), "condition", "replicate",
#'   root = "Progenitor", branches = c("A", "B", "C"), ordering = "pseudotime"
#' )
#' @export
CommitmentPreflight <- function(
  object, condition.by = NULL, replicate.by = NULL, ..., meta.data = NULL
) {
  settings <- route(list(...), condition.by, replicate.by)$settings
  table <- analyse("table", object, meta.data, settings, extra = list(method = "preflight"))
  table$finding <- translate(table$finding)
  attr(table, "errors") <- translate(as.character(attr(table, "errors")))
  table
}

#' Repeat the analysis over a grid of settings
#'
#' The grid shows how far a finding depends on the settings. It never picks a best one.
#'
#' @inheritParams CommitmentPreflight
#' @inheritParams CompareCommitment
#' @param ... The design and test arguments of [CompareCommitment()] (without conditions, only
#'   `population`), and settings of [RunCommitment()] in place of those that it logged.
#' @param horizons,anchor.quantiles,min.anchor.cells,min.reach The values to try. `NULL` keeps the
#'   logged one.
#' @param table A result of `CommitmentSensitivity()`.
#' @returns `CommitmentSensitivity()` returns a data frame with one row for each setting, metric
#'   and fate: the pairwise comparison, or without conditions the `mean`; the anchor counts; and the
#'   cells' `rank_correlation` with the logged setting.
#'
#'   `SummarizeSensitivity()` returns one row for each finding: its range, and where its sign or
#'   significance changes.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' grid <- CommitmentSensitivity(object, "condition", "replicate", "CFA", horizons = c(32, 64))
#' SummarizeSensitivity(grid)[c("fate", "min_effect", "max_effect", "significance_holds")]
#' @export
CommitmentSensitivity <- function(
  object, condition.by = NULL, replicate.by = NULL, metric = NULL, fate = NULL, ...,
  horizons = c(16, 32, 64, 128, 256), anchor.quantiles = c(0.8, 0.9, 0.95),
  min.anchor.cells = NULL, min.reach = NULL, verbose = TRUE, meta.data = NULL
) {
  routed <- route(
    list(...), condition.by, replicate.by,
    options = c(names(test_arguments), "reference"), alone = "population"
  )
  options <- c(routed$options, list(
    metric = metric, fate = fate, horizons = horizons, anchor.quantiles = anchor.quantiles,
    min.anchor.cells = min.anchor.cells, min.reach = min.reach, verbose = verbose
  ))
  analyse("table", object, meta.data, routed$settings, options, list(method = "sensitivity"))
}

#' @rdname CommitmentSensitivity
#' @export
SummarizeSensitivity <- function(table) {
  check_table(table, "rank_correlation", "CommitmentSensitivity()")
  run_task("sensitivity_summary", list(table = encode_frame(table)))
}

check_table <- function(table, columns, source) {
  if (!is.data.frame(table) || nrow(table) == 0 || !all(columns %in% names(table))) {
    refuse("`table` must hold rows of a result of ", source, ", with ", listing(columns), ".")
  }
}
