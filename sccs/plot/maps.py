"""Cells in a plane: the star, an embedding, and reach against specificity."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sccs._arguments import unknown
from sccs._typing import Floats
from sccs.analysis.result import ScoreResult
from sccs.errors import InputError
from sccs.plot._canvas import Target, drawing, key
from sccs.plot._cells import Cells, Groups
from sccs.plot._scatter import Plane, scatter, scramble
from sccs.plot._style import INK, fate_colors
from sccs.plot._text import LITERAL, extent, label_axes, wrap

#: The embeddings that are drawn unless one is named, best first.
BASES = ("umap", "tsne", "draw_graph_fa", "tree", "diffmap", "pca")
_NOWHERE = np.empty((0, 2))


def star(
    result: ScoreResult,
    color: Any = "dominant_fate",
    adata: Any = None,
    split_by: Any = None,
    *,
    fate: Any = None,
    layer: str | None = None,
    ax: Target | None = None,
) -> Target:
    """Draw the root as a stem and each fate as an arm, with cells placed by the ordering.

    A cell's place across its arm is jitter. Over 50,000 cells are drawn as bins, with their mean
    or the category of one of their cells, taken at random.

    Parameters
    ----------
    result
        The scores.
    color
        ``"dominant_fate"``, ``"status"``, ``"label"``, a metric, a fate (for its affinity), a
        column of ``adata.obs`` or a gene; or a list of these. Write ``"gene:Rc"`` for a gene whose
        name is also one of the others.
    adata
        Supplies columns, genes and the clusters' colours.
    split_by
        A column's name, or a label for each of the data's cells: one panel for each label.
    fate
        The fates to draw for a metric that has one value for each. By default all.
    layer
        The layer with the genes' expression; by default ``X``. Raw counts are normalised as in
        ``associate_genes``.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = star(result, "RC", adata, split_by="condition", ax=sccs.plot.figure())
    >>> sccs.plot.source_data(figure)["cells"].columns.tolist()
    ['cell', 'star_x', 'star_y', 'condition', 'resolved_commitment']
    """
    cells = Cells(result, adata)
    colorings, subsets = cells.colorings(color, fate, layer), cells.groups(split_by, "split_by")
    k = len(result.fates)
    # Arms end at evenly spaced heights, which leaves each the same room for its name.
    heights = np.linspace(1, -1, k) * min(0.3 + 0.13 * k, 1.0)
    tips = np.column_stack([np.sqrt(1.25 - heights**2 * 0.7), heights])
    plane = Plane(result.cells, _star_points(result, tips), ("star_x", "star_y"), _NOWHERE)
    names = [wrap(name, 1.0 if k <= 6 else 2.2) for name in result.fates]
    root, keys = wrap(", ".join(result.problem.furcation.root_labels), 0.75), {}
    if len(colorings) * len(subsets.colors) > 1 and extent(names)[0] > 1:
        # Long names would take more room than the stars, so the legend has them once.
        names = [str(index + 1) for index in range(k)]
        colors = fate_colors(result, adata)
        plain = not any(isinstance(c, Groups) for c in colorings)
        keys = {
            f: key(
                f"${n}$",
                INK if plain else colors[f],
                markersize=2 + 3 * len(n),
                markeredgewidth=0.2,
            )
            for n, f in zip(names, colors, strict=True)
        }

    def decorate(panel: Axes) -> None:
        for name, (x, y) in zip(names, tips, strict=True):
            panel.text(x + 0.08, y * 1.04, name, va="center", **LITERAL)
        panel.text(-1, -0.2, root, va="top", **LITERAL)
        panel.set(xlim=(-1.04, 1.2), ylim=(-heights[0] - 0.15, heights[0] + 0.15))
        panel.set_axis_off()

    across, line = extent(names)
    width = 1.5 + across
    with drawing(ax) as canvas:
        shape = max(0.62, k * line / min(width, 3.2))
        return scatter(
            canvas, plane, colorings, subsets, decorate, shape=shape, panel_width=width, keys=keys
        )


def _star_points(result: ScoreResult, tips: Floats) -> Floats:
    role = result.role.cat.codes.to_numpy()
    # Ranks fill every arm evenly, however the ordering is scaled.
    groups = pd.Series(result.ordering.to_numpy()).groupby(role)
    first, last = (groups.rank(method=end).to_numpy() for end in ("min", "max"))
    noise = scramble(result.cells)
    along = (first - 1 + (last - first + 1) * (noise * 2**20 % 1)) / groups.transform(
        "size"
    ).to_numpy()
    direction = np.vstack([tips, [1, 0]])[role]
    along = np.where(role < 0, along - 1, 0.04 + 0.96 * along)
    width = np.where(
        role < 0, 0.3, min(0.2, 0.55 * (tips[0, 1] - tips[1, 1])) * (0.25 + 0.75 * along)
    )
    across = direction[:, ::-1] * (-1, 1) * ((noise - 0.5) * width)[:, None]
    return direction * along[:, None] + across


def embedding(
    result: ScoreResult,
    adata: Any,
    basis: str | None = None,
    color: Any = "dominant_fate",
    split_by: Any = None,
    *,
    fate: Any = None,
    layer: str | None = None,
    ax: Target | None = None,
) -> Target:
    """Draw the scores on an embedding, with the other cells pale behind.

    Parameters
    ----------
    result, adata, color, split_by, fate, layer, ax
        As for :func:`star`.
    basis
        A key of ``adata.obsm``, in any case and with or without ``X_``. By default UMAP, or else
        the first that exists of t-SNE, a force-directed layout, a diffusion map and PCA.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = embedding(result, adata, "tree", color="A", ax=sccs.plot.figure())
    >>> sccs.plot.source_data(figure)["cells"].columns.tolist()
    ['cell', 'tree 1', 'tree 2', 'conditional_fate_affinity:A']
    """
    if adata is None:
        raise InputError("`adata` must be the AnnData that holds the embedding; found None.")
    cells = Cells(result, adata)
    colorings, subsets = cells.colorings(color, fate, layer), cells.groups(split_by, "split_by")
    name, points = read_embedding(adata, basis)
    rows, others = cells.rows, np.isfinite(points.sum(axis=1))
    others[rows] = False
    plane = Plane(result.cells, points[rows], (f"{name} 1", f"{name} 2"), points[others])
    (left, bottom), (right, top) = plane.box + np.outer([-0.03, 0.03], np.ptp(plane.box, axis=0))

    def decorate(panel: Axes) -> None:
        panel.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
        label_axes(panel, *plane.axes)

    with drawing(ax) as canvas:
        return scatter(canvas, plane, colorings, subsets, decorate)


def embedding_key(keys: Iterable[str], basis: str | None) -> str | None:
    """Return the key of the embedding to draw, in scanpy's spelling or Seurat's, or None.

    >>> embedding_key(["X_pca", "UMAP"], None)
    'UMAP'
    """
    spelled = {str(key).casefold(): key for key in keys}
    if basis is None:
        wanted = [prefix + name for name in BASES for prefix in ("X_", "")]
    else:
        wanted = [str(basis), f"X_{basis}"]
    return next((spelled[name] for name in map(str.casefold, wanted) if name in spelled), None)


def read_embedding(adata: Any, basis: str | None) -> tuple[str, Floats]:
    """Return the name of an embedding's axes, and the cells' positions on the first two."""
    found = embedding_key(adata.obsm, basis)
    if found is None:
        raise unknown(basis or "umap", "basis", adata.obsm, "a key of `adata.obsm`")
    name = found.removeprefix("X_")
    # scanpy keeps the constant eigenvector as the first diffusion component.
    first = int(name == "diffmap")
    points = np.asarray(adata.obsm[found])
    if points.ndim != 2 or points.shape[1] < first + 2 or points.dtype.kind not in "fiu":
        raise InputError(
            f"`basis` {found!r} must have two columns of numbers; found {points.shape}."
        )
    points = points[:, first : first + 2].astype(float)
    spelled = {"umap": "UMAP", "tsne": "t-SNE", "pca": "PC", "diffmap": "DC"}
    return spelled.get(name.casefold(), name), np.where(np.isfinite(points), points, np.nan)


def reach_specificity(
    result: ScoreResult,
    color: Any = "dominant_fate",
    adata: Any = None,
    split_by: Any = None,
    *,
    population: Any = "root",
    fate: Any = None,
    layer: str | None = None,
    ax: Target | None = None,
) -> Target:
    """Draw each cell's reach (or strength) against its specificity, with the status thresholds.

    Parameters
    ----------
    result, color, adata, split_by, fate, layer, ax
        As for :func:`star`.
    population
        The cells to draw, as in ``result.summary``. Those without a specificity are left out.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = reach_specificity(result, ax=sccs.plot.figure())
    >>> sccs.plot.source_data(figure)["cells"].columns.tolist()
    ['cell', 'discounted_fate_reach', 'future_fate_specificity', 'dominant_fate']
    """
    cells = Cells(result, adata)
    colorings, subsets = cells.colorings(color, fate, layer), cells.groups(split_by, "split_by")
    subsets = Groups(
        subsets.name, np.where(cells.members(population), subsets.codes, -1), subsets.colors
    )
    (x,), (y,) = cells.metric("commitment_strength"), cells.metric("directional_specificity")
    plane = Plane(result.cells, np.column_stack([x.values, y.values]), (x.name, y.name), _NOWHERE)
    parameters = result.problem.parameters
    reach, specificity = parameters.reach_threshold, parameters.specificity_threshold

    def decorate(panel: Axes) -> None:
        dashed: dict[str, Any] = {"color": INK, "linewidth": 0.5, "linestyle": (0, (3, 2))}
        panel.axvline(reach, **dashed)
        panel.plot([reach, 1.03], [specificity] * 2, **dashed)
        words: dict[str, Any] = {"size": "small", "style": "italic", "in_layout": False}
        words["bbox"] = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5}
        panel.text(reach - 0.015, 1.02, "unresolved", ha="right", va="top", rotation=90, **words)
        panel.text(reach + 0.02, specificity + 0.015, "committed", va="bottom", **words)
        panel.text(reach + 0.02, specificity - 0.02, "ambiguous", va="top", **words)
        panel.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        label_axes(panel, x.label, y.label)

    with drawing(ax) as canvas:
        return scatter(
            canvas, plane, colorings, subsets, decorate, shape=0.85, panel_width=1.75, behind=False
        )
