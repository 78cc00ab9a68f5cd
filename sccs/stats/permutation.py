"""From statistics under relabelling to p-values, raw and adjusted."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sccs._typing import Floats, Ints
from sccs.stats.hypotheses import Hypothesis
from sccs.stats.layout import Layout
from sccs.stats.regression import Regression, residuals, standardise, whitening
from sccs.stats.relabel import Relabellings, rearranged

#: Numbers in one batch. Small enough for the cache, and for Ctrl-C to get through.
BATCH = 1 << 18
_TIE = 1e-9
_TRIALS = 24


def pvalues(batches: Iterable[Floats], observed: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Return raw and step-down max-T p-values from batches of rows x relabellings.

    The observed labelling is among the relabellings, so a random sample gives (b + 1)/(B + 1).
    """
    order = np.argsort(observed, kind="stable")
    bar = (observed - _TIE - 16 * noise)[order, None]
    raw, family, total = np.zeros(len(order)), np.zeros(len(order)), 0
    for batch in batches:
        scores = batch[order]
        raw += np.count_nonzero(scores >= bar, axis=1)
        for row in range(1, len(scores)):
            np.maximum(scores[row], scores[row - 1], out=scores[row])
        family += np.count_nonzero(scores >= bar, axis=1)
        total += scores.shape[1]
    stepped, back = np.maximum.accumulate(family[::-1])[::-1], np.argsort(order)
    return raw[back] / total, stepped[back] / total


def observed_scores(fit: Regression) -> Floats:
    """Return the extremeness of each outcome under the labels as they are."""
    return fit.scores(fit.null_residuals[..., None])[:, 0]


def relabelled_scores(fit: Regression, relabellings: Relabellings) -> Iterator[Floats]:
    """Yield each outcome's extremeness under every relabelling: Freedman and Lane's scheme."""
    for rows in relabellings.batches(_batch_size(fit.values.size)):
        yield fit.scores(rearranged(fit.null_residuals, rows))


def smallest_pvalue(layout: Layout, hypothesis: Hypothesis, relabellings: Relabellings) -> float:
    """Return the smallest p-value that any data could give.

    Some relabellings always tie with the observed one, such as its mirror image. They are counted
    on values that have no ties of their own. For a contrast of several conditions, some always
    beat it. They are counted on many sets of values with an overwhelming effect.
    """
    if not relabellings.exact:
        return 1 / relabellings.rows
    # Under sign flips, which relabellings beat it depends on the data.
    ties_only = hypothesis.all_equal or relabellings.flipped
    values = np.random.default_rng(0).random((1 if ties_only else _TRIALS, len(layout.samples)))
    if not ties_only:
        weights = hypothesis.weights[0, layout.conditions]
        values += 100 * weights / np.abs(weights).max()
    fit = Regression(layout, hypothesis, values)
    observed, count = observed_scores(fit)[:, None], 0
    for scores in relabelled_scores(fit, relabellings):
        lead = np.abs(observed - scores) if ties_only else observed - scores
        count += int((lead < 1e-12).all(axis=0).sum())
    return count / relabellings.rows


def joint_pvalues(
    fits: Sequence[Regression], layout: Layout, values: Floats, relabellings: Relabellings
) -> Floats:
    """Return step-down max-T p-values over several hypotheses, hypotheses by outcomes.

    No relabelling of the data suits all of them at once, since some conditions may truly differ.
    So this moves residuals, from which every condition's mean has been removed: the reference
    distribution is then the same whichever of the hypotheses are false. No statistic is
    normalised here, since all must be on one scale.
    """
    plain = whitening(layout.units, np.zeros(1))
    left = residuals(layout.matrix(), standardise(values)[0], plain)
    if layout.kind == "independent":
        sizes = np.bincount(layout.conditions)[layout.conditions]
        left *= np.sqrt(sizes / (sizes - 1))
    places = [np.searchsorted(layout.samples, fit.layout.samples) for fit in fits]
    left = standardise(left * (np.abs(left) > 1e-12))[0]

    def batches() -> Iterator[Floats]:
        for rows in relabellings.batches(_batch_size(values.size + len(fits) * len(values))):
            moved = rearranged(left, rows)
            yield np.vstack(
                [fit.plain_scores(moved[:, at]) for fit, at in zip(fits, places, strict=True)]
            )

    observed = np.vstack([fit.plain_scores(fit.null_residuals[..., None]) for fit in fits])[:, 0]
    noise = np.concatenate([fit.noise for fit in fits])
    return pvalues(batches(), observed, noise)[1].reshape(len(fits), -1)


def across_families(adjusted: Floats, families: Ints) -> Floats:
    """Combine p-values that are adjusted within families, by Holm's rule over the families.

    At each step the level is shared among the families that still hold an unrejected row.
    """
    order = np.argsort(adjusted, kind="stable")
    last = np.unique(families[order][::-1], return_index=True)[1]
    open_families = np.cumsum(np.bincount(last, minlength=len(order)))[::-1]
    stepped = np.maximum.accumulate(adjusted[order] * open_families)
    return np.minimum(stepped, 1.0)[np.argsort(order)]


def classical(raw: Floats, method: str) -> Floats:
    """Adjust p-values by Holm's or Benjamini and Hochberg's method, or not at all."""
    if method == "none":
        return raw
    from statsmodels.stats.multitest import multipletests

    return multipletests(raw, method={"holm": "holm", "bh": "fdr_bh"}[method])[1]


def _batch_size(numbers_each: int) -> int:
    return max(BATCH // numbers_each, 16)
