"""What the scorers that compare conditions share."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from sccs import limits
from sccs._arguments import choice, several, whole
from sccs._labels import label_text
from sccs.analysis.experiment import SCOPES, Experiment, Test
from sccs.analysis.preflight import preflight
from sccs.analysis.result import ScoreResult
from sccs.analysis.selection import Selection
from sccs.analysis.sensitivity import ANCHOR_QUANTILES, HORIZONS, Comparison, read_grid, sensitivity
from sccs.errors import InputError
from sccs.scorers.single import SingleScorer
from sccs.stats import Settings, Study, build_design

if TYPE_CHECKING:
    from sccs.io.atomic import PathLike
    from sccs.report import Provenance, Report

_ARGUMENT_NAMES = {
    "condition": "condition_obs_key",
    "replicate": "replicate_obs_key",
    "block": "block_obs_key",
}


class ConditionScorer(SingleScorer):
    """The arguments and tables common to :class:`PairScorer` and :class:`MultiScorer`.

    One model is fitted to all cells. Scores are averaged within each biological replicate, and
    replicates weigh equally in every test.

    Parameters
    ----------
    adata, root, branches, obs_key, ordering, **scoring
        As for :class:`SingleScorer`.
    condition_obs_key, replicate_obs_key
        The columns with each cell's condition and its animal, donor or culture.
    condition_order
        The conditions to compare, reference first. By default all, in natural order or that of a
        categorical column. Effects are the later minus the earlier.
    design
        ``"paired"`` if a replicate id seen in several conditions is one donor (some donors may
        be unpaired), ``"independent"`` if the id was only reused. Needed when such ids exist.
    block_obs_key
        A batch, litter or sex. Labels are permuted within its levels.
    covariates
        Columns to adjust for, each with one value for a replicate in a condition.
    population
        The cells to compare: ``"root"``, ``"all"`` (root and fates), a list of labels, a mask, or
        cell names.
    ordering_window
        ``(low, high)``: only those of them whose ordering lies in this range.
    transition_scope
        ``"pooled"`` asks whether the conditions' cells sit in states with different futures.
        ``"condition"`` keeps the edges within each condition, which also shows changed dynamics,
        and solves the model again for every relabelling. ``"replicate"`` keeps those within each
        replicate.
    min_cells
        A replicate with fewer defined cells is left out, with a caution.
    """

    def __init__(
        self,
        adata: Any,
        root: Any,
        branches: Any,
        obs_key: str = "clusters",
        ordering: Any = "velocity_pseudotime",
        *,
        condition_obs_key: str,
        replicate_obs_key: str,
        condition_order: Sequence[Any] | None = None,
        design: str | None = None,
        block_obs_key: str | None = None,
        covariates: str | Sequence[str] | None = None,
        population: Any = "root",
        ordering_window: Sequence[float] | None = None,
        transition_scope: str = "pooled",
        min_cells: int = 5,
        **scoring: Any,
    ) -> None:
        self._scope = choice(transition_scope, "transition_scope", SCOPES)
        min_cells = whole(min_cells, "min_cells", 1, limits.MAX_CELLS)
        super().__init__(adata, root, branches, obs_key, ordering, **scoring)
        members = self._problem.population(population, ordering_window)
        samples = build_design(
            adata.obs,
            members,
            condition=condition_obs_key,
            replicate=replicate_obs_key,
            condition_order=condition_order,
            design=design,
            block=block_obs_key,
            covariates=covariates,
            argument_names=_ARGUMENT_NAMES,
        )
        description = {
            "condition_obs_key": condition_obs_key,
            "replicate_obs_key": replicate_obs_key,
            "condition_order": list(samples.conditions),
            "design": design,
            "block_obs_key": block_obs_key,
            "covariates": several(covariates),
            "population": self._describe(population),
            "ordering_window": [float(end) for end in several(ordering_window)] or None,
            "min_cells": min_cells,
        }
        tested = members & (samples.cell_sample >= 0)
        self._experiment = Experiment(self._problem, samples, tested, min_cells, description)
        self._check_conditions()

    def _check_conditions(self) -> None:
        """Any number of conditions will do, unless a subclass says otherwise."""

    def _describe(self, population: Any) -> Any:
        if isinstance(population, str):
            return population
        names = self._problem.furcation.labels.names
        items = several(population)
        labels = [label_text(item) for item in items[: len(names) + 1]]
        return labels if len(items) <= len(names) and set(labels) <= set(names) else "chosen cells"

    @property
    def conditions(self) -> tuple[str, ...]:
        """The conditions, in the order of comparison."""
        return self._experiment.design.conditions

    @property
    def _result(self) -> ScoreResult:
        return self._experiment.result(self._scope)

    def preflight(self) -> pd.DataFrame:
        """Return one table of what could mislead, including the design's limits."""
        return preflight(self._problem, self._experiment, self._scope)

    def replicate_table(self, metric: Any = None, fate: Any = None) -> pd.DataFrame:
        """Return each replicate's value of each metric, with its cell counts: what is tested."""
        return self._warn(self._experiment.replicate_table(metric, fate, self._scope))

    def cell_table(self, metric: Any = None, fate: Any = None) -> pd.DataFrame:
        """Return the condition, replicate and scores of each tested cell."""
        return self._experiment.cell_table(metric, fate, self._scope)

    def condition_table(self) -> pd.DataFrame:
        """Return each condition's tested cells, undefined cells and anchors of each fate."""
        return self._experiment.condition_table(self._scope)

    def leave_one_out(
        self, metric: Any = None, fate: Any = None, *, reference: Any = None, **settings: Any
    ) -> pd.DataFrame:
        """Repeat the pairwise comparisons without each replicate in turn, on the same model.

        ``settings`` are those of :class:`sccs.stats.Settings`.
        """
        self._refuse_refits("leave_one_out")
        test = partial(Study.leave_one_out, settings=Settings(**settings), reference=reference)
        return self._test(test, metric, fate)

    def mixed_model(
        self, metric: Any = None, fate: Any = None, *, reference: Any = None, **settings: Any
    ) -> pd.DataFrame:
        """Cross-check the pairwise comparisons with a linear mixed model of the cells.

        A fit that failed gives no p-value.
        """
        self._refuse_refits("mixed_model")
        test = partial(Study.mixed_model, settings=Settings(**settings), reference=reference)
        return self._test(test, metric, fate)

    def sensitivity(
        self,
        horizons: Sequence[float] = HORIZONS,
        anchor_quantiles: Sequence[float] = ANCHOR_QUANTILES,
        *,
        min_anchor_cells: Sequence[int] | None = None,
        min_reach: Sequence[float] | None = None,
        metric: Any = None,
        fate: Any = None,
        reference: Any = None,
        executor: Executor | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> pd.DataFrame:
        """Repeat the pairwise comparisons at every combination of the settings.

        The arguments are those of :meth:`SingleScorer.sensitivity` and
        :class:`sccs.stats.Settings`. Each row has the comparison's columns in place of ``mean``.
        """
        test = partial(Study.pairwise, reference=reference, settings=Settings(**settings))
        analysis = Comparison(self._experiment, test, metric, fate, self._scope)
        grid = read_grid(horizons, anchor_quantiles, min_anchor_cells, min_reach)
        rows = self._experiment.rows
        selection = Selection.build(self._problem, metric, fate)
        table = sensitivity(analysis, self._problem, selection, rows, grid, executor, progress)
        return self._warn(table)

    def report(
        self,
        folder: "PathLike",
        *,
        metric: Any = None,
        fate: Any = None,
        reference: Any = None,
        contrasts: Any = None,
        refits: bool | None = None,
        unit: str = "biological replicates",
        horizons: Sequence[float] = HORIZONS,
        anchor_quantiles: Sequence[float] = ANCHOR_QUANTILES,
        title: str | None = None,
        basis: str | None = None,
        figures: bool = True,
        source: Any = None,
        inputs: Sequence["PathLike"] = (),
        reproduces: "Provenance | None" = None,
        executor: Executor | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> "Report":
        """Write a report of the comparison, with Methods, Results and a statistics checklist.

        The primary analysis is the one in the scorer's ``transition_scope``. The arguments are
        those of :meth:`SingleScorer.report` and :class:`sccs.stats.Settings`, and these.

        Parameters
        ----------
        reference
            Compare each condition with this one. By default all pairs are compared.
        contrasts
            Planned contrasts, as for :meth:`MultiScorer.compare_contrast`.
        refits
            Whether to run the secondary analyses that solve the model again for each relabelling.
            By default they run if that is estimated to take under three minutes.
        unit
            What the replicates are, in the plural, such as ``"mice"``.
        """
        from sccs.analysis.findings import Request

        asked = (metric, fate, read_grid(horizons, anchor_quantiles), reference, contrasts, refits)
        return self._report(
            folder, Request(*asked, Settings(**settings)), self._experiment, self._scope, executor,
            progress, title=title, unit=unit, basis=basis, figures=figures, source=source,
            inputs=inputs, reproduces=reproduces,
        )  # fmt: skip

    def _gene_samples(self, obs: pd.DataFrame, population: Any, key: str | None) -> tuple[Any, Any]:
        from sccs.analysis.genes import Samples

        experiment = self._experiment
        if key not in (None, own := experiment.description["replicate_obs_key"]):
            raise InputError(
                f"`replicate_obs_key` is {key!r}, but this scorer's replicates are {own!r}. "
                "Leave it out."
            )
        members = experiment.tested if population is None else self._problem.population(population)
        return members, Samples.of_design(experiment.design)

    def _test(
        self,
        test: Test,
        metric: Any,
        fate: Any,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        return self._warn(
            self._experiment.test(test, metric, fate, self._scope, executor, progress)
        )

    def _refuse_refits(self, method: str) -> None:
        if self._scope == "condition":
            raise InputError(
                f"{method}() treats the scores as fixed, which is not valid with "
                "`transition_scope` 'condition', where they depend on the labels. Use 'pooled'."
            )
