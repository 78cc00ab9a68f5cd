"""Simulated experiments in which the tested hypothesis is true."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

import sccs
from validation.calibration.common import DESIGN, SIMULATED

_SMALL = {"n_cells": 600, "n_neighbors": 20, "effect": "none"}
_PAIR = ["control", "treated"]
_CELLS = ["WT", "WT+drug", "KO", "KO+drug"]
_INTERACTION = {"weights": sccs.stats.interaction(*_CELLS)}
_PAIRED = {"design": "paired"}
_CUT = {"transition_scope": "condition"}
# Older animals are commoner among the treated, and age shifts the cells' states.
_AGES = np.array([1, 2, 3, 4, 5, 7, 3, 5, 6, 7, 8, 9])


@dataclass(frozen=True)
class Scenario:
    """How to simulate an experiment and test it.

    ``labels`` turns the simulator's condition and replicate codes into columns. ``shifted`` names a
    condition that truly differs; its rows are not counted.
    """

    name: str
    simulation: dict[str, Any]
    scorer: dict[str, Any] = field(default_factory=dict)
    method: str = "compare_posthoc"
    arguments: dict[str, Any] = field(default_factory=dict)
    labels: Callable[[Any, Any], dict[str, Any]] | None = None
    shifted: str | None = None
    in_peer: bool = False

    def simulate(self, seed: int) -> AnnData:
        """Return one experiment."""
        adata = sccs.datasets.simulate(**_SMALL | self.simulation, random_state=seed)
        if self.labels:
            codes = (adata.obs[key].cat.codes.to_numpy() for key in ("condition", "replicate"))
            adata.obs = adata.obs.assign(**self.labels(*codes))
        return adata

    def true_nulls(self, seed: int) -> pd.DataFrame:
        """Run one experiment from graph to table, and return the rows whose null is true."""
        scorer = sccs.MultiScorer(self.simulate(seed), **SIMULATED, **DESIGN, **self.scorer)
        settings = {"n_permutations": 999, "random_state": seed, "progress": False}
        table = getattr(scorer, self.method)(**self.arguments, **settings)
        return table[table["condition_b"] != self.shifted] if self.shifted else table


def _partly_paired(condition: Any, donor: Any) -> dict[str, Any]:
    """Keep four pairs, and one sample of each of the other four donors."""
    kept = (donor < 4) | (donor % 2 == condition)
    return {"condition": np.where(kept, np.take(_PAIR, condition), "unused")}


def _patients(visit: Any, donor: Any) -> dict[str, Any]:
    """Keep both samples of six donors, and one of each of the other six."""
    return {
        "condition": np.take(["before", "after", "healthy", "unused"], visit + 2 * (donor >= 6))
    }


def _batches(group: Any, _: Any) -> dict[str, Any]:
    return {"condition": np.take(_PAIR, group % 2), "batch": group // 2}


def _ages(mouse: Any, _: Any) -> dict[str, Any]:
    return {"condition": np.take(_PAIR, mouse // 6), "age": _AGES[mouse]}


def _genotypes(drug: Any, donor: Any) -> dict[str, Any]:
    return {"condition": np.take(_CELLS, 2 * (donor % 2) + drug)}


def _states(sizes: Any, replicates: Any, names: Any = None) -> dict[str, Any]:
    """Return the simulator's arguments for groups whose states are shifted by ``sizes``."""
    return {
        "conditions": names or [f"group{index}" for index in range(len(sizes))],
        "effect": "state",
        "effect_size": list(sizes),
        "n_replicates": replicates,
    }


_SIX_PAIRS, _EIGHT_PAIRS, _TWELVE_PAIRS = ({"paired": True, "n_replicates": n} for n in (6, 8, 12))
_PATIENTS = _PAIRED | {"condition_order": ["healthy", "before", "after"]}
_UNEQUAL = {"n_replicates": [3, 8], "n_cells": 2200}

SCENARIOS = (
    Scenario("independent, 5 v 5", {}, in_peer=True),
    Scenario("paired, 8 pairs", _EIGHT_PAIRS, _PAIRED),
    Scenario(
        "partly paired, 4 pairs + 2 v 2", _EIGHT_PAIRS, _PAIRED | {"condition_order": _PAIR},
        labels=_partly_paired,
    ),
    Scenario(
        "two batches that differ, 4 v 2 and 2 v 4", _states([0, 0, 1.5, 1.5], [4, 2, 2, 4]),
        {"block_obs_key": "batch"}, labels=_batches,
    ),
    Scenario(
        "covariate tied to condition, 6 v 6", _states(0.2 * (_AGES - 5), 1), {"covariates": "age"},
        labels=_ages,
    ),
    Scenario("steering, 5 v 5", {}, arguments={"metric": "fate_steering"}),
    Scenario("condition scope, 5 v 5", {}, _CUT, in_peer=True),
    Scenario("condition scope, 6 pairs", _SIX_PAIRS, _PAIRED | _CUT),
    Scenario(
        "replicate scope, 5 v 5", {"n_neighbors": 100},
        {"transition_scope": "replicate", "anchor_quantile": 0.5}, in_peer=True,
    ),
    Scenario("omnibus, 3 x 4", _states([0, 0, 0], 4), method="compare_omnibus", in_peer=True),
    Scenario(
        "omnibus, 5 donors in 3 conditions", _states([0, 0, 0], 5) | {"paired": True}, _PAIRED,
        "compare_omnibus",
    ),
    Scenario(
        "omnibus, 6 controls beside 6 paired patients", _TWELVE_PAIRS, _PATIENTS, "compare_omnibus",
        labels=_patients,
    ),
    Scenario(
        "all pairs, 6 controls beside 6 paired patients", _TWELVE_PAIRS, _PATIENTS, labels=_patients
    ),
    Scenario("all pairs, 3 x 5", _states([0, 0, 0], 5)),
    Scenario("all pairs, 4 x 5, one group differs", _states([0, 0, 0, 2], 5), shifted="group3"),
    Scenario(
        "trend, 4 x 4, middle doses differ", _states([0, 1.5, 1.5, 0], 4), {}, "compare_contrast",
        {"weights": sccs.stats.trend({f"group{dose}": dose for dose in range(4)})},
    ),
    Scenario(
        "interaction with a main effect, 4 x 4", _states([0, 0, 1.5, 1.5], 4, _CELLS), {},
        "compare_contrast", _INTERACTION, in_peer=True,
    ),
    Scenario(
        "interaction with a main effect, 5 donors in all 4",
        _states([0, 0, 1.5, 1.5], 5, _CELLS) | {"paired": True}, _PAIRED, "compare_contrast",
        _INTERACTION,
    ),
    Scenario(
        "interaction with a main effect, drug within 4 + 4 donors",
        _states([0, 1.5], 8) | {"paired": True}, _PAIRED, "compare_contrast", _INTERACTION,
        _genotypes,
    ),
    Scenario("3 v 8, equal SD", _UNEQUAL | {"replicate_sd": 0.3}),
    Scenario(
        "5 v 10, threefold SD in the 5",
        {"n_replicates": [5, 10], "n_cells": 3000, "replicate_sd": [0.9, 0.3]},
    ),
    Scenario("3 v 8, threefold SD in the 3", _UNEQUAL | {"replicate_sd": [0.9, 0.3]}, in_peer=True),
    Scenario("3 v 8, threefold SD in the 8", _UNEQUAL | {"replicate_sd": [0.3, 0.9]}),
)  # fmt: skip
