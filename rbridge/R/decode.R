# What sccs.bridge.outgoing sends, as ordinary R values.

decode <- function(x) {
  if (!is.list(x)) {
    return(x)
  }
  switch(x$type,
    mapping = decode_mapping(x),
    sequence = decode_sequence(lapply(x$values, decode)),
    frame = decode_frame(x),
    array = decode_array(x$values),
    vector = as.vector(decode_array(x$values), x$mode),
    character = as.character(x$levels)[decode_codes(x$codes)],
    factor = structure(decode_codes(x$codes), levels = as.character(x$levels), class = "factor"),
    sparse = methods::new(
      "dgCMatrix",
      p = as.vector(x$pointers), i = as.vector(x$indices), x = as.vector(x$values), Dim = x$shape
    )
  )
}

decode_mapping <- function(x) stats::setNames(lapply(x$values, decode), as.character(x$keys))

decode_array <- function(values) {
  values[is.na(values)] <- NA_real_
  if (length(dim(values)) == 1) as.vector(values) else values
}

decode_codes <- function(codes) {
  codes <- as.vector(codes) + 1L
  replace(codes, codes == 0L, NA_integer_)
}

# Scalars become a vector, and records with the same fields a data frame.
decode_sequence <- function(items) {
  if (all(vapply(items, function(item) is.atomic(item) && length(item) == 1, logical(1)))) {
    return(unlist(items))
  }
  fields <- unique(lapply(items, names))
  if (length(fields) > 1 || is.null(fields[[1]])) {
    return(items)
  }
  columns <- lapply(stats::setNames(nm = fields[[1]]), function(field) {
    decode_sequence(lapply(items, `[[`, field))
  })
  list2DF(columns)
}

decode_frame <- function(x) {
  frame <- list2DF(decode_mapping(x))
  extra <- decode(x$attributes)
  if ("cautions" %in% names(extra)) {
    extra$cautions <- caution_table(extra$cautions)
  }
  if (!is.null(extra[["cautions_by_setting"]])) {
    extra$cautions_by_setting$message <- translate(extra$cautions_by_setting$message)
  }
  attributes(frame) <- c(attributes(frame), without_null(extra))
  frame
}
