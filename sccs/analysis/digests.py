"""Small summaries of results, which a report prints as they are."""

import numpy as np
import pandas as pd

from sccs import metrics
from sccs._typing import Mask
from sccs.analysis.result import ScoreResult
from sccs.analysis.selection import Selection
from sccs.errors import records
from sccs.stats.outcomes import sample_values


def product_metrics(mode: str) -> tuple[str, ...]:
    """Return the names of reach (or strength), specificity and their product in a mode."""
    aliases = ("commitment_strength", "directional_specificity", "specific_commitment")
    return tuple(metrics.resolve(alias, mode).name for alias in aliases)


def describe_cells(result: ScoreResult, selection: Selection, rows: Mask) -> pd.DataFrame:
    """Return each outcome's mean, and the spread of the cells where they have their own value."""
    values, outcomes = selection.values(result.values, rows), selection.outcomes
    cells = pd.DataFrame(values[:, [outcome.column for outcome in outcomes]])
    spread = {
        "sd": cells.std(),
        "lower_quartile": cells.quantile(0.25),
        "median": cells.median(),
        "upper_quartile": cells.quantile(0.75),
    }
    per_cell = np.array([outcome.per_cell for outcome in outcomes])
    table = pd.DataFrame(
        {
            "metric": [outcome.metric for outcome in outcomes],
            "fate": [outcome.fate for outcome in outcomes],
            "n_cells": cells.count(),
            "n_undefined": len(cells) - cells.count(),
            "mean": sample_values(values, np.zeros(len(values), int), 1, outcomes, 1)[0],
            **{name: column.where(per_cell) for name, column in spread.items()},
        }
    )
    table.attrs["cautions"] = records([*result.cautions, *selection.cautions])
    return table


def count_cells(result: ScoreResult, rows: Mask) -> pd.DataFrame:
    """Return one row with the size of the graph, and the analysed cells by status."""
    problem = result.problem
    counts = {
        "n_graph": len(problem.cells),
        "n_edges": problem.transitions.matrix.nnz,
        "n_scored": len(rows),
        "n_analysed": rows.sum(),
    }
    for status, count in result.status[rows].value_counts(sort=False).items():
        counts[f"n_{status}"] = count
    return pd.DataFrame([counts | {"committed_fraction": counts["n_committed"] / rows.sum()}])


def count_samples(replicates: pd.DataFrame) -> pd.DataFrame:
    """Return each sample's cells, and the number of outcomes that it is left out of."""
    return (
        replicates.assign(left_out=~replicates["included"])
        .groupby(["condition", "replicate"], sort=False, as_index=False)
        .agg(
            block=("block", "first"),
            n_cells=("n_cells", "max"),
            fewest_defined=("n_defined", "min"),
            n_outcomes=("left_out", "size"),
            n_left_out=("left_out", "sum"),
        )
    )


def count_conditions(conditions: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """Add to each condition's counts its replicates that were tested, and their cells."""
    tested = samples[samples["n_left_out"] < samples["n_outcomes"]].groupby("condition")["n_cells"]
    counts = tested.agg(
        n_replicates="size", n_tested_cells="sum", fewest_cells="min", most_cells="max"
    )
    return conditions.join(counts, on="condition")


def adjusted_floor(table: pd.DataFrame) -> float:
    """Return a value below which no adjusted p-value of a table of tests could have fallen."""
    tested = table[table["pvalue"].notna()]
    factor, method = 1, table["adjustment"].iloc[0]
    if method == "holm":
        factor = len(tested)
    elif method == "max-t" and "condition_a" in table:
        # Tests that share no relabellings are combined by Holm's rule. Refitted pairs share none.
        sets = tested.groupby(["condition_a", "condition_b"])["excluded_replicates"].nunique()
        factor = sets.sum() if "relabelled_effect_lower" in table else sets.max()
    return min(float(tested["min_pvalue"].min() * factor), 1.0)
