# Takes a Seurat object apart into plain vectors, for seurat.py. Slots are read as attributes,
# which is the same in Seurat 4 and 5. rpy2 turns NA into ordinary values, so each column
# travels with a mask.
function(path, serialised, name, layer) {
  is_seurat <- function(x) isS4(x) && all(c("meta.data", "graphs") %in% names(attributes(x)))

  column <- function(x) {
    if (is.list(x) || NCOL(x) != 1L) return(list(kind = "unsupported"))
    if (is.logical(x) || is.numeric(x)) {
      values <- if (is.double(x)) as.double(x) else as.integer(x)
      return(list(kind = typeof(x), values = values, missing = as.integer(is.na(x))))
    }
    kind <- if (is.ordered(x)) "ordered" else if (is.factor(x)) "factor" else "character"
    text <- enc2utf8(as.character(x))
    levels <- if (is.factor(x)) enc2utf8(levels(x)) else unique(text)
    levels <- levels[!is.na(levels)]
    list(kind = kind, values = match(text, levels, nomatch = 0L) - 1L, levels = levels)
  }

  sparse <- function(x) {
    parts <- attributes(x)
    c(parts[c("i", "p", "x", "Dim")], list(
      rows = enc2utf8(as.character(parts$Dimnames[[1L]])),
      columns = enc2utf8(as.character(parts$Dimnames[[2L]]))
    ))
  }

  reduction <- function(x) {
    x <- attr(x, "cell.embeddings")
    list(values = as.double(x), Dim = dim(x), rows = enc2utf8(as.character(rownames(x))))
  }

  expression <- function(object) {
    layers <- SeuratObject::Layers(object)
    if (!any(layer %in% layers)) return(list(layers = layers))
    x <- SeuratObject::LayerData(object, layer = intersect(layer, layers)[[1L]])
    sparse(SeuratObject::as.sparse(x))
  }

  read <- function() {
    if (serialised) return(list(object = readRDS(path)))
    place <- new.env()
    mget(load(path, envir = place), envir = place)
  }

  take_apart <- function() {
    objects <- read()
    seurat <- Filter(is_seurat, objects)
    chosen <- if (length(name) && !serialised) seurat[names(seurat) == name] else seurat
    if (length(chosen) != 1L) {
      classes <- vapply(objects, function(x) class(x)[[1L]], "")
      return(list(candidates = as.character(names(seurat)), classes = unname(classes)))
    }
    object <- chosen[[1L]]
    cells <- attr(object, "meta.data")
    if (!"ident" %in% names(cells)) {
      cells[["ident"]] <- unname(attr(object, "active.ident")[rownames(cells)])
    }
    list(
      cells = enc2utf8(rownames(cells)),
      columns = lapply(cells, column),
      graphs = lapply(attr(object, "graphs"), sparse),
      reductions = lapply(attr(object, "reductions"), reduction),
      expression = if (length(layer)) expression(object) else list()
    )
  }

  tryCatch(
    suppressMessages(suppressWarnings(take_apart())),
    error = function(e) list(error = conditionMessage(e))
  )
}
