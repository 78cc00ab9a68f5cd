# The R column of features.py, printed as JSON. Arguments: the cells, and the experiment as JSON.
library(sccsR)

arguments <- commandArgs(trailingOnly = TRUE)
experiment <- jsonlite::fromJSON(arguments[2])
names(experiment) <- chartr("_", ".", sub("random_state", "seed", names(experiment)))
object <- do.call(SimulateCommitment, c(as.numeric(arguments[1]), experiment))
simulate <- reticulate::import("sccs")$datasets$simulate
adata <- do.call(simulate, c(as.numeric(arguments[1]), jsonlite::fromJSON(arguments[2])))
cosines <- lapply(c("velocity_graph", "velocity_graph_neg"), function(key) {
  methods::as(adata$obsp$get(key), "CsparseMatrix")
})

score <- function(...) RunCommitment(object, "Progenitor", LETTERS[1:5], "pseudotime", ...)
object <- suppressWarnings(score())
paired <- function(call, ...) {
  call(object, ..., condition.by = "condition", replicate.by = "replicate", design = "paired")
}
compare <- function(...) paired(CompareCommitment, ..., verbose = FALSE)

calls <- alist(
  "graph from scVelo" = RunTransitionGraph(object, cosines = cosines),
  "graph from pseudotime" = RunTransitionGraph(object, ordering = "pseudotime"),
  "graph from velocities" = RunTransitionGraph(object, velocity = "velocity"),
  "score" = score(),
  "score, instantaneous" = score(scoring.mode = "instantaneous"),
  "preflight" = paired(CommitmentPreflight),
  "all pairs" = compare(),
  "omnibus" = compare(test = "omnibus"),
  "trend" = compare(contrast = TrendWeights(c(none = 0, low = 1, high = 2))),
  "steering" = compare(metric = "fate_steering"),
  "condition scope" = compare(transition.scope = "condition", pairs = c("none", "high")),
  "leave one out" = compare(test = "leave.one.out"),
  "mixed model" = compare(test = "mixed.model", reference = "none"),
  "sensitivity" = paired(CommitmentSensitivity, verbose = FALSE),
  "genes" = paired(AssociateGenes),
  "report" = paired(CommitmentReport, tempfile(), refits = FALSE, verbose = FALSE)
)

# As in timing.py: the median of three runs after a warm-up, unless that took over 8 s.
median_seconds <- function(call) {
  once <- function() system.time(suppressWarnings(eval(call)))[["elapsed"]]
  first <- once()
  if (first > 8) first else stats::median(replicate(3, once()))
}
cat(jsonlite::toJSON(lapply(calls, median_seconds), auto_unbox = TRUE))
