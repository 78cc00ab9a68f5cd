"""From the options' values to the data and a scorer. Every command comes through here."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

import sccs
from sccs import io
from sccs._arguments import unknown
from sccs._labels import Labels, column
from sccs._ordering import read_ordering
from sccs.cli import lists, options
from sccs.cli.shell import say
from sccs.graph.transitions import discover
from sccs.io.seurat import SUFFIXES

Values = dict[str, Any]

_SOURCES = ("vkey", "transition_matrix", "pseudotime_graph", "velocities")
_STORED_GRAPHS = ("transition_matrix", "pseudotime_graph", "neighbors")
_STORED_TABLES = ("positions", "velocities")


def check_usage(values: Values, *, compared: bool = True) -> None:
    """Refuse options that are missing, clash, or would have no effect.

    ``compared`` says that the options of a design serve only to compare conditions.
    """
    options.require(values, "root", "branches")
    check_graph_usage(values)
    if options.given(options.SHEET):
        options.require(values, "sample_sheet")
    if compared and options.given(options.EXPERIMENT):
        options.require(values, "condition_obs_key", "replicate_obs_key")


def check_graph_usage(values: Values) -> None:
    """Refuse graph options that do not describe one graph."""
    if sum(values[name] is not None for name in _SOURCES) > 1:
        raise click.UsageError(
            "Give only one of --vkey, --graph, --pseudotime-graph, --velocities."
        )
    if len({values[name] is None for name in (*_STORED_TABLES, "neighbors")}) > 1:
        raise click.UsageError(
            "--velocities, --positions and --neighbors go together. To direct a neighbour graph "
            "without velocities, use --pseudotime-graph."
        )
    if "--strength" in options.given(options.GRAPH):
        options.require(values, "pseudotime_graph")


def inputs(values: Values) -> list[str]:
    """Return the files that are read, and so must not be written."""
    return [values[name] for name in ("path", "sample_sheet", "expression") if values.get(name)]


def is_seurat(path: str) -> bool:
    """Tell R's files from AnnData's."""
    return Path(path).suffix.lower() in SUFFIXES


def read(values: Values, *, figures: bool = False, layer: Any = None) -> Any:
    """Read the cells, with the sample sheet's columns, and the one graph that will be used.

    ``figures`` adds what figures need. ``layer`` is the expression to take from a Seurat object.
    """
    say(f"Reading {values['path']}")
    if is_seurat(values["path"]):
        adata = io.read_seurat(values["path"], name=values["name"], layer=layer)
        _require_keys(values, adata)
    else:
        adata = _read_h5ad(values, figures)
    if values.get("sample_sheet"):
        adata.obs = _join_sheet(values, adata.obs)
    _direct_graph(values, adata)
    return adata


def scorer(values: Values, adata: Any, *, any_number: bool = False) -> Any:
    """Build the scorer that the options describe. ``any_number`` never gives a PairScorer."""
    labels = _labels(adata, values, "obs_key")
    arguments = {
        **options.pick(values, options.MODEL),
        **{
            name: values[name] for name in ("obs_key", "invert_ordering", "allow_late_root", "vkey")
        },
        "root": lists.split(values["root"], labels),
        "branches": fates(values, adata),
        "competing_outcomes": lists.groups(values["competing_outcomes"], labels),
        "ordering": list(values["ordering"]),
        "transition_matrix": _graph_key(values),
    }
    if not values.get("condition_obs_key"):
        return sccs.SingleScorer(adata, **arguments)
    conditions = _labels(adata, values, "condition_obs_key")
    order = lists.split(values.get("condition_order", ()), conditions)
    arguments |= options.pick(values, options.DESIGN) | {
        "condition_order": order or None,
        "population": population(values, adata),
    }
    pair = len(order or conditions) == 2 and not any_number
    return (sccs.PairScorer if pair else sccs.MultiScorer)(adata, **arguments)


def fates(values: Values, adata: Any) -> dict[str, list[str]]:
    """Return the labels of each fate."""
    return lists.groups(values["branches"], _labels(adata, values, "obs_key"))


def population(values: Values, adata: Any) -> str | list[str]:
    """Return the ``population`` argument: a word such as "root", or labels."""
    named = lists.split(values["population"], _labels(adata, values, "obs_key"))
    return named[0] if len(named) == 1 else named


def outcomes(values: Values, adata: Any) -> Values:
    """Return the ``metric`` and ``fate`` arguments of a test."""
    known = fates(values, adata)
    chosen = {"metric": lists.split(values["metric"]), "fate": lists.split(values["fate"], known)}
    return {name: items or None for name, items in chosen.items()}


def contrasts(values: Values) -> dict[str, Any]:
    """Return the weights of each planned contrast, by its name."""
    weights = {text: lists.weights(text, "contrast") for text in values["contrast"]}
    for text in values["trend"]:
        weights[f"trend {text}"] = sccs.stats.trend(lists.weights(text, "trend"))
    for four in values["interaction"]:
        weights["({3} - {2}) - ({1} - {0})".format(*four)] = sccs.stats.interaction(*four)
    return weights


def graph_matrix(values: Values, adata: Any) -> Any:
    """Return the transition matrix that the graph options name."""
    key = _graph_key(values)
    return sccs.graph.from_scvelo(adata, values["vkey"]) if key is None else adata.obsp[key]


def _labels(adata: Any, values: Values, argument: str) -> tuple[str, ...]:
    return Labels.read(column(adata.obs, values[argument], argument), argument).names


def _require_keys(values: Values, stored: Any) -> None:
    for names, keys, kind in (
        (_STORED_GRAPHS, stored.obsp, "a graph in the file"),
        (_STORED_TABLES, stored.obsm, "a reduction (obsm) in the file"),
    ):
        for name in names:
            if values[name] is not None and values[name] not in keys:
                raise unknown(values[name], name, keys, kind)


def _read_h5ad(values: Values, figures: bool) -> Any:
    if values["name"] is not None:
        raise click.UsageError("--object applies only to a file saved by R.")
    stored = SimpleNamespace(**io.list_h5ad(values["path"]))
    _require_keys(values, stored)
    graph = next((values[name] for name in _STORED_GRAPHS if values[name] is not None), None)
    vkey = values["vkey"]
    if graph is None and vkey is None:
        graph, vkey = discover(stored)
    obsm = [values[name] for name in _STORED_TABLES if values[name] is not None]
    uns = []
    if figures:
        obsm += _embedding(stored.obsm, values["basis"])
        uns = [key for key in stored.uns if key.endswith("_colors")]
    return io.read_h5ad(values["path"], graph=graph, vkey=vkey, obsm=obsm, uns=uns)


def _embedding(keys: list[str], basis: str | None) -> list[str]:
    """Return the key of the one embedding that figures will draw, if there is one."""
    from sccs.plot.maps import embedding_key

    found = embedding_key(keys, basis)
    if basis is not None and found is None:
        raise unknown(basis, "basis", keys, "a reduction (obsm) in the file")
    return [] if found is None else [found]


def _join_sheet(values: Values, obs: Any) -> Any:
    key = values["sample_key"] or values["replicate_obs_key"]
    named = (values.get(f"{role}_obs_key") for role in ("condition", "replicate", "block"))
    joined = io.join_sample_sheet(
        obs,
        values["sample_sheet"],
        key,
        labels=[name for name in named if name],
        covariates=values["covariates"],
        id_column=values["id_column"],
        worksheet=values["worksheet"],
    )
    added = (
        f"{name} ({'numbers' if kept.dtype.kind == 'f' else f'{kept.nunique()} labels'})"
        for name, kept in joined.items()
        if name not in obs
    )
    say(
        f"Joined {values['sample_sheet']} by {key}: {', '.join(added) or 'it agrees with the data'}"
    )
    return joined


def _graph_key(values: Values) -> str | None:
    """Return the transition matrix's key in obsp. That of a built one says how it was built."""
    if neighbors := values["pseudotime_graph"]:
        ordering = ", ".join(values["ordering"])
        return f"{neighbors} directed by {ordering} at strength {values['strength']:g}"
    if neighbors := values["neighbors"]:
        return f"{neighbors} directed by {values['velocities']} in {values['positions']}"
    return values["transition_matrix"]


def _direct_graph(values: Values, adata: Any) -> None:
    """Replace a neighbour graph by the transition matrix that the options ask for, if any."""
    if neighbors := values["pseudotime_graph"]:
        ordering = read_ordering(
            list(values["ordering"]), adata.obs, invert=values["invert_ordering"]
        )
        adata.obsp[_graph_key(values)] = sccs.graph.from_pseudotime(
            adata.obsp.pop(neighbors), ordering, strength=values["strength"]
        )
    elif neighbors := values["neighbors"]:
        tables = (adata.obsm[values[name]] for name in _STORED_TABLES)
        adata.obsp[_graph_key(values)] = sccs.graph.from_velocity(
            *tables, adata.obsp.pop(neighbors)
        )
