"""What normalising the statistic gains and costs, beside SciPy's permutation test of Welch's t."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import sccs
from validation.calibration.common import ALPHA, rate


def _welch(a: Any, b: Any, axis: int) -> Any:
    return np.abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic)


def run(scale: float) -> Iterator[dict[str, Any]]:
    """Measure rejections in 4,000 experiments with normal replicate means."""
    rng, repeats = np.random.default_rng(0), round(4000 * scale)
    for (few, many), (sd, effect) in product([(3, 8), (4, 8)], [(3, 0), (1, 2)]):
        small, large = rng.normal(effect, sd, (few, repeats)), rng.normal(size=(many, repeats))
        means, replicate = pd.DataFrame(np.vstack([small, large])), np.arange(few + many)
        cells = means.assign(condition=replicate < few, replicate=replicate)
        ours = sccs.stats.compare(
            cells.loc[cells.index.repeat(5)], means.columns, "condition", "replicate",
            n_bootstrap=0, adjust="none",
        )  # fmt: skip
        plain = stats.permutation_test((small, large), _welch, alternative="greater")
        row = {"design": f"{few} v {many}", "sd": sd, "effect": effect, "experiments": repeats}
        yield row | rate(ours["pvalue"] <= ALPHA, "sccs") | rate(plain.pvalue <= ALPHA, "welch")
