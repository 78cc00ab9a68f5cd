"""The scores of every selected cell."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from sccs import metrics
from sccs._threads import lazy
from sccs._typing import Floats, Mask
from sccs.analysis.overview import as_html, as_text, summarize_population
from sccs.analysis.problem import Problem
from sccs.analysis.storage import write_result
from sccs.errors import Caution, InputError
from sccs.fate.affinity import future_metrics
from sccs.fate.checks import check_fit
from sccs.fate.model import Fit
from sccs.fate.star import root_depth
from sccs.fate.steering import steering

STATUSES = ("committed", "ambiguous", "unresolved", "undefined")
_TIE = 1e-7


@dataclass(frozen=True, repr=False, eq=False)
class ScoreResult:
    """Scores of the root and fate cells, in the data's order.

    Every metric of the scoring mode is an attribute, under its name or any alias: a DataFrame of
    cells by fates, or a Series. Undefined values are NaN. Each access returns a copy.

    Attributes
    ----------
    cautions
        The warnings that scoring raised.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> result.conditional_fate_affinity.columns.tolist()
    ['A', 'B', 'C']
    >>> result.error_bound < 1e-9
    True
    """

    problem: Problem
    fit: Fit
    cautions: tuple[Caution, ...]
    _diagnostics: dict[str, Any] | None

    @classmethod
    def compute(cls, problem: Problem, fit: Fit | None = None) -> "ScoreResult":
        """Fit the model, unless that is done, and run the checks that need a fit."""
        problem.transitions.check_unchanged()
        fit = fit or problem.model.fit(problem.parameters)
        diagnostics, cautions = check_fit(problem.model, fit)
        return cls(problem, fit, (*problem.cautions, *fit.cautions, *cautions), diagnostics)

    def values(self, metric: str) -> Floats:
        """Return a per-cell metric as a read-only array, without a copy."""
        declared = metrics.resolve(metric, self.scoring_mode)
        if not declared.per_cell:
            raise InputError(f"`metric` {metric!r} describes a population of cells; see summary().")
        found = (
            self._steering if declared.name == "fate_steering" else self.fit.values[declared.name]
        )
        view = found.view()
        view.flags.writeable = False
        return view

    def __getitem__(self, metric: str) -> Any:
        values = self.values(metric)
        if values.ndim == 2:
            return pd.DataFrame(values, self.cells, list(self.fates), copy=True)
        name = metrics.resolve(metric, self.scoring_mode).name
        return pd.Series(values, self.cells, name=name, copy=True)

    def __getattr__(self, name: str) -> Any:
        if any(name in (metric.name, *metric.aliases) for metric in metrics.METRICS):
            try:
                return self[name]
            except InputError as error:
                raise _UnavailableError(str(error)) from None
        raise AttributeError(f"ScoreResult has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(metric.name for metric in self.stored_metrics)]

    @property
    def scoring_mode(self) -> str:
        """``"future_fate"`` or ``"instantaneous"``."""
        return self.problem.parameters.scoring_mode

    @property
    def stored_metrics(self) -> tuple[metrics.Metric, ...]:
        """The per-cell metrics that every fit of this mode computes."""
        return tuple(metric for metric in metrics.available(self.scoring_mode) if metric.key)

    @property
    def cells(self) -> pd.Index:
        """The names of the scored cells."""
        return self.problem.selected_cells

    @property
    def fates(self) -> tuple[str, ...]:
        """The names of the fates."""
        return self.problem.furcation.fates

    @property
    def selected(self) -> Mask:
        """Which of the data's cells are scored."""
        return self.problem.furcation.selected.copy()

    @property
    def parameters(self) -> dict[str, Any]:
        """The settings that gave these scores, as plain data."""
        return self.problem.describe()

    @property
    def error_bound(self) -> float:
        """No probability is further than this from the exact one. 0 in instantaneous mode."""
        return self.fit.solution.error_bound if self.fit.solution else 0.0

    @property
    def solver(self) -> str | None:
        """The solver that was used: ``"iterative"`` or ``"direct"``."""
        return self.fit.solution.solver if self.fit.solution else None

    @property
    def anchor_diagnostics(self) -> pd.DataFrame:
        """For each fate, its anchors and where their next step would go."""
        if self._diagnostics is None:
            raise InputError("Anchors exist only with `scoring_mode` 'future_fate'.")
        return pd.DataFrame(self._diagnostics, copy=True)

    @property
    def label(self) -> pd.Series:
        """Each cell's label."""
        labels = self.problem.furcation.labels
        return self._categorical(labels.codes[self.selected], labels.names, "label")

    @property
    def role(self) -> pd.Series:
        """The fate that each cell's label belongs to; NaN for the root."""
        role = self.problem.furcation.role[self.selected]
        return self._categorical(np.where(role < len(self.fates), role, -1), self.fates, "role")

    @property
    def ordering(self) -> pd.Series:
        """The ordering, negated if it was inverted."""
        return self._series(self.problem.model.ordering, "ordering")

    @property
    def is_root(self) -> pd.Series:
        """Whether each cell belongs to the root."""
        return self._series(self.problem.furcation.root, "is_root")

    @property
    def is_anchor(self) -> pd.Series:
        """Whether each cell is an anchor."""
        anchors = self.fit.anchors
        mask = np.zeros_like(self.selected) if anchors is None else anchors >= 0
        return self._series(mask, "is_anchor")

    @property
    def root_depth(self) -> pd.Series:
        """Each cell's distance behind the star's branch point: 1 for the earliest, 0 in a fate."""
        depth = root_depth(self.problem.furcation, self.problem.model.ordering)
        return self._series(depth, "root_depth")

    @property
    def competing_probability(self) -> pd.DataFrame:
        """The probability of reaching each competing outcome first."""
        solution = self.fit.solution
        values = solution.probabilities[:, len(self.fates) :] if solution else None
        return pd.DataFrame(values, self.cells, list(self.problem.model.competing), copy=True)

    @property
    def dominant_fate(self) -> pd.Series:
        """The fate with the largest affinity, the first named on a tie; NaN where undefined."""
        affinity = self.values("directional_affinity")
        leading = np.argmax(affinity >= affinity.max(axis=1, keepdims=True) - _TIE, axis=1)
        codes = np.where(np.isnan(affinity[:, 0]), -1, leading)
        return self._categorical(codes, self.fates, "dominant_fate")

    @property
    def status(self) -> pd.Series:
        """Whether each cell is committed to its dominant fate.

        A cell is ``committed`` when reach (or strength) and specificity both meet their
        thresholds, ``ambiguous`` when only the first does, ``unresolved`` when the first does not,
        and ``undefined`` when it has no affinity.
        """
        reach, specificity = (
            self.values("commitment_strength"),
            self.values("directional_specificity"),
        )
        tests = [
            np.isnan(specificity) | np.isnan(reach),
            reach < self.problem.parameters.reach_threshold,
            specificity < self.problem.parameters.specificity_threshold,
        ]
        return self._categorical(np.select(tests, [3, 2, 1], 0), STATUSES, "status")

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each cell. A per-fate metric has a column ``metric:fate`` for each."""
        described = (self.label, self.is_root, self.is_anchor, self.status, self.dominant_fate)
        columns = {series.name: series.array for series in described}
        for metric in self.stored_metrics:
            values = self.values(metric.name)
            if metric.per_fate:
                names = (f"{metric.name}:{fate}" for fate in self.fates)
                columns.update(zip(names, values.T, strict=True))
            else:
                columns[metric.name] = values
        return pd.DataFrame(columns, self.cells.rename("cell"))

    def summary(self, population: Any = "root", by: Any = None) -> pd.DataFrame:
        """Summarise a population of cells, with one row for each fate (and subset).

        Parameters
        ----------
        population
            ``"root"``, ``"all"``, a list of labels, a mask over the data's cells, or cell names.
        by
            A label for each of the data's cells, such as ``adata.obs["day"]``, that splits the
            population into subsets.

        Returns
        -------
        The number of cells and of those without an affinity, the mean affinity, the mean
        contribution, the composition (each fate's share of the contributions) and the number of
        cells committed to each fate.
        """
        return summarize_population(self, population, by)

    def log_ratio(self, fate_a: Any, fate_b: Any, population: Any = "root", by: Any = None) -> Any:
        """Return the natural log of one fate's mean contribution over another's.

        It is a number, or with ``by`` a Series with one for each subset; NaN where either is 0.
        """
        table = self.summary(population, by)
        top, bottom = (
            table[table["fate"] == self.fates[self.problem.furcation.fate_index(fate)]]
            for fate in (fate_a, fate_b)
        )
        means = np.array([top["mean_contribution"], bottom["mean_contribution"]])
        ratios = np.subtract(*np.log(np.where(means > 0, means, np.nan)))
        return (
            float(ratios[0]) if by is None else pd.Series(ratios, top["subset"], name="log_ratio")
        )

    def write_to_adata(self, adata: Any) -> None:
        """Store the scores in ``obs``, ``obsm`` and ``uns["sccs"]``, replacing earlier ones.

        Cells are matched by name, and cells that were not scored get NaN.
        """
        write_result(self, adata)

    @lazy
    def _steering(self) -> Floats:
        if self.problem.scope != "pooled":
            raise InputError(
                "'fate_steering' needs `transition_scope` 'pooled': it uses no labels."
            )
        self.problem.transitions.check_unchanged()
        # Neighbours outside the furcation count too, so every cell needs an affinity.
        assert self.fit.anchors is not None
        parameters = self.problem.parameters
        solution = self.problem.model.solve(parameters, self.fit.anchors, self.selected | True)
        found = future_metrics(solution.probabilities, len(self.fates), parameters.min_reach)
        walk = self.problem.transitions.simple_walk
        return steering(walk, found["conditional_fate_affinity"])[self.selected]

    def _series(self, values: Any, name: str) -> pd.Series:
        return pd.Series(values[self.selected], self.cells, name=name)

    def _categorical(self, codes: Any, names: tuple[str, ...], name: str) -> pd.Series:
        return pd.Series(
            pd.Categorical.from_codes(codes, dtype=_levels(names)), self.cells, name=name
        )

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)


@lru_cache
def _levels(names: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(names))


class _UnavailableError(InputError, AttributeError):
    """A metric that this result lacks. It is an AttributeError too, so that `hasattr` works."""
