"""Endpoint anchors: each fate's latest cells."""

from collections.abc import Mapping

import numpy as np

from sccs._typing import Floats, Ints, Mask
from sccs.errors import AnchorCaution, Caution, InputError, OrderingCaution, listing
from sccs.fate.furcation import Furcation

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
