#' Test whether conditions differ in commitment
#'
#' One model is fitted to all cells, with the settings of [RunCommitment()]. Scores are averaged
#' within each biological replicate, and replicates weigh equally. P-values come from permuting
#' the replicates' labels, and intervals from a hierarchical bootstrap.
#'
#' @param object A Seurat object, or a transition matrix.
#' @param condition.by,replicate.by The columns with each cell's condition, and with its animal,
#'   donor or culture.
#' @param metric Metrics, by a `name` or `short` name of [CommitmentMetrics()]. By default those
#'   marked there.
#' @param fate Fates, for the metrics that have a value for each. By default all.
#' @param ... Settings of [RunCommitment()], in place of those that it logged.
#' @param test
#'   * `"pairwise"`: all pairs of conditions, or those of `reference` or `pairs`.
#'   * `"omnibus"`: whether any of the conditions differ.
#'   * `"contrast"`: the weighted sums in `contrast`.
#'   * `"leave.one.out"`: the pairwise tests without each replicate in turn.
#'   * `"mixed.model"`: a cross-check of the pairwise tests by a linear mixed model of the cells.
#' @param reference The condition with which each other is compared.
#' @param pairs A list of pairs of conditions, each `c(a, b)`.
#' @param contrast Weights that sum to 0, named by condition, or a named list of several such
#'   vectors. See [TrendWeights()].
#' @param condition.order The conditions to compare, reference first. By default all, in the order
#'   of a factor's levels or else in natural order. Effects are the later minus the earlier.
#' @param design `"paired"` if a replicate id seen in several conditions is one donor (some may be
#'   unpaired), `"independent"` if the id was only reused. Needed when such ids exist.
#' @param block.by A column such as batch, litter or sex. Labels are permuted within its levels.
#' @param covariates Columns to adjust for, each with one value for a replicate in a condition.
#' @param population The cells to compare: `"root"`, `"all"` (the root and the fates), labels, a
#'   logical vector or cell names.
#' @param ordering.window `c(low, high)`: only those of them whose ordering lies in this range.
#' @param transition.scope `"pooled"` asks whether the conditions' cells sit in states with
#'   different futures. `"condition"` keeps the edges within each condition, which also shows
#'   changed dynamics, and solves the model again for every relabelling. `"replicate"` keeps those
#'   within each replicate.
#' @param min.cells A replicate with fewer defined cells is left out, with a caution.
#' @param n.permutations Random relabellings, where there are too many to enumerate: by default
#'   9,999, or 999 in the condition scope.
#' @param n.bootstrap,confidence.level The draws and the coverage of the intervals.
#' @param interval `"rescaled"` holds its coverage with few replicates; `"percentile"` does not.
#' @param adjust The adjustment over the table's rows: `"max-t"`, `"holm"`, `"bh"` or `"none"`.
#' @param seed The seed. With `NULL` one is drawn from R's generator, so [set.seed()] fixes it.
#' @param verbose Whether to show a progress bar when refits take more than two seconds.
#' @param meta.data With a matrix as `object`: the data frame of the cells. If it is the result of
#'   [RunCommitment()], the settings used there are the defaults.
#' @returns A data frame with one row for each comparison, metric and fate. `effect_b_minus_a` is
#'   the difference between the conditions' means of replicate means, in the metric's units. Its
#'   attributes include `cautions`, `parameters` and the replicates left out (`exclusions`).
#' @examplesIf sccs_available()
#' object <- SimulateCommitment(conditions = c("none", "low", "high"), n.replicates = 4)
#' object <- RunCommitment(object, "Progenitor", c("A", "B", "C"), "pseudotime")
#' result <- CompareCommitment(object, "condition", "replicate", "CFA", reference = "none")
#' result[c("fate", "condition_b", "effect_b_minus_a", "ci_lower", "ci_upper", "pvalue_adj")]
#'
#' trend <- TrendWeights(c(none = 0, low = 1, high = 2))
#' CompareCommitment(object, "condition", "replicate", "CFA", "A", contrast = trend)$pvalue
#' @export
CompareCommitment <- function(
  object, condition.by, replicate.by, metric = NULL, fate = NULL, ...,
  test = if (is.null(contrast)) "pairwise" else "contrast", reference = NULL, pairs = NULL,
  contrast = NULL, condition.order = NULL, design = NULL, block.by = NULL, covariates = NULL,
  population = "root", ordering.window = NULL, transition.scope = "pooled", min.cells = 5,
  n.permutations = NULL, n.bootstrap = 2000, confidence.level = 0.95, interval = "rescaled",
  adjust = "max-t", seed = 0, verbose = TRUE, meta.data = NULL
) {
  need_design(condition.by, replicate.by)
  chosen <- list(reference = reference, pairs = pairs, contrast = contrast)
  plan <- test_plan(test, names(without_null(chosen)))
  settings <- c(
    check_dots(list(...), c(names(scoring_arguments), names(formals()))),
    without_null(mget(names(design_arguments), environment()))
  )
  options <- c(
    list(metric = metric, fate = fate, verbose = if (plan$refits) verbose), chosen,
    resolve_seed(mget(names(test_arguments), environment()))
  )
  analyse("table", object, meta.data, settings, options, list(method = plan$method))
}

tests <- list(
  pairwise = list(method = "compare_posthoc", takes = c("reference", "pairs"), refits = TRUE),
  omnibus = list(method = "compare_omnibus", takes = NULL, refits = TRUE),
  contrast = list(method = "compare_contrast", takes = "contrast", refits = TRUE),
  leave.one.out = list(method = "leave_one_out", takes = "reference", refits = FALSE),
  mixed.model = list(method = "mixed_model", takes = "reference", refits = FALSE)
)

test_plan <- function(test, given) {
  if (!is_string(test) || !test %in% names(tests)) {
    refuse("`test` is ", listing(test), ", which is not one of: ", listing(names(tests)), ".")
  }
  for (name in setdiff(given, tests[[test]]$takes)) {
    refuse("`", name, "` does not go with `test` '", test, "'.")
  }
  if (test == "contrast" && !"contrast" %in% given) {
    refuse("`test` 'contrast' needs `contrast`, such as c(WT = -1, KO = 1).")
  }
  tests[[test]]
}

need_design <- function(condition.by, replicate.by) {
  if (missing(condition.by) || missing(replicate.by) || is.null(condition.by) ||
        is.null(replicate.by)) {
    refuse(
      "Give both `condition.by` and `replicate.by`: the biological replicate (animal, donor or ",
      "culture) is the unit of every test."
    )
  }
}

#' Weights of a linear trend
#'
#' @param doses The dose, time or rank of each condition, named by condition.
#' @returns Weights for the `contrast` of [CompareCommitment()], whose effect is the least-squares
#'   slope of the conditions' means per unit of dose.
#' @examplesIf sccs_available()
#' TrendWeights(c(none = 0, low = 1, high = 2))
#' @export
TrendWeights <- function(doses) unlist(run_task("trend", encode_arguments(list(doses = doses))))

#' Each replicate's values
#'
#' @inheritParams CompareCommitment
#' @param ... The design arguments of [CompareCommitment()], from `condition.order` to
#'   `min.cells`, and settings of [RunCommitment()] in place of those that it logged.
#' @returns A data frame of what the tests compare: one row for each replicate in a condition,
#'   metric and fate, with its `value`, its cell counts and whether it is `included`.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' CommitmentReplicates(object, "condition", "replicate", metric = "CFA", fate = "A")
#' @export
CommitmentReplicates <- function(
  object, condition.by, replicate.by, metric = NULL, fate = NULL, ..., meta.data = NULL
) {
  need_design(condition.by, replicate.by)
  settings <- route(list(...), condition.by, replicate.by)$settings
  options <- list(metric = metric, fate = fate)
  analyse("table", object, meta.data, settings, options, list(method = "replicate_table"))
}

#' Summarise a population of cells
#'
#' This describes cells and tests nothing. [CompareCommitment()] tests.
#'
#' @inheritParams CompareCommitment
#' @param population The cells to summarise, as in [CompareCommitment()].
#' @param split.by A column that splits them into subsets.
#' @returns A data frame with one row for each fate (and subset): the mean affinity, the mean
#'   contribution, each fate's share of the contributions, and the number of cells committed to it.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' CommitmentSummary(object, split.by = "condition")
#' @export
CommitmentSummary <- function(object, population = "root", split.by = NULL, ..., meta.data = NULL) {
  settings <- check_dots(list(...), names(scoring_arguments))
  options <- list(population = population, split.by = split.by)
  analyse("summary", object, meta.data, settings, options)
}
