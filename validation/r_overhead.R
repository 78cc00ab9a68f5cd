# Times the same work from R and from Python, and fails if R takes over a second more.
# Usage: Rscript validation/r_overhead.R [cells]    (with sccsR installed)
#
# Python gets a CSR matrix and an AnnData, and R a Seurat object. Each figure is the median of five
# alternating runs in one process. The first call of a session is shown too, without a limit: it
# is timed in new processes, and holds the start of Python and all imports but no reading of data.
library(sccsR)

n <- as.numeric(c(commandArgs(trailingOnly = TRUE), 200000)[1])
object <- SimulateCommitment(n, n.genes = 2)
scoring <- 'RunCommitment(object, "Progenitor", c("A", "B", "C"), "pseudotime", "cell_type")'
object <- eval(str2lang(scoring))

preparation <- sprintf("
import sccs
adata = sccs.datasets.simulate(%d)
matrix = sccs.graph.from_scvelo(adata)
", n)
definitions <- "
settings = dict(root='Progenitor', branches=['A', 'B', 'C'], obs_key='cell_type',
                ordering='pseudotime', transition_matrix=matrix)
design = dict(condition_obs_key='condition', replicate_obs_key='replicate')
"
invisible(reticulate::py_run_string(paste(preparation, definitions, sep = "")))

calls <- list(
  score = c(scoring, "sccs.SingleScorer(adata, **settings).score().write_to_adata(adata)"),
  compare = c(
    'CompareCommitment(object, "condition", "replicate")',
    "sccs.PairScorer(adata, **settings, **design).compare_conditions()"
  ),
  graph = c(
    'RunTransitionGraph(object, ordering = "pseudotime", graph.name = "other")',
    "sccs.graph.from_pseudotime(adata.obsp['connectivities'], adata.obs['pseudotime'])"
  )
)
seconds <- function(code) system.time(code)[["elapsed"]]
medians <- function(measure) apply(replicate(5, measure()), 1, stats::median)
times <- lapply(calls, function(pair) {
  medians(function() {
    c(R = seconds(eval(str2lang(pair[1]))), Python = seconds(reticulate::py_run_string(pair[2])))
  })
})

files <- tempfile(c("object", "adata"))
saveRDS(object, files[1], compress = FALSE)
invisible(reticulate::py_run_string(sprintf(
  "adata.obsp = {'T': matrix}; adata.write_h5ad(r'%s')", files[2]
)))
first <- c(
  sprintf(
    "library(SeuratObject); object <- readRDS('%s'); cat(system.time({library(sccsR); %s})[[3]])",
    files[1], scoring
  ),
  sprintf("
import anndata, sccs, time
start = time.time()
adata = anndata.read_h5ad(r'%s')
matrix = adata.obsp['T']
print(time.time() - start)
%s%s", files[2], definitions, calls$score[2])
)
printed <- function(...) as.numeric(system2(..., stdout = TRUE, stderr = FALSE))
times$"first score" <- medians(function() {
  whole <- seconds(reading <- printed(reticulate::py_exe(), c("-c", shQuote(first[2]))))
  rscript <- file.path(R.home("bin"), "Rscript")
  c(R = printed(rscript, c("-e", shQuote(first[1]))), Python = whole - reading)
})

table <- as.data.frame(do.call(rbind, times))
table$extra <- table$R - table$Python
print(round(table, 2))

reach <- object$sccs_future_fate_reach
forked <- parallel::mclapply(1:2, function(i) {
  identical(eval(str2lang(scoring))$sccs_future_fate_reach, reach)
}, mc.cores = 2)
stopifnot(identical(forked, list(TRUE, TRUE)))
message("Forked workers gave the same scores.")
slow <- names(calls)[table[names(calls), "extra"] > 1]
if (length(slow)) {
  stop("Over one second more from R: ", toString(slow))
}
