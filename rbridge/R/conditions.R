fail <- function(class, ...) {
  stop(errorCondition(paste0(...), class = unique(c(class, "sccs_error"))))
}

refuse <- function(...) fail("sccs_input_error", ...)

caution <- function(class, ...) {
  warning(warningCondition(paste0(...), class = unique(c(class, "sccs_caution"))))
}

# GraphCaution becomes sccs_graph_caution, and SccsError sccs_error.
condition_class <- function(python_class) {
  snake <- tolower(gsub("(?<=.)([A-Z])", "_\\1", python_class, perl = TRUE))
  sub("^(sccs_)?", "sccs_", snake)
}

signal_outcome <- function(outcome, aliases) {
  for (raised in outcome$warnings) {
    text <- translate(raised$message, aliases)
    if (length(raised$classes)) {
      caution(condition_class(raised$classes), text)
    } else {
      warning(text, call. = FALSE)
    }
  }
  if (!is.null(outcome$error)) {
    fail(condition_class(outcome$error$classes), translate(outcome$error$message, aliases))
  }
}

caution_table <- function(records) {
  data.frame(
    class = condition_class(as.character(records$kind)),
    message = translate(as.character(records$message))
  )
}
