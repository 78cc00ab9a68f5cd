"""The hierarchical bootstrap: replicates first, then the cells within each."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sccs._typing import Floats, Ints
from sccs.stats.outcomes import Outcome, from_means
from sccs.stats.regression import Regression
from sccs.stats.relabel import by_conditions
from sccs.stats.settings import Settings

#: Resamples of its cells that each sample keeps, shared by all draws, outcomes and comparisons.
_RESAMPLES = 1000
#: A larger sample draws this many of its cells, and the error of their mean is scaled down to the
#: sample's size (Rao and Wu's rescaling). The variance is the same, at a cost that stops growing.
_MOST_CELLS = 128


def cell_errors(
    values: Floats,
    cell_sample: Ints,
    means: Floats,
    outcomes: Sequence[Outcome],
    settings: Settings,
) -> Floats:
    """Resample each sample's cells: the change of its outcomes, samples x resamples x outcomes."""
    generator, draws = settings.generator("cells"), min(settings.n_bootstrap, _RESAMPLES)
    order = np.argsort(cell_sample.astype(np.int16), kind="stable")
    edges = np.searchsorted(cell_sample[order], np.arange(len(means) + 1))
    errors = np.zeros((len(means), draws, len(outcomes)))
    for sample in np.flatnonzero(np.diff(edges)):
        deviations = _deviations(values[order[edges[sample] : edges[sample + 1]]], means[sample])
        size = len(deviations)
        taken = min(size, _MOST_CELLS)
        picks = sparse.csr_array(
            (
                np.full(draws * taken, 1 / np.sqrt(taken * size)),
                generator.integers(size, size=draws * taken, dtype=np.int32),
                np.arange(draws + 1, dtype=np.int32) * taken,
            ),
            shape=(draws, size),
        )
        resampled = from_means(means[sample] + picks @ deviations, outcomes)
        errors[sample] = resampled - from_means(means[sample], outcomes)
    # A resample whose ratio is undefined leaves the sample's value as it is.
    errors[np.isnan(errors)] = 0.0
    return errors


def _deviations(values: Floats, means: Floats) -> Floats:
    """Return each cell's pull on the means, in an order that the order of rows does not affect."""
    deviations = values - means
    undefined = np.isnan(deviations)
    if undefined.any():
        deviations[undefined] = 0.0
        deviations /= np.maximum(1 - undefined.mean(axis=0), 1 / len(values))
    spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations))
    # With unrelated weights, only cells that are equal in every column share a key.
    weights = np.exp(np.sin(np.arange(len(means)))) / np.where(spread > 0, spread, 1.0)
    return deviations[np.argsort(np.einsum("ij,j->i", deviations, weights))]


def effect_errors(fit: Regression, errors: Floats, columns: Ints, settings: Settings) -> Floats:
    """Return the change of the effect in each bootstrap draw, outcomes by draws.

    Whole units are drawn from those that are in the same conditions. They bring their residuals,
    so blocks and covariates stay in place. Without those, that is the same as bringing the values.
    """
    generator, layout = settings.generator("replicates"), fit.layout
    left, weights = fit.full_residuals().T, fit.sample_weights().T
    changes, resamples = np.zeros((settings.n_bootstrap, len(columns))), errors.shape[1]
    for group in by_conditions(layout, layout.members):
        centred = left[group] - left[group].mean(axis=0)
        # One row for each unit, sample and resample of its cells.
        choices = errors[layout.samples[group]].take(columns, axis=-1) + centred[:, :, None]
        choices, (units, size) = choices.reshape(-1, len(columns)), group.shape
        for place in group:
            unit = generator.integers(units, size=len(changes))
            for position, sample in enumerate(place):
                resample = generator.integers(resamples, size=len(changes))
                rows = (unit * size + position) * resamples + resample
                changes += weights[sample] * choices.take(rows, axis=0)
    return np.ascontiguousarray(changes.T)


def margins(
    changes: Floats, standard_error: Floats, degrees: Floats, settings: Settings
) -> tuple[Floats, Floats]:
    """Return how far the interval reaches below and above the effect.

    The bootstrap's own spread is too small with few replicates, and counts the cells' noise twice.
    So the rescaled interval takes only its shape: each side is the t interval's, lengthened by as
    much as the bootstrap's tail on that side is longer than a normal one.
    """
    from scipy import special

    tail = (1 - settings.confidence_level) / 2
    low, high = np.quantile(np.sort(changes), [tail, 1 - tail], axis=1)
    if settings.interval == "percentile":
        return -low, high
    centre, normal = changes.mean(axis=1), changes.std(axis=1) * -special.ndtri(tail)
    normal[normal == 0] = np.inf
    margin = standard_error * -special.stdtrit(degrees, tail)
    return (
        margin * np.maximum((centre - low) / normal, 1),
        margin * np.maximum((high - centre) / normal, 1),
    )
