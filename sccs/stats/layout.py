"""The samples that one test uses, and their linear model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sccs._typing import Floats, Ints
from sccs.errors import InputError, listing

#: Singular values below this share of the largest are rounding.
RANK_TOLERANCE = 1e-10
#: The largest share of a difference between conditions that relabelling may leave in place.
_MOST_UNMOVED = 0.4


def indicators(codes: Ints, levels: int | None = None) -> Floats:
    """Return one 0/1 column for each code."""
    levels = int(codes.max(initial=-1)) + 1 if levels is None else levels
    return (codes[..., None] == np.arange(levels)).astype(np.float64)


def uneven(sizes: Ints) -> bool:
    """Say whether one condition has at least twice the samples of another."""
    return bool(sizes.max() >= 2 * sizes.min() > 2)


def pairing(units: Ints, n_conditions: int) -> str:
    """Name a design from the unit of each sample."""
    sizes = np.bincount(units)
    if sizes.max() == 1:
        return "independent"
    return "paired" if sizes.min() == n_conditions else "partly paired"


@dataclass(frozen=True, eq=False)
class Layout:
    """Some samples of a design, with conditions, units and blocks numbered from 0.

    ``terms`` maps the description of each block or covariate to its columns in the model.
    """

    samples: Ints
    names: tuple[str, ...]
    conditions: Ints
    units: Ints
    blocks: Ints
    terms: Mapping[str, Floats]
    has_covariates: bool

    @property
    def kind(self) -> str:
        """The pairing of these samples."""
        return pairing(self.units, len(self.names))

    @cached_property
    def members(self) -> list[Ints]:
        """The samples of each unit."""
        order = np.argsort(self.units, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.units))[:-1])

    @cached_property
    def nuisance(self) -> Floats:
        """The columns of all blocks and covariates."""
        return _standardised(np.hstack([np.empty((len(self.samples), 0)), *self.terms.values()]))

    def varies_within_units(self, values: Floats | Ints) -> bool:
        """Say whether any unit's samples differ in these values."""
        first = np.array([members[0] for members in self.members])
        return bool((values != values[first[self.units]]).any())

    @property
    def adjusted(self) -> bool:
        """Whether the model holds something that relabelling does not keep apart by itself."""
        return self.has_covariates or self.varies_within_units(self.blocks)

    @property
    def _unit_blocks(self) -> Floats:
        """The indicators of the blocks, or of a single block if they cut across units."""
        return indicators(self.blocks * (not self.varies_within_units(self.blocks)))

    @cached_property
    def separated(self) -> bool:
        """Whether the conditions differ mostly in how many samples their units have.

        That is so for unpaired controls beside paired patients. Units of different sizes cannot
        change places, so relabelling alone would be blind to a difference between those groups.
        """
        sizes = np.bincount(self.units)[self.units]
        if len(self.names) < 3 or np.ptp(sizes) == 0:
            return False
        fixed = self._unit_blocks
        conditions, kinds = (
            _beyond(indicators(codes), fixed) for codes in (self.conditions, sizes)
        )
        correlations = np.linalg.svd(conditions.T @ kinds, compute_uv=False)
        return bool(correlations.max(initial=0) ** 2 > _MOST_UNMOVED)

    def blocks_only(self) -> "Layout":
        """Return the same samples without covariates, or blocks that act as one."""
        return replace(self, terms={"the blocks": self._unit_blocks[:, 1:]}, has_covariates=False)

    def matrix(self, conditions: Ints | None = None) -> Floats:
        """Return the model matrix, a mean for each condition first; one for each labelling."""
        means = indicators(self.conditions if conditions is None else conditions, len(self.names))
        shape = (*means.shape[:-1], self.nuisance.shape[1])
        return np.concatenate([means, np.broadcast_to(self.nuisance, shape)], axis=-1)

    def check(self) -> None:
        """Raise unless the conditions can be compared on these samples."""
        for name, count in zip(
            self.names, np.bincount(self.conditions, minlength=len(self.names)), strict=True
        ):
            if count < 2:
                raise InputError(
                    f"Condition {name!r} has {'only one' if count else 'no'} replicate with "
                    "enough tested cells, so no inference is possible: cells of one replicate are "
                    "not independent. Add replicates, or leave the condition out of "
                    "`condition_order`."
                )
        if self.terms and self._confounded(self.nuisance):
            alone = [t for t, x in self.terms.items() if self._confounded(_standardised(x))]
            raise InputError(
                f"Conditions {listing(self.names)} are confounded with "
                f"{' and '.join(alone or self.terms)}, so their effects cannot be told apart. "
                "Leave that out, knowing that a difference may then be due to it, or compare only "
                "conditions that share its values."
            )

    def _confounded(self, columns: Floats) -> bool:
        means = indicators(self.conditions)
        together, apart = (
            np.linalg.matrix_rank(np.hstack([first, columns]), rtol=RANK_TOLERANCE)
            for first in (means, np.ones((len(means), 1)))
        )
        return bool(together - apart < len(self.names) - 1)


def _beyond(columns: Floats, fixed: Floats) -> Floats:
    """Return an orthonormal basis of what some indicators add to others."""
    left = columns - fixed @ np.linalg.lstsq(fixed, columns)[0]
    basis, strengths, _ = np.linalg.svd(left, full_matrices=False)
    return basis[:, strengths > RANK_TOLERANCE]


def _standardised(columns: Floats) -> Floats:
    spread = np.ptp(columns, axis=0)
    varying = columns[:, spread > 0]
    return (varying - varying.mean(axis=0)) / spread[spread > 0]
