#' Build a transition graph
#'
#' Scoring needs a directed graph, which `RNA_snn` is not. Give exactly one source of direction:
#' `ordering`, `velocity`, `cosines`, `h5ad` or `weights`. Whatever has cell names is matched to
#' the cells by name.
#'
#' A graph directed by `ordering` holds no evidence of dynamics beyond that ordering. Later calls
#' recognise it, and leave flux out of their default tables.
#'
#' @param object A Seurat object, or a cells-by-cells neighbour graph (`NULL` with `cosines`,
#'   `h5ad` or `weights`, which need none).
#' @param meta.data Without Seurat: a data frame of the cells, whose order the result takes. It
#'   can be left out when `object` is a matrix and `ordering` names no column.
#' @param ordering A pseudotime, as in [RunCommitment()]: for instance `slingPseudotime()` or
#'   monocle3's `pseudotime()`. Cells without one are cut off.
#' @param velocity Each cell's velocity: the name of a reduction or of an assay, a
#'   cells-by-dimensions matrix, or a genes-by-cells matrix with dimnames (velocyto.R's `deltaE`).
#' @param cosines scVelo's `velocity_graph`, or a list of it and `velocity_graph_neg`, as
#'   velociraptor returns them in `metadata()`.
#' @param h5ad The path of a file with scVelo's graph or CellRank's `T_fwd`. It may hold further
#'   cells, whose edges are then lost.
#' @param weights Non-negative weights of the steps from the cell of each row to that of each
#'   column, which are scaled to sum to 1.
#' @param graph The neighbour graph to direct: the name of a graph or a Neighbor object, or a
#'   matrix. By default the assay's `_snn` graph for `ordering` and its `_nn` graph for `velocity`,
#'   or whichever of them exists.
#' @param reduction The positions to which a `velocity` in a reduced space belongs.
#' @param dims The dimensions of that space to use; by default all.
#' @param assay,layer The expression to which a `velocity` in gene space belongs.
#' @param positions A matrix laid out like `velocity`, in place of `reduction` or `assay`
#'   (velocyto.R's `current`).
#' @param center Whether to correlate velocities with steps instead of taking their cosine. By
#'   default only in gene space, as scVelo does.
#' @param strength With `ordering`, the log odds of a typical forward step against its reverse.
#' @param invert.ordering Whether the ordering is larger for earlier cells.
#' @param h5ad.graph,vkey If the file holds several graphs: a key of its `obsp`, or the name of
#'   scVelo's velocities.
#' @param graph.name The name under which the graph is stored.
#' @param ... For a Seurat object, the options of the default method.
#' @returns The Seurat object with the new graph, or else a `dgCMatrix`. Row i holds the
#'   probabilities of the steps out of cell i.
#' @examplesIf sccs_available()
#' object <- SimulateCommitment(n.cells = 1000)
#' object <- RunTransitionGraph(object, velocity = "velocity", reduction = "pca")
#' object <- RunTransitionGraph(object, ordering = "pseudotime", graph.name = "by_time")
#' SeuratObject::Graphs(object)
#' @export
RunTransitionGraph <- function(object, ...) UseMethod("RunTransitionGraph")

#' @rdname RunTransitionGraph
#' @export
RunTransitionGraph.Seurat <- function(
  object, ordering = NULL, velocity = NULL, cosines = NULL, h5ad = NULL, weights = NULL, ...,
  graph = NULL, reduction = "pca", assay = NULL, layer = "data", positions = NULL,
  graph.name = "transition"
) {
  sources <- list(
    ordering = ordering, velocity = velocity, cosines = cosines, h5ad = h5ad, weights = weights
  )
  source <- chosen_source(sources)
  if (!is_string(graph.name) || !nzchar(graph.name)) {
    refuse("`graph.name` must be one name; found ", listing(graph.name), ".")
  }
  assay <- assay %||% SeuratObject::DefaultAssay(object)
  params <- c(sources[source], list(...))
  neighbours <- NULL
  if (source %in% c("ordering", "velocity")) {
    params$graph <- graph %||% usual_graph(object, assay, source)
    if (identical(params$graph, graph.name)) {
      refuse("`graph.name` is '", graph.name, "', which would replace the neighbour graph.")
    }
    neighbours <- neighbour_graph(object, params$graph)
  }
  if (source == "velocity") {
    sources$velocity <- find_velocity(object, velocity, layer)
    if (is.null(positions)) {
      genes <- in_gene_space(sources$velocity, rownames(object@meta.data))
      space <- if (genes) list(assay = assay, layer = layer) else list(reduction = reduction)
      positions <- do.call(if (genes) expression_matrix else embedding, c(quote(object), space))
      params <- c(params, space)
    }
  }
  matrix <- RunTransitionGraph.default(
    neighbours, object@meta.data,
    ordering = ordering, velocity = sources$velocity, cosines = cosines, h5ad = h5ad,
    weights = weights, positions = positions, ...
  )
  small <- vapply(params, function(x) is.atomic(x) && length(x) < ncol(matrix), logical(1))
  params[!small] <- "<supplied>"
  object <- store_graph(object, graph.name, matrix)
  log_command(object, paste0("RunTransitionGraph.", graph.name), params)
}

#' @rdname RunTransitionGraph
#' @export
RunTransitionGraph.default <- function(
  object, meta.data = NULL, ordering = NULL, velocity = NULL, cosines = NULL, h5ad = NULL,
  weights = NULL, positions = NULL, dims = NULL, center = NULL, strength = 3,
  invert.ordering = FALSE, h5ad.graph = NULL, vkey = NULL, ...
) {
  check_dots(list(...), names(formals()))
  source <- chosen_source(list(
    ordering = ordering, velocity = velocity, cosines = cosines, h5ad = h5ad, weights = weights
  ))
  options <- without_null(mget(intersect(names(match.call()), names(option_sources))))
  for (name in names(options)[option_sources[names(options)] != source]) {
    refuse("`", name, "` goes with `", option_sources[[name]], "`, not with `", source, "`.")
  }
  if (length(dim(object)) == 2) {
    meta.data <- meta.data %||% list2DF(nrow = nrow(object))
  }
  cells <- read_cells.default(object, meta.data)
  build <- function(task, arguments, aliases = NULL) {
    frame <- encode_cells(cells, list(ordering = ordering))
    run_task(task, c(list(cells = frame), arguments), aliases)
  }
  neighbours <- function() list(neighbors = encode_matrix(object, "graph", cells))
  matrix <- switch(source,
    ordering = build("from_pseudotime", c(neighbours(), encode_arguments(
      list(ordering = ordering, invert.ordering = invert.ordering, strength = strength), cells
    ))),
    velocity = build(
      "from_velocity", c(neighbours(), encode_velocity(velocity, positions, dims, center, cells))
    ),
    cosines = build(
      "from_cosines", list(cosines = encode_cosines(cosines, cells)), c(cosines = "graph")
    ),
    weights = build(
      "from_weights", list(weights = encode_matrix(weights, "weights", cells)),
      c(weights = "weights")
    ),
    h5ad = build(
      "from_h5ad", encode_arguments(list(h5ad = h5ad, h5ad.graph = h5ad.graph, vkey = vkey)),
      c(h5ad.graph = "transition_matrix", h5ad.graph = "graph")
    )
  )
  dimnames(matrix) <- list(cells$names, cells$names)
  matrix
}

option_sources <- c(
  strength = "ordering", invert.ordering = "ordering", positions = "velocity", dims = "velocity",
  center = "velocity", h5ad.graph = "h5ad", vkey = "h5ad"
)

chosen_source <- function(sources) {
  given <- names(without_null(sources))
  if (length(given) != 1) {
    refuse(
      "Give exactly one of `ordering`, `velocity`, `cosines`, `h5ad` and `weights`; found ",
      listing(given), "."
    )
  }
  given
}

usual_graph <- function(object, assay, source) {
  assays <- rep(c(assay, SeuratObject::DefaultAssay(object)), each = 2)
  usual <- paste0(assays, if (source == "ordering") c("_snn", "_nn") else c("_nn", "_snn"))
  c(intersect(usual, names(object@graphs)), usual)[1]
}

neighbour_graph <- function(object, graph) {
  if (is_string(graph) && graph %in% names(object@neighbors)) {
    graph <- object@neighbors[[graph]]
  }
  if (inherits(graph, "Neighbor")) {
    # as.Graph() would weigh the edges by distance.
    index <- SeuratObject::Indices(graph)
    return(Matrix::sparseMatrix(
      c(row(index)), c(index), dims = rep(nrow(index), 2),
      dimnames = rep(list(SeuratObject::Cells(graph)), 2)
    ))
  }
  find_graph(object, graph, "Run Seurat::FindNeighbors() first.")
}

embedding <- function(object, reduction) {
  if (!is_string(reduction) || !reduction %in% names(object@reductions)) {
    refuse(
      "`reduction` is ", listing(reduction), ", which is not a reduction of the object: ",
      listing(names(object@reductions)), "."
    )
  }
  SeuratObject::Embeddings(object@reductions[[reduction]])
}

# Genes by cells. LayerData() would match a prefix, and take the first of several split layers.
expression_matrix <- function(object, assay, layer, usual = NULL) {
  if (!is_string(assay) || !assay %in% names(object@assays)) {
    refuse(
      "`assay` is ", listing(assay), ", which is not an assay of the object: ",
      listing(names(object@assays)), "."
    )
  }
  layers <- SeuratObject::Layers(object@assays[[assay]])
  layer <- layer %||% c(intersect(usual, layers), usual)[1]
  if (!is_string(layer) || !layer %in% layers) {
    refuse(
      "`layer` is ", listing(layer), ", which is not a layer of the assay '", assay, "': ",
      listing(layers), ". Run NormalizeData() or JoinLayers(), or name one of these."
    )
  }
  stored <- object@assays[[assay]]
  if (!inherits(stored, "Assay5")) {
    return(SeuratObject::LayerData(stored, layer = layer))
  }
  # LayerData() would copy the whole matrix.
  values <- stored@layers[[layer]]
  dimnames(values) <- list(
    SeuratObject::Features(stored, layer = layer), SeuratObject::Cells(stored, layer = layer)
  )
  values
}

find_velocity <- function(object, velocity, layer) {
  if (!is_string(velocity)) {
    return(velocity)
  }
  if (velocity %in% names(object@reductions)) {
    return(embedding(object, velocity))
  }
  if (!velocity %in% names(object@assays)) {
    refuse(
      "`velocity` is '", velocity, "', which is neither a reduction nor an assay of the object: ",
      listing(c(names(object@reductions), names(object@assays))), "."
    )
  }
  layers <- SeuratObject::Layers(object@assays[[velocity]])
  expression_matrix(object, velocity, if (length(layers) == 1) layers else layer)
}

in_gene_space <- function(velocity, cell_names) any(colnames(velocity) %in% cell_names)

encode_velocity <- function(velocity, positions, dims, center, cells) {
  if (length(dim(velocity)) != 2 || length(dim(positions)) != 2) {
    refuse("`velocity` and `positions` must both be matrices.")
  }
  genes <- in_gene_space(velocity, cells$names)
  tables <- list(velocity = velocity, positions = positions)
  if (genes) {
    tables <- lapply(tables, Matrix::t)
  }
  features <- colnames(tables$velocity)
  if (length(features) && (genes || setequal(features, colnames(tables$positions)))) {
    absent <- setdiff(features, colnames(tables$positions))
    if (length(absent)) {
      refuse("`velocity` has genes that the expression lacks: ", listing(absent, 5), ".")
    }
    tables$positions <- tables$positions[, features, drop = FALSE]
  }
  if (!is.null(dims)) {
    width <- min(vapply(tables, ncol, integer(1)))
    if (!is.numeric(dims) || !all(dims %in% seq_len(width))) {
      refuse("`dims` must be whole numbers from 1 to ", width, "; found ", listing(dims), ".")
    }
    tables <- lapply(tables, function(table) table[, dims, drop = FALSE])
  }
  c(
    Map(encode_matrix, tables, names(tables), list(cells)),
    encode_arguments(list(center = center %||% genes))
  )
}

encode_cosines <- function(cosines, cells) {
  if (!is.list(cosines) || is.data.frame(cosines)) {
    cosines <- list(cosines)
  }
  if ("velocity_graph" %in% names(cosines)) {
    cosines <- without_null(as.list(cosines)[c("velocity_graph", "velocity_graph_neg")])
  }
  if (!length(cosines) %in% 1:2) {
    refuse("`cosines` must be scVelo's velocity_graph, or a list of it and velocity_graph_neg.")
  }
  unname(lapply(cosines, encode_matrix, "cosines", cells))
}
