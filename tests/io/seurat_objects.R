# Writes the Seurat objects that the tests read, into the folder given as the argument.
suppressMessages(library(SeuratObject))
setwd(commandArgs(trailingOnly = TRUE))

cells <- c("c3", "c1", "c\u00e9", "c2")
counts <- as.sparse(matrix(1:12, 3, dimnames = list(c("g1", "g2", "g3"), cells)))
metadata <- data.frame(
  day = factor(c("d10", "d3", NA, "d0"), c("d0", "d3", "d10", "d20"), ordered = TRUE),
  genotype = factor(c("KO", "WT", "WT", "KO"), c("WT", "KO")),
  text = c("NA", NA, "\u03b2", "007"),
  whole = c(1L, NA, -3L, 4L),
  flag = c(TRUE, NA, FALSE, TRUE),
  real = c(0.1, NA, NaN, 1 / 3),
  date = as.Date("2020-01-02") + 0:3,
  row.names = cells
)

build <- function(assay) {
  object <- CreateSeuratObject(assay, meta.data = metadata)
  Idents(object) <- "genotype"
  # Entry [i, j] is 10 i + j, stored with rows and columns in two other orders.
  graph <- outer(10 * 1:4, 1:4, "+")
  dimnames(graph) <- list(cells, cells)
  object@graphs$walk <- as.Graph(as.sparse(graph[c(2, 3, 4, 1), c(4, 1, 3, 2)]))
  points <- matrix(c(1:4, 5:8) / 2, 4, dimnames = list(cells, c("PC_1", "PC_2")))
  object@reductions$pca <- CreateDimReducObject(points[4:2, ], key = "PC_", assay = "RNA")
  object
}

v4 <- build(CreateAssayObject(counts))
v5 <- build(CreateAssay5Object(counts))
saveRDS(v4, "v4.rds")
saveRDS(v5, "v5.RDS")
save(v5, metadata, file = "one.rda")
save(v4, v5, file = "two.RData")
saveRDS(metadata, "table.rds")

v5@graphs$part <- as.Graph(as.sparse(as.matrix(v5@graphs$walk)[cells[1:2], cells[1:2]]))
v5@meta.data$nested <- as.list(1:4)
saveRDS(v5, "odd.rds")
