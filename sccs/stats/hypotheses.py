"""What is tested: weighted sums of the conditions' means that are zero under the null."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from sccs._arguments import number, several
from sccs._typing import Floats
from sccs.errors import InputError, listing
from sccs.stats.design import Design

_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Each row of ``weights``, applied to the means of ``conditions``, gives zero."""

    name: str
    conditions: tuple[int, ...]
    weights: Floats

    @property
    def all_equal(self) -> bool:
        """Whether the null makes its conditions equal, so that their labels are exchangeable."""
        return len(self.weights) == len(self.conditions) - 1


def trend(doses: Mapping[Any, float]) -> dict[Any, float]:
    """Return the weights of a linear trend.

    Parameters
    ----------
    doses
        The dose, time or rank of each condition. Give logs for a trend in log dose.

    Returns
    -------
    dict
        Weights whose effect is the least-squares slope of the conditions' means, per unit of dose.

    Examples
    --------
    >>> trend({"none": 0, "low": 1, "high": 2})
    {'none': -0.5, 'low': 0.0, 'high': 0.5}
    """
    named = _numbers(doses, "doses")
    if len(set(named.values())) < 2:
        raise InputError(f"`doses` must hold at least two different doses; found {named}.")
    centred = np.array(list(named.values())) - np.mean(list(named.values()))
    return dict(zip(named, (centred / (centred @ centred)).tolist(), strict=True))


def interaction(a0: Any, a1: Any, b0: Any, b1: Any) -> dict[Any, float]:
    """Return the weights of a 2 x 2 interaction.

    Parameters
    ----------
    a0, a1
        The untreated and the treated condition of the first group.
    b0, b1
        The same for the second group.

    Returns
    -------
    dict
        Weights whose effect is (b1 - b0) - (a1 - a0).

    Examples
    --------
    >>> interaction("WT", "WT+drug", "KO", "KO+drug")
    {'WT': 1.0, 'WT+drug': -1.0, 'KO': -1.0, 'KO+drug': 1.0}
    """
    weights = {a0: 1.0, a1: -1.0, b0: -1.0, b1: 1.0}
    if len(weights) < 4:
        raise InputError(
            f"An interaction needs four different conditions; found {listing([a0, a1, b0, b1])}."
        )
    return weights


def pairwise(design: Design, pairs: Any, reference: Any) -> list[Hypothesis]:
    """Return b - a for the given pairs, for each condition against a reference, or for all."""
    codes = range(len(design.conditions))
    if pairs is not None and reference is not None:
        raise InputError("Give either `pairs` or `reference`, not both.")
    if pairs is not None:
        chosen = _named_pairs(design, pairs)
    elif reference is not None:
        base = design.code(reference, "reference")
        chosen = [(base, code) for code in codes if code != base]
    else:
        chosen = list(combinations(codes, 2))
    names = design.conditions
    return [
        Hypothesis(f"{names[b]} - {names[a]}", (a, b), np.array([[-1.0, 1.0]])) for a, b in chosen
    ]


def omnibus(design: Design) -> Hypothesis:
    """Return the hypothesis that all conditions are equal, as orthonormal Helmert contrasts."""
    size = len(design.conditions)
    weights = np.tri(size - 1, size) - np.eye(size - 1, size, 1) * np.arange(1, size)[:, None]
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    return Hypothesis("any difference", tuple(range(size)), weights)


def contrasts(design: Design, weights: Any) -> list[Hypothesis]:
    """Read ``{condition: weight}``, or ``{name: {condition: weight}}``."""
    if (
        isinstance(weights, Mapping)
        and weights
        and all(hasattr(w, "items") for w in weights.values())
    ):
        return [_contrast(design, inner, str(name)) for name, inner in weights.items()]
    return [_contrast(design, weights, None)]


def _named_pairs(design: Design, pairs: Any) -> list[tuple[int, int]]:
    listed = [several(pair) for pair in several(pairs)]
    if [len(pair) for pair in listed] == [1, 1]:
        listed = [listed[0] + listed[1]]
    coded = [[design.code(name, "pairs") for name in pair] for pair in listed]
    distinct = {frozenset(pair) for pair in coded if len(pair) == len(set(pair)) == 2}
    if not coded or len(distinct) < len(coded):
        raise InputError(
            "`pairs` must list pairs of two different conditions, each pair once, such as "
            f"[{design.conditions[:2]}]; found {str(pairs)[:200]}."
        )
    return [(a, b) for a, b in coded]


def _numbers(mapping: Any, argument: str) -> dict[Any, float]:
    if not hasattr(mapping, "items"):
        raise InputError(
            f"`{argument}` must map each condition's name to a number; found {str(mapping)[:80]}."
        )
    return {key: number(value, argument, -_LARGEST, _LARGEST) for key, value in mapping.items()}


def _contrast(design: Design, given: Any, name: str | None) -> Hypothesis:
    weights = np.zeros(len(design.conditions))
    for condition, weight in _numbers(given, "weights").items():
        weights[design.code(condition, "weights")] += weight
    size = np.abs(weights).sum()
    if size == 0 or abs(weights.sum()) > 1e-6 * size:
        raise InputError(
            f"`weights` must sum to 0 and not all be 0; found {dict(given)}, which sum to "
            f"{weights.sum():g}. For example, -1, 0.5 and 0.5 compare one condition with two."
        )
    used = np.flatnonzero(np.abs(weights) > 1e-12 * size)
    terms = " ".join(f"{weights[code]:+.4g}*{design.conditions[code]}" for code in used)
    # Weights rounded to a few digits would otherwise let the overall level into the effect.
    centred = weights[used] - weights[used].mean()
    return Hypothesis(name or terms.removeprefix("+"), tuple(used.tolist()), centred[None])
