"""The figures that describe the cells, and their legends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from sccs import plot
from sccs.analysis.digests import product_metrics
from sccs.analysis.experiment import Experiment
from sccs.plot._scatter import MAX_POINTS
from sccs.report.plans import MOST_CONDITIONS, Plan, fits, sizes
from sccs.report.wording import Words, count

_MOST_FATES = 24
_DOMINANT = "Colour is the fate with the highest affinity."


def plan_cell_figures(
    words: Words, adata: Any, basis: str | None, embedded: bool
) -> Iterator[Plan]:
    """Yield the figures, split by condition where the conditions fit side by side."""
    experiment, fates = words.found.experiment, len(words.found.result.fates)
    if not fits(words, "star", fates, _MOST_FATES, "fate"):
        return
    labels = [None, None]
    if experiment and len(experiment.design.conditions) <= MOST_CONDITIONS:
        labels = [_labels(words, experiment, name) for name in ("condition", "replicate")]
    cells = _Cells(words, adata, experiment.tested if experiment else "root", *labels)
    plans = [
        cells.star(),
        *([cells.embedding(basis)] if embedded else []),
        cells.reach(),
        cells.composition(),
        cells.ordering(),
        *([] if words.future else [cells.rose()]),
    ]
    # A long legend of fates needs the whole page to stand in columns.
    yield from (replace(plan, width=plot.DOUBLE_COLUMN if fates > 5 else None) for plan in plans)


def _labels(words: Words, experiment: Experiment, name: str) -> pd.Series:
    """Return each cell's condition or replicate as it was analysed, named after its column."""
    samples = experiment.design.samples[name]
    labels = pd.Categorical(samples, samples.unique(), ordered=True)
    per_cell = labels.take(experiment.design.cell_sample, allow_fill=True)
    return pd.Series(per_cell, name=words.parameters[f"{name}_obs_key"])


@dataclass(frozen=True)
class _Cells:
    words: Words
    adata: Any
    population: Any
    condition: Any
    replicate: Any

    def _plan(self, name: str, title: str, legend: str, draw: Any, **options: Any) -> Plan:
        each = ", in each condition" * (self.condition is not None)
        result = self.words.found.result
        if name in ("star", "embedding", "reach") and len(result.cells) > MAX_POINTS:
            legend += " The cells are so many that they are drawn as bins."
        return Plan(
            name, f"{title}{each}.", legend, partial(draw, result, adata=self.adata, **options)
        )

    def star(self) -> Plan:
        legend = (
            "The root is the stem and each fate an arm, with earlier cells to the left. The spread "
            f"across an arm is jitter. {_DOMINANT}"
        )
        title = "The root and the fates"
        return self._plan("star", title, legend, plot.star, split_by=self.condition)

    def embedding(self, basis: str | None) -> Plan:
        legend = f"{_DOMINANT} Other cells are pale. The embedding is only for display."
        title, options = "The cells on an embedding", {"basis": basis, "split_by": self.condition}
        return self._plan("embedding", title, legend, plot.embedding, **options)

    def reach(self) -> Plan:
        words = self.words
        names = product_metrics(words.found.result.scoring_mode)
        reach, specificity, _ = (words.metric(name).label for name in names)
        legend = (
            f"The {words.cells} that have a specificity are shown. Dashed lines are the thresholds "
            f"for calling a cell committed. {_DOMINANT}"
        )
        title = f"{specificity} against {reach.lower()}"
        options = {"split_by": self.condition, "population": self.population}
        return self._plan("reach", title, legend, plot.reach_specificity, **options)

    def composition(self) -> Plan:
        reach = "reach" if self.words.future else "strength"
        legend = (
            f"Left, the {self.words.cells} by status: committed cells meet both thresholds, "
            f"ambiguous ones lack specificity, and unresolved ones lack {reach}. Right, each "
            f"fate's share of their affinities, weighted by {reach}. Numbers of cells are in "
            "brackets. Bars pool cells and are not a test."
        )
        title, options = "Status and fate composition", {"population": self.population}
        return self._plan(
            "composition", title, legend, plot.composition, by=self.condition, **options
        )

    def ordering(self) -> Plan:
        words, request = self.words, self.words.found.request
        options = {"fate": request.fate, "population": self.population}
        points = "Points are means over cells."
        if self.condition is not None and request.settings:
            least, level = words.parameters["min_cells"], request.settings.confidence_level
            options |= {"condition": self.condition, "replicate": self.replicate}
            options |= {"min_cells": least, "confidence_level": level}
            points = (
                f"Points are means of the replicates' means, and bands their pointwise "
                f"{words.level} t intervals, where at least three replicates have "
                f"{count(least, 'cell')} in the bin. {sizes(words)}"
            )
        legend = f"The {words.cells} are in bins of equal size. {points}"
        title = "Affinity along the ordering"
        return self._plan("ordering", title, legend, plot.along_ordering, **options)

    def rose(self) -> Plan:
        legend = f"A petal's area is its share of the {self.words.cells} that have a direction."
        if len(self.words.found.result.fates) > 3:
            legend += " With more than three fates the angle is a projection."
        title = "Directions of the next step"
        options = {"split_by": self.condition, "population": self.population}
        return self._plan("rose", title, f"{legend} {_DOMINANT}", plot.rose, **options)
