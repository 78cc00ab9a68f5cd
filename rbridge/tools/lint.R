# Fails on any lint, and on help pages or a NAMESPACE that roxygen would change.
root <- commandArgs(trailingOnly = TRUE)[1]
package <- file.path(root, "rbridge")
options(lintr.linter_file = file.path(package, ".lintr"))

lints <- c(lintr::lint_dir(package), lintr::lint_dir(file.path(root, "validation")))
if (length(lints)) {
  invisible(lapply(lints, print))
  stop(length(lints), " lints.")
}

generated <- function(folder) {
  files <- c("NAMESPACE", file.path("man", list.files(file.path(folder, "man"))))
  lapply(stats::setNames(file.path(folder, files), files), readLines)
}
invisible(file.copy(package, tempdir(), recursive = TRUE))
fresh <- file.path(tempdir(), "rbridge")
roxygen2::roxygenise(fresh)
if (!identical(generated(fresh), generated(package))) {
  stop("The help is out of date. Run roxygen2::roxygenise(\"rbridge\").")
}
