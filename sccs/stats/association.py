"""Partial correlations within samples, and their test across independent units."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from sccs._typing import Floats, Ints
from sccs.stats.permutation import classical

#: The fewest units that give a p-value.
MIN_UNITS = 3
_MIN_DF = 3
#: What is left of a sum of squares below this share of it is rounding error.
_NOISE = 1e-12


@dataclass(frozen=True)
class Adjusted:
    """The scores of one sample's cells, with the nuisance terms regressed out.

    ``basis`` has orthonormal columns that span the terms, and ``scores`` columns of length 1, which
    had the lengths ``sizes``. So a gene's products with both are all that its regression needs.
    """

    basis: Floats
    scores: Floats
    sizes: Floats

    @classmethod
    def build(cls, scores: Floats, terms: Floats) -> "Adjusted":
        """Regress out an intercept and the ``terms``, which may be constant or collinear."""
        # Taking the first row away makes a constant exactly 0, which centring alone would not.
        terms, scores = terms - terms[0], scores - scores[0]
        terms = np.column_stack([np.ones(len(terms)), terms - terms.mean(axis=0)])
        lengths = np.linalg.norm(terms, axis=0)
        left, singular, _ = np.linalg.svd(terms / np.where(lengths > 0, lengths, 1), False)
        basis = left[:, singular > 1e-9 * singular[0]]
        rest = scores - basis @ (basis.T @ scores)
        squares = (rest**2).sum(axis=0)
        sizes = np.where(squares > _NOISE * (scores**2).sum(axis=0), np.sqrt(squares), np.nan)
        return cls(basis, np.nan_to_num(rest / sizes), sizes)

    @property
    def df(self) -> int:
        """The residual degrees of freedom of a gene's regression on the terms and one score."""
        return self.basis.shape[0] - self.basis.shape[1] - 1

    @property
    def usable(self) -> bool:
        """Whether the cells leave anything to estimate from."""
        return self.df >= _MIN_DF and bool(np.isfinite(self.sizes).any())

    def estimates(self, on_scores: Floats, on_basis: Floats, squares: Floats) -> Floats:
        """Return partial correlations, slopes and the former's variances: 3 by genes by scores."""
        rest = squares - (on_basis**2).sum(axis=1)
        spread = np.sqrt(np.where(rest > _NOISE * squares, rest, np.nan))[:, None]
        slope = on_scores / self.sizes
        correlation = np.clip(slope * self.sizes / spread, -1, 1)
        variance = (1 - correlation**2) ** 2 / self.df
        return np.stack([correlation, np.where(np.isnan(spread), np.nan, slope), variance])


class Pool:
    """Running means over units, which weigh equally. A unit is first averaged over its samples."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.n: Ints = np.zeros(shape, np.int64)
        self._sums, self._squares = np.zeros((3, *shape)), np.zeros(shape)
        self._own, self._count = np.zeros((3, *shape)), np.zeros(shape)

    def add(self, estimates: Floats, *, last: bool) -> None:
        """Take one sample's estimates, and say whether it is the ``last`` of its unit."""
        self._own += np.nan_to_num(estimates)
        self._count += np.isfinite(estimates[0])
        if last:
            count = np.maximum(self._count, 1)
            self._own /= [count, count, count**2]
            self._sums += self._own
            self._squares += self._own[0] ** 2
            self.n += self._count > 0
            self._own[:], self._count[:] = 0, 0

    def means(self) -> dict[str, Floats]:
        """Return the mean partial correlation and slope."""
        effect, slope, _ = self._sums / np.where(self.n > 0, self.n, np.nan)
        return {"effect": effect, "slope": slope}

    def test(self, tested: np.ndarray, level: float) -> dict[str, Floats]:
        """Return a two-sided t test of the units' correlations, with false discovery rates.

        The standard error is never taken to be less than the cells' own noise implies. Units of a
        rarely detected gene often agree by chance, which would otherwise give tiny p-values.
        """
        n = np.where(tested & (self.n >= MIN_UNITS), self.n, np.nan)
        mean, _, within = self._sums / n
        between = (self._squares - n * mean**2) / (n - 1)
        error = np.sqrt(np.maximum(np.maximum(between, within), _NOISE**2) / n)
        half = error * stdtrit(np.arange(self.n.max() + 1) - 1, (1 + level) / 2)[self.n]
        pvalue = 2 * stdtr(n - 1, -np.abs(mean / error))
        adjusted, known = np.full_like(pvalue, np.nan), np.isfinite(pvalue)
        if known.any():
            adjusted[known] = classical(pvalue[known], "bh")
        return {
            "ci_lower": np.maximum(mean - half, -1),
            "ci_upper": np.minimum(mean + half, 1),
            "standard_error": error,
            "statistic": mean / error,
            "pvalue": pvalue,
            "pvalue_adj": adjusted,
        }
