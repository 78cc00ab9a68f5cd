"""How numbers and names are written. Tables and prose share it, so they print the same digits."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from sccs import metrics
from sccs._significance import ALPHA, MISSING, pvalue
from sccs.analysis.digests import product_metrics
from sccs.analysis.findings import Findings

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS = 6
#: A number this small is what rounding left of zero.
_NOISE = 1e-14
#: Pairwise tables have one name for the effect and contrasts another.
_EFFECTS = ("effect_b_minus_a", "effect")

Row = dict[str, Any]


def number(value: float, decimals: int = 3) -> str:
    """Round a number, but never to zero, which would hide the sign of an interval's end.

    >>> number(0.12345), number(0.00004), number(1e-9), number(0)
    ('0.123', '0.00004', '10⁻⁹', '0.000')
    """
    if pd.isna(value):
        return MISSING
    size = abs(value) if abs(value) > _NOISE else 0
    text = "∞" if math.isinf(size) else f"{size:,.{decimals}f}"
    if size and not text.strip("0."):
        rounded = f"{size:.0e}"
        places = -int(rounded.partition("e")[2])
        text = f"{size:.{places}f}" if places <= _MOST_DECIMALS else exact(float(rounded))
    return "−" * bool(size and value < 0) + text


def exact(value: float) -> str:
    """Write a setting without rounding it.

    >>> exact(0.25), exact(1e-6)
    ('0.25', '10⁻⁶')
    """
    digits, _, power = f"{value:.12g}".replace("-", "−", value < 0).partition("e")
    if not power:
        return digits
    return f"{digits} × 10{str(int(power)).translate(_RAISED)}".removeprefix("1 × ")


def count(value: float, noun: str = "") -> str:
    """Write a whole number, with its noun in the right number."""
    return f"{int(value):,} {noun}{'s' * bool(noun and value != 1)}".rstrip()


def percent(share: float) -> str:
    """Write a share, without rounding it to none or all."""
    text = f"{share:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < share < 1 else text


def series(items: Iterable[object], word: str = "and") -> str:
    """Join items as "a, b and c"."""
    *first, last = [str(item) for item in items] or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def span(values: Iterable[Any], write: Any = count) -> str:
    """Write the one value that all share, or "least to greatest"."""
    known = [value for value in values if pd.notna(value)] or [0]
    return " to ".join(dict.fromkeys((write(min(known)), write(max(known)))))


def capital(text: str) -> str:
    """Start a sentence. Use it only where the first word is not a user's label."""
    return text[:1].upper() + text[1:]


def rows_of(table: pd.DataFrame) -> list[Row]:
    """Return a table's rows, with the effect under one name and None for a missing fate."""
    rows = pd.DataFrame(table).to_dict("records")
    for row in rows:
        row["fate"] = None if pd.isna(row.get("fate")) else row["fate"]
        row["effect"] = next((row[name] for name in _EFFECTS if name in row), None)
    return rows


def grouped(table: pd.DataFrame) -> Iterator[tuple[str, list[Row]]]:
    """Yield each comparison's name and rows."""
    groups: dict[tuple, list[Row]] = {}
    for row in rows_of(table):
        key = tuple(row[n] for n in ("contrast", "condition_b", "condition_a") if n in row)
        groups.setdefault(key, []).append(row)
    for key, rows in groups.items():
        yield " versus ".join(key), rows


def significant(row: Row) -> bool:
    """Say whether a row meets the report's level."""
    return bool(row["pvalue_adj"] <= ALPHA)


@dataclass
class Words:
    """The vocabulary of one report."""

    found: Findings
    unit: str
    #: "Table 2" or "Figure 1" for the name of each that the report has.
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, Any]:
        """The settings of the scores and of the design."""
        experiment = self.found.experiment
        return self.found.result.parameters | (experiment.description if experiment else {})

    @property
    def future(self) -> bool:
        """Whether the scores come from the discounted walk."""
        return self.found.result.scoring_mode == metrics.FUTURE_FATE

    @property
    def scope(self) -> str:
        """The scope of the primary analysis."""
        return self.found.result.problem.scope

    @property
    def cells(self) -> str:
        """What to call the analysed cells."""
        parameters = self.parameters
        whole = parameters.get("population", "root") == "root"
        return "root cells" if whole and not parameters.get("ordering_window") else "tested cells"

    @property
    def adjusted(self) -> str:
        """What to call the p-value that findings are judged by."""
        settings = self.found.request.settings
        return "unadjusted p" if settings and settings.adjust == "none" else "adjusted p"

    @property
    def level(self) -> str:
        """The confidence level."""
        settings = self.found.request.settings
        return f"{100 * settings.confidence_level:g}%" if settings else ""

    def cite(self, *names: str) -> str:
        """Return " (Table 1, Figure 2)" for those of the items that the report has."""
        labels = [self.labels[name] for name in names if name in self.labels]
        return f" ({', '.join(labels)})" if labels else ""

    def metric(self, name: str) -> metrics.Metric:
        """Return a metric's declaration."""
        return metrics.resolve(name, self.found.result.scoring_mode)

    def noun(self, name: str) -> str:
        """Name a metric in a sentence: by its abbreviation if it has one."""
        declared = self.metric(name)
        return declared.short if declared.short.isupper() else declared.label.lower()

    def outcome(self, row: Row) -> str:
        """Name a metric and its fate in a sentence."""
        return self.noun(row["metric"]) + (f" for {row['fate']}" if row["fate"] else "")

    def outcomes(self, rows: Iterable[Row]) -> str:
        """Name several outcomes, each metric once."""
        fates: dict[str, list[str]] = {}
        for row in rows:
            fates.setdefault(row["metric"], []).extend([row["fate"]] if row["fate"] else [])
        return series(
            self.noun(name) + (f" ({', '.join(own)})" if own else "") for name, own in fates.items()
        )

    def heading(self, row: Row) -> str:
        """Name a metric and its fate in a table."""
        return self.metric(row["metric"]).short + (f", {row['fate']}" if row["fate"] else "")

    def abbreviations(self, names: Iterable[str]) -> str:
        """Spell out the short names of metrics, for a legend."""
        declared = (self.metric(name) for name in dict.fromkeys(names))
        pairs = [f"{m.short}, {m.label.lower()}" for m in declared if m.name != "fate_steering"]
        return "; ".join(pairs) + "." * bool(pairs)

    def beside(self, chosen: list[Row], rows: list[Row]) -> list[Row]:
        """Return the chosen rows, with reach and specificity if their product is among them."""
        together = product_metrics(self.found.result.scoring_mode)
        wanted = together if any(row["metric"] == together[-1] for row in chosen) else ()
        return [row for row in rows if row["metric"] in wanted or any(row is c for c in chosen)]

    @cached_property
    def _decimals(self) -> dict[str, int]:
        """Enough decimals for two digits of each metric's typical SD."""
        tables = self.found.tables
        spreads: dict[str, float] = {}
        for name in ("steering", "comparison", "scores"):
            if name in tables:
                sd = tables[name].filter(regex="^sd").max(axis=1)
                spreads |= sd.groupby(tables[name]["metric"]).median().to_dict()
        return {
            name: min(max(1 - math.floor(math.log10(sd)), 3), _MOST_DECIMALS)
            for name, sd in spreads.items()
            if sd > 0
        }

    def value(self, row: Row, column: str) -> str:
        """Write one of a row's numbers that is in its metric's units."""
        return number(row[column], self._decimals.get(row["metric"], 3))

    def between(self, row: Row, low: str, high: str) -> str:
        """Write a range of a row."""
        if pd.isna(row[low]):
            return MISSING
        return f"{self.value(row, low)} to {self.value(row, high)}"

    def centre(self, row: Row, side: str = "") -> str:
        """Write a mean and its SD."""
        mean, sd = (self.value(row, f"{name}{side}") for name in ("mean", "sd"))
        return mean if MISSING in (mean, sd) else f"{mean} ± {sd}"

    def estimate(self, row: Row, name: str = "difference") -> str:
        """Write an effect with its interval, if it has one."""
        interval = self.between(row, "ci_lower", "ci_upper")
        ending = "" if interval == MISSING else f", {self.level} CI {interval}"
        return f"{name} {self.value(row, 'effect')}{ending}"

    def evidence(self, row: Row) -> str:
        """Write a statistic with its p-values."""
        letter = "F" if str(row["statistic_name"]).endswith("F") else "t"
        text = f"{letter} = {number(row['statistic'], 2)}, p = {pvalue(row['pvalue'])}"
        if row["adjustment"] == "none":
            return text
        return f"{text}, {self.adjusted} = {pvalue(row['pvalue_adj'])}"

    def sample_size(self, rows: list[Row]) -> str:
        """Write the n of a comparison, with its unit."""
        rows = [row for row in rows if pd.notna(row["pvalue"])] or rows
        if "n_replicates" in rows[0]:
            return f"n = {span(row['n_replicates'] for row in rows)} {self.unit}"
        a, b = (span(row[f"n_replicates_{side}"] for row in rows) for side in "ab")
        first = rows[0]
        if {row["design"] for row in rows} == {"paired"}:
            return f"n = {a} {self.unit}, each measured in both conditions"
        paired = ", some of them paired" * any(row["design"] == "partly paired" for row in rows)
        later, earlier = first["condition_b"], first["condition_a"]
        return f"n = {b} {self.unit} in {later} and {a} in {earlier}{paired}"
