"""Read AnnData files, Seurat objects and sample sheets, and write tables safely."""

from sccs.io.h5ad import list_h5ad, open_expression, read_h5ad
from sccs.io.sample_sheet import join_sample_sheet
from sccs.io.seurat import read_seurat

__all__ = ["join_sample_sheet", "list_h5ad", "open_expression", "read_h5ad", "read_seurat"]
