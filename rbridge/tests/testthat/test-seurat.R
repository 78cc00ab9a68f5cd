test_that("scores, affinities and settings are stored where Seurat looks", {
  affinity <- SeuratObject::Embeddings(scored, "sccs_future_fate_affinity")
  expect_identical(dimnames(affinity), list(cells, paste0("CFA_", 1:3)))
  expect_close(affinity, scored[[paste0("sccs_future_fate_affinity_", fates)]])
  expect_identical(SeuratObject::Command(scored, "RunCommitment")$branches, fates)
  expect_identical(SeuratObject::Misc(scored, "sccs")$fates, fates)
  expect_true(methods::validObject(scored))
  expect_s3_class(Seurat::VlnPlot(scored, reach, layer = "counts"), "ggplot")
  expect_scores(run(group.by = "ident"))
  looped <- lapply(list(raw), RunCommitment, "Progenitor", fates, "pseudotime")[[1]]
  expect_identical(SeuratObject::Command(looped), "RunCommitment")
})

test_that("a second run replaces the first one's results and nothing else", {
  scored$sccs_future_fate_reach_kept <- 1
  again <- run(scored, scoring.mode = "instantaneous")
  expect_identical(grep("future", names(again[[]]), value = TRUE), "sccs_future_fate_reach_kept")
  expect_identical(grep("sccs", names(again@reductions), value = TRUE), "sccs_directional_affinity")
  expect_true("directional_affinity" %in% quietly(compare(again))$metric)
})

test_that("logged settings follow the cells through renaming, saving and new identities", {
  rival <- cells[meta$cell_type == "C"]
  object <- RunCommitment(
    raw, "Progenitor", c("A", "B"), shuffled(stats::setNames(-meta$pseudotime, cells)),
    graph = graph[rev(cells), rev(cells)], competing.outcomes = list(rival = rival),
    invert.ordering = TRUE, effective.horizon = 20
  )
  expect_lt(utils::object.size(object@commands), 10000)
  expected <- compare(
    raw,
    root = "Progenitor", branches = c("A", "B"), ordering = "pseudotime",
    competing.outcomes = "C", effective.horizon = 20
  )
  object <- SeuratObject::RenameCells(object, new.names = rev(cells))
  SeuratObject::Idents(object) <- "condition"
  file <- withr::local_tempfile()
  saveRDS(object, file)
  object <- readRDS(file)
  expect_close(compare(object)$effect_b_minus_a, expected$effect_b_minus_a)

  keep <- seq_along(cells) %% 4 > 0
  part <- subset(object, cells = colnames(object)[keep])
  expect_close(part[[reach]], object[[reach]][keep, ])
  found <- quietly(compare(part))
  expect_match(attr(found, "cautions")$message, "mass lost", all = FALSE)
  expect_match(attr(found, "cautions")$message, "scored 1200 cells .* now 900", all = FALSE)
  expected <- quietly(compare(
    graph[keep, keep],
    meta.data = meta[keep, ], root = "Progenitor", branches = c("A", "B"), group.by = "cell_type",
    ordering = "pseudotime", competing.outcomes = "C", effective.horizon = 20
  ))
  expect_close(found$effect_b_minus_a, expected$effect_b_minus_a)
})

test_that("a later call can change or unset a setting, and notices a new graph", {
  expect_close(compare(effective.horizon = 8)$mean_a, compare(run(effective.horizon = 8))$mean_a)
  rival <- run(branches = c("A", "B"), competing.outcomes = "C")
  plain <- compare(rival, branches = fates, competing.outcomes = NULL)
  expect_close(plain$mean_a, compare()$mean_a)
  rebuilt <- RunTransitionGraph(scored, velocity = "velocity")
  expect_warning(compare(rebuilt), "built again", class = "sccs_graph_caution")
  expect_refusal(compare(raw), "`root` is missing")
})

test_that("the result of the default method carries its settings", {
  expect_close(compare(graph, meta.data = score())$mean_a, compare()$mean_a)
})

test_that("an object with a version 4 assay works", {
  old <- raw
  counts <- SeuratObject::LayerData(raw, "counts")
  old@assays$RNA <- SeuratObject::CreateAssayObject(counts, key = "rna_")
  expect_scores(run(old))
})

test_that("nothing returned holds a Python handle", {
  error <- tryCatch(run(root = "x"), error = identity)
  for (value in list(scored, compare(), CommitmentPreflight(scored), error)) {
    pointers <- 0
    serialize(value, NULL, refhook = function(x) {
      pointers <<- pointers + 1
      NULL
    })
    expect_identical(pointers, 0)
  }
  expect_identical(class(compare()), "data.frame")
})

test_that("forked workers can score after the parent has", {
  workers <- if (.Platform$OS.type == "unix") 2 else 1
  found <- parallel::mclapply(1:2, function(i) numbers(run()), mc.cores = workers)
  expect_close(found[[1]], numbers(scored))
  expect_close(found[[2]], numbers(scored))
})
