# Installs both packages into scratch folders, and runs the main example from there.
# Arguments: sccsR's tarball or a git URL, and the Python package's path or git URL.
sources <- commandArgs(trailingOnly = TRUE)
scratch <- normalizePath(tempdir())
setwd(scratch)
dir.create("library")
.libPaths(c(file.path(scratch, "library"), .libPaths()))
Sys.setenv(WORKON_HOME = file.path(scratch, "environments"))

if (file.exists(sources[1])) {
  utils::install.packages(sources[1], repos = NULL, type = "source")
} else {
  remotes::install_git(sources[1], subdir = "rbridge", git = "external", dependencies = FALSE)
}
library(sccsR)
install_sccs(sources[2], python = Sys.which("python"))

utils::example("CompareCommitment", "sccsR", echo = FALSE)
stopifnot(
  startsWith(find.package("sccsR"), scratch),
  startsWith(normalizePath(reticulate::import("sccs")$`__file__`), scratch),
  any(result$pvalue < 0.05)
)
message("The example ran after installing from ", sources[1], ".")
