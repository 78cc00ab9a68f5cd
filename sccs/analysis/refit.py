"""The condition scope: the graph is cut and solved again for every relabelling."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from sccs._typing import Floats, Ints, Mask
from sccs.analysis.batches import run_fits
from sccs.analysis.selection import Selection
from sccs.fate.model import Model, Parameters
from sccs.stats.outcomes import sample_values


def cell_groups(sample_groups: Ints, cell_sample: Ints) -> Ints:
    """Give each cell its sample's group. Cells of no sample form a group of their own."""
    return np.append(sample_groups, -1).astype(np.int32)[cell_sample]


@dataclass(frozen=True)
class Refitter:
    """Gives the value of every sample and outcome under a labelling. Anchors stay pooled."""

    model: Model
    parameters: Parameters
    anchors: Ints | None
    selection: Selection
    cell_sample: Ints
    tested: Mask
    min_cells: int

    def __call__(self, labelling: Ints) -> Floats:
        """Cut, solve and average."""
        model = self.model.within(cell_groups(labelling, self.cell_sample))
        fit = model.fit(self.parameters, self.anchors)
        rows = self.tested[self.model.furcation.selected]
        values = self.selection.values(fit.values.__getitem__, rows)
        samples, outcomes = self.cell_sample[self.tested], self.selection.outcomes
        return sample_values(values, samples, len(labelling), outcomes, self.min_cells)

    def solve_all(self, labellings: Ints, executor: Executor | None, progress: bool) -> Floats:
        """Return labellings x samples x outcomes, solving each distinct cut once."""
        # A cut depends on which samples are together, so name each group by its first sample.
        cuts = np.empty_like(labellings)
        for code in np.unique(labellings):
            member = labellings == code
            cuts = np.where(member, member.argmax(axis=1, keepdims=True), cuts)
        distinct, which = np.unique(cuts, axis=0, return_inverse=True)
        solved = run_fits(
            self,
            list(distinct),
            edges=len(self.model.walk.data),
            executor=executor,
            progress=progress,
            title="Refitting",
        )
        return np.stack(solved)[which.ravel()]
