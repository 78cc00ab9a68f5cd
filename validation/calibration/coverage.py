"""Coverage and width of 95% intervals, on scores whose true difference is known."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import sccs
from validation.calibration.common import rate

_CELLS, _EFFECT = 25, 0.7
#: Independent experiments are analysed together, as the columns of one table.
_TOGETHER = 100


def _offsets(rng: np.random.Generator, shape: str, size: tuple[int, ...]) -> Any:
    """Draw with mean 0 and SD 1. The skewed shape is exponential."""
    return rng.normal(size=size) if shape == "normal" else rng.exponential(size=size) - 1


def _experiments(design: str, n: int, ratio: float, shape: str, seed: int) -> pd.DataFrame:
    """Return cells whose replicate means have a standard error of 1, and an SD of ``ratio``."""
    rng = np.random.default_rng([seed, n, int(ratio)])
    treated, donor = np.repeat([0, 1], n), np.arange(2 * n)
    means = ratio * _offsets(rng, shape, (2 * n, _TOGETHER)) + _EFFECT * treated[:, None]
    if design != "independent":
        donor = np.tile(np.arange(n), 2)
        if design == "partly paired":
            donor[-(n // 3) :] += n
        means += 2 * ratio * rng.normal(size=(2 * n, _TOGETHER))[donor]
        if shape == "skewed":
            # Skew that both conditions share cancels in a difference, so put it in the response.
            means[:n] = means[n:] - _EFFECT - ratio * _offsets(rng, shape, (n, _TOGETHER))
    scores = means.repeat(_CELLS, axis=0)
    cells = pd.DataFrame(scores + np.sqrt(_CELLS) * rng.normal(size=scores.shape))
    return cells.assign(condition=treated.repeat(_CELLS), replicate=donor.repeat(_CELLS))


def _t_interval(cells: pd.DataFrame, design: str) -> Any:
    """Return SciPy's interval. For a partly paired design it can use only the complete pairs."""
    means = cells.groupby(["condition", "replicate"]).mean()
    a, b = means.loc[0], means.loc[1]
    if design == "independent":
        return stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    return stats.ttest_rel(*b.align(a, join="inner", axis=0)).confidence_interval()


def measure(design: str, n: int, ratio: float, shape: str, repeats: int) -> dict[str, Any]:
    """Return each method's coverage, and its median width over the t interval's."""
    ends: dict[str, list[Any]] = {"t": [], "rescaled": [], "percentile": []}
    for seed in range(max(repeats // _TOGETHER, 1)):
        cells = _experiments(design, n, ratio, shape, seed)
        ends["t"].append(np.array(_t_interval(cells, design)))
        for interval in ("rescaled", "percentile"):
            table = sccs.stats.compare(
                cells, range(_TOGETHER), "condition", "replicate", design.removeprefix("partly "),
                interval=interval, random_state=seed, adjust="none",
            )  # fmt: skip
            ends[interval].append(table[["ci_lower", "ci_upper"]].to_numpy().T)
    joined = {method: np.hstack(parts) for method, parts in ends.items()}
    widths = {method: np.median(high - low) for method, (low, high) in joined.items()}
    row = {"shape": shape, "design": design, "replicates": n, "sd_ratio": ratio}
    for method, (low, high) in joined.items():
        row |= {"experiments": len(low)} | rate((low <= _EFFECT) & (high >= _EFFECT), method)
    return row | {f"{m}_width": widths[m] / widths["t"] for m in ("rescaled", "percentile")}


def run(scale: float) -> Iterator[dict[str, Any]]:
    """Measure every setting on 2,000 experiments."""
    sizes, ratios = (3, 4, 5, 8), (0, 1, 5, 30)
    settings = [
        *product(("independent", "paired", "partly paired"), sizes, ratios, ["normal"]),
        *product(("independent", "paired"), sizes, [5], ["skewed"]),
    ]
    for setting in settings:
        yield measure(*setting, round(2000 * scale))
