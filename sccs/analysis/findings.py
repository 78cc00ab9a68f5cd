"""Every table that a report needs, and the reason for each one that it lacks."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from sccs import metrics
from sccs._arguments import several
from sccs._labels import label_text
from sccs._typing import Mask
from sccs.analysis import digests
from sccs.analysis.experiment import Experiment, Test
from sccs.analysis.preflight import preflight
from sccs.analysis.problem import Problem
from sccs.analysis.result import ScoreResult
from sccs.analysis.robustness import summarize_grid, summarize_left_out
from sccs.analysis.selection import Selection
from sccs.analysis.sensitivity import Comparison, Description, Grid, grid_size, sensitivity
from sccs.errors import InputError
from sccs.stats import Settings, Study

#: An optional analysis that would take longer than this is left out, unless it is asked for.
PATIENCE_SECONDS = 180
# Costs are estimated from sizes and never timed, so that a report is the same on every machine.
# A refit took 50 to 190 ns an edge on graphs of 9,000 to 100,000 cells.
_SECONDS_PER_EDGE, _SECONDS_PER_FIT, _SECONDS_PER_PERMUTED_VALUE = 1e-7, 2e-3, 1e-8


@dataclass(frozen=True)
class Request:
    """What to analyse, as the arguments of a scorer's ``report``."""

    metric: Any
    fate: Any
    grid: Grid
    reference: Any = None
    contrasts: Any = None
    refits: bool | None = None
    settings: Settings | None = None

    def __post_init__(self) -> None:
        if self.refits not in (None, True, False):
            raise InputError(f"`refits` must be True, False or None; found {self.refits!r}.")


@dataclass
class Findings:
    """The tables of a report by name, and for those that are missing, why.

    ``comparison`` holds the primary pairwise tests, in the scorer's own scope. ``steering``,
    ``condition_scope`` and ``pooled_scope`` are the secondary ones.
    """

    problem: Problem
    experiment: Experiment | None
    result: ScoreResult
    selection: Selection
    request: Request
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    omitted: dict[str, str] = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        """The names of the reported metrics."""
        return list(dict.fromkeys(outcome.metric for outcome in self.selection.outcomes))

    @property
    def rows(self) -> Mask:
        """Which of the scored cells the tables are about."""
        return self.experiment.rows if self.experiment else self.result.is_root.to_numpy()

    @property
    def cautions(self) -> list[dict[str, str]]:
        """The cautions of all tables, each once."""
        found = (c for table in self.tables.values() for c in table.attrs.get("cautions", ()))
        return list({caution["message"]: caution for caution in found}.values())

    def arguments(self) -> dict[str, Any]:
        """Return the request as plain data that gives these tables again."""
        request = self.request
        plain = {
            "metric": self.metrics,
            "fate": [label_text(fate) for fate in several(request.fate)] or None,
            "horizons": request.grid[0],
            "anchor_quantiles": request.grid[1],
        }
        if request.settings is None:
            return plain
        return plain | {
            "reference": None if request.reference is None else label_text(request.reference),
            "contrasts": _plain_weights(request.contrasts),
            "refits": None if request.refits is None else bool(request.refits),
            **asdict(request.settings),
        }


def gather(
    problem: Problem,
    experiment: Experiment | None,
    scope: str,
    request: Request,
    executor: Executor | None = None,
    progress: bool = False,
) -> Findings:
    """Run the analyses. A primary one that fails raises; any other is explained in ``omitted``."""
    selection = Selection.build(problem, _with_factors(problem, request.metric), request.fate)
    result = experiment.result(scope) if experiment else ScoreResult.compute(problem)
    found = Findings(problem, experiment, result, selection, request)
    tables = found.tables
    if experiment is None:
        tables["scores"] = digests.describe_cells(result, selection, found.rows)
        _sensitivity(found, Description(problem, selection, found.rows), executor, progress)
    else:
        _Comparisons(found, experiment, scope, executor, progress).run()
    tables["cells"] = digests.count_cells(result, found.rows)
    tables["fates"] = result.summary(experiment.tested if experiment else "root")
    if result.fit.anchors is not None:
        tables["anchors"] = result.anchor_diagnostics
    tables["checks"] = preflight(problem, experiment, scope)
    return found


def _with_factors(problem: Problem, metric: Any) -> list[str]:
    """Put reach and specificity before their product, which cannot be read without them."""
    mode = problem.parameters.scoring_mode
    *factors, product = digests.product_metrics(mode)
    names = [metrics.resolve(name, mode).name for name in several(metric)]
    return [each for name in names for each in ((*factors, name) if name == product else (name,))]


def _plain_weights(weights: Any) -> Any:
    if hasattr(weights, "items"):
        return {label_text(name): _plain_weights(inner) for name, inner in weights.items()}
    return None if weights is None else float(weights)


def _sensitivity(
    found: Findings, analysis: Description | Comparison, executor: Executor | None, progress: bool
) -> None:
    if found.result.scoring_mode != metrics.FUTURE_FATE:
        found.omitted["sensitivity"] = (
            "Instantaneous scores have no horizon and no anchors, so there is no grid to vary."
        )
        return
    run = partial(
        sensitivity, analysis, found.problem, found.selection, found.rows, found.request.grid
    )
    _attempt(found, "sensitivity", partial(run, executor, progress))
    if "sensitivity" in found.tables:
        found.tables["sensitivity_summary"] = summarize_grid(found.tables["sensitivity"])


def _attempt(found: Findings, name: str, make: Callable[[], pd.DataFrame]) -> None:
    try:
        found.tables[name] = make()
    except InputError as error:
        found.omitted[name] = f"It could not be run. {error}"


@dataclass(frozen=True)
class _Comparisons:
    """Adds the tables that compare conditions."""

    found: Findings
    experiment: Experiment
    scope: str
    executor: Executor | None
    progress: bool

    def run(self) -> None:
        found, experiment, scope = self.found, self.experiment, self.scope
        tables, request = found.tables, found.request
        if request.contrasts is not None:
            test = partial(Study.contrast, weights=request.contrasts, settings=self._settings)
            try:
                tables["contrasts"] = self._test(test, scope)
            except InputError as error:
                raise InputError(str(error).replace("`weights`", "`contrasts`")) from None
        tables["comparison"] = self._test(self._pairwise, scope)
        if len(experiment.design.conditions) > 2:
            test = partial(Study.omnibus, settings=self._settings)
            _attempt(found, "omnibus", partial(self._test, test, scope))
        tables["replicates"] = experiment.replicate_table(found.metrics, request.fate, scope)
        tables["samples"] = digests.count_samples(tables["replicates"])
        tables["conditions"] = digests.count_conditions(
            experiment.condition_table(scope), tables["samples"]
        )
        self._steering()
        if scope != "pooled":
            self._other_scope("pooled")
        if scope != "condition" and self._affordable("condition_scope", self._refit_seconds()):
            self._other_scope("condition")
        self._robustness()

    @property
    def _settings(self) -> Settings:
        return self.found.request.settings or Settings()

    @property
    def _pairwise(self) -> Test:
        reference = self.found.request.reference
        return partial(Study.pairwise, reference=reference, settings=self._settings)

    def _test(self, test: Test, scope: str, metric: Any = None) -> pd.DataFrame:
        metric, fate = metric or self.found.metrics, self.found.request.fate
        return self.experiment.test(test, metric, fate, scope, self.executor, self.progress)

    def _steering(self) -> None:
        found = self.found
        if found.result.scoring_mode != metrics.FUTURE_FATE:
            found.omitted["steering"] = (
                "Fate steering is built on future-fate affinities, which instantaneous scoring "
                "does not have."
            )
        elif found.problem.transitions.from_ordering:
            found.omitted["steering"] = (
                "The graph holds no velocities, and on such a graph fate steering has no meaning."
            )
        elif "fate_steering" not in found.metrics:
            run = partial(self._test, self._pairwise, "pooled", "fate_steering")
            _attempt(found, "steering", run)

    def _other_scope(self, scope: str) -> None:
        names = [name for name in self.found.metrics if name != "fate_steering"]
        if names:
            _attempt(
                self.found, f"{scope}_scope", partial(self._test, self._pairwise, scope, names)
            )
        else:
            self.found.omitted[f"{scope}_scope"] = "Fate steering exists only on the whole graph."

    def _robustness(self) -> None:
        found, request, scope = self.found, self.found.request, self.scope
        points = grid_size(request.grid)
        refitted = scope == "condition" and found.result.scoring_mode == metrics.FUTURE_FATE
        if not refitted or self._affordable("sensitivity", points * self._refit_seconds()):
            grid = Comparison(self.experiment, self._pairwise, found.metrics, request.fate, scope)
            _sensitivity(found, grid, self.executor, self.progress)
        if scope == "condition":
            found.omitted["leave_one_out"] = (
                "Leaving a replicate out treats the scores as fixed, but on a graph that is cut by "
                "condition they depend on every label."
            )
            return
        primary = found.tables["comparison"]
        samples = primary["n_replicates_a"] + primary["n_replicates_b"]
        values = self.experiment.design.n_samples * (primary["n_permutations"] * samples).sum()
        seconds = values * _SECONDS_PER_PERMUTED_VALUE
        if seconds > PATIENCE_SECONDS and not self._affordable("leave_one_out", seconds):
            return
        test = partial(Study.leave_one_out, settings=self._settings, reference=request.reference)
        _attempt(found, "leave_one_out", partial(self._test, test, scope))
        if (table := found.tables.get("leave_one_out")) is not None:
            found.tables["leave_one_out_summary"] = summarize_left_out(table, primary)

    def _refit_seconds(self) -> float:
        """Estimate the cost of the pairwise tests in the condition scope, on one core."""
        pair = ["condition_a", "condition_b"]
        study = self.experiment.study(self.found.selection, "pooled")
        plan = study.preflight(self._settings, refitted=True)
        asked = {frozenset(row) for row in self.found.tables["comparison"][pair].to_numpy()}
        plan = plan[[frozenset(row) in asked for row in plan[pair].to_numpy()]]
        plan = plan.drop_duplicates([*pair, "excluded_replicates"])
        # Swapping two equally large groups gives the same cut, which is solved once.
        mirrored = plan["permutation_method"].eq("exact")
        mirrored &= plan["n_replicates_a"] == plan["n_replicates_b"]
        fits = (plan["n_permutations"] / (1 + mirrored)).sum()
        edges = len(self.found.problem.model.walk.data)
        return float(fits * (edges * _SECONDS_PER_EDGE + _SECONDS_PER_FIT))

    def _affordable(self, name: str, seconds: float) -> bool:
        """Say whether to run a slow analysis, and if not, note how to ask for it."""
        refits = self.found.request.refits
        if refits or (refits is None and seconds <= PATIENCE_SECONDS):
            return True
        minutes = seconds / 60
        cost = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
        reason = "It was turned off" if refits is not None else f"It would take roughly {cost}"
        self.found.omitted[name] = (
            f"{reason}. To include it, write the report again with `refits=True` (`--refits` at "
            "the command line). Fewer random relabellings (`n_permutations`) shorten it."
        )
        return False
