"""Sentences on whether the findings survive other settings and the loss of a replicate."""

import pandas as pd

from sccs._significance import ALPHA
from sccs.report.wording import Words, count, number, rows_of


def share(part: int, whole: int, noun: str) -> str:
    """Write "2 of the 5 tests", or its natural form for one, both, all or none."""
    if whole == 1 and part == 1:
        return f"the one {noun}"
    if part == whole:
        return f"both {noun}s" if whole == 2 else f"all {count(whole, noun)}"
    return f"{count(part) if part else 'none'} of the {count(whole, noun)}"


def _kept(sign: int, verdict: int, findings: int) -> str:
    noun = "significant difference"
    if findings == 1:
        return (
            f"the one {noun} {'kept' if sign else 'did not always keep'} its sign and "
            f"{'stayed' if verdict else 'did not always stay'} significant"
        )
    kept = f"{share(sign, findings, noun)} kept {'its' if sign == 1 else 'their'} sign"
    if sign == verdict == findings:
        return f"{kept} and stayed significant"
    return (
        f"{kept}, and {f'{verdict} of them' if verdict else 'none'} stayed significant throughout"
    )


def sensitivity(words: Words) -> str:
    """Sum up the sensitivity grid, if there is one."""
    if (table := words.found.tables.get("sensitivity_summary")) is None:
        return ""
    start = f"Over {count(table['n_settings'].max(), 'setting')} of the horizon and the anchors"
    cite = words.cite("sensitivity_summary", "sensitivity_map")
    if "sign_holds" not in table:
        return _described(words, table, start, cite)
    found, others = table[table["primary_significant"]], table[~table["primary_significant"]]
    gained = (others["n_significant"] > 0).sum()
    if found.empty:
        verdict = "the differences were never significant"
        if gained:
            verdict = (
                f"{share(gained, len(others), 'difference')} became significant at some setting, "
                "which is not evidence for an effect, as many settings were tried"
            )
        return f"{start}, {verdict}{cite}."
    kept = _kept(found["sign_holds"].sum(), found["significance_holds"].sum(), len(found))
    text = f"{start}, {kept}{cite}."
    if gained:
        number_of = "One other difference" if gained == 1 else f"{gained} other differences"
        text += f" {number_of} became significant at some setting."
    return text


def _described(words: Words, table: pd.DataFrame, start: str, cite: str) -> str:
    least, sentences = table["min_rank_correlation"].min(), []
    if pd.notna(least):
        sentences.append(
            f"{start}, the lowest rank correlation of the cells' scores with those reported was "
            f"{number(least, 2)}{cite}."
        )
    for row in rows_of(table[table["metric"] == "discounted_fate_reach"]):
        ends = words.between(row, "min_mean", "max_mean")
        sentences.append(f"DFR rises with the horizon by definition, and its mean ran from {ends}.")
    return " ".join(sentences)


def left_out(words: Words) -> str:
    """Sum up the analyses without one replicate, if there are any."""
    table = words.found.tables.get("leave_one_out_summary")
    if table is None or table.empty:
        return ""
    start, cite = "With each replicate left out in turn", words.cite("leave_one_out_summary")
    found = table[table["primary_significant"]]
    if found.empty:
        kept = table["sign_holds"].sum()
        return f"{start}, {share(kept, len(table), 'difference')} kept the same sign{cite}."
    stayed = (found["n_significant"] == found["n_analyses"]).sum()
    text = f"{start}, {_kept(found['sign_holds'].sum(), stayed, len(found))}{cite}."
    if found["n_out_of_reach"].any():
        text += (
            f" With one replicate fewer, some of these tests cannot reach p ≤ {ALPHA} at all, so "
            "the range of the differences is the better guide."
        )
    return text
