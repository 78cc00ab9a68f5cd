"""A figure before it is drawn, and what all figures' legends share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sccs.report.wording import Words, count, grouped, rows_of, series

#: More conditions than this cannot stand side by side on a page.
MOST_CONDITIONS = 8


@dataclass(frozen=True)
class Plan:
    """A figure that is yet to be drawn: ``draw(ax=...)``."""

    name: str
    title: str
    legend: str
    draw: Callable[..., Any]
    #: In inches. None lets the plot choose one column or two.
    width: float | None = None


def fits(words: Words, name: str, size: int, most: int, noun: str) -> bool:
    """Say whether a figure fits a page, and if not, note it as omitted."""
    if size > most:
        words.found.omitted[name] = (
            f"A figure of {count(size, noun)} would be too crowded for a page. Report fewer "
            "scores or conditions at a time, or draw it with sccs.plot."
        )
    return size <= most


def sizes(words: Words) -> str:
    """Give the n of every condition."""
    groups = list(grouped(words.found.tables["comparison"]))
    if len(groups) == 1:
        return f"{words.sample_size(groups[0][1])}."
    rows = rows_of(words.found.tables["conditions"])
    each = series(f"{count(row['n_replicates'])} in {row['condition']}" for row in rows)
    return f"The numbers of {words.unit} are n = {each}."
