"""Scoring without conditions, and the base of the other scorers."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from sccs.analysis.preflight import preflight
from sccs.analysis.problem import Problem
from sccs.analysis.result import ScoreResult
from sccs.analysis.robustness import summarize_grid
from sccs.analysis.selection import Selection
from sccs.analysis.sensitivity import (
    ANCHOR_QUANTILES,
    HORIZONS,
    Description,
    read_grid,
    sensitivity,
)
from sccs.errors import Caution, emit, from_records
from sccs.fate.model import Parameters

if TYPE_CHECKING:
    from sccs.io.atomic import PathLike
    from sccs.report import Provenance, Report


class SingleScorer:
    """Score how far, how specifically and toward which fate each cell commits.

    Inputs are checked at once, and the model is fitted on first use. ``adata`` is not changed, and
    its expression matrix is read only by :meth:`associate_genes`.

    Parameters
    ----------
    adata
        The cells. The walk runs on all of them, so score before subsetting.
    root
        The label or labels of the progenitors.
    branches
        The labels of the fates, or ``{fate: labels}`` to group labels.
    obs_key
        The column of ``adata.obs`` with those labels.
    ordering
        A pseudotime or another ordering, larger for later: a column, a vector, an ordered
        categorical, or several columns (lineages), averaged where present. Categories count
        0, 1, 2 and so on, unless they are rising numbers. Dates count days from the first.
    transition_matrix
        By default scVelo's graph or CellRank's ``T_fwd``, whichever ``adata`` has. Otherwise a key
        of ``obsp`` or a row-stochastic matrix. A DataFrame, a ``(matrix, cell_names)`` pair or
        another AnnData is matched to the cells by name.
    vkey
        Use the scVelo graph of the velocities with this name.
    scoring_mode
        ``"future_fate"`` follows a discounted walk to the fates' endpoints. ``"instantaneous"``
        looks at the direction of the next step.
    effective_horizon
        The expected number of steps before the walk stops.
    anchor_quantile
        A fate's endpoints (anchors) are its cells at or above this quantile of its ordering.
    min_anchor_cells
        The least number of anchors in a fate.
    min_reach
        Affinity, entropy and specificity are NaN where reach is at most this.
    competing_outcomes
        ``{name: labels, mask or cell names}``: other endpoints that absorb the walk.
    progression_scale
        The scale of the ordering for flux: ``"none"``, ``"rank"`` or ``"minmax"``. The last two
        run from 0 to 1 over the root and the fates.
    solver
        ``"auto"``, ``"iterative"`` or ``"direct"``. All meet the same error bound.
    invert_ordering
        Set this if the ordering is larger for earlier cells.
    allow_late_root
        Accept an ordering that puts the root later than the fates.
    aligned_probability
        In instantaneous mode, the affinity of a step that points straight at a fate.
    reach_threshold, specificity_threshold
        A cell is committed when its reach (or strength) and its specificity meet these.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(
    ...     adata, root="Progenitor", branches=["A", "B", "C"],
    ...     obs_key="cell_type", ordering="pseudotime",
    ... )
    >>> scorer.score().summary()["fate"].tolist()
    ['A', 'B', 'C']
    """

    def __init__(
        self,
        adata: Any,
        root: Any,
        branches: Any,
        obs_key: str = "clusters",
        ordering: Any = "velocity_pseudotime",
        *,
        transition_matrix: Any = None,
        vkey: str | None = None,
        scoring_mode: str = "future_fate",
        effective_horizon: float = 64,
        anchor_quantile: float = 0.9,
        min_anchor_cells: int = 10,
        min_reach: float = 1e-6,
        competing_outcomes: Mapping[Any, Any] | None = None,
        progression_scale: str = "none",
        solver: str = "auto",
        invert_ordering: bool = False,
        allow_late_root: bool = False,
        aligned_probability: float = 0.9,
        reach_threshold: float = 0.25,
        specificity_threshold: float = 0.25,
    ) -> None:
        parameters = Parameters(
            scoring_mode=scoring_mode,
            effective_horizon=effective_horizon,
            anchor_quantile=anchor_quantile,
            min_anchor_cells=min_anchor_cells,
            min_reach=min_reach,
            progression_scale=progression_scale,
            solver=solver,
            aligned_probability=aligned_probability,
            reach_threshold=reach_threshold,
            specificity_threshold=specificity_threshold,
        )
        self.adata = adata
        self._problem = Problem.build(
            adata,
            parameters,
            root=root,
            branches=branches,
            obs_key=obs_key,
            ordering=ordering,
            transition_matrix=transition_matrix,
            vkey=vkey,
            competing_outcomes=competing_outcomes,
            invert_ordering=invert_ordering,
            allow_late_root=allow_late_root,
        )
        self._issued: set[str] = set()
        # A report records these as they were given.
        self._given = {
            "ordering": list(ordering) if isinstance(ordering, pd.Index) else ordering,
            "transition_matrix": transition_matrix,
            "vkey": vkey,
            "competing_outcomes": competing_outcomes,
            "allow_late_root": allow_late_root,
        }

    @cached_property
    def _result(self) -> ScoreResult:
        return ScoreResult.compute(self._problem)

    def score(self) -> ScoreResult:
        """Return the scores of the root and fate cells."""
        self._issue(self._result.cautions)
        return self._result

    def preflight(self) -> pd.DataFrame:
        """Return one table of what could mislead: check, subject, finding and status.

        The status is ``"ok"``, ``"caution"`` or ``"error"``. ``attrs["cautions"]`` and
        ``attrs["errors"]`` hold the full messages. The checks that prevent a wrong result run
        whether or not this is called.
        """
        return preflight(self._problem, None, "pooled")

    def sensitivity(
        self,
        horizons: Sequence[float] = HORIZONS,
        anchor_quantiles: Sequence[float] = ANCHOR_QUANTILES,
        *,
        min_anchor_cells: Sequence[int] | None = None,
        min_reach: Sequence[float] | None = None,
        metric: Any = None,
        fate: Any = None,
        population: Any = "root",
        executor: Executor | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Score again at every combination of the settings.

        Parameters
        ----------
        horizons, anchor_quantiles, min_anchor_cells, min_reach
            The values to try. None keeps the scorer's own.
        metric, fate, population
            What to summarise, and over which cells.
        executor
            Runs the fits. By default this machine's threads do.
        progress
            Show a bar on stderr when the fits take more than two seconds.

        Returns
        -------
        One row for each setting, metric and fate, with the ``mean``, the anchor counts, the
        ``undefined_fraction`` of cells, and the cells' ``rank_correlation`` (Spearman) with the
        scorer's own setting.
        """
        problem = self._problem
        rows = problem.population(population)[problem.furcation.selected]
        selection = Selection.build(problem, metric, fate)
        grid = read_grid(horizons, anchor_quantiles, min_anchor_cells, min_reach)
        analysis = Description(problem, selection, rows)
        return self._warn(sensitivity(analysis, problem, selection, rows, grid, executor, progress))

    def sensitivity_summary(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """Say for each finding how far it ranges, and where its sign or significance changes.

        ``table`` is a result of :meth:`sensitivity`; by default that of the default grid.
        """
        return summarize_grid(self.sensitivity() if table is None else table)

    def associate_genes(
        self,
        layer: str | None = None,
        metric: str = "directional_affinity",
        fate: Any = None,
        covariates: str | Sequence[str] | None = None,
        population: Any = None,
        *,
        replicate_obs_key: str | None = None,
        expression: Any = None,
        normalize: bool | None = None,
        ordering_degree: int = 3,
        min_cells: int = 20,
        min_detected: int = 10,
        confidence_level: float = 0.95,
    ) -> pd.DataFrame:
        """Rank genes by how they go with a score, adjusted for the ordering, depth and covariates.

        With replicates, each gene's partial correlation is estimated within every replicate and
        tested across them. Without, there are no p-values, because cells are not independent.

        Parameters
        ----------
        layer
            The layer with the expression; by default ``X``. It may be sparse, dense or backed.
        metric, fate
            One metric that cells have, by default the affinity, and its fates, by default all.
        covariates
            Columns of ``adata.obs`` to adjust for. They may vary from cell to cell.
        population
            The cells to use. By default the root, or those that the scorer compares.
        replicate_obs_key
            The column of animals, donors or cultures. A scorer with conditions has its own, and
            counts a donor once, with the mean of its estimates in each condition.
        expression
            Another AnnData with the same cells, or ``adata.raw``, to read the genes from.
        normalize
            True scales counts to 10,000 in each cell, takes log(1 + x) and adjusts for the cells'
            totals. False uses the values as they are. By default whole counts are normalised, and
            other matrices of 500 genes or more are adjusted for the number of detected genes.
        ordering_degree
            The degree of the polynomial in the ordering's ranks that is adjusted for; 0 for none.
        min_cells
            A replicate with fewer defined cells is left out, with a caution.
        min_detected
            A gene that is non-zero in fewer cells gets NaN.
        confidence_level
            The level of the t intervals.

        Returns
        -------
        One row for each fate and gene, from the most positive ``effect`` (``rank`` 1) down. The
        effect is the partial correlation, and ``slope`` the change in expression for a change of 1
        in the metric. With replicates there are also ``ci_lower``, ``ci_upper``, ``statistic``,
        ``pvalue``, and ``pvalue_adj``, which is Benjamini and Hochberg's over the whole table.

        Examples
        --------
        >>> import sccs
        >>> adata = sccs.datasets.simulate(n_genes=200)
        >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
        >>> top = scorer.associate_genes(fate="A", replicate_obs_key="replicate").iloc[0]
        >>> print(adata.var.loc[top["gene"], "fate"], top["pvalue_adj"] < 0.05)
        A True
        """
        from sccs.analysis import genes

        options = genes.Options(
            layer, metric, covariates, normalize, ordering_degree, min_cells, min_detected,
            confidence_level,
        )  # fmt: skip
        obs = genes.cell_table(self.adata, self._problem.cells)
        members, samples = self._gene_samples(obs, population, replicate_obs_key)
        source = self.adata if expression is None else expression
        table = genes.associate(self._result, obs, source, members, samples, fate, options)
        return self._warn(table)

    def _gene_samples(self, obs: pd.DataFrame, population: Any, key: str | None) -> tuple[Any, Any]:
        from sccs.analysis.genes import Samples

        members = self._problem.population("root" if population is None else population)
        return members, None if key is None else Samples.of_column(obs, key, members)

    def report(
        self,
        folder: "PathLike",
        *,
        metric: Any = None,
        fate: Any = None,
        horizons: Sequence[float] = HORIZONS,
        anchor_quantiles: Sequence[float] = ANCHOR_QUANTILES,
        title: str | None = None,
        basis: str | None = None,
        figures: bool = True,
        source: Mapping[str, Any] | None = None,
        inputs: Sequence["PathLike"] = (),
        reproduces: "Provenance | None" = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> "Report":
        """Write a report for a manuscript: HTML, Word, LaTeX tables, figures and source data.

        Parameters
        ----------
        folder
            Where to write. An earlier report there is replaced, and no other file is touched.
        metric, fate
            What to report. Resolved commitment brings reach and specificity with it.
        horizons, anchor_quantiles
            The sensitivity grid.
        title
            The report's title.
        basis
            The embedding to draw, a key of ``obsm``. By default a UMAP or the like, if any.
        figures
            False leaves out the figures and their source data, which take most of the time.
        source
            Your own note of where the data came from, as plain JSON data. It is stored in
            ``provenance.json`` and nowhere else.
        inputs
            Files that must not be overwritten.
        reproduces
            An earlier record, whose inputs and tables must be matched exactly. See
            :meth:`sccs.report.Provenance.reproduce`.
        executor, progress
            As for :meth:`sensitivity`.

        Returns
        -------
        The report's findings in words, its tables and its path.

        Examples
        --------
        >>> import sccs
        >>> adata = sccs.datasets.simulate(n_cells=400)
        >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
        >>> scorer.report(getfixture("tmp_path"), figures=False).html.name
        'report.html'
        """
        from sccs.analysis.findings import Request

        request = Request(metric, fate, read_grid(horizons, anchor_quantiles))
        return self._report(
            folder, request, None, "pooled", executor, progress, title=title, basis=basis,
            figures=figures, source=source, inputs=inputs, reproduces=reproduces,
        )  # fmt: skip

    def _report(
        self,
        folder: "PathLike",
        request: Any,
        experiment: Any,
        scope: str,
        executor: Executor | None,
        progress: bool,
        **options: Any,
    ) -> "Report":
        from sccs.analysis.findings import gather
        from sccs.report.folder import Subject, write_report

        parts = self._problem, experiment, scope
        name = next(c.__name__ for c in type(self).__mro__ if c.__module__.startswith("sccs."))
        report = write_report(
            Subject(name, self.adata, self._given, *parts),
            lambda: gather(*parts, request, executor, progress),
            folder,
            **options,
        )
        self._issue(report.cautions)
        return report

    def _warn(self, table: pd.DataFrame) -> pd.DataFrame:
        self._issue(from_records(table.attrs["cautions"]))
        return table

    def _issue(self, cautions: Sequence[Caution]) -> None:
        """Raise each caution once for this scorer. Every result stores all of its own."""
        emit(caution for caution in cautions if str(caution) not in self._issued)
        self._issued.update(map(str, cautions))

    def __repr__(self) -> str:
        furcation = self._problem.furcation
        return (
            f"{type(self).__name__}(root={list(furcation.root_labels)}, "
            f"fates={list(furcation.fates)}, {furcation.selected.sum():,} cells, "
            f"graph: {self._problem.transitions.source})"
        )
