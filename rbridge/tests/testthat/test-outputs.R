drawn <- function(plot, geom) {
  layers <- which(vapply(plot$layers, function(layer) inherits(layer$geom, geom), logical(1)))
  lapply(layers, function(index) ggplot2::layer_data(plot, index))
}

test_that("the SuperPlot shows the cells and the replicate means that are tested", {
  points <- drawn(CommitmentSuperPlot(scored, "condition", "replicate", "CFA", "B"), "GeomPoint")
  root <- scored[[]][meta$cell_type == "Progenitor", ]
  values <- root$sccs_future_fate_affinity_B
  expect_close(sort(points[[1]]$y), sort(values))
  expect_close(points[[2]]$y, tapply(values, root$replicate, mean))
  expect_equal(round(as.numeric(points[[2]]$x)), rep(1:2, each = 5))
})

test_that("the SuperPlot joins pairs, and draws a metric that cells lack", {
  scored$donor <- (as.integer(meta$replicate) - 1) %% 5
  plot <- CommitmentSuperPlot(scored, "condition", "donor", "composition", "A", design = "paired")
  expect_identical(as.vector(table(drawn(plot, "GeomLine")[[1]]$group)), rep(2L, 5))
  expect_length(drawn(plot, "GeomViolin"), 0)
})

test_that("the forest plot shows the table's effects and intervals", {
  table <- compare()
  plot <- CommitmentForestPlot(table)
  expect_close(drawn(plot, "GeomPoint")[[1]]$x, table$effect_b_minus_a)
  expect_close(drawn(plot, "GeomLinerange")[[1]]$xmin, table$ci_lower)
  expect_identical(drawn(plot, "GeomPoint")[[1]]$fill == "white", table$pvalue_adj > 0.05)
  contrast <- compare(contrast = c(control = 1, treated = -1))
  expect_close(drawn(CommitmentForestPlot(contrast), "GeomPoint")[[1]]$x, contrast$effect)
  expect_refusal(CommitmentForestPlot(compare(test = "omnibus")), "pairwise or contrast")
})

test_that("the sensitivity heatmap and summary follow the grid", {
  grid <- CommitmentSensitivity(scored, "condition", "replicate", "RC", horizons = c(8, 64))
  plot <- CommitmentSensitivityPlot(grid)
  labels <- drawn(plot, "GeomText")[[1]]$label
  expect_equal(as.numeric(sub("*", "", labels, fixed = TRUE)), signif(grid$effect_b_minus_a, 2))
  expect_identical(endsWith(labels, "*"), grid$pvalue_adj <= 0.05)
  expect_identical(nrow(drawn(plot, "GeomTile")[[2]]), 1L)
  summary <- SummarizeSensitivity(grid)
  expect_identical(c(summary$min_effect, summary$max_effect), range(grid$effect_b_minus_a))
  alone <- CommitmentSensitivity(scored, population = "A", horizons = 64, anchor.quantiles = 0.9)
  expect_close(alone$mean[4], mean(scored[[reach]][meta$cell_type == "A", ]))
  expect_length(drawn(CommitmentSensitivityPlot(alone), "GeomText")[[1]]$label, 7)
  expect_refusal(CommitmentSensitivity(scored, design = "paired"), "needs `condition.by`")
})

test_that("preflight reports what would stop a test, in R's words", {
  expect_setequal(CommitmentPreflight(scored, "condition", "replicate")$status, "ok")
  apart <- graph * outer(meta$condition, meta$condition, "==")
  object <- quietly(run(RunTransitionGraph(raw, weights = apart)))
  checks <- CommitmentPreflight(object, "condition", "replicate")
  expect_identical(checks$status[checks$check == "mixing"], "error")
  expect_match(attr(checks, "errors"), "^`graph` links")
})

test_that("a report holds the comparison's numbers", {
  folder <- withr::local_tempdir()
  expect_message(
    report <- CommitmentReport(
      scored, folder, "condition", "replicate", "CFA",
      unit = "mice", refits = FALSE, horizons = 64, reduction = "tree", n.bootstrap = 200,
      contrasts = c(control = -1, treated = 1)
    ),
    "5 mice"
  )
  expect_true(file.exists(report$html))
  expect_gt(length(list.files(folder, "[.]pdf$", recursive = TRUE)), 0)
  expect_close(report$tables$comparison$ci_lower, compare(metric = "CFA")$ci_lower)
  expect_match(unlist(report$omitted), "`refits = TRUE`", all = FALSE)
})

test_that("a report needs neither conditions nor Seurat", {
  report <- CommitmentReport(
    graph, withr::local_tempdir(),
    meta.data = score(), horizons = 64, figures = FALSE, verbose = FALSE
  )
  expect_true(file.exists(report$html))
  expect_refusal(CommitmentReport(scored, tempfile(), unit = "mice"), "needs `condition.by`")
  expect_refusal(CommitmentReport(scored, tempfile(), reduction = "umap"), "`reduction` is 'umap'")
})
