"""A document as plain blocks of text, which every format renders."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

_MARKED = re.compile(
    r"`(?P<code>[a-z_-]+(?:=True)?|sccs [a-z. -]+)`"
    r"|(?P<blank>\[Authors: [^\]]*\])"
    r"|(?P<symbol>(?<![^\s(])[pntF](?=\s[=≤]|-values?\b)|^[pntF]$|(?<=djusted )p\b)"
)
_TIED = re.compile(" ([=±≤×]) ")
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Strong(str):
    """A table's entry that is set in bold."""


@dataclass(frozen=True)
class Heading:
    """The title of a section (level 1) or of a part of one (level 2)."""

    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    """Running text, after an optional lead in bold. A note is set apart from the findings."""

    text: str
    lead: str = ""
    note: bool = False


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[Paragraph]


@dataclass(frozen=True)
class Table:
    """A table of text. A row with one entry is a subheading across all columns.

    ``align`` has an "l" or "r" for each column.
    """

    name: str
    title: str
    header: Sequence[str]
    align: str
    rows: Sequence[Sequence[str]]
    legend: str = ""

    @property
    def short(self) -> bool:
        """Whether to keep the table on one page."""
        return len(self.rows) <= 12 and sum(map(len, map("".join, self.rows))) < 1000

    @property
    def indented(self) -> list[bool]:
        """Mark the text columns that follow numbers, which they would otherwise touch."""
        return [pair == ("r", "l") for pair in pairwise(f"l{self.align}")]

    def widths(self) -> list[float]:
        """Share out the page's width: numbers are not broken, and text wraps in what is left."""
        body = [row for row in self.rows if len(row) > 1]
        least, wanted = [], []
        for head, side, gap, *cells in zip(
            self.header, self.align, self.indented, *body, strict=True
        ):
            longest = max(map(len, cells), default=0)
            words = (head if side == "r" else " ".join([head, *cells])).split()
            word = min(max(map(len, words), default=0), 22)
            least.append(3 + 2 * gap + (max(word, longest) if side == "r" else word))
            wanted.append(max(least[-1], 3 + 2 * gap + min(max(longest, len(head) * 0.6), 110)))
        spare, lacking = max(_LINE - sum(least), 0), sum(wanted) - sum(least)
        share = min(spare / lacking, 1) if lacking else 0
        sizes = [low + share * (high - low) for low, high in zip(least, wanted, strict=True)]
        return [size / sum(sizes) for size in sizes]


#: Characters that fit across a page in the type of tables.
_LINE = 122


@dataclass(frozen=True)
class Picture:
    """A figure whose files, ``stem`` with each suffix, are written."""

    name: str
    title: str
    legend: str
    stem: Path
    width_mm: float


Block = Heading | Paragraph | Bullets | Table | Picture


@dataclass
class Document:
    """Blocks in order. Tables and figures are numbered by their position."""

    title: str
    subtitle: str
    blocks: list[Block] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        """The tables in order."""
        return [block for block in self.blocks if isinstance(block, Table)]

    def label(self, item: Table | Picture) -> str:
        """Return "Table 2" or "Figure 1"."""
        names = [block.name for block in self.blocks if isinstance(block, type(item))]
        kind = "Table" if isinstance(item, Table) else "Figure"
        return f"{kind} {names.index(item.name) + 1}"


def spans(text: str) -> Iterator[tuple[str, str]]:
    """Cut text into (kind, text): "code", "blank", "strong", "symbol" (in italics) or "text".

    The kinds only choose a typeface, so a label that looks like one of them is still just text.
    """
    plain = "strong" if isinstance(text, Strong) else "text"
    text, end = _TIED.sub("\u00a0\\1\u00a0", _CONTROL.sub(" ", text)), 0
    for match in _MARKED.finditer(text):
        kind = str(match.lastgroup)
        yield plain, text[end : match.start()]
        yield kind, match[kind]
        end = match.end()
    yield plain, text[end:]
