"""Which metrics and fates a table is about."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from sccs import metrics
from sccs._arguments import several
from sccs._typing import Floats, Mask
from sccs.analysis.problem import Problem
from sccs.errors import Caution, InputError, OrderingCaution, listing
from sccs.fate.affinity import row_sums
from sccs.stats.outcomes import Outcome

_CONTRIBUTION = "commitment_contribution"


@dataclass(frozen=True)
class Selection:
    """Outcomes, and the per-cell columns that they are computed from.

    A column is a metric and a fate's index. Without a fate, a per-fate metric is summed over them.
    """

    outcomes: tuple[Outcome, ...]
    columns: tuple[tuple[str, int | None], ...]
    cautions: tuple[Caution, ...]

    @classmethod
    def build(cls, problem: Problem, metric: Any, fate: Any) -> "Selection":
        """Resolve the ``metric`` and ``fate`` arguments; None means the defaults, and all."""
        mode, names = problem.parameters.scoring_mode, problem.furcation.fates
        circular = problem.transitions.from_ordering
        chosen = list(dict.fromkeys(metrics.resolve(name, mode) for name in several(metric))) or [
            m for m in metrics.available(mode) if m.default and not (circular and m.along_ordering)
        ]
        fates = list(dict.fromkeys(map(problem.furcation.fate_index, several(fate))))
        fates = fates or list(range(len(names)))
        columns: dict[tuple[str, int | None], int] = {}

        def column(name: str, index: int | None) -> int:
            return columns.setdefault((name, index), len(columns))

        outcomes = []
        for name, per_fate in ((m.name, m.per_fate) for m in chosen):
            if name == "log_commitment_ratio":
                if len(fates) < 2:
                    raise InputError(f"`fate` must name two fates for {name!r}; found {fate!r}.")
                for a, b in combinations(fates, 2):
                    top, bottom = column(_CONTRIBUTION, a), column(_CONTRIBUTION, b)
                    outcomes.append(
                        Outcome(name, f"{names[a]} / {names[b]}", top, bottom, log=True)
                    )
            elif name == "commitment_composition":
                total = column(_CONTRIBUTION, None)
                outcomes += [
                    Outcome(name, names[f], column(_CONTRIBUTION, f), total) for f in fates
                ]
            elif per_fate:
                outcomes += [Outcome(name, names[f], column(name, f)) for f in fates]
            else:
                outcomes.append(Outcome(name, None, column(name, None)))
        return cls(tuple(outcomes), tuple(columns), _circular(chosen) if circular else ())

    def values(self, lookup: Callable[[str], Floats], rows: Mask) -> Floats:
        """Return the columns for some of the scored cells, from a function that gives a metric."""
        cells = np.flatnonzero(rows)
        out = np.empty((len(cells), len(self.columns)), order="F")
        for index, (name, fate) in enumerate(self.columns):
            found = lookup(name)
            if found.ndim == 2:
                found = row_sums(found) if fate is None else found[:, fate]
            out[:, index] = found[cells]
        return out


def _circular(chosen: list[metrics.Metric]) -> tuple[Caution, ...]:
    names = [m.name for m in chosen if m.along_ordering or m.name == "fate_steering"]
    message = (
        "The graph holds no velocities: it is a neighbour graph, directed at most by a pseudotime. "
        f"On it, {listing(names)} restates that pseudotime and is no evidence of dynamics."
    )
    return (OrderingCaution(message),) if names else ()
