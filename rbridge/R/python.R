state <- new.env(parent = emptyenv())

setup_advice <- paste(
  "Run sccsR::install_sccs(\"<path or git URL of sccs>\") and restart R, or set RETICULATE_PYTHON",
  "to a Python that has it."
)

# Python starts on first use, so that loading the package is instant and never fails.
bridge <- function() {
  if (is.null(state$bridge)) {
    module <- import_bridge()
    check_version(module$`__version__`)
    state$bridge <- module
  }
  state$bridge
}

import_bridge <- function() {
  # Finding no Python, reticulate would download one, which could not have sccs either.
  if (!nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) {
    Sys.setenv(RETICULATE_USE_MANAGED_VENV = "no")
    on.exit(Sys.unsetenv("RETICULATE_USE_MANAGED_VENV"))
  }
  tryCatch(
    {
      # This name makes reticulate look in the environment "r-sccs".
      reticulate::import("sccs")
      reticulate::import("sccs.bridge")
    },
    error = function(error) {
      python <- if (reticulate::py_available()) paste0(" in ", reticulate::py_exe())
      fail(
        "sccs_setup_error", "The Python package sccs-stats could not be loaded", python, ". ",
        setup_advice, " The package called 'sccs' on PyPI is unrelated.\nPython said: ",
        first_line(error)
      )
    }
  )
}

check_version <- function(found, wanted = getNamespaceVersion("sccsR")) {
  release <- function(version) sub("^([0-9]+[.][0-9]+).*", "\\1", version)
  if (release(found) != release(wanted)) {
    fail(
      "sccs_setup_error", "sccsR ", wanted, " needs version ", release(wanted), " of the Python ",
      "package sccs-stats; found ", found, ". Install both from the same source. ", setup_advice
    )
  }
}

first_line <- function(error) sub("\n.*", "", conditionMessage(error))

# The only way into Python. `arguments` has R's names, and values that are already encoded.
run_task <- function(task, arguments, aliases = NULL) {
  run <- bridge()$run
  arguments <- encode_mapping(arguments)
  outcome <- tryCatch(run(task, arguments), python.builtin.Exception = function(error) {
    fail("sccs_python_error", first_line(error), "\nreticulate::py_last_error() shows where.")
  })
  signal_outcome(outcome, aliases)
  decode(outcome$value)
}

#' Set up the Python side
#'
#' `install_sccs()` installs the Python package into a virtual environment, which it creates if
#' needed. sccsR finds the environment `"r-sccs"` by itself, unless `RETICULATE_PYTHON` or
#' [reticulate::use_virtualenv()] names another. Restart R if Python is already running.
#'
#' @param source A checkout, wheel or source archive of sccs, or the URL of its git repository.
#' @param ref A branch, tag or commit, for a git URL.
#' @param envname The name or path of the virtual environment.
#' @param python The Python (3.11 or later) from which a new environment is made. By default
#'   reticulate looks for one.
#' @returns `install_sccs()` returns the path of the environment's Python, invisibly.
#'   `sccs_available()` returns whether a matching Python package can be loaded.
#' @examples
#' sccs_available()
#' \dontrun{
#' install_sccs("~/src/sccs")
#' }
#' @export
install_sccs <- function(source, ref = NULL, envname = "r-sccs", python = NULL) {
  requirement <- pip_requirement(source, ref)
  if (!reticulate::virtualenv_exists(envname)) {
    python <- python %||% reticulate::virtualenv_starter(">=3.11") %||% fail(
      "sccs_setup_error", "No Python 3.11 or later was found. Give `python`, or install one with ",
      "reticulate::install_python()."
    )
    reticulate::virtualenv_create(envname, python = python, packages = FALSE)
  }
  executable <- reticulate::virtualenv_python(envname)
  message("Installing ", requirement, " and its dependencies into ", executable)
  pip <- c("-m", "pip", "install", "--quiet", "--upgrade", shQuote(requirement))
  if (system2(executable, pip) != 0) {
    fail("sccs_setup_error", "pip could not install '", requirement, "'; see its output above.")
  }
  invisible(executable)
}

#' @rdname install_sccs
#' @export
sccs_available <- function() {
  tryCatch(!is.null(bridge()), sccs_setup_error = function(error) FALSE)
}

pip_requirement <- function(source, ref) {
  if (is_string(source) && file.exists(source)) {
    if (!is.null(ref)) {
      refuse("`ref` needs a git URL as `source`; for a local repository, start it with file://.")
    }
    return(normalizePath(source))
  }
  # A bare name would fetch an unrelated package from PyPI.
  if (!is_string(source) || !grepl("^([a-z+]+://|git@)", source)) {
    refuse("`source` must be an existing path or a git URL; found ", listing(source), ".")
  }
  url <- sub("^(git@[^:/]+):", "ssh://\\1/", source)
  paste(c(sub("^(git[+])?", "git+", url), ref), collapse = "@")
}
