"""One graph and one furcation, scored under any settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sccs import limits, metrics
from sccs._arguments import choice, number, whole
from sccs._kernels.rows import Walk, cut
from sccs._threads import lazy
from sccs._typing import Floats, Ints, Mask
from sccs.errors import Caution
from sccs.fate.affinity import future_metrics
from sccs.fate.anchors import choose_anchors
from sccs.fate.flux import SCALES, rescale, step_among
from sccs.fate.furcation import Furcation
from sccs.fate.propagation import Solution, propagate
from sccs.fate.star import star_metrics
from sccs.fate.system import System


@dataclass
class Parameters:
    """The settings of a fit, checked."""

    scoring_mode: str
    effective_horizon: float
    anchor_quantile: float
    min_anchor_cells: int
    min_reach: float
    progression_scale: str
    solver: str
    aligned_probability: float
    reach_threshold: float
    specificity_threshold: float

    def __post_init__(self) -> None:
        choice(self.scoring_mode, "scoring_mode", metrics.MODES)
        choice(self.progression_scale, "progression_scale", SCALES)
        choice(self.solver, "solver", ("auto", "direct", "iterative"))
        horizon = number(self.effective_horizon, "effective_horizon", 1, limits.MAX_HORIZON)
        self.effective_horizon = int(horizon) if horizon.is_integer() else horizon
        self.min_anchor_cells = whole(
            self.min_anchor_cells, "min_anchor_cells", 1, limits.MAX_CELLS
        )
        self.min_reach = number(self.min_reach, "min_reach", limits.MIN_REACH, 0.99)
        self.aligned_probability = number(
            self.aligned_probability, "aligned_probability", 0, 1, exclusive=True
        )
        for name in ("anchor_quantile", "reach_threshold", "specificity_threshold"):
            setattr(self, name, number(getattr(self, name), name, 0, 1))


@dataclass(frozen=True)
class Fit:
    """Metrics of the selected cells by name. Instantaneous mode has no anchors or solution."""

    values: dict[str, Floats]
    anchors: Ints | None = None
    solution: Solution | None = None
    cautions: list[Caution] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    """Holds what does not depend on the settings, so that further fits are cheap."""

    walk: Walk
    furcation: Furcation
    ordering: Floats
    competing: Mapping[str, Mask]
    #: The group of each cell, if no edge joins two groups.
    group: Ints | None = None

    def __reduce__(self) -> tuple:
        # Packing the graph again is quicker than sending the packed copy to a worker.
        return Model, (self.walk, self.furcation, self.ordering, self.competing, self.group)

    @lazy
    def step(self) -> tuple[Floats, Floats]:
        """Every cell's coverage and its flux on the ordering's own scale."""
        return step_among(self.walk, self.furcation.selected, self.ordering)

    @lazy
    def system(self) -> System:
        """The packed graph."""
        # Where a cell steps to is a less noisy guide to the sweep order than where it is.
        coverage, flux = self.step
        lateness = self.ordering + np.where(coverage > 0.5, flux, 0)
        if self.group is not None:
            # Sweeping one group after another keeps neighbours close, and threads apart.
            lateness += self.group * (1 + np.nanmax(lateness) - np.nanmin(lateness))
        return System.build(self.walk, np.where(np.isnan(lateness), -np.inf, lateness))

    def within(self, group: Ints) -> "Model":
        """Return the model on the edges that stay within a group of cells."""
        return replace(self, walk=cut(self.walk, group), group=group)

    def anchors(self, parameters: Parameters) -> tuple[Ints, list[Caution]]:
        """Return each cell's outcome, or -1."""
        rule = parameters.anchor_quantile, parameters.min_anchor_cells
        return choose_anchors(self.furcation, self.ordering, self.competing, *rule)

    def solve(self, parameters: Parameters, anchors: Ints, wanted: Mask) -> Solution:
        """Return the outcome probabilities of the wanted cells."""
        k = len(self.furcation.fates)
        return propagate(
            self.system,
            anchors,
            wanted,
            n_outcomes=k + len(self.competing),
            n_fates=k,
            horizon=parameters.effective_horizon,
            min_reach=parameters.min_reach,
            solver=parameters.solver,
        )

    def fit(self, parameters: Parameters, anchors: Ints | None = None) -> Fit:
        """Score the selected cells. ``anchors`` spares choosing the same ones again."""
        furcation, selected = self.furcation, self.furcation.selected
        if parameters.scoring_mode == metrics.INSTANTANEOUS:
            aligned = parameters.aligned_probability
            return Fit(star_metrics(self.walk, furcation, self.ordering, aligned))
        anchors, cautions = self.anchors(parameters) if anchors is None else (anchors, [])
        solution = self.solve(parameters, anchors, selected)
        values = future_metrics(solution.probabilities, len(furcation.fates), parameters.min_reach)
        coverage, flux = self.step
        if parameters.progression_scale != "none":
            scaled = rescale(self.ordering, selected, parameters.progression_scale)
            flux = step_among(self.walk, selected, scaled)[1]
        coverage, flux = coverage[selected], flux[selected]
        values["transition_coverage"], values["signed_ordering_flux"] = coverage, flux
        values["supported_progression_flux"] = np.where(coverage > 0, coverage * flux, 0)
        return Fit(values, anchors, solution, cautions)
