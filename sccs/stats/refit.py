"""Tests of a model that uses the labels, and so is solved again for every relabelling."""

from collections.abc import Callable, Sequence

import numpy as np

from sccs._typing import Floats, Ints
from sccs.errors import InputError, listing
from sccs.stats.hypotheses import Hypothesis
from sccs.stats.layout import Layout
from sccs.stats.permutation import BATCH
from sccs.stats.regression import Regression, estimator, extremeness, standardise, whitening
from sccs.stats.relabel import Relabellings

#: Takes condition codes (labellings x samples); returns values (labellings x samples x outcomes).
Refit = Callable[[Ints], Floats]


def refuse_unexchangeable(hypotheses: Sequence[Hypothesis]) -> None:
    """Raise for a null under which the conditions may still differ."""
    for hypothesis in hypotheses:
        if not hypothesis.all_equal:
            raise InputError(
                f"`weights` {hypothesis.name!r} cannot be tested with `transition_scope` "
                "'condition'. That test cuts the graph again for each relabelling, which is valid "
                "only if the relabelled conditions are equal, and this contrast can be zero while "
                "they differ. Compare pairs of conditions, run the omnibus test, or test this "
                "contrast on 'fate_steering' in the 'pooled' scope."
            )


def refuse_separated(layout: Layout) -> None:
    """Raise if no relabelling moves samples between some of the conditions."""
    if layout.separated:
        raise InputError(
            f"Conditions {listing(layout.names)} cannot be tested at once with `transition_scope` "
            "'condition', because some are paired and others are not, and no relabelling "
            "exchanges those. Compare pairs of conditions, or use the 'pooled' scope."
        )


def labellings(fit: Regression, relabellings: Relabellings) -> Ints:
    """Return the condition of each of the fit's samples under every relabelling."""
    rows = np.concatenate(list(relabellings.batches(BATCH // len(fit.layout.samples))))
    return fit.layout.conditions[np.argsort(rows, axis=1)]


def solve_all(
    refit: Refit, observed: Ints, fits: Sequence[Regression], labels: Sequence[Ints]
) -> list[Floats]:
    """Call ``refit`` once, and return each fit's share. Other samples keep their labels."""
    ends = np.cumsum([len(part) for part in labels])
    codes = np.tile(observed, (ends[-1], 1))
    for fit, part, end in zip(fits, labels, ends, strict=True):
        codes[end - len(part) : end, fit.layout.samples] = np.take(fit.hypothesis.conditions, part)
    return np.split(np.asarray(refit(codes), dtype=np.float64), ends[:-1])


def refitted_scores(fit: Regression, labels: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Return extremeness and effect, outcomes by labellings, with covariates left in place.

    ``values`` is labellings x outcomes x samples. An undefined sample is dropped under that
    labelling alone, and a labelling that leaves too few counts as showing no difference. The
    observed labelling is treated like every other, which keeps the test exact.
    """
    step = max(BATCH // (values[0].size * values.shape[2]), 1)
    parts = [
        _scores(fit, labels[start : start + step], values[start : start + step])
        for start in range(0, len(labels), step)
    ]
    scores, effects = (np.concatenate(column).T for column in zip(*parts, strict=True))
    return scores, effects


def on_one_scale(scores: Floats) -> Floats:
    """Divide each outcome's |t| by its own 90th percentile over the labellings.

    A cut gives a group's samples a shared error, which inflates t far more for some outcomes than
    for others, and those would rule max-T. The divisor is the same whichever labelling was
    observed, so the test stays exact.
    """
    usual = np.quantile(scores, 0.9, axis=1, method="higher", keepdims=True)
    usual = np.where((usual > 0) & (usual < 1), usual, 0.5)
    # Scores are |t| / (1 + |t|), and stay in that form.
    return scores * (1 - usual) / (scores * (1 - usual) + usual * (1 - scores))


def _scores(fit: Regression, labels: Ints, values: Floats) -> tuple[Floats, Floats]:
    present = np.isfinite(values)
    # The filler has weight zero. It only keeps undefined samples from setting the scale.
    filler = np.where(present, values, 0).sum(axis=-1) / np.maximum(present.sum(axis=-1), 1)
    scaled, scale, noise = standardise(np.where(present, values, filler[..., None]))
    if (present == present[:, :1]).all():
        present = present[:, :1]
    units = fit.layout.units
    whiten = whitening(units, fit.ratio, present)
    model = estimator(fit.layout.matrix(labels)[:, None], fit.weights, units, whiten)
    top, bottom = model.sizes(scaled[..., None])
    effects = (model.effect @ scaled[..., None])[..., 0, 0] * scale * fit.weight_unit
    scores = extremeness(top[..., 0], bottom[..., 0], noise)
    return scores * model.sound, np.where(model.sound, effects, np.nan)
