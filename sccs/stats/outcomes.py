"""From the scores of cells to one value for each sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sccs._typing import Floats, Ints


@dataclass(frozen=True)
class Outcome:
    """One quantity to compare: a column's mean in a sample, or a ratio of two such means.

    Attributes
    ----------
    metric, fate
        Its names in tables. ``fate`` is None if it belongs to no fate.
    column
        The column of the cells' values that is averaged.
    denominator
        The column by whose mean that is divided, if any.
    log
        Whether the natural log is taken. A sample where the result is not finite is undefined.

    Examples
    --------
    >>> Outcome("log_commitment_ratio", "Alpha / Beta", 0, denominator=1, log=True).per_cell
    False
    """

    metric: str
    fate: str | None
    column: int
    denominator: int | None = None
    log: bool = False

    @property
    def per_cell(self) -> bool:
        """Whether single cells have a value of it."""
        return self.denominator is None and not self.log

    @property
    def label(self) -> str:
        """Its name in messages."""
        return self.metric if self.fate is None else f"{self.metric} ({self.fate})"


def column_means(values: Floats, cell_sample: Ints, n_samples: int) -> tuple[Floats, Ints]:
    """Return the mean and the number of each sample's defined cells, samples by columns."""
    means = np.full((n_samples, values.shape[1]), np.nan)
    counts = np.zeros(means.shape, dtype=np.int64)
    # Bin 0 takes the cells that have no sample, or no value.
    bins = np.asarray(cell_sample, dtype=np.intp) + 1
    sizes = np.bincount(bins, minlength=n_samples + 1)
    for index in range(values.shape[1]):
        scores = np.array(values[:, index], dtype=np.float64)
        undefined = np.isnan(scores)
        count = (sizes - np.bincount(bins[undefined], minlength=n_samples + 1))[1:]
        # Summing from the smallest value keeps equal scores' means equal to the last bit.
        origin = np.fmin.reduce(scores, initial=np.inf)
        scores -= origin
        scores[undefined] = 0.0
        sums = np.bincount(bins, scores, n_samples + 1)[1:]
        means[:, index] = np.where(count > 0, origin + sums / np.maximum(count, 1), np.nan)
        counts[:, index] = count
    return means, counts


def from_means(means: Floats, outcomes: Sequence[Outcome]) -> Floats:
    """Turn column means (last axis) into outcomes, with NaN for what is not finite."""
    result = means[..., [outcome.column for outcome in outcomes]]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for index, outcome in enumerate(outcomes):
            if outcome.denominator is not None:
                result[..., index] /= means[..., outcome.denominator]
            if outcome.log:
                result[..., index] = np.log(result[..., index])
    result[np.isinf(result)] = np.nan
    return result


def defined_cells(counts: Ints, outcomes: Sequence[Outcome]) -> Ints:
    """Return the number of cells behind each outcome, from the numbers behind each column."""
    tops = [outcome.column for outcome in outcomes]
    bottoms = [o.column if o.denominator is None else o.denominator for o in outcomes]
    return np.minimum(counts[:, tops], counts[:, bottoms])


def sample_values(
    values: Floats,
    cell_sample: Ints,
    n_samples: int,
    outcomes: Sequence[Outcome],
    min_cells: int = 5,
) -> Floats:
    """Average the scores of cells into one value for each sample and outcome.

    Parameters
    ----------
    values
        Cells by columns. NaN is undefined.
    cell_sample
        The sample of each of those cells, or -1.
    n_samples
        The number of samples.
    outcomes
        What to compute.
    min_cells
        A sample with fewer defined cells gets NaN.

    Returns
    -------
    numpy.ndarray
        Samples by outcomes, in the units of the scores.

    Examples
    --------
    >>> scores = np.array([[1.0], [3.0], [np.nan], [5.0]])
    >>> sample_values(scores, np.array([0, 0, 1, 1]), 2, [Outcome("score", None, 0)], 2)
    array([[ 2.],
           [nan]])
    """
    means, counts = column_means(values, cell_sample, n_samples)
    enough = defined_cells(counts, outcomes) >= min_cells
    return np.where(enough, from_means(means, outcomes), np.nan)
