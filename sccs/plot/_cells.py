"""Per-cell values for figures, read from a result and its AnnData."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sccs import metrics
from sccs._arguments import several, unknown
from sccs._labels import Labels, alignment, column, label_text, per_cell
from sccs._typing import Floats, Ints
from sccs.analysis.expression import Expression
from sccs.analysis.result import ScoreResult
from sccs.errors import InputError
from sccs.plot import _style


@dataclass(frozen=True)
class Shade:
    """A number for each scored cell."""

    name: str
    label: str
    title: str
    values: Floats
    bounds: tuple[float, float] = (-np.inf, np.inf)
    own_scale: bool = False

    @property
    def scale(self) -> str:
        """What it has in common with the shades that share its colour bar."""
        return self.name if self.own_scale else self.label


@dataclass(frozen=True)
class Groups:
    """A category for each scored cell, as its position in ``colors``, or -1."""

    name: str
    codes: Ints
    colors: dict[str, str]

    @property
    def names(self) -> list[str]:
        """The names of the categories."""
        return list(self.colors)

    @property
    def title(self) -> str:
        """The name for a panel."""
        return self.name.replace("_", " ").capitalize() if self.name in _OWN else self.name


_OWN = ("status", "dominant_fate", "label")


class Cells:
    """Looks up what users name: metrics, fates, columns and genes."""

    def __init__(self, result: ScoreResult, adata: Any) -> None:
        if not isinstance(result, ScoreResult):
            raise InputError(f"`result` must come from score(); found {type(result).__name__}.")
        if adata is not None and not hasattr(adata, "obsm"):
            raise InputError(f"`adata` must be an AnnData; found {type(adata).__name__}.")
        self.result, self.adata = result, adata

    @property
    def rows(self) -> Ints:
        """The position in the AnnData of each scored cell."""
        scored = np.flatnonzero(self.result.selected)
        positions = alignment(self.adata.obs_names, self.result.problem.cells, "adata")
        return scored if positions is None else positions[scored]

    def members(self, population: Any) -> Any:
        """Mark the scored cells that belong to a population."""
        return self.result.problem.population(population)[self.result.selected]

    def groups(self, given: Any, argument: str) -> Groups:
        """Read a column's name, or a label for each of the data's cells. None is one group."""
        result, name = (
            self.result,
            given if isinstance(given, str) else getattr(given, "name", None),
        )
        if given is None:
            return Groups("", np.zeros(len(result.cells), int), {"": _style.PALETTE[0]})
        if isinstance(given, str) and given in _OWN:
            return self._own(given)
        if isinstance(given, str) and given == result.problem.obs_key:
            return self._own("label")
        if not isinstance(given, str):
            values = per_cell(given, result.problem.cells, argument).iloc[result.selected]
        elif self.adata is None:
            raise InputError(f"`{argument}` names the column {given!r}, so pass `adata` too.")
        else:
            values = column(self.adata.obs, given, argument).iloc[self.rows]
        labels = Labels.read(values, argument)
        if not labels.names:
            raise InputError(f"`{argument}` has no label for any scored cell.")
        colors = _style.category_colors(labels.names, self.adata, name)
        return Groups(argument if name is None else str(name), labels.codes, colors)

    def metric(self, name: str, fate: Any = None) -> list[Shade]:
        """Return a metric, for each of the chosen fates if it has one for each."""
        result = self.result
        metric, values = metrics.resolve(name, result.scoring_mode), result.values(name)
        if not metric.per_fate:
            return [Shade(metric.name, metric.label, "", values, metric.bounds)]
        chosen = map(result.problem.furcation.fate_index, several(fate) or result.fates)
        named = {result.fates[index]: values[:, index] for index in chosen}
        return [
            Shade(f"{metric.name}:{f}", metric.label, f, v, metric.bounds) for f, v in named.items()
        ]

    def genes(self, names: list[str], layer: str | None, argument: str) -> list[Shade]:
        """Return the expression of some genes, normalised if the matrix holds counts."""
        known, cells = self.adata.var_names, self.result.problem.cells
        for name in names:
            if name not in known:
                raise unknown(name, argument, known, "a gene of `adata`")
            if (known == name).sum() > 1:
                raise InputError(
                    f"`{argument}` is {name!r}, which names several genes. Call "
                    "adata.var_names_make_unique()."
                )
        scored = np.flatnonzero(self.result.selected)
        expression = Expression.open(self.adata, layer, cells, scored, "adata")
        counts = expression.survey.counts
        values = expression.columns([int(np.argmax(known == name)) for name in names], counts)
        label = "log(1 + counts per 10,000)" if counts else "Expression"
        return [Shade(n, label, n, v, own_scale=True) for n, v in zip(names, values.T, strict=True)]

    def colorings(self, color: Any, fate: Any, layer: str | None) -> list[Shade | Groups]:
        """Resolve a ``color`` argument. A name is ours before it is a column's, then a gene's."""
        result, adata = self.result, self.adata
        known = {n for m in metrics.METRICS for n in (m.name, m.short.casefold(), *m.aliases)}
        genes, columns = ((), ()) if adata is None else (adata.var_names, adata.obs.columns)
        found: list[Shade | Groups] = []
        if not 0 < len(names := several(color)) <= 150:
            raise InputError("`color` must be a name or a few. Put your own values in `adata.obs`.")
        for name in map(label_text, names):
            if name in (*_OWN, result.problem.obs_key):
                found.append(self.groups(name, "color"))
            elif name in result.fates:
                found += self.metric("directional_affinity", name)
            elif name.casefold() in known:
                found += self.metric(name, fate)
            elif name in columns and adata.obs[name].dtype.kind in "fiu":
                values = column(adata.obs, name, "color").to_numpy(float, na_value=np.nan)
                found.append(Shade(name, name, "", values[self.rows]))
            elif name in columns:
                found.append(self.groups(name, "color"))
            elif name.removeprefix("gene:") in genes:
                found += self.genes([name.removeprefix("gene:")], layer, "color")
            else:
                shorts = (m.short for m in metrics.available(result.scoring_mode) if m.default)
                kind = "a metric, a fate, or a column or gene of `adata`"
                raise unknown(
                    name, "color", [*_OWN, *shorts, *result.fates, *columns, *genes], kind
                )
        return found

    def _own(self, name: str) -> Groups:
        series = getattr(self.result, name)
        colors = _style.STATUS_COLORS
        if name != "status":
            colors = (_style.label_colors if name == "label" else _style.fate_colors)(
                self.result, self.adata
            )
        return Groups(name, series.cat.set_categories(list(colors)).cat.codes.to_numpy(), colors)
