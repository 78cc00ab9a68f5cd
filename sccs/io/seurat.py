"""Read a saved Seurat object through rpy2."""

from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sccs._arguments import several, unknown
from sccs._labels import alignment
from sccs.errors import Caution, InputError, SccsError, emit, listing
from sccs.io._common import assemble, readable
from sccs.io.atomic import PathLike

if TYPE_CHECKING:
    from anndata import AnnData

#: File endings of R's two formats, in lower case.
SUFFIXES = (".rds", ".rda", ".rdata")


def read_seurat(
    path: PathLike, *, name: str | None = None, layer: str | Sequence[str] | None = None
) -> "AnnData":
    """Read a Seurat 4 or 5 object as an AnnData. Needs R on the PATH and the ``r`` extra.

    ``meta.data`` becomes ``obs``, with the active identities as ``ident``. Factors keep their
    order, and NA stays missing in every type. Graphs go to ``obsp`` and reductions to ``obsm``,
    under their own names and matched to the cells by name. Entry ``[i, j]`` of a graph is R's
    ``[i, j]``. Cells that a reduction leaves out get NaN.

    Parameters
    ----------
    path
        A file from ``saveRDS`` (``.rds``) or ``save`` (``.rda``, ``.RData``). R can run code while
        it loads these, so read only files that you trust.
    name
        The object to read, if an ``.rda`` file holds several.
    layer
        A layer of the default assay, such as ``"data"``, to read as ``X``; of several, the first
        that exists. By default, no genes.

    Examples
    --------
    >>> adata = read_seurat("pancreas.rds")  # doctest: +SKIP
    """
    from scipy.sparse import csr_matrix

    parts = _take_apart(path, name, layer)
    cells = pd.Index(parts["cells"])
    columns = {key: _column(column) for key, column in parts["columns"].items()}
    graphs = {key: _graph(graph, cells) for key, graph in parts["graphs"].items()}
    for what, found in (("list or matrix column(s)", columns), ("partial graph(s)", graphs)):
        if skipped := [key for key, value in found.items() if value is None]:
            emit([Caution(f"The Seurat object's {what} {listing(skipped)} were not read.")])
    genes = {}
    if layer is not None:
        stored = parts["expression"]
        if "layers" in stored:
            wanted = " or ".join(several(layer))
            raise unknown(
                wanted, "layer", stored["layers"], "a layer (JoinLayers joins split ones)"
            )
        order = alignment(pd.Index(stored["columns"]), cells, "layer")
        matrix = csr_matrix(_sparse(stored).T)
        genes["X"] = matrix if order is None else matrix[order]
        genes["var"] = pd.DataFrame(index=stored["rows"])
    return assemble(
        obs=pd.DataFrame({k: v for k, v in columns.items() if v is not None}, index=cells),
        obsp={key: graph for key, graph in graphs.items() if graph is not None},
        obsm={key: _reduction(value, cells) for key, value in parts["reductions"].items()},
        **genes,
    )


def _take_apart(path: PathLike, name: str | None, layer: Any) -> dict[str, Any]:
    file, start = readable(path, "path"), f"`path` is {str(path)!r}, which"
    if file.suffix.lower() not in SUFFIXES:
        raise InputError(f"{start} does not end in .rds, .rda or .RData. Give a file saved by R.")
    r = _start_r()
    function = r.evalr(files(__package__).joinpath("seurat.R").read_text(encoding="utf-8"))
    text = [r.StrSexpVector(several(value)) for value in (str(file.resolve()), name, layer)]
    parts = _plain(function(text[0], file.suffix.lower() == ".rds", *text[1:]), r)
    if "error" in parts:
        raise InputError(
            f"{start} R cannot read: {parts['error'][0]}. Check that it is whole, and that saveRDS "
            "wrote it if it ends in .rds, or save if it ends in .rda."
        )
    if "candidates" not in parts:
        return parts
    if not parts["candidates"]:
        raise InputError(
            f"{start} holds no Seurat object, only {listing(parts['classes'])}. Save one by itself."
        )
    if name is not None:
        raise unknown(name, "name", parts["candidates"], "a Seurat object in the file")
    raise InputError(
        f"{start} holds the Seurat objects {listing(parts['candidates'])}. Choose one with `name`."
    )


def _start_r() -> Any:
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise SccsError(
            f"R could not be started from Python ({error}). Reading a Seurat object needs R on the "
            "PATH and an rpy2 that was built for that R: 'pip install rpy2' for the system's R, or "
            "'conda install -c conda-forge rpy2 r-seuratobject' for conda's."
        ) from error
    return rinterface


def _plain(value: Any, r: Any) -> Any:
    """Copy R's lists and vectors into dicts, lists and arrays, which outlive R's memory."""
    if isinstance(value, r.ListSexpVector):
        names = list(value.names) if len(value) else []
        if len(set(names)) < len(names):
            raise InputError(
                f"`path` holds a Seurat object with a repeated name among {listing(names, 30)}. "
                "Make the names of its columns unique."
            )
        return {name: _plain(item, r) for name, item in zip(names, value, strict=True)}
    if isinstance(value, r.StrSexpVector):
        return list(value)
    return np.array(value.memoryview()) if len(value) else np.zeros(0, dtype=np.int32)


def _column(parts: dict[str, Any]) -> Any:
    (kind,) = parts["kind"]
    if kind == "unsupported":
        return None
    values = parts["values"]
    if "levels" in parts:
        factor = pd.Categorical.from_codes(values, parts["levels"], ordered=kind == "ordered")
        # Text has no order of its own, and alphabetical levels are how pandas says so.
        return factor.reorder_categories(sorted(parts["levels"])) if kind == "character" else factor
    missing = parts["missing"].astype(bool)
    if kind == "double":
        return np.where(missing, np.nan, values)
    if kind == "logical":
        return pd.arrays.BooleanArray(values != 0, missing) if missing.any() else values != 0
    return pd.arrays.IntegerArray(values, missing) if missing.any() else values


def _sparse(parts: dict[str, Any]) -> Any:
    from scipy.sparse import csc_matrix

    return csc_matrix((parts["x"], parts["i"], parts["p"]), shape=tuple(parts["Dim"]))


def _graph(parts: dict[str, Any], cells: pd.Index) -> Any:
    """Return a graph in the cells' order, or None if it does not name every cell."""
    rows, columns = (pd.Index(parts[axis]).get_indexer(cells) for axis in ("rows", "columns"))
    if (rows < 0).any() or (columns < 0).any():
        return None
    return _sparse(parts)[:, columns].tocsr()[rows]


def _reduction(parts: dict[str, Any], cells: pd.Index) -> Any:
    values = parts["values"].reshape(parts["Dim"], order="F")
    return pd.DataFrame(values, index=parts["rows"]).reindex(cells).to_numpy(copy=True)
