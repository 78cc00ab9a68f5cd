"""The relabellings that a design allows.

One rule covers every design: shuffle the samples within each unit, and exchange whole units that
have as many samples and lie in the same block. A relabelling is a row of indices: position j, with
its condition, takes the sample ``row[j]``. The first row always changes nothing.

Where that rule would keep some conditions apart, each unit's residuals also change sign at random,
as in the wild cluster bootstrap. An index past the last sample stands for a negated one.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations
from math import factorial, prod

import numpy as np

from sccs._typing import Floats, Ints
from sccs.stats.layout import Layout
from sccs.stats.settings import Settings


@dataclass(frozen=True)
class _Pool:
    """Exchangeable units: their samples, and the runs of units that no statistic tells apart."""

    samples: Ints
    runs: tuple[int, ...]

    @property
    def count(self) -> int:
        units, size = self.samples.shape
        return factorial(units) // prod(map(factorial, self.runs)) * factorial(size) ** units


class Relabellings:
    """All relabellings of a layout if there are at most ``most_exact``, else ``draws`` at random.

    ``residuals`` says that residuals are moved between samples with different covariates. Then
    their order within a condition matters too.
    """

    def __init__(
        self, layout: Layout, settings: Settings, draws: int, most_exact: int, *, residuals: bool
    ) -> None:
        self._pools = _pools(layout, residuals and layout.adjusted)
        self._width, self._settings = len(layout.samples), settings
        self._units, self.flipped = layout.units, residuals and layout.separated
        signs = 2 ** len(layout.members) if self.flipped else 1
        self.possible = prod(pool.count for pool in self._pools) * signs
        self.exact = self.possible <= most_exact
        #: The number that tables report. Random draws come on top of the observed labelling.
        self.count = self.possible if self.exact else draws
        self.rows = self.count + (not self.exact)

    def batches(self, size: int) -> Iterator[Ints]:
        """Yield the relabellings, ``size`` at a time. The size does not change them."""
        generator = self._settings.generator("relabellings")
        for start in range(0, self.rows, size):
            stop = min(start + size, self.rows)
            if self.exact:
                yield self._numbered(np.arange(start, stop))
                continue
            batch = self._random(generator, stop - start)
            if start == 0:
                batch[0] = np.arange(self._width)
            yield batch

    def _numbered(self, numbers: Ints) -> Ints:
        """Decode each number, digit by digit, into one choice for each pool and each unit."""
        result = np.empty((len(numbers), self._width), dtype=np.intp)
        for pool in self._pools:
            units, size = pool.samples.shape
            deals, shuffles = _deals(pool.runs), _deals((1,) * size)
            numbers, digit = np.divmod(numbers, len(deals))
            taken = pool.samples[deals[digit]]
            for unit in range(units if size > 1 else 0):
                numbers, digit = np.divmod(numbers, len(shuffles))
                taken[:, unit] = np.take_along_axis(taken[:, unit], shuffles[digit], axis=1)
            result[:, pool.samples] = taken
        if self.flipped:
            result += self._width * (numbers[:, None] >> self._units & 1)
        return result

    def _random(self, generator: np.random.Generator, rows: int) -> Ints:
        result = np.empty((rows, self._width), dtype=np.intp)
        keys = generator.random((rows, 2 + self.flipped, self._width))
        for pool in self._pools:
            taken = np.broadcast_to(pool.samples, (rows, *pool.samples.shape))
            if len(pool.runs) > 1:
                taken = pool.samples[keys[:, 0, pool.samples[:, 0]].argsort(axis=1)]
            if pool.samples.shape[1] > 1:
                taken = np.take_along_axis(taken, keys[:, 1, pool.samples].argsort(axis=2), axis=2)
            result[:, pool.samples] = taken
        if self.flipped:
            result += self._width * (keys[:, 2, self._units] < 0.5)
        return result


def rearranged(values: Floats, rows: Ints) -> Floats:
    """Apply relabellings to outcomes x samples, which gives outcomes x samples x relabellings."""
    return np.hstack([values, -values]).take(rows.T, axis=1)


def by_conditions(layout: Layout, units: list[Ints]) -> list[Ints]:
    """Group units by the conditions that they are in. Each group is units by samples."""
    groups = defaultdict(list)
    for samples in units:
        groups[tuple(layout.conditions[samples])].append(samples)
    return [np.array(group) for group in groups.values()]


def _pools(layout: Layout, distinct: bool) -> list[_Pool]:
    alike = defaultdict(list)
    for samples in layout.members:
        alike[tuple(sorted(layout.blocks[samples]))].append(samples)
    pools = []
    for units in alike.values():
        groups = by_conditions(layout, units)
        runs = (1,) * len(units) if distinct and len(groups) > 1 else tuple(map(len, groups))
        pools.append(_Pool(np.concatenate(groups), runs))
    return pools


@lru_cache(maxsize=16)
def _deals(runs: tuple[int, ...]) -> Ints:
    """List every way to deal items into runs of these lengths, ignoring order within a run."""
    total = sum(runs)
    if len(runs) == 1:
        return np.arange(total, dtype=np.int16)[None]
    picks = chain.from_iterable(combinations(range(total), runs[0]))
    first = np.fromiter(picks, dtype=np.int16).reshape(-1, runs[0])
    free = np.ones((len(first), total), dtype=bool)
    np.put_along_axis(free, first, False, axis=1)
    left = np.nonzero(free)[1].astype(np.int16).reshape(len(first), -1)
    rest = _deals(runs[1:])
    return np.hstack([first.repeat(len(rest), axis=0), left[:, rest].reshape(-1, left.shape[1])])
