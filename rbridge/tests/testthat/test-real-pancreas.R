# tests/testthat.R leaves this file out unless SCCS_DATA is set.
load(file.path(Sys.getenv("SCCS_DATA"), "pancreas_seurat.rda"))
lineages <- c("Lineage1", "Lineage2", "Lineage3")
endocrine <- c("Alpha", "Beta", "Delta", "Epsilon")
score_pancreas <- function(object, ...) {
  quietly(RunCommitment(
    object, c("Ngn3 high EP", "Pre-endocrine"), endocrine, lineages, "SubCellType", ...
  ))
}

test_that("a Seurat 4 object goes from its lineages or velocities to a plot of Beta affinity", {
  beta <- "sccs_future_fate_affinity_Beta"
  directed <- list(
    RunTransitionGraph(pancreas_sub, ordering = lineages),
    RunTransitionGraph(pancreas_sub, velocity = "stochastic_PCA", reduction = "PCA")
  )
  for (object in lapply(directed, score_pancreas)) {
    means <- tapply(object[[]][[beta]], object$SubCellType, mean, na.rm = TRUE)
    expect_identical(names(which.max(means)), "Beta")
    expect_true(is.na(means[["Ductal"]]))
    plot <- Seurat::FeaturePlot(object, beta, reduction = "UMAP", combine = FALSE)[[1]]
    expect_identical(nrow(ggplot2::layer_data(plot)), 1000L)
  }
})

test_that("genes come from the data layer of an object without counts", {
  object <- score_pancreas(RunTransitionGraph(pancreas_sub, ordering = lineages))
  genes <- function(...) quietly(AssociateGenes(object, fate = "Alpha", ...))
  expect_identical(genes()$effect, genes(layer = "data")$effect)
  expect_refusal(genes(slot = "data"), "Did you mean `layer`")
})

test_that("Seurat's neighbour graphs are refused, with the remedy", {
  for (name in c("RNA_snn", "RNA_nn")) {
    expect_refusal(score_pancreas(pancreas_sub, graph = name), "RunTransitionGraph\\(ordering")
  }
})
