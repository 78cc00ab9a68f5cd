"""Whether a fit can mean what it says: fates within reach, and anchors that are sink-like."""

from typing import Any

import numpy as np

from sccs._kernels.rows import Walk, flow, reachable
from sccs._typing import Floats, Ints, Mask
from sccs.errors import AnchorCaution, Caution, GraphCaution, InputError
from sccs.fate.furcation import Furcation
from sccs.fate.model import Fit, Model

#: Anchors are sink-like when at least this much of their next step stays in their own fate.
SINK_LIKE = 0.5
#: The share of root cells without an affinity that earns a caution.
MANY_UNDEFINED = 0.1


def check_fit(model: Model, fit: Fit) -> tuple[dict[str, Any] | None, list[Caution]]:
    """Return the anchors' diagnostics, if the mode has anchors, and the fit's cautions."""
    walk, furcation = model.walk, model.furcation
    if fit.anchors is None:
        reached = _entered_fates(walk, furcation, fit.values["branch_velocity"])
        return None, _check_reachable(reached, furcation, anchored=False)
    root = furcation.root[furcation.selected]
    reached = root @ fit.values["commitment_contribution"] > 0
    if not reached.all():  # or too far away for the horizon: only a search can tell
        reached = reachable_fates(walk, furcation, fit.anchors)
    cautions = _check_reachable(reached, furcation, anchored=True)
    diagnostics, flagged = diagnose_anchors(walk, furcation, fit.anchors)
    cautions += flagged
    undefined = np.isnan(fit.values["future_fate_entropy"][root]).mean()
    if undefined > MANY_UNDEFINED:
        message = (
            f"{undefined:.0%} of root cells have no affinity, because they reach no fate within "
            "the horizon. A larger `effective_horizon` may help."
        )
        cautions.append(GraphCaution(message))
    return diagnostics, cautions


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


def _entered_fates(walk: Walk, furcation: Furcation, branch_velocity: Floats) -> Mask:
    """Mark the fates with any cell on some path from the root, given the star's velocities."""
    own = branch_velocity[furcation.root[furcation.selected]]
    entered = np.asarray((own > own.min(axis=1, keepdims=True)).any(axis=0))
    if entered.all():  # in one step, which spares the search
        return entered
    seen = reachable(walk, furcation.root, np.zeros_like(furcation.root))
    return np.isin(np.arange(len(furcation.fates)), furcation.role[seen])


def _check_reachable(reached: Mask, furcation: Furcation, *, anchored: bool) -> list[Caution]:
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
