neighbours <- as.matrix(raw[["RNA_nn"]]) > 0
positions <- SeuratObject::Embeddings(raw, "pca")
velocities <- SeuratObject::Embeddings(raw, "velocity")

# scVelo's definition, in dense R.
literal_cosines <- function(positions, velocities) {
  t(sapply(seq_along(cells), function(i) {
    steps <- sweep(positions, 2, positions[i, ])
    cosine <- steps %*% velocities[i, ] / sqrt(rowSums(steps^2) * sum(velocities[i, ]^2))
    ifelse(neighbours[i, ], cosine, 0)
  }))
}
literal_transitions <- function(cosines) {
  largest <- apply(cosines, 1, max)
  diag(cosines) <- pmin(pmax(stats::quantile(largest, 0.98) - largest, 0), 1)
  proportions(exp(10 * cosines) * (cosines != 0), 1)
}
cosines <- literal_cosines(positions, velocities)
expected <- literal_transitions(cosines)
built <- function(..., object = raw) RunTransitionGraph(object, ...)[["transition"]]

test_that("velocities in a reduction give scVelo's transitions", {
  expect_close(built(velocity = "velocity"), expected)
  expect_close(built(velocity = velocities[shuffled(cells), ]), expected)
  expect_close(
    RunTransitionGraph(raw[["RNA_nn"]], velocity = velocities, positions = positions), expected
  )
  expect_close(
    built(velocity = "velocity", dims = 1:3),
    literal_transitions(literal_cosines(positions[, 1:3], velocities[, 1:3]))
  )
  expect_refusal(built(velocity = "velocity", reduction = "tree"), "`positions` and `velocity`")
  expect_refusal(built(velocity = "velocity", dims = 1:9), "`dims`")
  expect_refusal(built(velocity = "speed"), "neither a reduction nor an assay")
})

test_that("velocities in gene space are matched by gene and cell, and centred", {
  genes <- function(x) `rownames<-`(t(x), paste0("g", 1:4))
  centred <- function(x) x - rowMeans(x)
  expected <- literal_transitions(literal_cosines(centred(positions), centred(velocities)))
  speed <- genes(velocities)[4:1, shuffled(cells)]
  expect_close(built(velocity = speed, positions = genes(positions)), expected, 1e-10)
  object <- raw
  withr::local_options(Seurat.object.assay.calcn = FALSE)
  object[["spliced"]] <- SeuratObject::CreateAssayObject(data = rbind(extra = 1, genes(positions)))
  object[["speed"]] <- SeuratObject::CreateAssayObject(data = speed[, cells])
  expect_close(built(velocity = "speed", assay = "spliced", object = object), expected, 1e-10)
  expect_refusal(built(velocity = speed), "`layer` is 'data'")
})

test_that("cosine graphs and weights become probabilities", {
  parts <- list(velocity_graph_neg = pmin(cosines, 0), other = 1, velocity_graph = pmax(cosines, 0))
  expect_close(built(cosines = parts), expected)
  expect_close(built(cosines = unname(parts[c(3, 1)])), expected)
  expect_refusal(built(cosines = 5 * parts$velocity_graph), "cosines from -1 to 1")
  expect_close(built(weights = 7 * graph[rev(cells), ]), graph)
  expect_refusal(built(weights = -graph), "`weights` has")
})

test_that("a pseudotime directs the neighbour graph, and later calls know it", {
  rank <- rank(meta$pseudotime)
  change <- -outer(rank, rank, "-")
  expected <- proportions(neighbours * stats::plogis(2 * change / mean(abs(change[neighbours]))), 1)
  expect_close(built(ordering = "pseudotime", strength = 2), expected)
  backwards <- shuffled(stats::setNames(-rank, cells))
  expect_close(built(ordering = backwards, invert.ordering = TRUE, strength = 2), expected)

  object <- run(RunTransitionGraph(raw, ordering = "pseudotime"))
  expect_false("signed_ordering_flux" %in% compare(object)$metric)
  expect_warning(compare(object, "SOF"), class = "sccs_ordering_caution")
})

test_that("a Neighbor object serves as the neighbour graph", {
  found <- Seurat::FindNeighbors(positions, return.neighbor = TRUE, verbose = FALSE)
  linked <- matrix(FALSE, 1200, 1200)
  linked[cbind(rep(1:1200, 20), c(SeuratObject::Indices(found)))] <- TRUE
  expect_close(
    built(velocity = "velocity", graph = found), built(velocity = "velocity", graph = linked)
  )
})

test_that("there is one source of direction, and no name is taken from something else", {
  expect_refusal(built(), "exactly one")
  expect_refusal(built(ordering = "pseudotime", velocity = "velocity"), "exactly one")
  expect_refusal(built(ordering = "pseudotime", graph.name = "RNA_nn"), "replace the neighbour")
  expect_refusal(built(ordering = "pseudotime", graph.name = "pca"), "already among")
  expect_refusal(built(ordering = "pseudotime", dims = 1:2), "`dims` goes with `velocity`")
  expect_refusal(built(ordering = "pseudotime", strenght = 1), "Did you mean `strength`")
})
