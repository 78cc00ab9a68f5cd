#' Score fate commitment
#'
#' Follows a discounted random walk from each cell of the root and the fates to the fates'
#' endpoints. The walk runs on all cells, so score before subsetting.
#'
#' Each metric of [CommitmentMetrics()] that has a `key` becomes a column of that name, or one
#' column `<key>_<fate>` for each fate. Cells outside the root and the fates, and undefined values,
#' are `NA`. The columns of an earlier run are replaced.
#'
#' Later calls default to the settings given here. So that these follow the cells through
#' `subset()` and `RenameCells()`, whatever was given cell by cell is stored: the columns
#' `sccs_ordering`, `sccs_identity` and `sccs_competing_<name>`, and the graph `sccs_graph`.
#'
#' @param object A Seurat object, or a cells-by-cells transition matrix whose row i holds the steps
#'   out of cell i.
#' @param meta.data With a matrix: a data frame of the cells, such as `colData()` of a
#'   SingleCellExperiment. Where both have cell names, they are matched by name.
#' @param root The label or labels of the progenitors.
#' @param branches The labels of the fates, or a named list that groups labels into fates.
#' @param ordering A pseudotime, larger for later: a column (numeric or an ordered factor), a
#'   vector, or several lineages as columns or a matrix, which are averaged where present.
#' @param group.by The column with the labels. By default the object's identities.
#' @param graph The name of the transition graph, or a matrix. See [RunTransitionGraph()].
#' @param scoring.mode `"future_fate"` follows the walk; `"instantaneous"` looks at the next step.
#' @param effective.horizon The expected number of steps before the walk stops.
#' @param anchor.quantile A fate's endpoints (anchors) are its cells at or above this quantile of
#'   its ordering.
#' @param min.anchor.cells The least number of anchors in a fate.
#' @param min.reach Affinity, entropy and specificity are `NA` where reach is at most this.
#' @param competing.outcomes Other endpoints that absorb the walk: labels, or a named list of
#'   labels, logical vectors or cell names.
#' @param progression.scale The scale of the ordering for flux: `"none"`, `"rank"` or `"minmax"`.
#' @param solver `"auto"`, `"iterative"` or `"direct"`. All meet the same error bound.
#' @param invert.ordering Whether the ordering is larger for earlier cells.
#' @param allow.late.root Whether to accept an ordering that puts the root after the fates.
#' @param aligned.probability In instantaneous mode, the affinity of a step that points straight
#'   at a fate.
#' @param reach.threshold,specificity.threshold A cell is committed when it meets both.
#' @param ... For a matrix, the arguments of the Seurat method, except `graph`.
#' @returns The Seurat object with the scores in its metadata, the affinities also as a reduction
#'   named by their key, the settings in `Command(object, "RunCommitment")`, and the fates, anchor
#'   diagnostics, error bound and cautions in `Misc(object, "sccs")`.
#'
#'   For a matrix, `meta.data` with the scores added and the rest in its attribute `"sccs"`.
#' @examplesIf sccs_available()
#' object <- SimulateCommitment(n.cells = 1000)
#' object <- RunCommitment(
#'   object,
#'   root = "Progenitor", branches = c("A", "B", "C"), ordering = "pseudotime"
#' )
#' table(object$sccs_future_dominant_fate, object$cell_type)
#'
#' # Without Seurat
#' scores <- RunCommitment(
#'   object[["transition"]], object[[c("cell_type", "pseudotime")]],
#'   root = "Progenitor", branches = list(A = "A", other = c("B", "C")),
#'   ordering = "pseudotime", group.by = "cell_type"
#' )
#' summary(scores$sccs_future_fate_affinity_other)
#' @export
RunCommitment <- function(object, ...) UseMethod("RunCommitment")

#' @rdname RunCommitment
#' @export
RunCommitment.Seurat <- function(
  object, root, branches, ordering, group.by = NULL, graph = "transition",
  scoring.mode = "future_fate", effective.horizon = 64, anchor.quantile = 0.9,
  min.anchor.cells = 10, min.reach = 1e-6, competing.outcomes = NULL, progression.scale = "none",
  solver = "auto", invert.ordering = FALSE, allow.late.root = FALSE, aligned.probability = 0.9,
  reach.threshold = 0.25, specificity.threshold = 0.25, ...
) {
  check_dots(list(...), names(scoring_arguments))
  settings <- mget(names(scoring_arguments), environment())
  settings <- without_null(settings[!vapply(settings, is.symbol, logical(1))])
  scored <- score_cells(object, read_cells(object), settings)
  scored$settings$graph <- if (is_string(graph)) graph else "sccs_graph"
  if (!is_string(graph)) {
    object <- store_graph(object, "sccs_graph", in_cell_order(graph, rownames(scored$meta)))
  }
  object@meta.data <- scored$meta
  object@reductions[object@misc[["sccs"]]$reduction] <- NULL
  object@reductions[[scored$affinity$key]] <- affinity_reduction(object, scored$affinity)
  object@misc[["sccs"]] <- c(scored$record, reduction = scored$affinity$key)
  log_command(object, "RunCommitment", scored$settings)
}

#' @rdname RunCommitment
#' @export
RunCommitment.default <- function(
  object, meta.data = NULL, root = NULL, branches = NULL, ordering = NULL, group.by = NULL, ...
) {
  settings <- c(
    list(root = root, branches = branches, ordering = ordering, group.by = group.by),
    check_dots(list(...), names(scoring_arguments))
  )
  scored <- score_cells(object, read_cells(object, meta.data), without_null(settings))
  structure(scored$meta, sccs = c(scored$record, list(settings = scored$settings)))
}

# Returns the new metadata, and settings in which columns stand for all that was given by cell.
score_cells <- function(object, cells, settings) {
  problem <- complete_settings(object, cells, settings)
  result <- run_task("score", encode_problem(problem))
  position <- match(seq_len(cells$n), result$rows)
  columns <- lapply(result$scores, `[`, position)

  settings$graph <- NULL
  settings$group.by <- problem$settings$group.by
  if (settings$group.by == identity_column) {
    columns[[identity_column]] <- problem$cells$meta[[identity_column]]
  }
  if (!names_columns(settings$ordering, cells) || "sccs_ordering" %in% settings$ordering) {
    columns$sccs_ordering <- result$ordering
    settings$ordering <- "sccs_ordering"
  }
  if (length(result$competing)) {
    keys <- paste0("sccs_competing_", names(result$competing))
    columns[keys] <- result$competing
    settings$competing.outcomes <- stats::setNames(as.list(keys), names(result$competing))
  }

  meta <- cells$meta
  meta[intersect(cells$record$columns, names(meta))] <- NULL
  meta[names(columns)] <- columns
  record <- c(result$record, list(n_cells = cells$n, columns = names(columns)))
  record$cautions <- caution_table(record$cautions)
  list(meta = meta, settings = settings, record = record, affinity = result$affinity)
}

in_cell_order <- function(graph, cell_names) {
  graph <- as_general_sparse(graph)
  given <- rownames(graph) %||% colnames(graph) %||% cell_names
  dimnames(graph) <- list(given, colnames(graph) %||% given)
  graph[cell_names, cell_names]
}

affinity_reduction <- function(object, affinity) {
  key <- paste0(affinity$short, "_")
  values <- as.matrix(object@meta.data[affinity$columns], rownames.force = TRUE)
  colnames(values) <- paste0(key, seq_len(ncol(values)))
  SeuratObject::CreateDimReducObject(
    values,
    assay = SeuratObject::DefaultAssay(object), key = key, misc = list(columns = affinity$columns)
  )
}

#' The metrics
#'
#' @param scoring.mode `"future_fate"`, `"instantaneous"`, or `NULL` for both.
#' @returns A data frame. `name` and `short` are accepted wherever a `metric` is asked for, `key`
#'   is the metadata column, and `default` marks those that comparisons use unless told otherwise.
#' @examplesIf sccs_available()
#' CommitmentMetrics()[1:5, c("short", "label", "key")]
#' @export
CommitmentMetrics <- function(scoring.mode = "future_fate") {
  run_task("metrics", encode_arguments(list(scoring.mode = scoring.mode)))
}
