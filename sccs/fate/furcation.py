"""The root and its candidate fates, as a role for each cell."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sccs import limits
from sccs._arguments import several
from sccs._kernels.rows import Walk, flow
from sccs._labels import Labels, label_text, per_cell
from sccs._typing import Floats, Ints, Mask
from sccs.errors import Caution, InputError, OrderingCaution, listing


@dataclass(frozen=True)
class Furcation:
    """``role`` is a fate's index for its cells, the number of fates for the root, -1 outside."""

    labels: Labels
    role: Ints
    root_labels: tuple[str, ...]
    branches: dict[str, tuple[str, ...]]

    @classmethod
    def build(cls, labels: Labels, root: Any, branches: Any) -> "Furcation":
        """Check the user's root and branches against the labels."""
        if isinstance(branches, Mapping):
            named = [(label_text(name), several(group)) for name, group in branches.items()]
        else:
            named = [(labels.names[labels.code(b, "branches")], [b]) for b in several(branches)]
        fates = [name for name, _ in named]
        if not 2 <= len(fates) <= limits.MAX_OUTCOMES or len(set(fates)) < len(fates):
            raise InputError(
                f"`branches` must name from 2 to {limits.MAX_OUTCOMES} different fates; "
                f"found {len(fates)}: {listing(fates) or 'none'}."
            )
        owner = np.full(len(labels.names) + 1, -1, np.int32)
        titles = [*(f"fate {name!r} of `branches`" for name in fates), "`root`"]
        for role, group in enumerate([*(group for _, group in named), several(root)]):
            if not group:
                raise InputError(f"No label was given for {titles[role]}. Name at least one.")
            for label in group:
                code = labels.code(label, "root" if role == len(fates) else "branches")
                if owner[code] not in (-1, role):
                    raise InputError(
                        f"Label {labels.names[code]!r} is in both {titles[owner[code]]} and "
                        f"{titles[role]}. Give each label one role."
                    )
                owner[code] = role
        *members, roots = (
            tuple(labels.names[code] for code in np.flatnonzero(owner == role))
            for role in range(len(titles))
        )
        return cls(labels, owner[labels.codes], roots, dict(zip(fates, members, strict=True)))

    @property
    def fates(self) -> tuple[str, ...]:
        """The names of the fates."""
        return tuple(self.branches)

    @cached_property
    def selected(self) -> Mask:
        """The cells of the root and the fates."""
        return self.role >= 0

    @cached_property
    def root(self) -> Mask:
        """The cells of the root."""
        return self.role == len(self.branches)

    @cached_property
    def members(self) -> list[Ints]:
        """The cells of each fate."""
        return [np.flatnonzero(self.role == fate) for fate in range(len(self.branches))]

    def fate_index(self, fate: Any) -> int:
        """Return the position of a fate that the user named."""
        return Labels(self.role, self.fates).code(fate, "fate")

    def check_ordering(self, ordering: Floats, *, allow_late_root: bool) -> list[Caution]:
        """Refuse an ordering that is missing, constant or backwards on the selected cells."""
        values = ordering[self.selected]
        if np.isnan(values).any():
            counts = np.bincount(self.labels.codes[self.selected & np.isnan(ordering)])
            found = ", ".join(
                f"{n:,} in {self.labels.names[c]!r}" for c, n in enumerate(counts) if n
            )
            raise InputError(
                f"`ordering` is missing or infinite for cells of the root or a fate: {found}. "
                "Fill these in or drop the cells; for lineages, give all their columns."
            )
        if values.min() == values.max():
            raise InputError(
                f"`ordering` is constant ({values[0]:g}) over the root and the fates, so it cannot "
                "tell late cells from early ones. Use a pseudotime or another ordering."
            )
        root = ordering[self.root]
        middle, mean = np.median(root), root.mean()
        # Medians tie on a coarse ordering; means then decide.
        late = [ordering[cells] for cells in self.members]
        early = [(np.median(own), own.mean()) < (middle, mean) for own in late]
        if (
            2 * sum(len(own) for own, flag in zip(late, early, strict=True) if flag)
            > sum(map(len, late))
            and not allow_late_root
        ):
            raise InputError(
                f"`ordering` puts the root later than the fates (median {middle:.3g} against "
                f"{np.median(np.concatenate(late)):.3g}), so the earliest cells would become "
                "endpoints. Change `invert_ordering` if the ordering runs backwards, or set "
                "`allow_late_root` if this is intended."
            )
        if not any(early):
            return []
        names = listing(fate for fate, flag in zip(self.fates, early, strict=True) if flag)
        return [OrderingCaution(f"The ordering puts {names} earlier than the root.")]

    def coherence(self, walk: Walk) -> float:
        """Return how much likelier than chance a step keeps its role (Cohen's kappa).

        It is near 1 for a graph of these cells and near 0 for one whose rows were shuffled. It is
        NaN where there are too few cells to tell, or the fates' cells never move.
        """
        groups = [*self.members, np.flatnonzero(self.root)]
        cells, size = np.concatenate(groups), len(groups)
        sample = cells[:: max(len(cells) // 500, 1)]
        source = np.full(len(self.role), -1, np.int32)
        source[sample] = self.role[sample]
        mass = flow(walk, source, self.role, size, loops=False)[:, :size]
        if len(cells) < 100 or not mass[:-1].any():
            return np.nan
        shares = np.array([len(group) for group in groups]) / len(cells)
        # The root's cells may rightly all leave it in one step, so the fates alone count too.
        overall = _kappa(mass, mass.sum(axis=0) / mass.sum())
        return float(np.maximum(overall, _kappa(mass[:-1], shares[:-1])))

    def find(self, cells: Any, names: pd.Index, argument: str) -> Mask:
        """Mark the cells given by labels, by a boolean mask or by cell names."""
        items = cells if isinstance(cells, pd.Series | np.ndarray) else pd.Series(several(cells))
        if pd.api.types.infer_dtype(items) == "boolean":
            mask = per_cell(items, names, argument)
            if mask.isna().any():
                raise InputError(f"`{argument}` is a mask with missing values. Fill them in.")
            return mask.to_numpy(dtype=bool, copy=True)
        texts = pd.Index([label_text(item) for item in items])
        if len(texts) == len(names) and texts.isin(["0", "1"]).all():
            raise InputError(
                f"`{argument}` has a 0 or a 1 for each cell, which could be labels or a mask. "
                "Give a mask of booleans, or name each label once."
            )
        by_name = all(isinstance(item, str) for item in items) and texts.isin(names).any()
        if not by_name or texts.isin(self.labels.names).all():
            return self.labels.mask(list(items), argument)
        if len(absent := texts.difference(names)):
            raise InputError(
                f"`{argument}` names cells that are not in the data: {listing(absent, 5)}."
            )
        found = names.isin(texts)
        if names[found].has_duplicates:
            raise InputError(f"`{argument}` names cells whose names are not unique. Give a mask.")
        return found


def _kappa(mass: Floats, arrivals: Floats) -> float:
    """Return Cohen's kappa of steps between roles, given where steps would arrive by chance."""
    mass = mass / mass.sum()
    chance = mass.sum(axis=1) @ arrivals
    return (mass.trace() - chance) / (1 - chance) if chance < 0.99 else np.nan
