# The one table of R's names for Python's. Arguments go through it to Python, and messages back.

scoring_arguments <- c(
  root = "root", branches = "branches", group.by = "obs_key", ordering = "ordering",
  graph = "transition_matrix", scoring.mode = "scoring_mode",
  effective.horizon = "effective_horizon", anchor.quantile = "anchor_quantile",
  min.anchor.cells = "min_anchor_cells", min.reach = "min_reach",
  competing.outcomes = "competing_outcomes", progression.scale = "progression_scale",
  solver = "solver", invert.ordering = "invert_ordering", allow.late.root = "allow_late_root",
  aligned.probability = "aligned_probability", reach.threshold = "reach_threshold",
  specificity.threshold = "specificity_threshold"
)

design_arguments <- c(
  condition.by = "condition_obs_key", replicate.by = "replicate_obs_key",
  condition.order = "condition_order", design = "design", block.by = "block_obs_key",
  covariates = "covariates", population = "population", ordering.window = "ordering_window",
  transition.scope = "transition_scope", min.cells = "min_cells"
)

test_arguments <- c(
  n.permutations = "n_permutations", n.bootstrap = "n_bootstrap",
  confidence.level = "confidence_level", adjust = "adjust", interval = "interval",
  seed = "random_state"
)

python_names <- c(
  scoring_arguments, design_arguments, test_arguments,
  object = "adata", verbose = "progress", split.by = "by", contrast = "weights",
  anchor.quantiles = "anchor_quantiles", h5ad = "path", h5ad.graph = "key",
  reduction = "basis", velocity = "velocities", graph = "neighbors", graph = "connectivities",
  n.cells = "n_cells", n.fates = "n_fates", n.replicates = "n_replicates",
  effect.size = "effect_size", replicate.sd = "replicate_sd", n.neighbors = "n_neighbors",
  velocity.noise = "velocity_noise", ordering.noise = "ordering_noise", n.genes = "n_genes",
  ordering.degree = "ordering_degree", min.detected = "min_detected"
)

python_phrases <- c(
  "sccs.graph.from_scvelo or sccs.graph.from_cosines" = "RunTransitionGraph(cosines = )",
  "sccs.graph.from_scvelo" = "RunTransitionGraph(cosines = )",
  "sccs.graph.from_cosines" = "RunTransitionGraph(cosines = )",
  "sccs.graph.from_pseudotime" = "RunTransitionGraph(ordering = )",
  "sccs.graph.from_velocity" = "RunTransitionGraph(velocity = )",
  "sccs.graph.normalize" = "RunTransitionGraph(weights = )",
  "pandas.Categorical(values, categories=[...], ordered=True) or an ordered factor" =
    "factor(values, levels = c(...), ordered = TRUE)",
  "an ordered categorical" = "an ordered factor",
  "a column of the cell table" = "a column of the metadata",
  "leave_one_out()" = "`test` 'leave.one.out'",
  "mixed_model()" = "`test` 'mixed.model'",
  "result of sensitivity()" = "result of CommitmentSensitivity()",
  "a key of `adata.obsm`" = "a reduction of the object",
  "summary()" = "CommitmentSummary()",
  "attrs['errors']" = "attr(, \"errors\")",
  "`refits=True` (`--refits` at the command line)" = "`refits = TRUE`",
  "Call its sum_duplicates(), or build it again" = "Build it again",
  "NaN or infinite" = "missing or infinite",
  "found None" = "found NULL",
  "found True" = "found TRUE",
  "found False" = "found FALSE"
)

to_python_names <- function(arguments) {
  known <- names(arguments) %in% names(python_names)
  names(arguments)[known] <- python_names[names(arguments)[known]]
  arguments
}

# `aliases` are R's names for Python's where one call differs from the table.
translate <- function(text, aliases = NULL) {
  table <- c(aliases, python_names)
  table <- table[!duplicated(table)]
  found <- gregexpr("(?<=`)[a-z_]+(?=`)", text, perl = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), function(words) {
    ifelse(words %in% table, names(table)[match(words, table)], words)
  })
  for (phrase in names(python_phrases)) {
    text <- gsub(phrase, python_phrases[[phrase]], text, fixed = TRUE)
  }
  text
}

# Dots would otherwise swallow a misspelt argument and give an answer at the default.
check_dots <- function(dots, allowed = character()) {
  given <- names(dots) %||% character(length(dots))
  if (!all(nzchar(given)) || anyDuplicated(given)) {
    refuse("Arguments given through `...` must each be named, and only once.")
  }
  for (name in setdiff(given, allowed)) {
    near <- utils::head(allowed[order(utils::adist(name, allowed))], 1)
    near <- near[utils::adist(name, near) <= min(3, nchar(name) / 3)]
    near <- c(names(python_names)[python_names == name], if (name == "slot") "layer", near)
    hint <- if (length(near) && near[1] != name) paste0(" Did you mean `", near[1], "`?")
    refuse("`", name, "` is not an argument of this call.", hint)
  }
  dots
}
