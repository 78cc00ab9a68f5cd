treated <- meta$condition == "treated"
mouse <- as.integer(meta$replicate)
usual <- compare()

test_that("the direction follows factor levels or natural order, never the first row", {
  effect <- function(condition) {
    found <- compare_frame(changed(condition = condition), "CFA", "A")
    list(found$condition_b, sign(found$effect_b_minus_a))
  }
  expect_identical(effect(ifelse(treated, "d10", "d3")), list("d10", 1))
  expect_identical(effect(ifelse(treated, "d3", "d10")), list("d10", -1))
  expect_identical(effect(factor(ifelse(treated, "d10", "d3"))), list("d10", 1))
  expect_identical(effect(factor(ifelse(treated, "KO", "WT"), c("WT", "KO"))), list("KO", 1))
  expect_identical(effect(treated), list("TRUE", 1))
  reversed <- compare_frame(changed(condition = treated), condition.order = c(TRUE, FALSE))
  expect_close(reversed$effect_b_minus_a, -usual$effect_b_minus_a)
})

test_that("ids in both conditions need a design", {
  frame <- changed(replicate = (mouse - 1) %% 5)
  expect_refusal(compare_frame(frame), "`replicate.by` has ids.*`design`")
  expect_identical(compare_frame(frame, design = "independent")$pvalue, usual$pvalue)
  expect_warning(
    paired <- compare_frame(frame, design = "paired"), "0.0625", class = "sccs_design_caution"
  )
  expect_identical(unique(paired$min_pvalue), 0.0625)
  expect_identical(attr(paired, "cautions")$class, "sccs_design_caution")
  partly <- changed(replicate = ifelse(mouse %in% 6:7, mouse - 5, mouse))
  expect_match(quietly(compare_frame(partly, design = "paired"))$design, "partly paired")
})

test_that("a design that allows no inference is refused", {
  root <- which(meta$cell_type == "Progenitor")[1]
  expect_refusal(compare_frame(changed(replicate = replace(mouse, root, NA))), "`replicate.by`")
  expect_refusal(compare_frame(changed(condition = replace(treated, root, NA))), "`condition.by`")
  expect_refusal(compare_frame(changed(replicate = ifelse(treated, 99, mouse))), "treated")
  expect_refusal(compare_frame(changed(replicate = cells)), "cell ids")
  expect_refusal(compare_frame(changed(batch = treated), block.by = "batch"), "`block.by`.*batch")
  expect_refusal(compare_frame(changed(age = 3 * treated), covariates = "age"), "'age'")
  expect_refusal(CompareCommitment(scored, "condition"), "`replicate.by`")
  expect_refusal(compare(contrast = c(-1, 1)), "`contrast` needs a different name")
  expect_refusal(compare(contrast = c(control = 1, treated = 1)), "`contrast` must sum to 0")
  expect_refusal(compare(test = "omnibus", reference = "control"), "does not go with")
  expect_refusal(compare(test = "leave.one.out", transition.scope = "condition"), "'leave.one.out'")
  expect_refusal(compare(n.perm = 5), "`n.perm` is not an argument")
})

test_that("a replicate with few cells is left out and listed", {
  few <- which(meta$cell_type == "Progenitor" & treated)[1:3]
  frame <- changed(replicate = replace(as.character(meta$replicate), few, "tiny"))
  expect_warning(found <- compare_frame(frame), "`min.cells`", class = "sccs_design_caution")
  expect_identical(unique(found$excluded_replicates), "tiny (treated)")
  expect_identical(attr(found, "exclusions")$replicate, "tiny")
})

test_that("blocks, covariates, contrasts and populations reach the test", {
  frame <- changed(batch = (mouse - 1) %% 5 < 2, age = mouse %% 3)
  expect_equal(compare_frame(frame, block.by = "batch")$n_permutations[1], 6 * 20)
  values <- CommitmentReplicates(scored, "condition", "replicate", "CFA", "A")
  values$age <- as.integer(sub("mouse", "", values$replicate)) %% 3
  expect_close(
    compare_frame(frame, "CFA", "A", covariates = "age")$effect_b_minus_a,
    stats::coef(stats::lm(value ~ condition + age, values))[2]
  )
  both <- list(up = c(control = -1, treated = 1), down = c(control = 1, treated = -1))
  expect_close(compare(contrast = both)$effect, c(1, -1) %x% usual$effect_b_minus_a)

  late <- stats::setNames(meta$cell_type == "Progenitor" & meta$pseudotime >= 0.25, cells)
  expected <- compare(ordering.window = c(0.25, Inf))$mean_a
  for (population in list(unname(late), shuffled(late), cells[late])) {
    expect_close(compare(population = population)$mean_a, expected)
  }
})

test_that("identical replicate values give p = 1", {
  expect_identical(quietly(compare(metric = "competing_fate_reach"))$pvalue, 1)
})

test_that("a seed or set.seed() fixes the intervals, and R's stream is otherwise untouched", {
  ends <- function(...) compare(metric = "CFA", ...)$ci_lower
  drawn <- function(seed) withr::with_seed(seed, ends(seed = NULL))
  expect_identical(ends(seed = 2^40), ends(seed = 2^40))
  expect_false(identical(ends(seed = 1), ends(seed = 2)))
  expect_identical(drawn(1), drawn(1))
  expect_false(identical(drawn(1), drawn(2)))
  expect_identical(withr::with_seed(1, c(ends(), runif(1)))[4], withr::with_seed(1, runif(1)))
})
