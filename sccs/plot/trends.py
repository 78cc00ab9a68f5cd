"""Scores and genes along the ordering, with bands from replicates."""

from typing import Any

from sccs._arguments import several
from sccs._labels import label_text
from sccs.analysis.result import ScoreResult
from sccs.errors import InputError
from sccs.plot._canvas import Target
from sccs.plot._cells import Cells, Shade
from sccs.plot._curves import Curves
from sccs.plot._style import fate_colors


def along_ordering(
    result: ScoreResult,
    metric: Any = "directional_affinity",
    fate: Any = None,
    adata: Any = None,
    *,
    condition: Any = None,
    replicate: Any = None,
    population: Any = "root",
    n_bins: int = 10,
    min_cells: int = 5,
    confidence_level: float = 0.95,
    ax: Target | None = None,
) -> Target:
    """Draw the mean of a metric in bins of the ordering that hold equal numbers of cells.

    With ``replicate``, a point is the mean of the replicates' means in a bin, and the band is their
    t interval, pointwise and cut at the metric's range. Without, there is no band: cells are not
    independent.

    Parameters
    ----------
    result
        The scores.
    metric, fate
        One or several of each. By default every fate's affinity.
    adata
        Supplies columns and colours.
    condition, replicate
        A column's name, or a label for each of the data's cells. Each condition is a line.
    population
        The cells to use, as in ``result.summary``.
    n_bins
        The number of bins. Tied values stay in one bin, so there may be fewer.
    min_cells
        A replicate counts in a bin where it has this many defined cells.
    confidence_level
        The level of the bands, which need three replicates in a bin.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate()
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = along_ordering(
    ...     result, "CFA", "A", adata, condition="condition", replicate="replicate",
    ...     ax=sccs.plot.figure(),
    ... )
    >>> int(sccs.plot.source_data(figure)["trends"]["n_replicates"].max())
    5
    """
    cells = Cells(result, adata)
    shades = [shade for name in several(metric) or [metric] for shade in cells.metric(name, fate)]
    trends = Curves.build(
        cells,
        _ordering(result),
        condition,
        replicate,
        population,
        n_bins,
        min_cells,
        confidence_level,
    )
    if condition is not None:
        return trends.draw([[shade] for shade in shades], None, ax)
    panels = [
        [s for s in shades if s.label == label] for label in dict.fromkeys(s.label for s in shades)
    ]
    return trends.draw(panels, fate_colors(result, adata), ax)


def gene_trends(
    result: ScoreResult,
    adata: Any,
    genes: Any,
    along: str = "ordering",
    fate: Any = None,
    *,
    layer: str | None = None,
    condition: Any = None,
    replicate: Any = None,
    population: Any = "root",
    n_bins: int = 10,
    min_cells: int = 5,
    confidence_level: float = 0.95,
    ax: Target | None = None,
) -> Target:
    """Draw the mean expression of genes in bins of the ordering, a fate's affinity or a metric.

    Raw counts are normalised as in ``associate_genes``. Unlike its effects, these means are not
    adjusted for anything. The other arguments are those of :func:`along_ordering`.

    Parameters
    ----------
    adata
        The same cells, with their genes.
    genes
        One or several, each in a panel.
    along
        ``"ordering"``, a fate (for its affinity) or a metric.
    fate
        The fate of a metric that has one value for each.
    layer
        The layer with the expression; by default ``X``.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_genes=50)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = gene_trends(result, adata, "gene1", along="A", ax=sccs.plot.figure())
    >>> means = sccs.plot.source_data(figure)["trends"]["mean"]
    >>> bool(means.iloc[-1] > means.iloc[0])
    True
    """
    cells, names = Cells(result, adata), list(dict.fromkeys(map(label_text, several(genes))))
    if adata is None or not names:
        raise InputError("`genes` must name at least one gene, and `adata` must hold them.")
    if along == "ordering":
        axis = _ordering(result)
    else:
        is_fate = label_text(along) in result.fates
        axis, *others = cells.metric(
            *(("directional_affinity", along) if is_fate else (along, fate))
        )
        if others:
            raise InputError(f"`along` {along!r} has a value for each fate, so name one `fate`.")
    trends = Curves.build(
        cells, axis, condition, replicate, population, n_bins, min_cells, confidence_level
    )
    panels = [[shade] for shade in cells.genes(names, layer, "genes")]
    return trends.draw(panels, {} if condition is None else None, ax)


def _ordering(result: ScoreResult) -> Shade:
    problem = result.problem
    name = "Ordering" if problem.ordering_name == "a supplied vector" else problem.ordering_name
    return Shade(
        "ordering", f"−{name}" if problem.inverted else name, "", result.ordering.to_numpy()
    )
