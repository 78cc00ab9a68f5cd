"""One table of what could mislead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sccs._significance import ALPHA
from sccs._typing import Mask
from sccs.analysis.experiment import POOR_MIXING, Experiment
from sccs.analysis.problem import MIN_COHERENCE, Problem
from sccs.analysis.result import ScoreResult
from sccs.analysis.selection import Selection
from sccs.errors import InputError, records
from sccs.fate.checks import MANY_UNDEFINED, diagnose_anchors, reachable_fates

OK, CAUTION, ERROR = "ok", "caution", "error"
_MANY_TIES, _LOW_COVERAGE = 0.5, 0.5

Row = tuple[str, str, str, str]


def preflight(problem: Problem, experiment: Experiment | None, scope: str) -> pd.DataFrame:
    """Return the checks. What would stop an analysis is a row with status "error", not raised."""
    rows, errors = [*_graph(problem), *_ordering(problem), *_fates(problem)], []
    cautions = records(problem.cautions)
    try:
        if experiment is None:
            result = ScoreResult.compute(problem)
            rows += _scores(result, problem.furcation.root[result.selected], "root")
            cautions = records(result.cautions)
        else:
            rows.append(_mixing(experiment))
            errors += [experiment.obstacle] if experiment.obstacle else []
            result = experiment.result(scope)
            rows += _scores(result, experiment.rows, "tested")
            cautions = records([*result.cautions, *experiment.graph_cautions(scope)])
            study = experiment.study(Selection.build(problem, None, None), scope)
            plan = study.preflight(refitted=scope == "condition")
            rows += _design(study.replicate_table(), plan)
            cautions += plan.attrs["cautions"]
    except InputError as error:
        errors.append(str(error))
        rows.append(("analysis", "", "cannot run; see attrs['errors']", ERROR))
    table = pd.DataFrame(rows, columns=["check", "subject", "finding", "status"])
    table.attrs = {"cautions": cautions, "errors": errors}
    return table


def _status(worrying: object) -> str:
    return CAUTION if worrying else OK


def _graph(problem: Problem) -> Iterator[Row]:
    transitions, n = problem.transitions, len(problem.cells)
    yield "graph", "source", transitions.source, OK
    yield "graph", "size", f"{n:,} cells, {transitions.matrix.nnz / n:.0f} edges each", OK
    repaired = bool(transitions.cautions)
    yield "graph", "row sums", "renormalised" if repaired else "1", _status(repaired)
    if not np.isnan(problem.coherence):
        found = f"{problem.coherence:.2f} (0 if shuffled)"
        yield "graph", "coherence", found, _status(problem.coherence < MIN_COHERENCE)
    if transitions.from_ordering:
        yield "graph", "direction", "no velocities; flux is circular", CAUTION
    furcation = problem.furcation
    unlabelled = np.count_nonzero(furcation.labels.codes < 0)
    yield "cells", "root", f"{furcation.root.sum():,} cells", OK
    outside = f"{n - furcation.selected.sum():,} cells, {unlabelled:,} without a label"
    yield "cells", "outside", outside, _status(unlabelled)


def _ordering(problem: Problem) -> Iterator[Row]:
    furcation, ordering = problem.furcation, problem.model.ordering
    counts = np.unique(ordering[furcation.selected], return_counts=True)[1]
    tied = counts[counts > 1].sum() / counts.sum()
    yield (
        "ordering",
        "ties",
        f"{tied:.0%} of cells, {len(counts):,} values",
        _status(tied > _MANY_TIES),
    )
    root = np.median(ordering[furcation.root])
    for fate, cells in zip(furcation.fates, furcation.members, strict=True):
        own = np.median(ordering[cells])
        yield "ordering", fate, f"median {own:.3g}, root {root:.3g}", _status(own < root)
    flux = problem.model.step[1][furcation.root]
    forward = np.count_nonzero(flux > 0) / (np.count_nonzero(np.abs(flux) > 0) or 1)
    yield (
        "ordering",
        "direction",
        f"{forward:.0%} of root cells step forward",
        _status(forward < 0.5),
    )


def _fates(problem: Problem) -> Iterator[Row]:
    model, furcation, parameters = problem.model, problem.furcation, problem.parameters
    if parameters.scoring_mode != "future_fate":
        for fate, cells in zip(furcation.fates, furcation.members, strict=True):
            yield "cells", fate, f"{len(cells):,} cells", OK
        return
    anchors, cautions = model.anchors(parameters)
    table = pd.DataFrame(diagnose_anchors(model.walk, furcation, anchors)[0])
    for row in table.itertuples():
        flagged = any(repr(row.fate) in str(caution) for caution in cautions)
        yield "anchors", row.fate, f"{row.n_anchors:,} of {row.n_cells:,} cells", _status(flagged)
    for row in table.itertuples():
        found = f"{row.to_same_fate:.0%} of a step stays in the fate"
        yield "sink-like", row.fate, found, _status(not row.sink_like)
    reached = reachable_fates(model.walk, furcation, anchors)
    for fate, flag in zip(furcation.fates, reached, strict=True):
        yield "reachable", fate, f"{'a' if flag else 'no'} path from the root", _status(not flag)


def _scores(result: ScoreResult, rows: Mask, name: str) -> Iterator[Row]:
    coverage = result.values("transition_coverage")[rows]
    found = f"mean {coverage.mean():.2f}, least {coverage.min():.2f}"
    yield "coverage", f"{name} cells", found, _status(coverage.mean() < _LOW_COVERAGE)
    undefined = np.isnan(result.values("directional_affinity")[rows, 0])
    found = f"{undefined.sum():,} of {len(undefined):,} have no affinity"
    yield "undefined", f"{name} cells", found, _status(undefined.mean() > MANY_UNDEFINED)


def _mixing(experiment: Experiment) -> Row:
    mixing = experiment.mixing
    found = (
        "no edges between replicates" if np.isnan(mixing) else f"{mixing:.2f} (1 if fully mixed)"
    )
    return (
        "mixing",
        "conditions",
        found,
        ERROR if experiment.obstacle else _status(mixing < POOR_MIXING),
    )


def _design(replicates: pd.DataFrame, plan: pd.DataFrame) -> Iterator[Row]:
    for (condition, replicate), part in replicates.groupby(["condition", "replicate"], sort=False):
        note = "" if part["included"].all() else "; left out"
        found = f"{part['n_defined'].min():,} of {part['n_cells'].max():,} cells defined{note}"
        yield "replicate", f"{replicate} ({condition})", found, _status(note)
    for (a, b), part in plan.groupby(["condition_a", "condition_b"], sort=False):
        smallest = part["min_pvalue"].max()
        found = f"{smallest:.3g}, {part['design'].iloc[0]}"
        yield "smallest p", f"{b} v {a}", found, _status(not smallest <= ALPHA)
