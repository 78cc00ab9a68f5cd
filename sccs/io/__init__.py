"""Read AnnData files, Seurat objects and sample sheets, and write tables safely."""
