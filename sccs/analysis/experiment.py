"""A scoring problem together with conditions and replicates."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from sccs._arguments import choice
from sccs._kernels.rows import flow
from sccs._typing import Floats, Mask
from sccs.analysis.problem import MIN_COHERENCE, Problem, unrelated_graph
from sccs.analysis.refit import Refitter, cell_groups
from sccs.analysis.result import ScoreResult
from sccs.analysis.selection import Selection
from sccs.errors import AnchorCaution, Caution, GraphCaution, InputError, listing, records
from sccs.fate.model import Parameters
from sccs.stats import Design, Study

SCOPES = ("pooled", "condition", "replicate")
#: Conditions mix poorly when edges cross between them at less than this share of chance.
POOR_MIXING = 0.2

#: Makes a table from a study. It takes ``refit=`` if the test supports the condition scope.
Test = Callable[..., pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Experiment:
    """Makes the tables that compare conditions. It stores cautions on them and issues none."""

    problem: Problem
    design: Design
    tested: Mask
    min_cells: int
    #: What the user asked for, as plain data: column names, population and window.
    description: dict[str, Any]
    _results: dict[str, ScoreResult] = field(default_factory=dict)

    def __reduce__(self) -> tuple:
        return Experiment, (
            self.problem,
            self.design,
            self.tested,
            self.min_cells,
            self.description,
        )

    def with_parameters(self, parameters: Parameters) -> "Experiment":
        """Return the same experiment under other settings. It shares the packed graph."""
        other = replace(self, problem=replace(self.problem, parameters=parameters), _results={})
        vars(other)["sample_flow"] = self.sample_flow
        return other

    @cached_property
    def rows(self) -> Mask:
        """Which of the scored cells are tested."""
        return self.tested[self.problem.furcation.selected]

    def result(self, scope: str = "pooled") -> ScoreResult:
        """Return the scores on the whole graph, or on the edges within conditions or samples."""
        if choice(scope, "transition_scope", SCOPES) not in self._results:
            self._results[scope] = self._score(scope)
        return self._results[scope]

    def study(self, selection: Selection, scope: str) -> Study:
        """Return the tested cells' scores, ready for inference."""
        values = selection.values(self.result(scope).values, self.rows)
        return Study(self.design, self.tested, values, selection.outcomes, self.min_cells)

    def replicate_table(self, metric: Any, fate: Any, scope: str) -> pd.DataFrame:
        """Return each sample's value of each outcome."""
        selection = Selection.build(self.problem, metric, fate)
        return self._annotate(self.study(selection, scope).replicate_table(), selection, scope)

    def cell_table(self, metric: Any, fate: Any, scope: str) -> pd.DataFrame:
        """Return the tested cells' condition, replicate and per-cell outcomes, by their labels."""
        selection = Selection.build(self.problem, metric, fate)
        values = selection.values(self.result(scope).values, self.rows)
        samples = self.design.samples[["condition", "replicate"]].astype("category")
        samples["condition"] = samples["condition"].cat.set_categories(self.design.conditions)
        table = samples.iloc[self.design.cell_sample[self.tested]]
        scores = {o.label: values[:, o.column] for o in selection.outcomes if o.per_cell}
        return table.set_axis(self.problem.cells[self.tested]).assign(**scores)

    def test(
        self,
        test: Test,
        metric: Any,
        fate: Any,
        scope: str,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """Run a test, after making sure that the graph allows one."""
        selection = Selection.build(self.problem, metric, fate)
        self.problem.transitions.check_unchanged()
        if reason := self.obstacle:
            raise InputError(reason)
        result = self.result(scope)
        if scope != "condition":
            return self._annotate(test(self.study(selection, scope)), selection, scope)
        observed = selection.values(result.values, self.rows)
        refitter = Refitter(
            self.problem.model, self.problem.parameters, result.fit.anchors, selection,
            self.design.cell_sample, self.tested, self.min_cells,
        )  # fmt: skip
        # Who takes part is decided on the pooled model, which never saw the labels.
        refit = partial(refitter.solve_all, executor=executor, progress=progress)
        table = test(self.study(selection, "pooled"), refit=refit)
        self._count_undefined(table, selection, observed)
        return self._annotate(table, selection, scope)

    def condition_table(self, scope: str) -> pd.DataFrame:
        """Count each condition's tested cells, those without an affinity, and its anchors."""
        result, design = self.result(scope), self.design
        condition = cell_groups(design.sample_conditions, design.cell_sample)
        undefined = np.isnan(result.values("directional_affinity")[self.rows, 0])

        def count(codes: Any) -> Any:
            return np.bincount(codes + 1, minlength=len(design.conditions) + 1)[1:]

        columns = {
            "condition": design.conditions,
            "n_cells": count(condition[self.tested]),
            "n_undefined": count(condition[self.tested][undefined]),
        }
        if (anchors := result.fit.anchors) is not None:
            for index, fate in enumerate(result.fates):
                columns[f"n_anchors:{fate}"] = count(condition[anchors == index])
        return pd.DataFrame(columns)

    @cached_property
    def sample_flow(self) -> Floats:
        """One-step probability summed from each sample to each other sample."""
        codes, size = self.design.cell_sample, self.design.n_samples
        mass = flow(self.problem.transitions.walk, codes, codes, size, loops=False)[:, :size]
        return mass * (1 - np.eye(size))

    @cached_property
    def mixing(self) -> float:
        """The share of steps between samples that cross conditions, over the share by chance."""
        mass, codes = self.sample_flow, self.design.sample_conditions
        chance = np.outer(mass.sum(axis=1), mass.sum(axis=0)) * (1 - np.eye(len(mass)))
        crossing = codes[:, None] != codes
        if not chance[crossing].any():
            return 0.0 if mass.any() else np.nan
        return float(mass[crossing].sum() / mass.sum() / (chance[crossing].sum() / chance.sum()))

    @cached_property
    def obstacle(self) -> str | None:
        """Why no test on this graph could be trusted, if that is so."""
        if self.problem.coherence < MIN_COHERENCE:
            return f"No test is possible. {unrelated_graph(self.problem.coherence)}"
        member = np.eye(len(self.design.conditions))[self.design.sample_conditions]
        between = member.T @ self.sample_flow @ member
        joined = (between + between.T + np.eye(len(between))) > 0
        joined = np.linalg.matrix_power(joined, len(joined))  # by a path of any length
        # Graphs of single replicates never saw the labels. Those of some conditions' cells did.
        if joined.all() or not between.any():
            return None
        apart = np.array(self.design.conditions)[joined[between.any(axis=1).argmax()]]
        return (
            f"`transition_matrix` links the replicates within {listing(apart)} but has no edge to "
            "another condition, as when graphs are built for each condition. The labels have then "
            "shaped the scores and cannot be permuted, so no test is valid. Build one graph on "
            "all cells; `transition_scope` 'condition' then cuts it in a valid way."
        )

    def _score(self, scope: str) -> ScoreResult:
        problem, design = self.problem, self.design
        if scope == "pooled":
            return ScoreResult.compute(problem)
        self.result()  # a fault of the whole graph is reported as such
        groups = design.sample_conditions if scope == "condition" else np.arange(design.n_samples)
        model = problem.model.within(cell_groups(groups, design.cell_sample))
        problem = replace(problem, model=model, scope=scope)
        fit = model.fit(problem.parameters)
        if fit.anchors is None:  # a cell with no edge left would pass for one that stands still
            lost = (model.walk.total == 0)[problem.furcation.selected]
        else:
            lost = np.isnan(fit.values["future_fate_entropy"])
        if lost[self.rows].mean() > 0.5:
            raise InputError(
                f"`transition_scope` {scope!r} leaves {lost[self.rows].mean():.0%} of the tested "
                f"cells with no path to a fate, because too few edges stay within a {scope}. "
                "Use 'pooled', or build a graph with more neighbours."
            )
        return ScoreResult.compute(problem, fit)

    def _count_undefined(self, table: pd.DataFrame, selection: Selection, values: Floats) -> None:
        """Replace the pooled model's counts of undefined cells by those after the cut."""
        design = self.design
        condition = design.sample_conditions[design.cell_sample[self.tested]]
        counts = {
            (o.metric, o.fate): np.bincount(
                condition[np.isnan(values[:, o.column])], minlength=len(design.conditions)
            )
            for o in selection.outcomes
        }
        fates = (None if pd.isna(fate) else fate for fate in table["fate"])
        rows = [counts[key] for key in zip(table["metric"], fates, strict=True)]
        if "n_undefined" in table:
            table["n_undefined"] = [row.sum() for row in rows]
        for side in ("a", "b"):
            if f"n_undefined_{side}" in table:
                codes = map(design.conditions.index, table[f"condition_{side}"])
                table[f"n_undefined_{side}"] = [r[c] for r, c in zip(rows, codes, strict=True)]

    def graph_cautions(self, scope: str) -> list[Caution]:
        """Return what the graph means for a comparison in a scope."""
        cautions: list[Caution] = []
        if self.mixing < POOR_MIXING:
            cautions.append(
                GraphCaution(
                    f"Edges cross between conditions at {self.mixing:.0%} of the rate by chance. "
                    "A batch effect would look like this, and would pass for a difference."
                )
            )
        if scope != "pooled":
            anchors = self.condition_table(scope).set_index("condition").filter(like="n_anchors:")
            for column, counts in anchors.items():
                if (counts == 0).any():
                    cautions.append(
                        AnchorCaution(
                            f"{listing(counts.index[counts == 0])} has no anchor of "
                            f"{str(column).partition(':')[2]!r}, so once the graph is cut none of "
                            "its cells can reach that fate."
                        )
                    )
        return cautions

    def _annotate(self, table: pd.DataFrame, selection: Selection, scope: str) -> pd.DataFrame:
        result = self.result(scope)
        cautions = records([*result.cautions, *selection.cautions, *self.graph_cautions(scope)])
        attrs = table.attrs | {"parameters": result.parameters | self.description}
        attrs["cautions"] = cautions + attrs["cautions"]
        table.attrs = {}
        table["transition_scope"] = scope
        table.attrs = attrs
        return table
