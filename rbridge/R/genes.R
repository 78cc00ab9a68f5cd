#' Rank genes by how they go with commitment
#'
#' Each gene's partial correlation with a score, adjusted for the ordering, sequencing depth and
#' covariates. With `replicate.by` it is estimated within every replicate and tested across them.
#' Without, there are no p-values, because cells are not independent.
#'
#' @inheritParams CompareCommitment
#' @param replicate.by The column with each cell's animal, donor or culture.
#' @param metric One metric that cells have; by default the affinity.
#' @param ... Settings of [RunCommitment()] in place of those that it logged, and with
#'   `condition.by` the design arguments of [CompareCommitment()].
#' @param condition.by The column of conditions. A donor seen in several then counts once, with
#'   the mean of its estimates in each.
#' @param assay,layer Where the expression is; by default the default assay's counts, or its
#'   `data` if it has none.
#' @param expression A genes-by-cells matrix, in place of `assay` and `layer`.
#' @param covariates Columns to adjust for. They may vary from cell to cell.
#' @param population The cells to use, as in [CompareCommitment()].
#' @param normalize `TRUE` scales counts to 10,000 in each cell and takes `log1p()`; `FALSE` uses
#'   the values as they are. By default whole counts are normalised.
#' @param ordering.degree The degree of the polynomial in the ordering's ranks that is adjusted
#'   for; 0 for none.
#' @param min.detected A gene that is non-zero in fewer cells gets `NA`.
#' @param confidence.level The coverage of the intervals.
#' @returns A data frame with one row for each fate and gene, from the most positive `effect` (the
#'   partial correlation) down. With replicates it has intervals, `pvalue`, and `pvalue_adj`, which
#'   is Benjamini and Hochberg's over the whole table.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' head(AssociateGenes(object, "replicate", fate = "A"))
#' @export
AssociateGenes <- function(
  object, replicate.by = NULL, metric = NULL, fate = NULL, ..., condition.by = NULL, assay = NULL,
  layer = NULL, expression = NULL, covariates = NULL, population = "root", normalize = NULL,
  ordering.degree = 3, min.cells = 20, min.detected = 10, confidence.level = 0.95, meta.data = NULL
) {
  options <- list(
    replicate.by = replicate.by, metric = metric, fate = fate, covariates = covariates,
    normalize = normalize, ordering.degree = ordering.degree, min.cells = min.cells,
    min.detected = min.detected, confidence.level = confidence.level
  )
  routed <- route(
    c(list(...), list(population = population)), condition.by,
    if (!is.null(condition.by)) replicate.by,
    alone = "population"
  )
  if (is.null(expression) && inherits(object, "Seurat")) {
    assay <- assay %||% SeuratObject::DefaultAssay(object)
    expression <- expression_matrix(object, assay, layer, usual = c("counts", "data"))
  }
  if (is.null(rownames(expression))) {
    refuse("`expression` must be a genes-by-cells matrix with the genes as row names.")
  }
  encoded <- encode_matrix(expression, "expression", read_cells(object, meta.data))
  analyse(
    "genes", object, meta.data, routed$settings, c(options, routed$options),
    list(expression = encoded)
  )
}
