"""Read only the parts of an ``.h5ad`` file that a task needs."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pandas as pd

from sccs._arguments import several, unknown
from sccs.errors import InputError
from sccs.io._common import assemble, readable
from sccs.io.atomic import PathLike

if TYPE_CHECKING:
    from anndata import AnnData

_GROUPS = ("obs", "obsm", "obsp", "uns", "layers")


def read_h5ad(
    path: PathLike,
    *,
    graph: str | None = None,
    vkey: str | None = None,
    obsm: str | Iterable[str] = (),
    uns: str | Iterable[str] = (),
) -> "AnnData":
    """Read the cell table and one graph. ``X``, ``layers`` and ``raw`` are never touched.

    Parameters
    ----------
    path
        An ``.h5ad`` file.
    graph
        The key in ``obsp`` of the one graph to read.
    vkey
        Read scVelo's graph of this name, from ``uns`` or ``obsp``. With neither this nor ``graph``,
        what a scorer looks for is read: scVelo's graphs and CellRank's ``T_fwd``.
    obsm, uns
        Keys to read as well, such as an embedding and the clusters' colours.

    Returns
    -------
    AnnData
        All cells and no genes.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> path = getfixture("tmp_path") / "cells.h5ad"
    >>> anndata.AnnData(np.ones((3, 9)), obsp={"T_fwd": np.eye(3)}).write_h5ad(path)
    >>> adata = read_h5ad(path)
    >>> adata.shape, list(adata.obsp)
    ((3, 0), ['T_fwd'])
    """
    with _opened(path) as file:
        present = _keys(file)
        wanted = {"obsm": several(obsm), "uns": several(uns), "obsp": several(graph)}
        for group, argument in (("obsm", "obsm"), ("uns", "uns"), ("obsp", "graph")):
            for key in wanted[group]:
                if key not in present[group]:
                    raise unknown(key, argument, present[group], f"in the file's {group}")
        if graph is None or vkey is not None:
            graphs = _transition_graphs([*present["uns"], *present["obsp"]], vkey)
            for group in ("uns", "obsp"):
                wanted[group] += [key for key in graphs if key in present[group]]
        obs = _read(file, "obs")
        parts = {g: {k: _read(file, f"{g}/{k}") for k in keys} for g, keys in wanted.items()}
    try:
        return assemble(obs=obs, **parts)
    except ValueError as error:
        raise InputError(
            f"`path` is {str(path)!r}, whose parts do not fit together: {error} Save it again."
        ) from error


def list_h5ad(path: PathLike) -> dict[str, list[str]]:
    """Return the keys of ``obs``, ``obsm``, ``obsp``, ``uns`` and ``layers``, reading no data.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> path = getfixture("tmp_path") / "cells.h5ad"
    >>> anndata.AnnData(obsm={"X_umap": np.ones((3, 2))}).write_h5ad(path)
    >>> list_h5ad(path)["obsm"]
    ['X_umap']
    """
    with _opened(path) as file:
        return _keys(file)


@contextmanager
def open_expression(
    path: PathLike, layer: str | None = None, *, raw: bool = False, argument: str = "path"
) -> Iterator["AnnData"]:
    """Yield an AnnData whose ``X`` is one expression matrix, left on the disk.

    ``anndata.read_h5ad(backed="r")`` would load every layer into memory.

    Parameters
    ----------
    path
        An ``.h5ad`` file.
    layer
        A key of ``layers``, or None for ``X``.
    raw
        Take ``raw.X``, which may have more genes.
    argument
        The name that error messages give to ``path``.

    Examples
    --------
    >>> import anndata, numpy as np
    >>> path = getfixture("tmp_path") / "cells.h5ad"
    >>> anndata.AnnData(np.eye(3)).write_h5ad(path)
    >>> with open_expression(path) as adata:
    ...     adata.X[1]
    array([0., 1., 0.])
    """
    import h5py
    from anndata.io import sparse_dataset

    if raw and layer is not None:
        raise InputError("Give `layer` or `raw`, not both.")
    with _opened(path, argument) as file:
        layers = _keys(file)["layers"]
        if layer is not None and layer not in layers:
            raise unknown(layer, "layer", layers, "in the file's layers")
        home = "raw/" if raw else ""
        key = f"{home}X" if layer is None else f"layers/{layer}"
        stored = file.get(key)
        if stored is None or len(var := _read(file, f"{home}var", argument)) == 0:
            raise InputError(
                f"`{argument}` is {str(path)!r}, which holds no expression in {key}. Name a "
                "`layer`, or give another file with these cells' genes as `expression`."
            )
        matrix = sparse_dataset(stored) if isinstance(stored, h5py.Group) else stored
        cells = pd.DataFrame(index=_read(file, "obs", argument).index)
        yield assemble(X=matrix, obs=cells, var=var)


def _transition_graphs(keys: list[str], vkey: str | None) -> list[str]:
    if vkey is not None:
        return [f"{vkey}_graph", f"{vkey}_graph_neg"]
    negative = [key for key in keys if key.endswith("_graph_neg")]
    return ["velocity_graph", "T_fwd", *negative, *(key.removesuffix("_neg") for key in negative)]


@contextmanager
def _opened(path: PathLike, argument: str = "path") -> Iterator[Any]:
    import h5py

    location, start = readable(path, argument), f"`{argument}` is {str(path)!r}, which"
    if not h5py.is_hdf5(location):
        raise InputError(
            f"{start} is not an .h5ad file. Unpack it if it is compressed, or save the data "
            "with AnnData.write_h5ad."
        )
    try:
        file = h5py.File(location, "r")
    except BlockingIOError as error:
        raise InputError(f"{start} another program is writing. Wait for it to finish.") from error
    except OSError as error:
        raise InputError(f"{start} is truncated or damaged. Copy it again. ({error})") from error
    with file:
        if "obs" not in file:
            raise InputError(
                f"{start} is HDF5 but has no cell table, as with 10x, loom and h5Seurat files. "
                "Convert it to AnnData's .h5ad."
            )
        if not isinstance(file["obs"], h5py.Group):
            raise InputError(
                f"{start} has the layout of anndata before 0.7. Read it with anndata.read_h5ad "
                "and save it again."
            )
        yield file


def _keys(file: Any) -> dict[str, list[str]]:
    keys = {group: list(file.get(group, ())) for group in _GROUPS}
    keys["obs"] = [str(name) for name in file["obs"].attrs.get("column-order", ())]
    return keys


def _read(file: Any, key: str, argument: str = "path") -> Any:
    from anndata import OldFormatWarning
    from anndata.io import read_elem

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OldFormatWarning)
            return read_elem(file[key])
    except MemoryError:
        raise
    except Exception as error:  # anndata's own error for an unknown encoding is private
        raise InputError(
            f"`{argument}` is {file.filename!r}, whose {key!r} cannot be read: it is damaged, or "
            f"from a newer anndata. Copy the file again, or upgrade anndata. ({error})"
        ) from error
