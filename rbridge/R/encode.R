# R's values in the forms that sccs.bridge.incoming reads. Left to itself, reticulate would drop
# names and turn NA into "NA", -2147483648 or TRUE.

tagged <- function(type, ...) without_null(list(type = type, ...))

encode_names <- function(x) if (!is.null(x)) enc2utf8(as.character(x))

encode_mapping <- function(x) {
  x <- to_python_names(without_null(x))
  tagged("mapping", keys = as.list(names(x)), values = unname(x))
}

# Encodes each of a call's arguments by what its name says that it holds.
encode_arguments <- function(arguments, cells = NULL) {
  arguments <- without_null(arguments)
  Map(function(value, name) {
    switch(name,
      graph = encode_matrix(value, name, cells),
      ordering = encode_ordering(value, cells),
      population = encode_cell_set(value, name),
      branches = encode_groups(value, name, encode_values),
      competing.outcomes = encode_groups(value, name, encode_cell_set),
      contrast = ,
      contrasts = ,
      doses = encode_weights(value, name),
      pairs = encode_pairs(value),
      root = ,
      condition.order = ,
      reference = ,
      fate = encode_values(as_labels(value), name),
      invert.ordering = ,
      allow.late.root = ,
      center = ,
      paired = ,
      figures = ,
      normalize = ,
      refits = ,
      verbose = encode_flag(value, name),
      encode_values(value, name)
    )
  }, arguments, names(arguments))
}

as_labels <- function(x) if (is.logical(x) || is.factor(x)) as.character(x) else x

encode_flag <- function(x, argument) {
  if (!isTRUE(x) && !isFALSE(x)) {
    refuse("`", argument, "` must be TRUE or FALSE; found ", listing(x), ".")
  }
  isTRUE(x)
}

encode_values <- function(x, argument) {
  if (is.list(x)) {
    x <- unlist(lapply(x, as_labels))
  }
  if (!is.atomic(x) || length(x) == 0) {
    refuse("`", argument, "` must be a vector with at least one value; found ", describe(x), ".")
  }
  if (anyNA(x)) {
    refuse("`", argument, "` holds NA. Give it without missing values.")
  }
  x <- as.vector(x)
  unname(if (is.character(x)) enc2utf8(x) else x)
}

describe <- function(x) paste("an object of class", class(x)[1], "and length", length(x))

encode_named <- function(values, keys, argument) {
  if (is.null(keys) || anyNA(keys) || !all(nzchar(keys)) || anyDuplicated(keys)) {
    refuse("`", argument, "` needs a different name for each element; found ", listing(keys), ".")
  }
  tagged("mapping", keys = as.list(encode_names(keys)), values = unname(values))
}

# Labels, or a list of named groups of them. An unnamed group of one is named by its label.
encode_groups <- function(x, argument, encode_group) {
  if (!is.list(x) && is.null(names(x))) {
    return(encode_values(as_labels(x), argument))
  }
  keys <- names(x) %||% character(length(x))
  groups <- if (argument == "branches") lapply(x, as_labels) else as.list(x)
  single <- !nzchar(keys) & lengths(groups) == 1
  keys[single] <- vapply(groups[single], as.character, character(1))
  encode_named(lapply(groups, encode_group, argument), keys, argument)
}

encode_cell_set <- function(x, argument) {
  if (is.logical(x)) {
    return(tagged("mask", codes = as_codes(as.integer(x)), names = encode_names(names(x))))
  }
  encode_values(x, argument)
}

encode_weights <- function(x, argument) {
  several <- is.list(x) && any(lengths(x) > 1)
  values <- if (several) lapply(x, encode_weights, argument) else lapply(x, encode_values, argument)
  encode_named(values, names(x), argument)
}

encode_pairs <- function(x) {
  if (!is.null(dim(x))) {
    refuse("`pairs` must be a list such as list(c(\"WT\", \"KO\")); found ", describe(x), ".")
  }
  lapply(unname(if (is.list(x)) x else list(x)), function(pair) {
    as.list(encode_values(as_labels(pair), "pairs"))
  })
}

names_columns <- function(ordering, cells) {
  is.character(ordering) && is.null(dim(ordering)) && length(ordering) != cells$n
}

encode_ordering <- function(x, cells) {
  if (names_columns(x, cells)) {
    return(encode_values(x, "ordering"))
  }
  if (is.null(dim(x)) || length(dim(x)) == 1) {
    return(encode_column(x, "ordering", names(x)))
  }
  if (is.data.frame(x)) {
    return(encode_frame(x, given_row_names(x)))
  }
  encode_frame(as.data.frame(unname(as.matrix(x))), rownames(x))
}

given_row_names <- function(frame) if (.row_names_info(frame) > 0) rownames(frame)

as_codes <- function(x) {
  x[is.na(x)] <- -1L
  array(x)
}

encode_column <- function(x, name, cell_names = NULL) {
  if (!is.atomic(x) || NCOL(x) != 1) {
    refuse("'", name, "' must hold one number or label for each cell; found ", describe(x), ".")
  }
  cell_names <- encode_names(cell_names)
  if (!is.factor(x) && !is.character(x) && !is.logical(x)) {
    return(tagged("numbers", values = array(as.double(x)), names = cell_names))
  }
  text <- as.character(x)
  levels <- if (is.factor(x)) levels(x) else unique(text)
  levels <- levels[!is.na(levels)]
  tagged(
    if (is.factor(x)) "factor" else "text",
    codes = as_codes(match(text, levels) - 1L), levels = as.list(encode_names(levels)),
    ordered = if (is.factor(x)) is.ordered(x), names = cell_names
  )
}

encode_frame <- function(frame, cell_names = NULL) {
  tagged(
    "frame",
    keys = as.list(encode_names(names(frame))),
    columns = unname(Map(encode_column, frame, names(frame))),
    n_rows = nrow(frame), names = encode_names(cell_names)
  )
}

encode_matrix <- function(x, argument, cells) {
  if (is.data.frame(x) || methods::is(x, "denseMatrix")) {
    x <- as.matrix(x)
  }
  sparse <- methods::is(x, "sparseMatrix")
  if (!sparse && !(is.matrix(x) && (is.numeric(x) || is.logical(x)))) {
    refuse("`", argument, "` must be a numeric matrix; found ", describe(x), ".")
  }
  # Names that agree with the cells' are not worth sending.
  axes <- without_null(list(rows = rownames(x), columns = colnames(x)))
  agree <- all(vapply(axes, identical, logical(1), cells$names)) && nrow(x) == cells$n
  axes <- if (!agree) lapply(axes, encode_names)
  if (!sparse) {
    return(c(tagged("dense", values = array(as.double(x), dim(x))), axes))
  }
  x <- as_general_sparse(x)
  parts <- list(pointers = array(x@p), indices = array(x@i), values = array(x@x), shape = x@Dim)
  c(tagged("sparse"), parts, axes)
}

as_general_sparse <- function(x) {
  if (methods::is(x, "dgCMatrix")) {
    return(x)
  }
  if (is.data.frame(x)) {
    x <- as.matrix(x)
  }
  if (isS4(x) && !isTRUE(methods::validObject(x, test = TRUE))) {
    refuse("The sparse matrix is corrupt: ", methods::validObject(x, test = TRUE), ".")
  }
  methods::as(methods::as(methods::as(x, "CsparseMatrix"), "dMatrix"), "generalMatrix")
}
