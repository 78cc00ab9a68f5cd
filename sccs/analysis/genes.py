"""Which genes go with a score, beyond what the ordering and covariates explain."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from sccs import limits, metrics
from sccs._arguments import number, several, whole
from sccs._labels import Labels, alignment, column, refuse_gaps
from sccs._ordering import unit_ranks
from sccs._typing import Floats, Ints, Mask
from sccs.analysis.expression import Expression
from sccs.analysis.result import ScoreResult
from sccs.analysis.selection import Selection
from sccs.errors import Caution, DesignCaution, InputError, listing, records
from sccs.stats import Design
from sccs.stats.association import MIN_UNITS, Adjusted, Pool

#: Numbers kept at once for all samples. More samples take further passes over the matrix.
MAX_SUMS = 1 << 26
#: With fewer genes, the number that a cell expresses reflects those genes more than its depth.
_GENES_FOR_DEPTH = 500
#: No logarithm of expression is this large.
_UNLOGGED = 100


@dataclass
class Options:
    """The settings of ``associate_genes``, checked."""

    layer: str | None
    metric: Any
    covariates: Any
    normalize: bool | None
    ordering_degree: int
    min_cells: int
    min_detected: int
    confidence_level: float

    def __post_init__(self) -> None:
        if not isinstance(self.metric, str):
            raise InputError(f"`metric` must be the name of one metric; found {self.metric!r}.")
        if not isinstance(self.normalize, bool | np.bool_ | None):
            raise InputError(f"`normalize` must be True, False or None; found {self.normalize!r}.")
        self.covariates = several(self.covariates)
        self.ordering_degree = whole(self.ordering_degree, "ordering_degree", 0, 10)
        for name in ("min_cells", "min_detected"):
            setattr(self, name, whole(getattr(self, name), name, 1, limits.MAX_CELLS))
        level = self.confidence_level
        self.confidence_level = number(level, "confidence_level", 0, 1, exclusive=True)


@dataclass(frozen=True)
class Samples:
    """Each cell's sample, or -1, and each sample's name and independent unit."""

    codes: Ints
    names: tuple[str, ...]
    units: Ints

    @classmethod
    def of_design(cls, design: Design) -> "Samples":
        """Take a design's samples. Those of one donor share a unit."""
        names = tuple(map(design.sample_name, range(design.n_samples)))
        return cls(design.cell_sample, names, design.sample_units)

    @classmethod
    def of_column(cls, obs: pd.DataFrame, key: Any, members: Mask) -> "Samples":
        """Make every label of a column a sample and a unit."""
        labels = Labels.read(column(obs, key, "replicate_obs_key"), "replicate_obs_key")
        refuse_gaps(labels.codes[members] < 0, key, "replicate_obs_key")
        if len(labels.names) > limits.MAX_SAMPLES:
            raise InputError(
                f"`replicate_obs_key` column {key!r} has {len(labels.names):,} labels; the limit "
                f"is {limits.MAX_SAMPLES:,}. Name the column of animals, donors or cultures."
            )
        return cls(labels.codes, labels.names, np.arange(len(labels.names)))


def cell_table(adata: Any, cells: pd.Index) -> pd.DataFrame:
    """Return ``adata.obs`` in the order that it had when the scorer was made."""
    positions = alignment(adata.obs_names, cells, "adata")
    return adata.obs if positions is None else adata.obs.iloc[positions]


def associate(
    result: ScoreResult,
    obs: pd.DataFrame,
    source: Any,
    members: Mask,
    samples: Samples | None,
    fate: Any,
    options: Options,
) -> pd.DataFrame:
    """Relate every gene of ``source`` to a metric among the ``members`` of the data's cells."""
    problem, metric = result.problem, metrics.resolve(options.metric, result.scoring_mode)
    result.values(metric.name)  # refuses a metric that single cells do not have
    selection = Selection.build(problem, metric.name, fate)
    groups = samples or Samples(np.zeros(len(members), int), ("all cells",), np.zeros(1, int))
    members = members & (groups.codes >= 0)
    scores = selection.values(result.values, members[result.selected])
    defined = np.isfinite(scores).all(axis=1)
    cells, scores = np.flatnonzero(members)[defined], scores[defined]
    if not len(cells):
        raise InputError(f"`population` has no cell with a value of {metric.name!r}.")
    time = 2 * unit_ranks(problem.model.ordering[cells]) - 1
    terms = [np.polynomial.legendre.legvander(time, options.ordering_degree)[:, 1:]]
    terms += [_covariate(obs, key, cells) for key in options.covariates]
    expression = Expression.open(source, options.layer, problem.cells, cells, "expression")
    normalize, depth_name, depth, cautions = _depth(expression, options.normalize)
    fits, left_out = _adjust(
        scores, np.hstack([*terms, depth]), groups.codes[cells], groups, options
    )
    pool, detected = _estimate(expression, fits, groups.units, normalize)

    n_units = len(set(groups.units[list(fits)]))
    # A gene that varies in one small replicate alone would top the ranking by chance.
    tested = (detected >= options.min_detected)[:, None] & (pool.n >= min(n_units, MIN_UNITS))
    columns: dict[str, Any] = {k: np.where(tested, v, np.nan) for k, v in pool.means().items()}
    if samples is not None:
        columns |= pool.test(tested, options.confidence_level) | {"n_replicates": pool.n}
        cautions += _design_cautions(left_out, n_units, options)
    table = _table(expression.genes, selection, columns, detected)
    table.attrs = {
        "cautions": records([*result.cautions, *selection.cautions, *cautions]),
        "parameters": result.parameters | asdict(options) | {"metric": metric.name},
        "normalized": normalize,
        "depth_covariate": depth_name,
        "n_cells": sum(len(own) for own, _ in fits.values()),
        "n_undefined": int((~defined).sum()),
        "excluded_replicates": left_out,
    }
    return table


def _covariate(obs: pd.DataFrame, key: Any, cells: Ints) -> Floats:
    values = column(obs, key, "covariates").iloc[cells]
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        refuse_gaps(~np.isfinite(numbers), key, "covariates")
        return numbers[:, None]
    labels = Labels.read(values, "covariates")
    refuse_gaps(labels.codes < 0, key, "covariates")
    if len(labels.names) > limits.MAX_COVARIATE_LEVELS:
        raise InputError(
            f"`covariates` column {key!r} has {len(labels.names):,} labels; the limit is "
            f"{limits.MAX_COVARIATE_LEVELS}. If it holds numbers, store it as numbers."
        )
    return np.eye(len(labels.names))[labels.codes, 1:]


def _depth(
    expression: Expression, asked: bool | None
) -> tuple[bool, str | None, Floats, list[Caution]]:
    """Decide whether to normalise, and return the name and terms of the adjustment for depth.

    Scaling alone is not enough: where zeros are many, the mean logarithm still rises with depth.
    """
    found, cautions = expression.survey, []
    if asked and found.lowest < 0:
        raise InputError("`normalize` is for counts, but the expression has negative values.")
    normalize = found.counts if asked is None else bool(asked)
    if asked is None and not normalize and found.lowest >= 0 and found.highest > _UNLOGGED:
        message = (
            f"The expression is not whole counts, but reaches {found.highest:,.0f}, so it is not "
            "logarithmic either. It was used as it is. Set `normalize` if it holds counts."
        )
        cautions.append(Caution(message))
    if normalize:
        name, depth = "total counts", np.log1p(found.totals)
    elif asked is None and len(expression.genes) >= _GENES_FOR_DEPTH:
        name, depth = "detected genes", np.log1p(found.detected)
    else:
        return normalize, None, np.empty((len(found.totals), 0)), cautions
    depth = depth - np.median(depth)
    return normalize, name, np.column_stack([depth, depth**2, depth**3]), cautions


def _adjust(
    scores: Floats, terms: Floats, codes: Ints, samples: Samples, options: Options
) -> tuple[dict[int, tuple[Ints, Adjusted]], list[str]]:
    """Return the cells and fit of each usable sample, by unit, and the names of the others."""
    fits: dict[int, tuple[Ints, Adjusted]] = {}
    for sample in np.argsort(samples.units, kind="stable").tolist():
        own = np.flatnonzero(codes == sample)
        if (
            len(own) >= options.min_cells
            and (fit := Adjusted.build(scores[own], terms[own])).usable
        ):
            fits[sample] = own, fit
    if not fits:
        raise InputError(
            f"No association can be estimated. That takes {options.min_cells} cells (`min_cells`) "
            f"of `population`, in one replicate if there are any; the most found is "
            f"{np.bincount(codes).max():,}. `metric` must also vary beyond what the ordering and "
            "`covariates` explain."
        )
    return fits, [name for sample, name in enumerate(samples.names) if sample not in fits]


def _estimate(
    expression: Expression, fits: dict[int, tuple[Ints, Adjusted]], units: Ints, normalize: bool
) -> tuple[Pool, Ints]:
    """Return the pooled estimates, and the cells in which each gene is detected."""
    order, n_genes = list(fits), len(expression.genes)
    k = fits[order[0]][1].scores.shape[1]
    basis = np.zeros(
        (len(expression.rows), k + max(fit.basis.shape[1] for _, fit in fits.values()))
    )
    for own, fit in fits.values():
        basis[own, : k + fit.basis.shape[1]] = np.hstack([fit.scores, fit.basis])
    last = dict(zip(units[order], order, strict=True))
    pool, detected = Pool((n_genes, k)), np.zeros(n_genes, np.int64)
    step = max(MAX_SUMS // (n_genes * (basis.shape[1] + 2)), 1)
    for start in range(0, len(order), step):
        batch, group = order[start : start + step], np.full(len(basis), -1)
        for index, sample in enumerate(batch):
            group[fits[sample][0]] = index
        for sample, sums in zip(
            batch, expression.products(basis, group, len(batch), normalize), strict=True
        ):
            estimates = fits[sample][1].estimates(sums[:, :k], sums[:, k:-2], sums[:, -2])
            pool.add(estimates, last=last[units[sample]] == sample)
            detected += sums[:, -1].astype(np.int64)
        del sums  # a view, which would keep this pass's sums alive during the next
    return pool, detected


def _design_cautions(left_out: list[str], n_units: int, options: Options) -> list[Caution]:
    messages = []
    if left_out:
        messages.append(
            f"Left out of the genes' associations: {listing(left_out)}. A replicate needs at least "
            f"{options.min_cells} defined cells (`min_cells`) whose scores vary."
        )
    if n_units < MIN_UNITS:
        messages.append(
            f"The genes have no p-values: those need {MIN_UNITS} replicates, and there are "
            f"{n_units}. Judge the effects by their size."
        )
    return [DesignCaution(message) for message in messages]


def _table(
    genes: pd.Index, selection: Selection, columns: dict[str, Any], detected: Ints
) -> pd.DataFrame:
    parts = []
    for index, outcome in enumerate(selection.outcomes):
        names = {"gene": genes.astype(str), "metric": outcome.metric, "fate": outcome.fate}
        own = {name: values[:, index] for name, values in columns.items()}
        part = pd.DataFrame(names | own | {"n_detected": detected})
        part.insert(3, "rank", part["effect"].rank(ascending=False, method="min").astype("Int64"))
        parts.append(part.sort_values(["rank", "gene"], kind="stable"))
    return pd.concat(parts, ignore_index=True)
