test_that("an ordering may be a vector, named in any order, or several lineages", {
  time <- stats::setNames(meta$pseudotime, cells)
  lineages <- cbind(
    one = ifelse(meta$cell_type == "A", NA, time), two = ifelse(meta$cell_type == "B", NA, time)
  )
  rownames(lineages) <- cells
  mixed <- lineages[shuffled(cells), ]
  for (ordering in list(unname(time), shuffled(time), mixed, as.data.frame(mixed))) {
    expect_scores(score(ordering = ordering))
  }
  expect_scores(score(frame = cbind(meta, lineages), ordering = c("one", "two")))
  expect_scores(score(ordering = -time, invert.ordering = TRUE))
  expect_refusal(score(ordering = time[-1]), "`ordering` does not name the same cells")
  expect_refusal(score(ordering = 1:5), "`ordering` must have one value for each")
})

test_that("a coarse ordering gives the same scores in any cell order", {
  step <- findInterval(meta$pseudotime, c(0.5, 0.8)) + 1
  days <- c("d0", "d3", "d10")
  frame <- changed(pseudotime = factor(days[step], days, ordered = TRUE))
  expected <- quietly(score(ordering = step))
  expect_match(attr(expected, "sccs")$cautions$message, "tie", all = FALSE, ignore.case = TRUE)
  found <- quietly(score(frame = frame[shuffled(cells), ]))
  expect_close(numbers(found[cells, ]), numbers(expected), 1e-8)
  expect_refusal(score(ordering = days[step]), "factor\\(values, levels")
  expect_refusal(score(ordering = factor(days[step])), "ordered factor")
})

test_that("a constant, reversed or missing ordering is refused", {
  expect_refusal(score(ordering = rep(1, 1200)), "constant")
  expect_refusal(score(ordering = -meta$pseudotime), "`invert.ordering`.*`allow.late.root`")
  expect_s3_class(quietly(score(ordering = -meta$pseudotime, allow.late.root = TRUE)), "data.frame")
  ranks <- replace(as.integer(rank(meta$pseudotime)), which(meta$cell_type == "C")[1:3], NA)
  expect_refusal(score(ordering = ranks), "3 in 'C'")
  expect_close(
    numbers(score(ordering = ranks, branches = c("A", "B"))),
    numbers(score(ordering = rank(meta$pseudotime), branches = c("A", "B")))
  )
})

test_that("labels of any type give the same scores", {
  code <- as.integer(meta$cell_type) - 1L
  for (labels in list(code, as.double(code), factor(code), as.character(code))) {
    expect_scores(score(frame = changed(cell_type = labels), root = 0, branches = 1:3))
    expect_scores(score(frame = changed(cell_type = labels), root = "0", branches = factor(1:3)))
  }
  expect_scores(score(branches = list("A", "B", C = factor("C"))))
  expect_scores(score(root = c(early = "Progenitor")))
})

test_that("missing labels are outside the furcation, and the label 'NA' is a label", {
  lost <- meta$cell_type == "C"
  expected <- numbers(score(branches = c("A", "B")))
  text <- replace(as.character(meta$cell_type), lost, NA)
  for (labels in list(text, factor(text), addNA(factor(text)))) {
    frame <- changed(cell_type = labels)
    expect_close(numbers(score(frame = frame, branches = c("A", "B"))), expected)
    expect_refusal(score(frame = frame, branches = c("A", "NA")), "`branches` is 'NA'")
  }
  frame <- changed(cell_type = replace(text, lost, "NA"))
  expect_scores(score(frame = frame, branches = c("A", "B", "NA")))
  expect_refusal(score(frame = frame, branches = c("A", "B", NA)), "`branches` holds NA")
})

test_that("mistaken labels and roles are refused", {
  expect_refusal(score(root = "progenitors"), "Did you mean 'Progenitor'")
  expect_refusal(score(branches = list(x = "A", y = c("B", "D"))), "`branches` is 'D'")
  expect_refusal(score(branches = c(x = "A", x = "B", y = "C")), "different name")
  expect_refusal(score(branches = "A"), "from 2 to")
  expect_refusal(score(root = c("Progenitor", "A")), "in both")
  expect_refusal(score(group.by = "celltype"), "`group.by` .*Did you mean 'cell_type'")
  frame <- changed(cell_type = replace(as.character(meta$cell_type), 1, "A "))
  expect_refusal(score(frame = frame), "`group.by` holds both")
  expect_refusal(score(competing.outcomes = list(late = "A")), "`competing.outcomes`|overlap")
  expect_refusal(RunCommitment(raw, "Progenitor", fates), "`ordering` is missing")
  expect_refusal(run(effective_horizon = 8), "Did you mean `effective.horizon`")
})

test_that("competing outcomes may be labels, a logical vector or cell names", {
  with_rival <- function(x) numbers(score(branches = c("A", "B"), competing.outcomes = x))
  expected <- with_rival("C")
  mask <- stats::setNames(meta$cell_type == "C", cells)
  for (given in list("C", unname(mask), shuffled(mask), cells[mask])) {
    expect_close(with_rival(list(rival = given)), expected)
  }
  expect_refusal(with_rival(list(rival = replace(mask, 1, NA))), "missing values")
})

test_that("duplicate cell names and data frames without names work by position", {
  twins <- rep("cell", 1200)
  expect_scores(score(`dimnames<-`(graph, list(twins, twins)), `rownames<-`(meta, NULL)))
  expect_scores(score(graph, `rownames<-`(meta, NULL)))
})

test_that("odd fate names stay as they are", {
  odd <- c("Mono/DC", "CD4+T \u03b2", "<script>50%_a&b")
  object <- raw
  object$cell_type <- c("root", odd)[as.integer(meta$cell_type)]
  object <- run(object, "root", odd)
  columns <- paste0("sccs_future_fate_affinity_", odd)
  expect_scores(object)
  expect_identical(levels(object$sccs_future_dominant_fate), odd)
  expect_identical(compare(object, "CFA")$fate, odd)
  for (column in columns) {
    plot <- Seurat::FeaturePlot(object, column, reduction = "tree", combine = FALSE)[[1]]
    expect_gt(length(unique(ggplot2::layer_data(plot)$colour)), 10)
  }
  latin <- iconv("R\u00e9serve", "UTF-8", "latin1")
  frame <- changed(cell_type = c(latin, fates)[as.integer(meta$cell_type)])
  expect_scores(score(frame = frame, root = "R\u00e9serve"))
})
