"""The printed tables, with their legends."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from sccs._significance import ALPHA, MISSING, pvalue
from sccs.report import procedures
from sccs.report.document import Strong, Table
from sccs.report.wording import (
    Row,
    Words,
    capital,
    count,
    grouped,
    number,
    percent,
    rows_of,
    series,
    significant,
    span,
)

#: A longer table is printed only this far. Its CSV file has every row.
_MOST_ROWS = 400
_POINT = re.compile(r"effective_horizon (\S+) with anchor_quantile ([^;]+)")
#: A column: its header, its alignment, and how to write a row's entry.
Column = tuple[str, str, Callable[[Row], str]]


def build_tables(words: Words) -> dict[str, Table]:
    """Return the tables by name, in the order of the report."""
    makers: dict[str, Callable[[Words, str], Table]] = {
        "conditions": _conditions,
        "scores": _scores,
        "omnibus": _omnibus,
        **dict.fromkeys(("comparison", "contrasts", "steering"), _effects),
        **dict.fromkeys(("pooled_scope", "condition_scope"), _effects),
        "sensitivity_summary": _sensitivity,
        "leave_one_out_summary": _left_out,
        "samples": _samples,
        "anchors": _anchors,
        "checks": _checks,
    }
    tables = words.found.tables
    return {n: _cut(make(words, n)) for n, make in makers.items() if len(tables.get(n, ()))}


def _cut(table: Table) -> Table:
    if len(table.rows) <= _MOST_ROWS:
        return table
    note = f"Only the first rows are printed; tables/{table.name}.csv has them all."
    return replace(table, rows=table.rows[:_MOST_ROWS], legend=f"{note} {table.legend}")


def _table(
    words: Words,
    name: str,
    title: str,
    columns: Sequence[Column],
    *legend: str,
    groups: bool = True,
) -> Table:
    """Lay out a table, with a subheading for each comparison if it has several."""
    source = words.found.tables[name]
    parts = list(grouped(source)) if groups else [("", rows_of(source))]

    def lines() -> Iterator[list[str]]:
        for heading, rows in parts:
            if len(parts) > 1 or "contrast" in source:
                yield [heading]
            yield from ([write(row) for *_, write in columns] for row in rows)

    if "metric" in source:
        legend = (*legend, words.abbreviations(source["metric"]))
    header, align, _ = zip(*columns, strict=True)
    return Table(name, title, header, "".join(align), list(lines()), " ".join(filter(None, legend)))


def _counted(header: str, column: str) -> Column:
    return header, "r", lambda row: MISSING if pd.isna(row[column]) else count(row[column])


def _named(header: str, column: str) -> Column:
    return header, "l", lambda row: MISSING if pd.isna(row[column]) else str(row[column])


def _tests(table: pd.DataFrame, letter: str) -> list[Column]:
    def judged(row: Row) -> str:
        return (Strong if significant(row) else str)(pvalue(row["pvalue_adj"]))

    statistic: Column = (letter, "r", lambda row: number(row["statistic"], 2))
    if table["adjustment"].eq("none").all():
        return [statistic, ("p", "r", judged)]
    return [statistic, ("p", "r", lambda row: pvalue(row["pvalue"])), ("Adjusted p", "r", judged)]


def _conditions(words: Words, name: str) -> Table:
    columns: list[Column] = [
        _named("Condition", "condition"),
        _counted(f"{capital(words.unit)} (n)", "n_replicates"),
        _counted(capital(words.cells), "n_tested_cells"),
        ("Cells in a replicate", "r", lambda r: span([r["fewest_cells"], r["most_cells"]])),
        _counted("Cells without an affinity", "n_undefined"),
    ]
    legend = (
        "A cell without an affinity is left out of the scores that need one, and counts in the "
        "others. Replicates that were left out of every test are not in n."
    )
    return _table(words, name, "The design.", columns, legend)


def _scores(words: Words, name: str) -> Table:
    columns: list[Column] = [
        ("Score", "l", words.heading),
        _counted("Cells", "n_cells"),
        _counted("Undefined", "n_undefined"),
        ("Mean ± SD", "r", words.centre),
        ("Median", "r", lambda row: words.value(row, "median")),
        ("Quartiles", "r", lambda row: words.between(row, "lower_quartile", "upper_quartile")),
    ]
    legend = "The SD and quartiles describe the cells. They are not the uncertainty of the mean."
    return _table(words, name, "Scores of the root cells.", columns, legend)


def _omnibus(words: Words, name: str) -> Table:
    table = words.found.tables[name]
    columns: list[Column] = [
        ("Score", "l", words.heading),
        _counted("n", "n_replicates"),
        _named("Lowest mean", "lowest_condition"),
        _named("Highest mean", "highest_condition"),
        ("Range of means", "r", lambda row: words.value(row, "range_of_means")),
        *_tests(table, "F"),
    ]
    terms = procedures.modelled(words, table)
    adjusted = f"The means are adjusted for {series(terms)}." if terms else ""
    legend = f"n counts {words.unit}.", adjusted, procedures.test_legend(table)
    return _table(words, name, "Tests of any difference among the conditions.", columns, *legend)


def _effects(words: Words, name: str) -> Table:
    table = words.found.tables[name]
    groups, pairs = [heading for heading, _ in grouped(table)], "condition_a" in table
    columns: list[Column] = [("Score", "l", words.heading)]
    if pairs:
        b, a = (
            ("First", "Second")
            if len(groups) > 1
            else table.iloc[0][["condition_b", "condition_a"]]
        )
        columns += [
            (
                "n",
                "r",
                lambda row: f"{count(row['n_replicates_b'])}, {count(row['n_replicates_a'])}",
            ),
            (b, "r", lambda row: words.centre(row, "_b")),
            (a, "r", lambda row: words.centre(row, "_a")),
        ]
        order = (
            "the first condition named, then the second" if len(groups) > 1 else f"{b}, then {a}"
        )
        legend = [
            f"Values are the mean ± SD of replicate means, and n counts {words.unit} ({order}).",
            procedures.effect_legend(
                words, table, "first minus second" if len(groups) > 1 else f"{b} minus {a}"
            ),
        ]
    else:
        columns.append(_counted("n", "n_replicates"))
        legend = [f"n counts {words.unit}.", procedures.weights_legend(table)]
    columns.append(("Difference" if pairs else "Estimate", "r", lambda r: words.value(r, "effect")))
    if "relabelled_effect_lower" in table:
        ends = "relabelled_effect_lower", "relabelled_effect_upper"
        columns.append(("Range by chance", "r", lambda row: words.between(row, *ends)))
        legend.append(
            f"The range by chance holds the central {words.level} of the differences under "
            "relabelling. It is not a confidence interval. Any cut makes the replicates on each "
            "side of it alike, so t is large by chance too: only the p-value shows its weight."
        )
    elif table["ci_lower"].notna().any():
        columns.append(
            (f"{words.level} CI", "r", lambda r: words.between(r, "ci_lower", "ci_upper"))
        )
        legend.append(procedures.interval_legend(table))
    if table["pvalue"].isna().any():
        legend.append("Where a test could not be made (n/a), the cautions say why.")
    titles = {
        "comparison": f"Primary comparison, on {procedures.GRAPHS[words.scope]}.",
        "contrasts": "Planned contrasts.",
        "steering": "Fate steering (secondary), in local standard deviations.",
        "pooled_scope": f"Secondary comparison, on {procedures.GRAPHS['pooled']}.",
        "condition_scope": f"Secondary comparison, on {procedures.GRAPHS['condition']}.",
    }
    columns += _tests(table, "t")
    return _table(words, name, titles[name], columns, *legend, procedures.test_legend(table))


def _sensitivity(words: Words, name: str) -> Table:
    tested = "sign_holds" in words.found.tables[name]
    kind = "effect" if tested else "mean"

    def holds(row: Row, what: str) -> str:
        if pd.isna(row["primary_effect"]):
            return MISSING
        text = row[f"{what}_changes_at"]
        whole = [part for part in text.split("; ") if part and not _POINT.match(part)]
        whole = [part.removeprefix("effective_").removeprefix("anchor_") for part in whole]
        where = "; ".join(filter(None, [*whole, procedures.places(_POINT.findall(text))]))
        return f"No: {where}" if where else "Yes"

    columns: list[Column] = [
        ("Score", "l", words.heading),
        ("Difference" if tested else "Mean", "r", lambda row: words.value(row, f"primary_{kind}")),
        ("Range over the grid", "r", lambda row: words.between(row, f"min_{kind}", f"max_{kind}")),
        ("Least rank correlation", "r", lambda row: number(row["min_rank_correlation"], 2)),
    ]
    legend = [
        procedures.grid(words),
        "The rank correlation (Spearman) compares the cells' scores with those at the primary "
        "setting.",
    ]
    if tested:
        columns += [
            ("Significant", "r", lambda row: f"{row['n_significant']} of {row['n_settings']}"),
            ("Same sign throughout", "l", lambda row: holds(row, "sign")),
            ("Same verdict throughout", "l", lambda row: holds(row, "significance")),
        ]
        legend.append(
            f"The verdict is whether the {words.adjusted}-value is at most {ALPHA}. After “No” "
            "come the settings at which the result departs from the primary one."
        )
    return _table(words, name, "Sensitivity to the horizon and the anchors.", columns, *legend)


def _left_out(words: Words, name: str) -> Table:
    def influential(row: Row) -> str:
        reused = words.parameters["design"] == "independent"
        return row["most_influential"] + f" ({row['most_influential_condition']})" * reused

    columns: list[Column] = [
        ("Score", "l", words.heading),
        ("Difference", "r", lambda row: words.value(row, "primary_effect")),
        ("Range without one", "r", lambda row: words.between(row, "min_effect", "max_effect")),
        ("Same sign", "l", lambda row: "Yes" if row["sign_holds"] else "No"),
        ("Significant", "r", lambda row: f"{row['n_significant']} of {row['n_analyses']}"),
        (f"Largest {words.adjusted}", "r", lambda row: pvalue(row["max_pvalue_adj"])),
        ("Most influential", "l", influential),
    ]
    legend = (
        "The comparison was repeated without each replicate in turn, on the same scores. The most "
        "influential replicate is the one whose removal changes the difference most."
    )
    return _table(words, name, "Leaving out one replicate.", columns, legend)


def _samples(words: Words, name: str) -> Table:
    def use(row: Row) -> str:
        if row["n_left_out"] in (0, row["n_outcomes"]):
            return "Left out" if row["n_left_out"] else "Included"
        return f"Left out of {row['n_left_out']} of {row['n_outcomes']} scores"

    block = words.parameters["block_obs_key"]
    columns: list[Column] = [
        _named("Condition", "condition"),
        _named("Replicate", "replicate"),
        *([_named(f"Block ({block})", "block")] if block else []),
        _counted(capital(words.cells), "n_cells"),
        _counted("Fewest defined cells", "fewest_defined"),
        ("In the tests", "l", use),
    ]
    legend = (
        "The fewest defined cells is the smallest number behind any of the replicate's scores. "
        f"A score needs {words.parameters['min_cells']}."
    )
    return _table(words, name, "The replicates.", columns, legend)


def _anchors(words: Words, name: str) -> Table:
    def share(header: str, column: str) -> Column:
        return header, "r", lambda row: percent(round(row[column], 9))

    columns: list[Column] = [
        _named("Fate", "fate"),
        _counted("Cells", "n_cells"),
        _counted("Anchors", "n_anchors"),
        share("Same fate", "to_same_fate"),
        share("Root", "to_root"),
        share("Other fates", "to_other_fates"),
        share("Elsewhere", "to_outside"),
        ("Sink-like", "l", lambda row: "Yes" if row["sink_like"] else "No"),
    ]
    legend = (
        "Anchors are a fate's latest cells, where the walk ends. The percentages say where their "
        "next step would go. They are sink-like when at least half of it stays in the same fate."
    )
    return _table(words, name, "The endpoints of the fates.", columns, legend)


def _checks(words: Words, name: str) -> Table:
    """Print the checks that no other table shows."""
    shown = {"replicate", "anchors", "sink-like"}
    rows = [
        (
            capital(row["check"]),
            row["subject"],
            row["finding"],
            capital(row["status"]).replace("Ok", "OK"),
        )
        for row in rows_of(words.found.tables[name])
        if row["status"] != "ok" or row["check"] not in shown
    ]
    legend = (
        "Coherence is 1 if edges never join cells of different labels. Coverage is the share of a "
        "step that stays in the root and the fates."
    )
    if words.found.experiment:
        legend += " Mixing is the rate of edges between conditions, relative to chance."
    header = ("Check", "Subject", "Finding", "Status")
    return Table(name, "Checks of the input.", header, "llll", rows, legend)
