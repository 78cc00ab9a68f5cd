#' Fate commitment for Seurat objects
#'
#' The usual path is [RunTransitionGraph()], [RunCommitment()], then [CompareCommitment()] or
#' [CommitmentReport()]. The Python package `sccs` does the computing; [install_sccs()] sets it up.
#'
#' @section Conditions:
#' Every error inherits from `sccs_error`. Unusable input is an `sccs_input_error`, a solve that
#' could not be certified an `sccs_convergence_error`, a missing or mismatched Python package an
#' `sccs_setup_error`, and anything else raised in Python an `sccs_python_error`.
#'
#' A result that is correct but could mislead comes with a warning of class `sccs_caution`, and
#' one of `sccs_graph_caution`, `sccs_ordering_caution`, `sccs_anchor_caution` and
#' `sccs_design_caution`. Tables also keep them in `attr(table, "cautions")`.
#'
#' @importClassesFrom Matrix dgCMatrix
#' @keywords internal
"_PACKAGE"

# Declared and not imported, so that ggplot2 loads only for a plot.
utils::globalVariables(".data")

`%||%` <- function(x, y) if (is.null(x)) y else x # nolint: object_name_linter.

without_null <- function(x) x[!vapply(x, is.null, logical(1))]

# Unlike utils::modifyList(), this replaces a nested list whole.
override <- function(base, changes) {
  base[names(changes)] <- changes
  base
}

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

listing <- function(x, most = 12) {
  if (length(x) == 0) {
    return("none")
  }
  more <- if (length(x) > most) paste(" and", length(x) - most, "more")
  paste0(paste0("'", utils::head(x, most), "'", collapse = ", "), more)
}
