"""Power of each test against a shift of state and a change of velocity."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats

import sccs
from validation.calibration.common import ALPHA, DESIGN, SIMULATED, rate
from validation.calibration.pancreas import FURCATION, Pancreas

#: Builds the scorer of one experiment from its effect, size and seed, for any further arguments.
Experiment = Callable[[str, float, int], Callable[..., Any]]


def simulated(effect: str, size: float, seed: int) -> Callable[..., Any]:
    """Simulate one experiment of 2,000 cells."""
    adata = sccs.datasets.simulate(2000, effect=effect, effect_size=size, random_state=seed)
    return partial(sccs.PairScorer, adata, **SIMULATED, **DESIGN)


def _pvalue(scorer: Any, metric: str, fate: str, **settings: Any) -> float:
    table = scorer.compare_conditions(metric, fate, n_bootstrap=0, progress=False, **settings)
    return table["pvalue"].item()


def _pooled(scorer: Any, fate: str) -> dict[str, float]:
    cells = scorer.cell_table("CFA", fate).dropna()
    groups = [group.iloc[:, -1] for _, group in cells.groupby("condition", observed=True)]
    return {
        "pooled": _pvalue(scorer, "CFA", fate),
        "steering": _pvalue(scorer, "fate_steering", fate),
        "wilcoxon": stats.mannwhitneyu(*groups).pvalue,
    }


def measure(
    experiment: Experiment, fate: str, effect: str, size: float, repeats: int, **options: Any
) -> dict[str, Any]:
    """Return each test's rate of rejection, for the affinity of one fate at 5 v 5.

    The first ``refits`` experiments also get the condition scope's test, with ``n_permutations``.
    """
    found, cut, fewer = [], [], []
    for seed in range(repeats):
        scorer = experiment(effect, size, seed)
        found.append(_pooled(scorer(), fate))
        if seed < options.get("refits", 0):
            settings = {"n_permutations": options.get("n_permutations"), "random_state": seed}
            cut.append(_pvalue(scorer(transition_scope="condition"), "CFA", fate, **settings))
        if options.get("two_passes"):
            with patch("sccs.fate.steering._PASSES", 2):
                fewer.append(_pvalue(scorer(), "fate_steering", fate))
    row = {"effect": effect, "size": size, "experiments": repeats, "refitted": len(cut)}
    tests = {**pd.DataFrame(found), "condition": cut, "steering_two_passes": fewer}
    for name, pvalues in tests.items():
        row |= rate(np.less_equal(pvalues, ALPHA), name) if len(pvalues) else {}
    return row


def _points(states: list[float], velocities: list[float]) -> list[tuple[str, float]]:
    return [("none", 0), *(("state", s) for s in states), *(("velocity", v) for v in velocities)]


def run_simulated(scale: float) -> Iterator[dict[str, Any]]:
    """Measure the curves on simulated experiments of 2,000 cells."""
    for point in _points([0.25, 0.5, 1, 2], [0.25, 0.5, 0.75, 1]):
        yield measure(simulated, "A", *point, round(200 * scale), refits=round(40 * scale))


def run_pancreas(scale: float) -> Iterator[dict[str, Any]]:
    """Measure the curves on the pancreas graph."""
    pancreas = Pancreas()

    def spiked(effect: str, size: float, seed: int) -> Callable[..., Any]:
        adata, transitions = pancreas.spike(effect, size, seed)
        return partial(sccs.PairScorer, adata, **FURCATION, **DESIGN, transition_matrix=transitions)

    options = {"refits": round(20 * scale), "n_permutations": 39, "two_passes": True}
    for point in _points([0.5, 1, 2], [0.5, 1, 2]):
        yield measure(spiked, "Alpha", *point, round(100 * scale), **options)


def run_planning(scale: float) -> Iterator[dict[str, Any]]:
    """Measure the power of one test on normal replicate means, by standardised effect."""
    rng, repeats, effects = np.random.default_rng(0), round(1000 * scale), (1, 1.5, 2, 3)
    for design in ("independent", "paired"):
        for n in (4, 5, 6, 8, 12):
            treated = np.repeat([0, 1], n)
            replicate = np.arange(2 * n) % (n if design == "paired" else 2 * n)
            row = {"design": design, "replicates": n, "experiments": repeats}
            for effect in effects:
                # Paired effects are in SDs of the differences within donors.
                noise = rng.normal(size=(2 * n, repeats)) / (
                    np.sqrt(2) if design == "paired" else 1
                )
                means = pd.DataFrame(noise + effect * treated[:, None])
                cells = means.assign(condition=treated, replicate=replicate)
                table = sccs.stats.compare(
                    cells.loc[cells.index.repeat(5)], means.columns, "condition", "replicate",
                    design, n_permutations=999, n_bootstrap=0, adjust="none",
                )  # fmt: skip
                row |= rate(table["pvalue"] <= ALPHA, f"effect_{effect:g}")
            yield row
