folder <- withr::local_tempdir()
script <- shQuote(c(test_path("reference.py"), folder))
stopifnot(system2(reticulate::py_exe(), script) == 0)
read <- function(name) utils::read.csv(file.path(folder, paste0(name, ".csv")), check.names = FALSE)

obs <- read("obs")
rownames(obs) <- obs$cell
edges <- read("edges")
rows <- shuffled(obs$cell, 1)
columns <- shuffled(obs$cell, 2)
mixed <- Matrix::sparseMatrix(
  match(edges$i, rows), match(edges$j, columns), x = edges$x, dimnames = list(rows, columns),
  dims = rep(nrow(obs), 2)
)
counts <- methods::as(`colnames<-`(t(read("counts")), obs$cell), "CsparseMatrix")
object <- run(SeuratObject::CreateSeuratObject(counts, meta.data = obs), graph = mixed)

expect_table <- function(actual, name) {
  expected <- read(name)
  testthat::expect_setequal(names(actual), names(expected))
  real <- names(which(vapply(actual, is.numeric, logical(1))))
  expect_close(actual[real], expected[real])
  for (column in setdiff(names(actual), real)) {
    text <- as.character(actual[[column]])
    if (is.logical(actual[[column]])) expected[[column]] <- as.logical(expected[[column]])
    # An empty column is read back as missing.
    if (any(nzchar(text))) testthat::expect_identical(text, as.character(expected[[column]]))
  }
}

test_that("scores equal Python's on an asymmetric graph with shuffled names and missing values", {
  expect_false(Matrix::isSymmetric(mixed[obs$cell, obs$cell]))
  expect_true(anyNA(obs$cell_type) && anyNA(obs$pseudotime))
  for (mode in c("future_fate", "instantaneous")) {
    found <- run(object, graph = mixed, scoring.mode = mode)[[]]
    expect_table(found[startsWith(names(found), "sccs_")], mode)
  }
  expect_false(any(is.nan(object[[]][[reach]])))
})

test_that("every test equals Python's", {
  test <- function(...) quietly(CompareCommitment(object, "condition", "replicate", ...))
  expect_table(test(condition.order = c("d0", "d10"), seed = 7), "pair")
  expect_table(test(condition.order = c("d0", "d10"), transition.scope = "condition"), "cut")
  expect_table(test(reference = "d0"), "pairwise")
  expect_table(test(pairs = list(c("d0", "d3"), c("d0", "d10"))), "pairwise")
  expect_table(test(test = "omnibus"), "omnibus")
  expect_table(test(contrast = TrendWeights(c(d0 = 0, d3 = 3, d10 = 10))), "contrast")
  expect_table(test("CFA", "A", test = "leave.one.out"), "leave.one.out")
  expect_table(test("CFA", "A", test = "mixed.model"), "mixed.model")
})

test_that("the other tables equal Python's", {
  grid <- function(...) {
    quietly(CommitmentSensitivity(object, ..., horizons = c(16, 64), anchor.quantiles = 0.9))
  }
  expect_table(CommitmentReplicates(object, "condition", "replicate"), "replicates")
  expect_table(grid("condition", "replicate", "RC"), "grid")
  expect_table(grid(), "single_grid")
  expect_table(AssociateGenes(object, "replicate", expression = counts[, rows]), "genes")
  expect_table(quietly(AssociateGenes(object, fate = "A", population = "all")), "ranked")
  expect_table(AssociateGenes(object, "replicate", "RC", condition.by = "condition"), "by_design")
  expect_table(CommitmentSummary(object, split.by = "condition"), "summary")
})

test_that("an h5ad file is matched by cell name", {
  file <- file.path(folder, "scvelo.h5ad")
  expect_close(RunTransitionGraph(NULL, obs[rows, ], h5ad = file), mixed[rows, rows])
  python(sprintf("
import anndata, sccs
adata = anndata.read_h5ad(r'%1$s')
adata.obsp['T_fwd'] = sccs.graph.from_scvelo(adata)
adata.write_h5ad(r'%1$s.both')", file))
  both <- function(...) RunTransitionGraph(NULL, obs, h5ad = paste0(file, ".both"), ...)
  expect_refusal(both(), "`vkey` 'velocity'.*`h5ad.graph` 'T_fwd'")
  expect_close(both(h5ad.graph = "T_fwd"), both(vkey = "velocity"))
  expect_close(RunTransitionGraph(NULL, obs[rows[-1], ], h5ad = file), mixed[rows[-1], rows[-1]])
  renamed <- `rownames<-`(obs, c("other", rownames(obs)[-1]))
  expect_refusal(RunTransitionGraph(NULL, renamed, h5ad = file), "`h5ad` does not name the same")
  expect_refusal(RunTransitionGraph(object, h5ad = "absent.h5ad"), "`h5ad` .* does not exist")
  expect_refusal(RunTransitionGraph(object, h5ad = file, h5ad.graph = "x"), "`h5ad.graph` is 'x'")
})

test_that("coin confirms the exact p-values", {
  values <- CommitmentReplicates(scored, "condition", "replicate", "DFR")
  # With equal groups, Welch's t orders the relabellings as the difference of means does.
  # coin gets whole numbers, because on fractions it can miss the tie with the mirror image.
  values$whole <- round(1e6 * (values$value - min(values$value)))
  exact <- coin::oneway_test(whole ~ factor(condition), values, distribution = "exact")
  found <- compare(metric = "DFR")$pvalue
  expect_gt(found, 0.05)
  expect_equal(found, as.numeric(coin::pvalue(exact)), tolerance = 1e-12)

  paired <- run(SimulateCommitment(1200, n.replicates = 7, paired = TRUE, effect.size = 0.1))
  values <- CommitmentReplicates(paired, "condition", "replicate", "CFA", "A", design = "paired")
  # Its algorithm for pairs also wants the smaller of each pair to be 0.
  values$whole <- round(1e5 * (values$value - ave(values$value, values$replicate, FUN = min)))
  exact <- coin::symmetry_test(
    whole ~ factor(condition) | factor(replicate), values, distribution = "exact", paired = TRUE
  )
  found <- compare(paired, "CFA", "A", design = "paired")
  expect_gt(found$pvalue, found$min_pvalue)
  expect_equal(found$pvalue, as.numeric(coin::pvalue(exact)), tolerance = 1e-12)
})

test_that("affinities equal a dense solve in R", {
  anchors <- sapply(fates, function(fate) {
    own <- meta$cell_type == fate
    own & meta$pseudotime >= stats::quantile(meta$pseudotime[own], 0.9)
  })
  step <- as.matrix(graph) * (rowSums(anchors) == 0)
  solved <- solve(diag(nrow(step)) - 64 / 65 * step, anchors + 0)
  expect_close(scored[[paste0("sccs_future_fate_probability_", fates)]], solved, 1e-9)
})

test_that("R shows Python's defaults", {
  found <- python("
import inspect, sccs
from sccs.scorers.conditions import ConditionScorer
def defaults(*functions):
    import inspect
    found = (p for f in functions for p in inspect.signature(f).parameters.values())
    return {p.name: p.default for p in found if isinstance(p.default, str | int | float | tuple)}
every = defaults(
    sccs.SingleScorer, ConditionScorer, sccs.stats.Settings, ConditionScorer.sensitivity,
    sccs.datasets.simulate, sccs.graph.from_pseudotime,
)")$every
  functions <- list(
    RunCommitment.Seurat, CompareCommitment, CommitmentSensitivity, CommitmentReport,
    SimulateCommitment, RunTransitionGraph.default
  )
  for (shown in lapply(functions, function(f) to_python_names(as.list(formals(f))))) {
    shared <- intersect(names(without_null(shown)), setdiff(names(found), c("ordering", "n_genes")))
    expect_equal(lapply(shown[shared], eval), lapply(found[shared], unlist))
    expect_gt(length(shared), 0)
  }
})

test_that("plain reticulate takes R's numbers and single strings", {
  sccs <- reticulate::import("sccs")
  adata <- sccs$datasets$simulate(1200, n_neighbors = 20)
  scorer <- sccs$SingleScorer(
    adata, "Progenitor", fates, "cell_type", "pseudotime",
    effective_horizon = 64, min_anchor_cells = 10
  )
  expect_close(scorer$score()$values("DFR"), scored[[reach]])
})
