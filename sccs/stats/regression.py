"""One studentised statistic for every design.

The samples' values are regressed on condition, block and covariates, and the variance of an effect
is the bias-reduced sandwich estimate (CR2) with replicates as clusters. That is Welch's t for
independent groups, the paired t for pairs, and for several contrasts at once the ANOVA-type F,
which equals the one-way or repeated-measures F in a balanced design.

Both the effect and its variance come from fixed linear maps of the values, so a whole batch of
relabellings costs one matrix product. Arrays here have samples last and any batch axes first.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sccs._typing import Floats, Ints, Mask
from sccs.errors import InputError, listing
from sccs.stats.hypotheses import Hypothesis
from sccs.stats.layout import RANK_TOLERANCE, Layout, indicators, uneven

#: A spread below this share of the values' size is rounding, not a difference.
_ROUNDING = 1e-12
_LARGEST_RATIO = 1e6


@dataclass(frozen=True)
class Estimator:
    """``effect @ y`` estimates the contrasts, and ``|error @ y|^2`` their summed variance."""

    effect: Floats
    error: Floats
    #: False where the contrasts, or their variance, cannot be estimated.
    sound: Mask
    #: The projection onto the residuals of whitened values.
    residual: Floats

    def sizes(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the length of the effect and its standard error, for each column of values."""
        top, bottom = (
            np.sqrt(np.einsum("...ij,...ij->...j", part, part))
            for part in (self.effect @ values, self.error @ values)
        )
        return top, bottom


def whitening(units: Ints, ratio: Floats, present: Mask | None = None) -> Floats:
    """Return the map that makes samples uncorrelated, and drops those that are not present.

    ``ratio`` is the variance between units over the variance within them.
    """
    kept = np.ones(len(units)) if present is None else present.astype(np.float64)
    together = (units[:, None] == units) * kept[..., None] * kept[..., None, :]
    sizes = np.maximum(together.sum(axis=-1, keepdims=True), 1)
    shrink = 1 - 1 / np.sqrt(1 + sizes * ratio[..., None, None])
    return together * (np.eye(len(units)) - shrink / sizes)


def estimator(matrix: Floats, weights: Floats, units: Ints, whiten: Floats) -> Estimator:
    """Build the linear maps of a model whose first columns are the conditions' means."""
    white = whiten @ matrix
    inverse = np.linalg.pinv(white, rtol=RANK_TOLERANCE)
    wanted = np.zeros((len(weights), matrix.shape[-1]))
    wanted[:, : weights.shape[1]] = weights
    effect = wanted @ inverse
    residual = np.eye(len(units)) - white @ inverse
    error = _by_unit(_unshrunk(effect, residual, units), units) @ residual
    # The variance estimate is unbiased unless the effect rests on a sample with no residual.
    last = (-2, -1)
    unbiased = (error**2).sum(axis=last) > 0.99 * (effect**2).sum(axis=last)
    estimable = np.abs(effect @ white - wanted).max(axis=last) < 1e-6 * np.abs(weights).max()
    return Estimator(effect @ whiten, error @ whiten, unbiased & estimable, residual)


def _unshrunk(effect: Floats, residual: Floats, units: Ints) -> Floats:
    """Apply each unit's inverse square root of the residual projection: the CR2 correction."""
    if units.max() + 1 == len(units):
        return effect * _inverse_root(np.diagonal(residual, axis1=-2, axis2=-1))[..., None, :]
    values, vectors = np.linalg.eigh(residual * (units[:, None] == units))
    return (effect @ vectors * _inverse_root(values)[..., None, :]) @ vectors.mT


def _by_unit(maps: Floats, units: Ints) -> Floats:
    """Return a map whose squared length sums those of some ``maps`` on each unit alone."""
    if maps.shape[-2] == 1:
        return maps * indicators(units).T
    # A root of the quadratic form has a row for each sample, however many contrasts there are.
    values, vectors = np.linalg.eigh(maps.mT @ maps * (units[:, None] == units))
    return np.sqrt(np.maximum(values, 0))[..., None] * vectors.mT


def _inverse_root(values: Floats) -> Floats:
    return (values > RANK_TOLERANCE) / np.sqrt(np.maximum(values, RANK_TOLERANCE))


def residuals(matrix: Floats, values: Floats, whiten: Floats) -> Floats:
    """Return what a model leaves of each row of values."""
    solve = matrix @ np.linalg.pinv(whiten @ matrix, rtol=RANK_TOLERANCE) @ whiten
    return values - (solve @ values[..., None])[..., 0]


def variance_ratio(layout: Layout, matrix: Floats, values: Floats) -> Floats:
    """Estimate the variance between units over that within, or 0 where it changes nothing.

    It decides how much an unpaired sample counts beside a pair. Taken from the null model's
    residuals, it is the same under every relabelling.
    """
    ratio = np.zeros(1)
    balanced = layout.kind == "paired" and not layout.varies_within_units(layout.nuisance)
    if balanced or layout.kind == "independent":
        return ratio
    member = indicators(layout.units)
    averaging = member / member.sum(axis=0) @ member.T
    for _ in range(3):
        left = residuals(matrix, values, whitening(layout.units, ratio))
        within = ((left - left @ averaging) ** 2).sum(axis=1) / (len(member) - member.shape[1])
        total = (left**2).sum(axis=1) / (len(member) - 1)
        ratio = np.maximum(total / np.maximum(within, total / _LARGEST_RATIO + 1e-300) - 1, 0)
    return ratio


def standardise(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Centre and scale each row. Also return the scales, and the rounding error that is left."""
    centred = values - values.mean(axis=-1, keepdims=True)
    spread, size = np.abs(centred).max(axis=-1), np.abs(values).max(axis=-1)
    varies = spread > _ROUNDING * size
    scale = np.where(varies, spread, 1.0)
    noise = 1e-12 + 8 * np.finfo(np.float64).eps * size / scale * varies
    return centred * (varies / scale)[..., None], scale, noise


def extremeness(top: Floats, bottom: Floats, noise: Floats) -> Floats:
    """Return |t| / (1 + |t|), which orders relabellings as |t| does but is always finite."""
    top = top * (top > noise)
    return top / (top + np.where(bottom > noise, bottom, 1e-300))


class Regression:
    """One hypothesis fitted to several outcomes (rows of ``values``) on the same samples."""

    def __init__(self, layout: Layout, hypothesis: Hypothesis, values: Floats) -> None:
        self.layout, self.hypothesis, self.values = layout, hypothesis, values
        self.weight_unit = np.abs(hypothesis.weights).max()
        self.weights = hypothesis.weights / self.weight_unit
        self._scaled, self._scale, self.noise = standardise(values)
        matrix, size = layout.matrix(), len(layout.names)
        allowed = np.linalg.svd(self.weights)[2][len(self.weights) :].T
        null = np.hstack([matrix[:, :size] @ allowed, layout.nuisance])
        self.ratio = variance_ratio(layout, null, self._scaled)
        self._whiten = whitening(layout.units, self.ratio)
        self.estimator = estimator(matrix, self.weights, layout.units, self._whiten)
        if not self.estimator.sound.all():
            raise InputError(
                f"Conditions {listing(layout.names)} have too few replicates to estimate the "
                f"variation that is left beside {' and '.join(layout.terms) or 'the pairing'}. "
                "Adjust for less, or add replicates."
            )
        #: What is permuted. Without covariates or main effects, these are the centred values.
        self.null_residuals = residuals(null, self._scaled, self._whiten)
        sizes = np.bincount(layout.conditions)
        #: Whether relabellings are ranked by the p-value of t, and not by t. The variance of two
        #: samples is too vague for that: hardly any difference would be significant.
        self.normalised = len(self.weights) == 1 and uneven(sizes) and bool(sizes.min() > 2)

    def plain_scores(self, moved: Floats) -> Floats:
        """Return the extremeness of rearranged values: outcomes x samples x relabellings."""
        return extremeness(*self.estimator.sizes(moved), self.noise[:, None])

    def scores(self, moved: Floats) -> Floats:
        """Return the same, normalised if that is called for."""
        scores = self.plain_scores(moved)
        if not self.normalised:
            return scores
        from scipy.special import ndtri, stdtr

        # A small group that is also the more variable gives t heavy tails, which relabelling
        # hides by mixing the groups. Each relabelling's own degrees of freedom show them.
        with np.errstate(divide="ignore"):
            size = -ndtri(stdtr(self._degrees(moved), scores / (scores - 1 - 1e-300)))
        return 1 - 1 / (1 + size)

    def effects(self) -> tuple[Floats, Floats, Floats]:
        """Return the first contrast, the standard error, and t (or the root of F)."""
        values = self._scaled[..., None]
        top, bottom = (x[:, 0] * (x[:, 0] > self.noise) for x in self.estimator.sizes(values))
        effect = (self.estimator.effect @ values)[:, 0, 0] * (top > 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.where(top > 0, top / bottom, 0.0)
        units = self._scale * self.weight_unit
        return effect * units, bottom * units, np.copysign(statistic, effect)

    def condition_means(self) -> Floats:
        """Return the part of the conditions' means that is tested, outcomes by conditions."""
        contrasts = (self.estimator.effect @ self._scaled[..., None])[..., 0]
        return contrasts @ np.linalg.pinv(self.weights).T * self._scale[:, None]

    def sample_weights(self) -> Floats:
        """Return the weight of each sample in the first contrast, outcomes by samples."""
        return np.broadcast_to(self.estimator.effect[:, 0] * self.weight_unit, self.values.shape)

    def full_residuals(self) -> Floats:
        """Return what the full model leaves, in the units of the values."""
        return residuals(self.layout.matrix(), self._scaled, self._whiten) * self._scale[:, None]

    def degrees_of_freedom(self) -> Floats:
        """Return Satterthwaite's degrees of freedom, with a variance for each condition."""
        return self._degrees(self._scaled[..., None])[:, 0]

    def _degrees(self, values: Floats) -> Floats:
        """Return them for outcomes x samples x relabellings."""
        averaging, traces, products = self._satterthwaite
        variances = averaging @ (self.estimator.residual @ self._whiten @ values) ** 2
        variances += self.noise[:, None, None] ** 2
        return (traces * variances).sum(axis=1) ** 2 / (products @ variances * variances).sum(
            axis=1
        )

    @cached_property
    def _satterthwaite(self) -> tuple[Floats, Floats, Floats]:
        """The map from squared residuals to each condition's variance, and the terms that turn
        those variances into the mean and the variance of the squared standard error.
        """
        groups = indicators(self.layout.conditions).T
        room = np.diagonal(self.estimator.residual, axis1=-2, axis2=-1) @ groups.T
        error = self.estimator.error @ np.linalg.inv(self._whiten)
        form = error.mT @ error
        traces = np.diagonal(form, axis1=-2, axis2=-1) @ groups.T
        return groups / room[..., None], traces[..., None], groups @ form**2 @ groups.T
