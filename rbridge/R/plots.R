# The colours of Okabe and Ito, which stay apart for colour-blind readers.
condition_colours <- c("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
most_points <- 1500

plot_theme <- function() {
  ggplot2::theme_classic() + ggplot2::theme(
    strip.background = ggplot2::element_blank(), plot.title.position = "plot",
    plot.caption = ggplot2::element_text(hjust = 0, colour = "grey30"),
    plot.caption.position = "plot"
  )
}

in_order <- function(x) factor(x, unique(x))

# "CFA: Beta", or the long name if `field` is "label".
outcome_names <- function(table, field, mode = attr(table, "parameters")$scoring_mode) {
  metrics <- CommitmentMetrics(mode)
  name <- metrics[[field]][match(table$metric, metrics$name)]
  ifelse(is.na(table$fate), name, paste0(name, ": ", table$fate))
}

comparison_names <- function(table) {
  table[["contrast"]] %||% paste(table$condition_b, "-", table$condition_a)
}

#' Plot cells and replicates by condition
#'
#' A SuperPlot: the cells' distribution behind, and on top the replicate means that are tested,
#' with their mean and SD. Paired replicates are joined, and those left out of the tests are
#' crosses. The violin is from all cells; at most 1,500 are drawn as points in each.
#'
#' @inheritParams CommitmentReplicates
#' @returns A ggplot with one panel for each metric and fate.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' CommitmentSuperPlot(object, "condition", "replicate", metric = "CFA")
#' @export
CommitmentSuperPlot <- function(
  object, condition.by, replicate.by, metric = NULL, fate = NULL, ..., meta.data = NULL
) {
  need_design(condition.by, replicate.by)
  settings <- route(list(...), condition.by, replicate.by)$settings
  parts <- analyse("superplot", object, meta.data, settings, list(metric = metric, fate = fate))
  replicates <- parts$replicates
  design <- attr(replicates, "design")
  mode <- attr(replicates, "parameters")$scoring_mode
  panels <- unique(outcome_names(replicates, "label"))
  prepare <- function(table) {
    table$panel <- factor(outcome_names(table, "label", mode), panels)
    table$condition <- factor(table$condition, design$conditions)
    table[is.finite(table$value), ]
  }
  replicates <- prepare(replicates)
  # A donor keeps its place in every condition, so that the lines do not cross by accident.
  group <- if (design$kind == "independent") replicates$condition else character(nrow(replicates))
  offset <- stats::ave(as.integer(in_order(replicates$replicate)), group, FUN = spread_evenly)
  replicates$x <- as.integer(replicates$condition) + 0.4 * offset
  included <- replicates[replicates$included, ]
  slant <- if (sum(nchar(design$conditions)) > 20) 40 else 0

  ggplot2::ggplot(replicates, ggplot2::aes(.data$condition, .data$value)) +
    ggplot2::geom_blank() +
    (if (!is.null(parts$cells)) cell_layers(prepare(parts$cells))) +
    replicate_layers(included, replicates[!replicates$included, ], design$kind != "independent") +
    ggplot2::scale_x_discrete(drop = FALSE, guide = ggplot2::guide_axis(angle = slant)) +
    ggplot2::scale_fill_manual(
      values = rep_len(condition_colours, length(design$conditions)), guide = "none", drop = FALSE
    ) +
    ggplot2::facet_wrap("panel", scales = "free_y", labeller = ggplot2::label_wrap_gen(32)) +
    ggplot2::labs(
      x = NULL, y = NULL,
      caption = paste0(
        "Grey: cells. Circles: replicates. Bars: mean and SD of the replicates.",
        if (!all(replicates$included)) " Crosses: left out."
      )
    ) +
    plot_theme()
}

spread_evenly <- function(ids) {
  place <- match(ids, unique(ids))
  (place - 0.5) / max(place) - 0.5
}

cell_layers <- function(cells) {
  groups <- split(seq_len(nrow(cells)), cells[c("panel", "condition")], drop = TRUE)
  shown <- lapply(groups, function(rows) {
    ranks <- seq(1, length(rows), length.out = min(length(rows), most_points))
    rows[order(cells$value[rows])][ranks]
  })
  list(
    ggplot2::geom_violin(data = cells, fill = "grey94", colour = NA, scale = "width", width = 0.8),
    ggplot2::geom_point(
      data = cells[unlist(shown), ], colour = "grey65", size = 0.5, stroke = 0, alpha = 0.6,
      position = ggplot2::position_jitter(width = 0.3, height = 0, seed = 1)
    )
  )
}

replicate_layers <- function(included, excluded, paired) {
  mean_and_sd <- function(values) {
    centre <- mean(values)
    data.frame(y = centre, ymin = centre - stats::sd(values), ymax = centre + stats::sd(values))
  }
  list(
    if (paired) {
      ggplot2::geom_line(
        ggplot2::aes(.data$x, group = .data$replicate), included, colour = "grey35", linewidth = 0.3
      )
    },
    ggplot2::stat_summary(
      data = included, geom = "errorbar", fun.data = mean_and_sd, width = 0.2, na.rm = TRUE
    ),
    ggplot2::stat_summary(
      data = included, geom = "errorbar", fun = mean, fun.min = mean, fun.max = mean, width = 0.55
    ),
    ggplot2::geom_point(
      ggplot2::aes(.data$x, fill = .data$condition), included, shape = 21, size = 2.6
    ),
    ggplot2::geom_point(ggplot2::aes(.data$x), excluded, shape = 4, size = 2.2)
  )
}

#' Plot effects with their intervals
#'
#' A forest plot. Each metric has an axis of its own, because their units differ.
#'
#' @param table Rows of a pairwise or contrast result of [CompareCommitment()].
#' @returns A ggplot. Filled points have an adjusted p-value of at most 0.05.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' CommitmentForestPlot(CompareCommitment(object, "condition", "replicate"))
#' @export
CommitmentForestPlot <- function(table) {
  effect <- if ("contrast" %in% names(table)) "effect" else "effect_b_minus_a"
  needed <- c("metric", "fate", effect, "ci_lower", "ci_upper", "pvalue_adj", "confidence_level")
  check_table(table, needed, "a pairwise or contrast CompareCommitment()")
  comparison <- comparison_names(table)
  several <- length(unique(comparison)) > 1
  parts <- list(table$fate, if (several) comparison, if (!is.null(table[["left_out"]])) {
    paste0("without ", table$left_out, " (", table$left_out_condition, ")")
  })
  row <- apply(do.call(cbind, parts), 1, function(x) paste(x[!is.na(x)], collapse = ", "))
  table$panel <- in_order(outcome_names(replace(table, "fate", NA), "label"))
  table$row <- factor(seq_along(row), rev(seq_along(row)))
  table$significant <- table$pvalue_adj <= 0.05
  p <- ifelse(is.na(table$pvalue_adj), "not tested", sprintf("p = %.2g", table$pvalue_adj))
  labels <- stats::setNames(ifelse(nzchar(row), paste0(row, "  (", p, ")"), p), table$row)
  intervals <- if (all(is.na(table$ci_lower))) {
    "This table has no intervals."
  } else {
    sprintf("Bars: %g%% intervals.", 100 * table$confidence_level[1])
  }

  ggplot2::ggplot(table, ggplot2::aes(.data[[effect]], .data$row)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60", linetype = "dashed") +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$ci_lower, xmax = .data$ci_upper), na.rm = TRUE
    ) +
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$significant), shape = 21, size = 2.6, na.rm = TRUE
    ) +
    significance_fill() +
    ggplot2::scale_y_discrete(labels = labels) +
    stacked_panels() +
    ggplot2::labs(
      x = if (several) "Effect" else paste0("Effect (", comparison[1], ")"), y = NULL,
      caption = paste(intervals, "P-values are adjusted; filled points have p at most 0.05.")
    ) +
    plot_theme() +
    ggplot2::theme(strip.text = ggplot2::element_text(hjust = 0, face = "bold"))
}

# Panels can take heights that fit their rows from ggplot2 4.0 on.
stacked_panels <- function() {
  space <- if (utils::packageVersion("ggplot2") >= "4.0.0") list(space = "free_y")
  do.call(ggplot2::facet_wrap, c(list("panel", ncol = 1, scales = "free"), space))
}

significance_fill <- function() {
  values <- c("TRUE" = condition_colours[1], "FALSE" = "white")
  ggplot2::scale_fill_manual(values = values, na.value = "white", guide = "none")
}

#' Plot a sensitivity grid
#'
#' A heatmap of horizons by anchor quantiles for each finding. Colour is relative to the largest
#' value or interval end in its panel, and the numbers are the values.
#'
#' @param table Rows of a result of [CommitmentSensitivity()].
#' @returns A ggplot. The logged setting is outlined, and a star marks an adjusted p-value of at
#'   most 0.05.
#' @examplesIf sccs_available()
#' object <- RunCommitment(SimulateCommitment(), "Progenitor", c("A", "B", "C"), "pseudotime")
#' CommitmentSensitivityPlot(CommitmentSensitivity(object, "condition", "replicate", "CFA"))
#' @export
CommitmentSensitivityPlot <- function(table) {
  needed <- c("effective_horizon", "anchor_quantile", "is_primary", "metric", "fate")
  check_table(table, needed, "CommitmentSensitivity()")
  compared <- "effect_b_minus_a" %in% names(table)
  value <- table[[if (compared) "effect_b_minus_a" else "mean"]]
  panel <- outcome_names(table, "label")
  if (compared) {
    panel <- paste0(panel, "\n", comparison_names(table))
  }
  for (setting in c("min_anchor_cells", "min_reach")) {
    if (length(unique(table[[setting]])) > 1) {
      panel <- paste0(panel, "\n", names(which(python_names == setting)), " ", table[[setting]])
    }
  }
  table$panel <- in_order(panel)
  size <- abs(value)
  if (compared) {
    size <- pmax(size, abs(table$ci_lower), abs(table$ci_upper), na.rm = TRUE)
  }
  largest <- stats::ave(size, panel, FUN = function(x) max(x, 1e-300, na.rm = TRUE))
  table$relative <- value / largest
  star <- if (compared) ifelse((table$pvalue_adj <= 0.05) %in% TRUE, "*", "")
  table$text <- paste0(ifelse(is.na(value), "NA", sprintf("%#.2g", value)), star)

  primary <- table[table$is_primary, ]
  axes <- ggplot2::aes(factor(.data$effective_horizon), factor(.data$anchor_quantile))
  ggplot2::ggplot(table, axes) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$relative), colour = "white", linewidth = 0.6) +
    ggplot2::geom_tile(data = primary, fill = NA, colour = "black", linewidth = 0.6) +
    ggplot2::geom_text(ggplot2::aes(label = .data$text), size = 2.6) +
    ggplot2::scale_fill_gradient2(
      low = "#67A9CF", high = "#EF8A62", limits = c(-1, 1), na.value = "grey90", guide = "none"
    ) +
    ggplot2::facet_wrap("panel") +
    ggplot2::labs(
      x = "Effective horizon", y = "Anchor quantile",
      caption = paste(
        if (compared) "Numbers: effects. *: adjusted p at most 0.05." else "Numbers: means.",
        "Colour is scaled within each panel.", if (nrow(primary)) "Outlined: the primary setting."
      )
    ) +
    plot_theme() +
    ggplot2::theme(axis.line = ggplot2::element_blank(), axis.ticks = ggplot2::element_blank())
}
