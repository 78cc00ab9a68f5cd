#' Simulate a Seurat object with a known answer
#'
#' Progenitors move along a trunk and branch into the fates `"A"`, `"B"` and so on. Every replicate
#' has its own offset in position and velocity, and the conditions differ in favour of fate A.
#'
#' @param n.cells,n.fates Cells in all, and fates.
#' @param conditions The conditions' names.
#' @param n.replicates Replicates in each condition: one number, or one for each.
#' @param paired Whether each replicate is a donor seen in every condition.
#' @param effect `"state"` moves cells toward fate A, `"velocity"` turns the progenitors'
#'   velocities toward it, and `"none"` does nothing.
#' @param effect.size The effect in the last condition, rising evenly from 0 in the first; or one
#'   for each condition. 1 is a shift of one cell SD, or a turn of about 27 degrees.
#' @param replicate.sd The SD of the replicates' offsets, in the same units.
#' @param n.neighbors Edges out of each cell.
#' @param velocity.noise,ordering.noise The SD of each cell's velocity relative to the speed along
#'   the trunk, and of the pseudotime around the true time.
#' @param n.genes Genes, as counts. One in ten rises toward a fate.
#' @inheritParams CompareCommitment
#' @returns A Seurat object with `cell_type` (also its identities), `pseudotime`, `condition` and
#'   `replicate` in its metadata; the graphs `RNA_nn` and `transition`; the reductions `pca`,
#'   `velocity` and the flat view `tree`; and the truth in `Misc(object, "simulation")`.
#' @examplesIf sccs_available()
#' object <- SimulateCommitment(n.cells = 600, n.replicates = 3)
#' table(object$replicate, object$condition)
#' @export
SimulateCommitment <- function(
  n.cells = 3000, n.fates = 3, conditions = c("control", "treated"), n.replicates = 5,
  paired = FALSE, effect = "state", effect.size = 1, replicate.sd = 0.2, n.neighbors = 30,
  velocity.noise = 0.3, ordering.noise = 0.01, n.genes = 100, seed = 0
) {
  parts <- run_task("simulate", encode_arguments(resolve_seed(mget(names(formals())))))
  cells <- parts$cells$name
  rownames(parts$obs) <- cells
  counts <- `dimnames<-`(parts$counts, list(parts$genes$gene, cells))
  object <- SeuratObject::CreateSeuratObject(counts, meta.data = parts$obs)
  SeuratObject::Idents(object) <- "cell_type"
  keys <- c(pca = "PC_", velocity = "velocity_", tree = "tree_")
  sources <- c(pca = "X_pca", velocity = "velocity_pca", tree = "X_tree")
  for (name in names(keys)) {
    values <- parts$obsm[[sources[[name]]]]
    dimnames(values) <- list(cells, paste0(keys[[name]], seq_len(ncol(values))))
    object[[name]] <- SeuratObject::CreateDimReducObject(values, assay = "RNA", key = keys[[name]])
  }
  graphs <- list(RNA_nn = parts$neighbors, transition = parts$transitions)
  for (name in names(graphs)) {
    object <- store_graph(object, name, `dimnames<-`(graphs[[name]], list(cells, cells)))
  }
  object@misc$simulation <- c(parts$truth, list(genes = parts$genes))
  object
}
