"""False positives in simulated experiments, from graph to p-value."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

import sccs
from validation.calibration import peer
from validation.calibration.common import ALPHA, SIMULATED, rate
from validation.calibration.scenarios import SCENARIOS, Scenario


def measure(scenario: Scenario, repeats: int) -> dict[str, Any]:
    """Return how often the first row, and any row after adjustment, is rejected."""
    tables = [scenario.true_nulls(seed) for seed in range(repeats)]
    first = pd.DataFrame([table.iloc[0].to_dict() for table in tables])
    row = {
        "scenario": scenario.name,
        "experiments": repeats,
        **rate(first["pvalue"] <= ALPHA, "false_positives"),
        **rate(((table["pvalue_adj"] <= ALPHA).any() for table in tables), "family_wise"),
        "untested": int(first["pvalue"].isna().sum()),
    }
    if "ci_lower" in first and first["ci_lower"].notna().any():
        row |= rate((first["ci_lower"] <= 0) & (first["ci_upper"] >= 0), "coverage")
    return row


def run(scale: float) -> Iterator[dict[str, Any]]:
    """Measure every scenario on 1,000 experiments."""
    for scenario in SCENARIOS:
        yield measure(scenario, round(1000 * scale))


def run_peer(scale: float) -> Iterator[dict[str, Any]]:
    """Give scCS the first 50 experiments of each scenario that it can analyse."""
    for scenario in (scenario for scenario in SCENARIOS if scenario.in_peer):
        experiments = map(scenario.simulate, range(round(50 * scale)))
        found = peer.compare(
            ((adata, sccs.graph.from_scvelo(adata)) for adata in experiments),
            SIMULATED | scenario.scorer,
            scenario.method,
            scenario.arguments,
        )
        yield {"scenario": scenario.name, **peer.summary(found)}
