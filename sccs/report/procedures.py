"""What was done to make a table, read from the table itself. Legends and Methods share it."""

from collections.abc import Iterable

import pandas as pd

from sccs._significance import ALPHA, pvalue
from sccs.analysis.digests import adjusted_floor
from sccs.report.wording import Words, capital, count, grouped, series, span

GRAPHS = {
    "pooled": "the pooled graph",
    "condition": "the graph cut by condition",
    "replicate": "the graph cut by replicate",
}
ADJUSTMENTS = {
    "max-t": "the step-down max-T method of Westfall and Young",
    "holm": "Holm's method",
    "bh": "the method of Benjamini and Hochberg",
}
_STATISTICS = {
    "Welch t": "Welch's t statistic",
    "paired t": "the paired t statistic",
    "robust t": "a t statistic with a bias-reduced sandwich (CR2) variance",
    "ANOVA-type F": "an ANOVA-type F statistic",
}


def test(table: pd.DataFrame) -> str:
    """Name a table's test, with its sidedness and statistic."""
    tested = table[table["pvalue"].notna()]
    names = tested["statistic_name"]
    statistics = series(map(_STATISTICS.get, names.str.removeprefix("normalised ").unique()), "or")
    if names.str.startswith("normalised").any():
        statistics += ", normalised by its degrees of freedom where group sizes were very unequal"
    sides = "" if "n_conditions" in table else "two-sided "
    scheme = "Freedman–Lane " * bool(tested["test"].str.startswith("Freedman").any())
    return f"{sides}{scheme}permutation test of {statistics}"


def relabellings(table: pd.DataFrame) -> str:
    """Say how many relabellings of the replicates a table's p-values rest on."""
    counts = table[table["pvalue"].notna()].groupby("permutation_method")["n_permutations"]
    texts = {"exact": "all {} relabellings", "monte_carlo": "{} random relabellings"}
    return series((texts[method].format(span(sizes)) for method, sizes in counts), "or")


def family(table: pd.DataFrame) -> str:
    """Name the tests over which a table's p-values are adjusted."""
    tests = table["pvalue"].notna().sum()
    return f"the {count(tests, 'test')}" if tests > 1 else "a single test"


def test_legend(table: pd.DataFrame) -> str:
    """Describe a table's p-values."""
    method = ADJUSTMENTS.get(table["adjustment"].iloc[0])
    adjusted = "The p-values are not adjusted for multiple testing."
    if method:
        adjusted = f"The p-values are adjusted over {family(table)} of this table by {method}."
    bold = f" Bold marks those of at most {ALPHA}." * bool(table["pvalue_adj"].le(ALPHA).any())
    return f"{capital(test(table))}, with {relabellings(table)} of the replicates. {adjusted}{bold}"


def interval(table: pd.DataFrame) -> str:
    """Name a table's intervals."""
    row = table.iloc[0]
    kind = (
        "rescaled to the width of the replicate-level t interval or wider"
        if row["interval_method"] == "rescaled"
        else "percentile method, which covers less often than stated when replicates are few"
    )
    draws = count(row["n_bootstrap"], "draw")
    return f"a hierarchical bootstrap of replicates and then cells ({draws}; {kind})"


def interval_legend(table: pd.DataFrame) -> str:
    """Describe a table's intervals."""
    return f"CI, confidence interval from {interval(table)}, not adjusted for multiple testing."


def adjusted_for(words: Words) -> list[str]:
    """Return the columns that the model of the replicates holds beside the condition."""
    parameters = words.parameters
    return [*filter(None, [parameters["block_obs_key"]]), *parameters["covariates"]]


def modelled(words: Words, table: pd.DataFrame) -> list[str]:
    """Return what makes a table's estimates differ from those of plain means."""
    return adjusted_for(words) + ["the pairing"] * bool(table["design"].eq("partly paired").any())


def effect_legend(words: Words, table: pd.DataFrame, direction: str) -> str:
    """Say what a difference is, as it need not be that of the printed means."""
    terms = modelled(words, table)
    ending = f", adjusted for {series(terms)}" if terms else ""
    return f"The difference is {direction}{ending}."


def weights_legend(table: pd.DataFrame) -> str:
    """Give the weights of the contrasts."""
    weights = (
        f"{name}: " + ", ".join(f"{c} {f'{w:+.4g}'.replace('-', '−')}" for c, w in own.items())
        for name, own in table.attrs["weights"].items()
    )
    return f"An estimate is a weighted sum of the conditions' means ({'; '.join(weights)})."


def grid(words: Words) -> str:
    """Describe the sensitivity grid."""
    table = words.found.tables["sensitivity"]
    horizons, quantiles = (
        series(f"{value:g}" for value in table[name].unique())
        for name in ("effective_horizon", "anchor_quantile")
    )
    return (
        f"The analysis was repeated at every combination of the horizons {horizons} and the anchor "
        f"quantiles {quantiles}."
    )


def out_of_reach(table: pd.DataFrame) -> str:
    """Say which of a table's tests could not have been significant, whatever the data."""
    tested = table[table["pvalue"].notna()]
    blocked, floor = tested[tested["min_pvalue"] > ALPHA], adjusted_floor(table)
    several = "condition_a" in table and len(list(grouped(table))) > 1
    cannot = f"this design cannot reach p ≤ {ALPHA}{' between pairs of conditions' * several}"
    least = span(blocked["min_pvalue"], pvalue) if len(blocked) else ""
    smallest = f"the smallest p-value that the test can give is {least}"
    if len(blocked) and len(blocked) == len(tested):
        text = f"{capital(cannot)}: {smallest}"
    elif floor > ALPHA:
        bound = f"no adjusted p-value can be below {pvalue(floor)}"
        text = f"After adjustment over {family(table)}, {cannot}: {bound}"
    elif len(blocked):
        text = f"For {len(blocked)} of the {len(tested)} tests, {cannot}: {smallest}"
    else:
        return ""
    return f"{text}, however large the effect."


def places(settings: Iterable[tuple[str, str]]) -> str:
    """Name some points (horizon, quantile) of the grid, each quantile once."""
    horizons: dict[str, list[str]] = {}
    for horizon, quantile in settings:
        horizons.setdefault(quantile, []).append(horizon)
    return "; ".join(f"quantile {q} with horizon {', '.join(h)}" for q, h in horizons.items())
