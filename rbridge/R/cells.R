# A Seurat object, or a matrix with a data frame, reduced to what every call needs: the metadata,
# the cells' names and number, and the settings that RunCommitment() logged.

read_cells <- function(object, meta.data = NULL) UseMethod("read_cells")

#' @export
read_cells.Seurat <- function(object, meta.data = NULL) {
  if (!is.null(meta.data)) {
    refuse("`meta.data` goes with a matrix. Add columns to a Seurat object with AddMetaData().")
  }
  command <- object@commands[["RunCommitment"]]
  list(
    meta = object@meta.data, names = rownames(object@meta.data), n = nrow(object@meta.data),
    logged = if (!is.null(command)) command@params, record = object@misc[["sccs"]]
  )
}

#' @export
read_cells.default <- function(object, meta.data = NULL) {
  if (length(dim(meta.data)) != 2) {
    refuse(
      "`object` must be a Seurat object, or a cells-by-cells matrix with a data frame of the ",
      "cells as `meta.data`; found ", describe(object), " and ", describe(meta.data), "."
    )
  }
  stored <- attr(meta.data, "sccs")
  meta <- as.data.frame(meta.data, optional = TRUE)
  own <- if (NROW(object) == nrow(meta)) rownames(object)
  list(
    meta = meta, names = given_row_names(meta) %||% own, n = nrow(meta),
    logged = stored$settings, record = stored
  )
}

column_arguments <- c(
  "group.by", "condition.by", "replicate.by", "block.by", "covariates", "split.by"
)

# Only the columns that the arguments name are sent.
encode_cells <- function(cells, arguments) {
  wanted <- unlist(arguments[column_arguments])
  if (names_columns(arguments[["ordering"]], cells)) {
    wanted <- c(wanted, arguments[["ordering"]])
  }
  columns <- as.list(cells$meta)
  used <- names(columns) %in% wanted
  if (all(wanted %in% names(columns))) {
    columns <- columns[used]
  } else {
    # The error will list the columns that exist.
    columns[!used] <- list(numeric(cells$n))
  }
  encode_frame(list2DF(columns, cells$n), cells$names)
}

# A graph of a Seurat object by its name; a matrix is returned as it is.
find_graph <- function(object, graph, remedy) {
  if (!is_string(graph)) {
    return(graph)
  }
  object@graphs[[graph]] %||% refuse(
    "`graph` is '", graph, "', which is not a graph of the object: ",
    listing(names(object@graphs)), ". ", remedy
  )
}

# Fills in what the object itself supplies: the graph, and the identities as labels.
complete_settings <- function(object, cells, settings) {
  force(cells)
  if (inherits(object, "Seurat")) {
    graph <- settings[["graph"]] %||% "transition"
    settings$graph <- find_graph(object, graph, "Build one with RunTransitionGraph().")
    if (identical(settings[["group.by"]] %||% "ident", "ident")) {
      cells$meta[[identity_column]] <- unname(SeuratObject::Idents(object)[cells$names])
      settings$group.by <- identity_column
    }
  } else if (is.null(settings[["graph"]])) {
    settings$graph <- object
  } else {
    refuse("`graph` is for Seurat objects. Here `object` is the graph.")
  }
  for (name in setdiff(c("root", "branches", "group.by", "ordering"), names(settings))) {
    refuse("`", name, "` is missing. Give it here, or once in RunCommitment().")
  }
  list(cells = cells, settings = settings)
}

identity_column <- "sccs_identity"

encode_problem <- function(problem, options = list()) {
  list(
    cells = encode_cells(problem$cells, c(problem$settings, options)),
    settings = encode_mapping(encode_arguments(problem$settings, problem$cells))
  )
}

# The logged settings, with those given in a later call in their place.
recall_settings <- function(object, cells, given) {
  logged <- cells$logged %||% list()
  if (!is.null(logged[["competing.outcomes"]])) {
    logged$competing.outcomes <- lapply(logged$competing.outcomes, function(column) {
      cells$meta[[column]] %||% refuse(
        "The column '", column, "' that RunCommitment() wrote is gone. Run it again."
      )
    })
  }
  complete_settings(object, cells, without_null(override(logged, given)))
}

# Later calls fit the model again, which is the same model unless the object has changed.
staleness <- function(object, cells) {
  if (!is.null(cells$record) && cells$record$n_cells != cells$n) {
    return(paste0(
      "RunCommitment() scored ", cells$record$n_cells, " cells and there are now ", cells$n,
      ". The model was fitted again on these, so its scores differ from the stored ones. To test ",
      "some cells on the whole model, give `population` with the whole object."
    ))
  }
  if (inherits(object, "Seurat") && !is.null(cells$logged)) {
    built <- object@commands[[paste0("RunTransitionGraph.", cells$logged$graph)]]
    if (!is.null(built) && built@time.stamp > object@commands$RunCommitment@time.stamp) {
      return(paste(
        "The graph was built again after RunCommitment(). This result is from the new graph, and",
        "the stored scores are from the old one until RunCommitment() is run again."
      ))
    }
  }
  NULL
}

# Runs a task on the logged model. `given` holds scoring and design settings, `options` the
# arguments of the task's method, and `extra` what else the task takes, already encoded.
analyse <- function(
  task, object, meta.data, given, options = list(), extra = list(), aliases = NULL
) {
  cells <- read_cells(object, meta.data)
  problem <- recall_settings(object, cells, given)
  encoded <- list(options = encode_mapping(encode_arguments(options, cells)))
  result <- run_task(task, c(encode_problem(problem, options), encoded, extra), aliases)
  for (text in staleness(object, cells)) {
    caution("sccs_graph_caution", text)
    if (is.data.frame(result)) {
      attr(result, "cautions") <- rbind(
        attr(result, "cautions"), data.frame(class = "sccs_graph_caution", message = text)
      )
    }
  }
  result
}

# Splits dots into the scorer's settings and its method's options. Without conditions, a method
# takes `population` itself, and there is no design to describe.
route <- function(dots, condition.by, replicate.by, options = character(), alone = character()) {
  scoring <- names(scoring_arguments)
  check_dots(dots, c(scoring, names(design_arguments), options, alone))
  if (is.null(condition.by) != is.null(replicate.by)) {
    refuse(
      "`condition.by` and `replicate.by` go together: the biological replicate (animal, donor or ",
      "culture) is the unit of every test."
    )
  }
  if (is.null(condition.by)) {
    for (name in setdiff(names(dots), c(scoring, alone))) {
      refuse("`", name, "` needs `condition.by` and `replicate.by`.")
    }
    options <- alone
  }
  design <- without_null(list(condition.by = condition.by, replicate.by = replicate.by))
  own <- names(dots) %in% options
  list(settings = c(design, dots[!own]), options = resolve_seed(dots[own]))
}

# As in Seurat, a seed of NULL leaves the matter to set.seed().
resolve_seed <- function(options) {
  if ("seed" %in% names(options) && is.null(options[["seed"]])) {
    options$seed <- sample.int(.Machine$integer.max, 1)
  }
  options
}

# LogSeuratCommand() would store matrices whole, and misname a call made through lapply().
log_command <- function(object, name, params) {
  object@commands[[name]] <- NULL
  object@commands[[name]] <- methods::new(
    "SeuratCommand",
    name = name, time.stamp = Sys.time(), assay.used = SeuratObject::DefaultAssay(object),
    call.string = paste0(sub("[.].*", "", name), "(object)"), params = without_null(params)
  )
  object
}

store_graph <- function(object, name, matrix) {
  graph <- methods::as(matrix, "Graph")
  graph@assay.used <- SeuratObject::DefaultAssay(object)
  check_free_name(object, name, "graphs")
  object@graphs[[name]] <- graph
  object
}

check_free_name <- function(object, name, slot) {
  others <- setdiff(c("assays", "graphs", "neighbors", "reductions", "meta.data"), slot)
  for (other in others) {
    if (name %in% names(methods::slot(object, other))) {
      refuse("'", name, "' is already among the object's ", other, ". Use another name.")
    }
  }
}
