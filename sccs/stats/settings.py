"""The choices that every test shares."""

from dataclasses import dataclass

import numpy as np

from sccs import limits
from sccs._arguments import choice, number, whole
from sccs.errors import InputError

ADJUSTMENTS = ("max-t", "holm", "bh", "none")
INTERVALS = ("rescaled", "percentile")
_FEWEST_DRAWS = 10
_STREAMS = ("relabellings", "replicates", "cells")


@dataclass(frozen=True)
class Settings:
    """How tests and intervals are computed.

    Attributes
    ----------
    n_permutations
        Random relabellings, where there are too many to enumerate. None means 9,999, or 999 when
        a model is solved again for each.
    n_bootstrap
        Hierarchical bootstrap draws. 0 gives no interval.
    confidence_level
        The coverage of intervals.
    random_state
        The seed. Results depend on nothing else.
    adjust
        The adjustment over all rows of a table: "max-t" (step-down Westfall-Young), "holm",
        "bh" (Benjamini-Hochberg) or "none".
    interval
        "rescaled" holds its coverage with few replicates; "percentile" does not.

    Examples
    --------
    >>> Settings(n_permutations=499.0).n_permutations
    499
    """

    n_permutations: int | None = None
    n_bootstrap: int = 2000
    confidence_level: float = 0.95
    random_state: int = 0
    adjust: str = "max-t"
    interval: str = "rescaled"

    def __post_init__(self) -> None:
        most, count = limits.MAX_RESAMPLES, self.n_permutations
        checked = {
            "n_permutations": None if count is None else whole(count, "n_permutations", 1, most),
            "n_bootstrap": whole(self.n_bootstrap, "n_bootstrap", 0, most),
            "confidence_level": number(
                self.confidence_level, "confidence_level", 0, 1, exclusive=True
            ),
            "random_state": whole(self.random_state, "random_state", 0, 2**63),
            "adjust": choice(self.adjust, "adjust", ADJUSTMENTS),
            "interval": choice(self.interval, "interval", INTERVALS),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if 0 < self.n_bootstrap < _FEWEST_DRAWS:
            raise InputError(
                f"`n_bootstrap` is {self.n_bootstrap}, too few for an interval. Give at least "
                f"{_FEWEST_DRAWS} (2,000 is usual), or 0 for no interval."
            )

    def permutations(self, refitted: bool) -> int:
        """Return the number of random relabellings, with the default filled in."""
        return self.n_permutations or (999 if refitted else 9999)

    def generator(self, stream: str) -> np.random.Generator:
        """Start the random stream of one purpose, so that none depends on another's length."""
        return np.random.default_rng([self.random_state, _STREAMS.index(stream)])
