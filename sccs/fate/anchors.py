"""Endpoint anchors, and how sink-like they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sccs._kernels.rows import Walk, flow, reachable
from sccs._typing import Floats, Ints, Mask
from sccs.errors import AnchorCaution, Caution, InputError, OrderingCaution, listing
from sccs.fate.furcation import Furcation

#: Anchors are sink-like when at least this much of their next step stays in their own fate.
SINK_LIKE = 0.5
#: Ties are worth a caution when they swell the anchors by this factor.
_SWOLLEN = 1.5


def choose_anchors(
    furcation: Furcation,
    ordering: Floats,
    competing: Mapping[str, Mask],
    quantile: float,
    minimum: int,
) -> tuple[Ints, list[Caution]]:
    """Return each cell's outcome (fates first, then competing ones; -1 for none)."""
    anchors = np.full(len(ordering), -1, np.int32)
    cautions: list[Caution] = []
    for fate, (name, cells) in enumerate(zip(furcation.fates, furcation.members, strict=True)):
        values = np.sort(ordering[cells])
        # Values at or above the interpolated quantile are those from the next order statistic on.
        # Counting positions avoids the rounding of the interpolation.
        first = int(np.ceil(quantile * (len(values) - 1) - 1e-9))
        wanted = min(max(len(values) - first, minimum), len(values))
        chosen = cells[ordering[cells] >= values[-wanted]]
        anchors[chosen] = fate
        if len(cells) < minimum:
            message = f"Fate {name!r} has only {len(cells)} cells, so all of them are its anchors."
            cautions.append(AnchorCaution(message))
        elif len(chosen) > _SWOLLEN * wanted:
            cautions.append(
                OrderingCaution(
                    f"Ties in the ordering swell the anchors of {name!r} from {wanted:,} to "
                    f"{len(chosen):,} of its {len(cells):,} cells. A finer ordering would give "
                    "later endpoints."
                )
            )
    names = [*furcation.fates, *competing]
    for outcome, (name, mask) in enumerate(competing.items(), len(furcation.fates)):
        if len(taken := anchors[mask & (anchors >= 0)]):
            raise InputError(
                f"{len(taken):,} cells of {name!r} in `competing_outcomes` are also anchors of "
                f"{listing(names[other] for other in np.unique(taken))}. Outcomes must not overlap."
            )
        anchors[mask] = outcome
    return anchors, cautions


def diagnose_anchors(
    walk: Walk, furcation: Furcation, anchors: Ints
) -> tuple[dict[str, Any], list[Caution]]:
    """Tabulate, as columns, where the anchors would step next if they did not absorb."""
    k = len(furcation.fates)
    source = np.where(anchors < k, anchors, -1)
    counts = np.bincount(source + 1, minlength=k + 1)[1:]
    mass = flow(walk, source, furcation.role, k + 1, loops=True)[:k] / counts[:, None]
    same = mass.diagonal()
    table = {
        "fate": furcation.fates,
        "n_cells": [len(cells) for cells in furcation.members],
        "n_anchors": counts,
        "to_same_fate": same,
        "to_root": mass[:, k],
        "to_other_fates": mass[:, :k].sum(axis=1) - same,
        "to_outside": mass[:, k + 1],
        "sink_like": same >= SINK_LIKE,
    }
    return table, [
        AnchorCaution(
            f"The anchors of {name!r} are not sink-like: only {share:.0%} of their next step stays "
            "in that fate. It may not be an endpoint in this graph."
        )
        for name, share in zip(furcation.fates, same, strict=True)
        if share < SINK_LIKE
    ]


def reachable_fates(walk: Walk, furcation: Furcation, anchors: Ints) -> Mask:
    """Mark the fates whose anchors lie on some path from the root."""
    seen = reachable(walk, furcation.root, anchors >= 0)
    return np.isin(np.arange(len(furcation.fates)), anchors[seen])


def entered_fates(walk: Walk, furcation: Furcation, branch_velocity: Floats) -> Mask:
    """Mark the fates with any cell on some path from the root, given the star's velocities."""
    own = branch_velocity[furcation.root[furcation.selected]]
    entered = np.asarray((own > own.min(axis=1, keepdims=True)).any(axis=0))
    if entered.all():  # in one step, which spares the search
        return entered
    seen = reachable(walk, furcation.root, np.zeros_like(furcation.root))
    return np.isin(np.arange(len(furcation.fates)), furcation.role[seen])


def check_reachable(reached: Mask, furcation: Furcation, *, anchored: bool = True) -> list[Caution]:
    """Caution for each fate that the root cannot reach, and refuse if it reaches none."""
    goal, affinity = ("the anchors", "0") if anchored else ("the cells", "lowest")
    if not reached.any():
        raise InputError(
            f"No path in `transition_matrix` leads from the root to {goal} of any fate. "
            "Check the direction of the graph, `root` and `branches`."
        )
    return [
        AnchorCaution(
            f"No path leads from the root to {goal} of {name!r}. Its affinity is {affinity} there, "
            "which inflates the other fates' affinity and specificity."
        )
        for name, flag in zip(furcation.fates, reached, strict=True)
        if not flag
    ]
