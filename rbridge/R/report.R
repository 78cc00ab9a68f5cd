#' Write a report for a manuscript
#'
#' Writes HTML, Word, LaTeX tables, figures and their source data. With conditions it holds the
#' comparison, its secondary analyses, and Methods and Results paragraphs filled from the tables.
#'
#' @inheritParams CommitmentSensitivity
#' @param folder Where to write. An earlier report there is replaced; no other file is touched.
#' @param ... The design and test arguments of [CompareCommitment()], with `reference`, and
#'   settings of [RunCommitment()] in place of those that it logged.
#' @param contrasts Planned contrasts, like the `contrast` of [CompareCommitment()].
#' @param unit What the replicates are, in the plural, such as `"mice"`.
#' @param refits Whether to run the secondary analyses that solve the model again for each
#'   relabelling. By default they run if that should take under three minutes.
#' @param horizons,anchor.quantiles The sensitivity grid.
#' @param title The report's title.
#' @param reduction The embedding to draw: the name of a reduction, or a cells-by-dimensions
#'   matrix. By default a UMAP or the like, if there is one.
#' @param figures `FALSE` leaves out the figures, which take most of the time.
#' @param verbose Whether to show progress, and the findings at the end.
#' @returns Invisibly, a list: `html`, the path of the page to open; `summary`, the findings in
#'   words; `tables`, as data frames; `omitted`, the reason for each analysis that is not there;
#'   and `cautions`.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' report <- CommitmentReport(
#'   object, tempfile("report"), "condition", "replicate",
#'   unit = "mice", refits = FALSE, figures = FALSE
#' )
#' names(report$tables)
#' @export
CommitmentReport <- function(
  object, folder, condition.by = NULL, replicate.by = NULL, metric = NULL, fate = NULL, ...,
  contrasts = NULL, unit = NULL, refits = NULL, horizons = c(16, 32, 64, 128, 256),
  anchor.quantiles = c(0.8, 0.9, 0.95), title = NULL, reduction = NULL, figures = TRUE,
  verbose = TRUE, meta.data = NULL
) {
  if (!is_string(folder) || !nzchar(folder)) {
    refuse("`folder` must be one path; found ", listing(folder), ".")
  }
  compared <- without_null(list(contrasts = contrasts, unit = unit, refits = refits))
  routed <- route(
    c(list(...), compared), condition.by, replicate.by,
    options = c(names(test_arguments), "reference", names(compared))
  )
  embeddings <- report_embeddings(object, read_cells(object, meta.data), reduction)
  options <- c(routed$options, list(
    folder = path.expand(folder), metric = metric, fate = fate, horizons = horizons,
    anchor.quantiles = anchor.quantiles, title = title, figures = figures, verbose = verbose,
    reduction = if (!is.null(reduction)) embeddings$keys[[1]]
  ))
  report <- analyse(
    "report", object, meta.data, routed$settings, options, list(embeddings = embeddings),
    aliases = c(contrasts = "weights")
  )
  report$cautions <- caution_table(report$cautions)
  report$summary <- translate(report$summary)
  report$omitted <- lapply(report$omitted, translate)
  if (verbose) {
    message(paste(c(strwrap(report$summary), paste("Report:", report$html)), collapse = "\n"))
  }
  invisible(report)
}

# Without a choice all reductions are offered, and Python picks as it does for an AnnData.
report_embeddings <- function(object, cells, reduction) {
  if (length(dim(reduction)) == 2) {
    points <- list(Embedding = reduction)
  } else if (inherits(object, "Seurat")) {
    points <- lapply(stats::setNames(nm = reduction %||% names(object@reductions)), function(name) {
      values <- embedding(object, name)
      shown <- seq_len(min(2, ncol(values)))
      unname(values[match(cells$names, rownames(values)), shown, drop = FALSE])
    })
  } else if (is.null(reduction)) {
    points <- list()
  } else {
    refuse("Without a Seurat object, `reduction` must be a matrix of the cells' positions.")
  }
  encoded <- lapply(unname(points), encode_matrix, "reduction", cells)
  tagged("mapping", keys = as.list(names(points)), values = encoded)
}
