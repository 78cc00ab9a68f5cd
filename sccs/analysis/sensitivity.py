"""The same analysis over a grid of settings. The grid never picks a best one."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from sccs import limits, metrics
from sccs._arguments import number, several
from sccs._ordering import unit_ranks
from sccs._typing import Floats, Mask
from sccs.analysis.batches import run_fits
from sccs.analysis.experiment import Experiment, Test
from sccs.analysis.problem import Problem
from sccs.analysis.result import ScoreResult
from sccs.analysis.selection import Selection
from sccs.errors import InputError, records
from sccs.fate.model import Parameters
from sccs.stats.outcomes import sample_values

SETTINGS = ("effective_horizon", "anchor_quantile", "min_anchor_cells", "min_reach")
HORIZONS, ANCHOR_QUANTILES = (16, 32, 64, 128, 256), (0.8, 0.9, 0.95)

#: The values to try of each of `SETTINGS`. An empty list keeps the scorer's own.
Grid = list[list[Any]]


def read_grid(
    horizons: Any, anchor_quantiles: Any, min_anchor_cells: Any = None, min_reach: Any = None
) -> Grid:
    """Check the arguments that describe a grid."""
    grid = [
        [number(value, "horizons", 1, limits.MAX_HORIZON) for value in several(horizons)],
        [number(value, "anchor_quantiles", 0, 1) for value in several(anchor_quantiles)],
        several(min_anchor_cells),
        several(min_reach),
    ]
    grid = [list(dict.fromkeys(values)) for values in grid]
    if grid_size(grid) > limits.MAX_GRID_POINTS:
        raise InputError(
            f"`horizons`, `anchor_quantiles` and the other settings make {grid_size(grid):,} "
            f"combinations; the limit is {limits.MAX_GRID_POINTS:,}."
        )
    return grid


def grid_size(grid: Grid) -> int:
    """Return the number of settings in a grid."""
    return prod(len(values) or 1 for values in grid)


@dataclass(frozen=True)
class Description:
    """The analysis without conditions: each outcome's value in a population."""

    problem: Problem
    selection: Selection
    rows: Mask

    def __call__(self, parameters: Parameters) -> tuple[ScoreResult, pd.DataFrame]:
        """Fit, and return the scores and one row for each outcome."""
        result = ScoreResult.compute(replace(self.problem, parameters=parameters))
        outcomes = self.selection.outcomes
        values = self.selection.values(result.values, self.rows)
        means = sample_values(values, np.zeros(len(values), int), 1, outcomes, 1)[0]
        names = {"metric": [o.metric for o in outcomes], "fate": [o.fate for o in outcomes]}
        table = pd.DataFrame(names | {"mean": means})
        table.attrs["cautions"] = records([*result.cautions, *self.selection.cautions])
        return result, table


@dataclass(frozen=True)
class Comparison:
    """The analysis with conditions: a test's table."""

    experiment: Experiment
    test: Test
    metric: Any
    fate: Any
    scope: str

    def __call__(self, parameters: Parameters) -> tuple[ScoreResult, pd.DataFrame]:
        """Fit, and return the scores and the comparison."""
        experiment = self.experiment
        if parameters != experiment.problem.parameters:
            experiment = experiment.with_parameters(parameters)
        table = experiment.test(self.test, self.metric, self.fate, self.scope)
        return experiment.result(self.scope), table


@dataclass(frozen=True)
class _Point:
    """One setting's rows, as columns."""

    analysis: Description | Comparison
    selection: Selection
    rows: Mask
    primary: Floats
    primary_ranks: Sequence[Floats]

    def __call__(self, parameters: Parameters) -> tuple[dict[str, Any], list[dict[str, str]]]:
        return self.describe(parameters, *self.analysis(parameters))

    def describe(
        self, parameters: Parameters, result: ScoreResult, table: pd.DataFrame
    ) -> tuple[dict[str, Any], list[dict[str, str]]]:
        cautions, table.attrs = table.attrs["cautions"], {}
        values, outcomes = self.selection.values(result.values, self.rows), self.selection.outcomes
        agreement = [
            self._correlation(values, o.column) if o.per_cell else np.nan for o in outcomes
        ]
        undefined = np.isnan(values).mean(axis=0)[[o.column for o in outcomes]]
        anchors = result.anchor_diagnostics["n_anchors"].tolist()
        repeats = len(table) // len(outcomes)  # rows run over outcomes within comparisons
        once = {"n_anchors": sum(anchors)}
        once |= {f"n_anchors:{fate}": n for fate, n in zip(result.fates, anchors, strict=True)}
        return {
            **{name: np.full(len(table), getattr(parameters, name)) for name in SETTINGS},
            **{name: column.to_numpy() for name, column in table.items()},
            **{name: np.full(len(table), count) for name, count in once.items()},
            "undefined_fraction": np.tile(undefined, repeats),
            "rank_correlation": np.tile(agreement, repeats),
        }, cautions

    def _correlation(self, values: Floats, column: int) -> float:
        own, primary, ranks = values[:, column], self.primary[:, column], self.primary_ranks[column]
        both = ~(np.isnan(own) | np.isnan(primary))
        if not both.all():
            own, ranks = own[both], unit_ranks(primary[both])
        a, b = unit_ranks(own) - 0.5, ranks - 0.5
        spread = np.sqrt(np.sum(a * a) * np.sum(b * b))
        return float(np.sum(a * b) / spread) if len(a) > 1 and spread > 0 else np.nan


def sensitivity(
    analysis: Description | Comparison,
    problem: Problem,
    selection: Selection,
    rows: Mask,
    grid: Grid,
    executor: Executor | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Run an analysis at every combination of the ``grid``'s values."""
    primary = problem.parameters
    if primary.scoring_mode != metrics.FUTURE_FATE:
        raise InputError(
            "A sensitivity grid varies the horizon and the anchors, which only `scoring_mode` "
            "'future_fate' has."
        )
    axes = [values or [getattr(primary, name)] for name, values in zip(SETTINGS, grid, strict=True)]
    points = [replace(primary, **dict(zip(SETTINGS, at, strict=True))) for at in product(*axes)]
    result, reference = analysis(primary)
    attrs, values = reference.attrs, selection.values(result.values, rows)
    task = _Point(analysis, selection, rows, values, [unit_ranks(column) for column in values.T])
    others = [point for point in points if point != primary]
    edges = len(problem.model.walk.data)
    solved = iter(
        run_fits(task, others, edges=edges, executor=executor, progress=progress, title="Settings")
    )
    own = task.describe(primary, result, reference)
    parts, cautions = zip(*(own if p == primary else next(solved) for p in points), strict=True)
    table = pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    table.insert(
        len(SETTINGS), "is_primary", np.repeat([p == primary for p in points], len(reference))
    )
    for name in ("mean", "effect_b_minus_a", "pvalue_adj"):
        if name in reference:
            table[f"primary_{name}"] = np.tile(reference[name], len(points))
    table.attrs = attrs | {
        "primary": {name: getattr(primary, name) for name in SETTINGS},
        "cautions_by_setting": [
            {name: getattr(point, name) for name in SETTINGS} | caution
            for point, found in zip(points, cautions, strict=True)
            for caution in found
            if caution not in attrs["cautions"]
        ],
    }
    return table
