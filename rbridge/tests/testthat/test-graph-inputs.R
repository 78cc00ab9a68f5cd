test_that("every kind of matrix gives the same scores", {
  edges <- Matrix::summary(graph)
  halves <- Matrix::sparseMatrix(
    rep(edges$i, 2), rep(edges$j, 2), x = rep(edges$x / 2, 2), repr = "T"
  )
  dense <- as.matrix(graph)
  kinds <- list(
    halves, dense, unname(dense), as.data.frame(dense), methods::as(graph, "RsparseMatrix"),
    methods::as(graph, "denseMatrix"), graph[shuffled(cells), shuffled(cells, 2)],
    `colnames<-`(graph[rev(cells), rev(cells)], NULL)
  )
  for (matrix in kinds) {
    before <- serialize(matrix, NULL)
    expect_scores(score(matrix))
    expect_scores(run(run(graph = matrix), graph = "sccs_graph"))
    expect_identical(serialize(matrix, NULL), before)
  }
})

test_that("a graph of other cells is refused", {
  expect_refusal(score(graph[-1, -1]), "`graph` does not name the same cells.*'cell0'")
  expect_refusal(score(unname(as.matrix(graph))[-1, -1]), "`graph` is for 1,199 cells")
  expect_refusal(score(graph[, -1]), "`graph` must be a square")
  expect_refusal(run(graph = "nope"), "'RNA_nn', 'transition'.*RunTransitionGraph")
  expect_refusal(RunCommitment(graph), "`meta.data`")
  expect_refusal(score(matrix("a", 2, 2)), "`graph` must be a numeric matrix")
})

test_that("a matrix that holds no transitions is refused, with R's remedy", {
  expect_refusal(run(graph = "RNA_nn"), "`graph` is an undirected.*RunTransitionGraph\\(ordering")
  expect_refusal(score(Matrix::forceSymmetric(raw[["RNA_nn"]])), "undirected")
  expect_refusal(score(Matrix::t(graph)), "transpose it")
  expect_refusal(score(graph * 3), "RunTransitionGraph\\(cosines.*RunTransitionGraph\\(weights")
  expect_refusal(score(-graph), "negative entries.*RunTransitionGraph\\(cosines = \\)\\.")
})

test_that("missing entries and corrupt indices are refused", {
  broken <- graph
  for (value in c(NA, NaN, Inf)) {
    broken@x[5] <- value
    expect_refusal(score(broken), "missing or infinite")
  }
  expect_refusal(score(matrix(NA_integer_, 1200, 1200)), "missing or infinite")
  broken <- graph
  broken@i[5] <- 5000L
  expect_refusal(score(broken), "corrupt")
  broken <- graph
  broken@p[1201] <- 10000000L
  expect_refusal(score(broken), "corrupt")
  broken <- methods::as(graph, "TsparseMatrix")
  broken@j[5] <- 5000L
  expect_refusal(score(broken), "corrupt")
})

test_that("a graph in another order without names is caught", {
  lost <- unname(as.matrix(graph[shuffled(cells), shuffled(cells)]))
  expect_refusal(quietly(compare_frame(meta, matrix = lost)), "another order")
})

test_that("an unreachable fate is named, and no reachable fate is an error", {
  cut <- function(types) {
    inside <- meta$cell_type %in% types
    RunTransitionGraph(NULL, meta, weights = graph * outer(inside, inside, "=="))
  }
  expect_warning(score(cut("C")), "'C'", class = "sccs_anchor_caution")
  expect_refusal(score(cut("Progenitor")), "fate")
})

test_that("graphs built for each condition give scores but no test", {
  apart <- RunTransitionGraph(
    NULL, meta, weights = graph * outer(meta$condition, meta$condition, "==")
  )
  expect_false(anyNA(quietly(score(apart))[[reach]]))
  expect_refusal(compare_frame(meta, matrix = apart), "`transition.scope` 'condition'")
})

test_that("extreme and fractional horizons converge", {
  for (horizon in c(1, 2.9, 10000)) {
    found <- quietly(run(effective.horizon = horizon))
    expect_lt(found@misc$sccs$error_bound, 1e-9)
    expect_identical(SeuratObject::Command(found, "RunCommitment")$effective.horizon, horizon)
  }
  expect_refusal(run(effective.horizon = 0), "`effective.horizon` must be a number")
  expect_refusal(run(effective.horizon = NA_integer_), "`effective.horizon` holds NA")
  expect_refusal(run(invert.ordering = NA), "`invert.ordering` must be TRUE or FALSE")
})
