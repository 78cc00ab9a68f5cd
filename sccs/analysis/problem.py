"""An AnnData and a scorer's arguments, checked and reduced to arrays."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sccs import limits, metrics
from sccs._arguments import number, several
from sccs._labels import Labels, column, label_text
from sccs._ordering import ordering_name, read_ordering
from sccs._typing import Floats, Mask
from sccs.errors import Caution, GraphCaution, InputError, listing
from sccs.fate.furcation import Furcation
from sccs.fate.model import Model, Parameters
from sccs.graph.transitions import Transitions, find_transitions

#: Real graphs have a coherence above 0.6, and shuffled ones about 0.
MIN_COHERENCE = 0.2


@dataclass(frozen=True)
class Problem:
    """Everything that scoring needs. It no longer reads the AnnData."""

    cells: pd.Index
    transitions: Transitions
    model: Model
    parameters: Parameters
    obs_key: str
    ordering_name: str
    inverted: bool
    cautions: tuple[Caution, ...]
    coherence: float
    #: Within what the model's edges were kept.
    scope: str = "pooled"

    @classmethod
    def build(
        cls,
        adata: Any,
        parameters: Parameters,
        *,
        root: Any,
        branches: Any,
        obs_key: str,
        ordering: Any,
        transition_matrix: Any,
        vkey: str | None,
        competing_outcomes: Mapping[Any, Any] | None,
        invert_ordering: bool,
        allow_late_root: bool,
    ) -> "Problem":
        """Check every input, cheapest first."""
        if not hasattr(adata, "obsp"):
            raise InputError(f"`adata` must be an AnnData; found {type(adata).__name__}.")
        flags = {"invert_ordering": invert_ordering, "allow_late_root": allow_late_root}
        for argument, flag in flags.items():
            if flag not in (True, False, None):
                raise InputError(f"`{argument}` must be True or False; found {flag!r}.")
        obs = adata.obs
        labels = Labels.read(column(obs, obs_key, "obs_key"), "obs_key")
        furcation = Furcation.build(labels, root, branches)
        _check_parameters(parameters, len(obs), len(furcation.fates))
        values = read_ordering(ordering, obs, invert=invert_ordering)
        cautions = furcation.check_ordering(values, allow_late_root=allow_late_root)
        competing = _competing(competing_outcomes, furcation, obs.index, parameters)
        transitions = find_transitions(adata, transition_matrix, vkey)
        cautions += transitions.cautions
        coherence = furcation.coherence(transitions.walk)
        if coherence < MIN_COHERENCE:
            if " uns[" in transitions.source:
                raise InputError(unrelated_graph(coherence))
            cautions.append(GraphCaution(unrelated_graph(coherence)))
        name = ordering_name(ordering, len(obs))
        model = Model(transitions.walk, furcation, values, competing)
        return cls(
            obs.index, transitions, model, parameters, obs_key, name, bool(invert_ordering),
            tuple(cautions), coherence,
        )  # fmt: skip

    @property
    def furcation(self) -> Furcation:
        """The root and the fates."""
        return self.model.furcation

    @property
    def given_ordering(self) -> Floats:
        """The ordering in the user's own direction."""
        return -self.model.ordering if self.inverted else self.model.ordering

    @cached_property
    def selected_cells(self) -> pd.Index:
        """The names of the cells that have scores."""
        return self.cells[self.furcation.selected]

    def describe(self) -> dict[str, Any]:
        """Return the settings as plain data."""
        return {
            "obs_key": self.obs_key,
            "root": list(self.furcation.root_labels),
            "branches": {fate: list(group) for fate, group in self.furcation.branches.items()},
            "competing_outcomes": list(self.model.competing),
            "ordering": self.ordering_name,
            "invert_ordering": self.inverted,
            "graph": self.transitions.source,
            "graph_from_ordering": self.transitions.from_ordering,
            "transition_scope": self.scope,
            **asdict(self.parameters),
        }

    def population(self, population: Any, window: Any = None) -> Mask:
        """Mark, among all cells, those of a population that lie in a window of the ordering."""
        furcation = self.furcation
        if isinstance(population, str) and population in ("root", "all", "selected"):
            mask = furcation.root if population == "root" else furcation.selected
        else:
            mask = furcation.find(population, self.cells, "population")
        if len(outside := furcation.labels.codes[mask & ~furcation.selected]):
            names = [*furcation.labels.names, "no label"]
            raise InputError(
                f"`population` has {len(outside):,} cells outside the root and the fates "
                f"({listing(names[code] for code in np.unique(outside))}), which have no scores. "
                "Leave them out, or add their labels to `root`."
            )
        if window is not None:
            ends = [number(end, "ordering_window", -np.inf, np.inf) for end in several(window)]
            if len(ends) != 2:
                raise InputError(f"`ordering_window` must be (low, high); found {window!r}.")
            values = self.given_ordering
            mask = mask & (values >= ends[0]) & (values <= ends[1])
        if not mask.any():
            within = "" if window is None else f" within `ordering_window` {tuple(ends)}"
            raise InputError(f"`population` has no cells{within}.")
        return mask


def unrelated_graph(coherence: float) -> str:
    """Say that a graph does not belong to these cells."""
    return (
        "The transition graph links cells of different labels about as often as chance would "
        f"(coherence {coherence:.2f}, where 1 is never). Its rows are probably in another order "
        "than the cells. Build it again, or give it with cell names."
    )


def _check_parameters(parameters: Parameters, n_cells: int, n_fates: int) -> None:
    if parameters.solver == "direct" and n_cells > limits.MAX_DENSE_CELLS:
        raise InputError(
            f"`solver` 'direct' is limited to {limits.MAX_DENSE_CELLS:,} cells; found "
            f"{n_cells:,}. Use 'auto', which is as accurate."
        )
    number(parameters.aligned_probability, "aligned_probability", 1 / n_fates, 1, exclusive=True)


def _competing(
    given: Mapping[Any, Any] | None, furcation: Furcation, cells: pd.Index, parameters: Parameters
) -> dict[str, Mask]:
    if not isinstance(given, Mapping):
        given = {label: [label] for label in several(given)}
    if not given:
        return {}
    if parameters.scoring_mode != metrics.FUTURE_FATE:
        raise InputError("`competing_outcomes` needs `scoring_mode` 'future_fate'.")
    names = [*furcation.fates, *map(label_text, given)]
    if len(set(names)) < len(names) or len(names) > limits.MAX_OUTCOMES:
        raise InputError(
            f"`competing_outcomes` and `branches` must have at most {limits.MAX_OUTCOMES} names in "
            f"all, each used once; found {listing(names)}."
        )
    masks = {
        label_text(name): furcation.find(members, cells, "competing_outcomes")
        for name, members in given.items()
    }
    if empty := [name for name, mask in masks.items() if not mask.any()]:
        raise InputError(f"`competing_outcomes` has no cells for {listing(empty)}.")
    free = furcation.root & ~np.any(list(masks.values()), axis=0)
    left = {furcation.labels.names[code] for code in np.unique(furcation.labels.codes[free])}
    if taken := [label for label in furcation.root_labels if label not in left]:
        raise InputError(
            f"All cells of {listing(taken)} are in both `root` and `competing_outcomes`. Give "
            "each label one role."
        )
    return masks
