"""A document's tables as LaTeX: one file for each, and one that compiles them all."""

import re
import unicodedata
from pathlib import Path

from sccs.report.document import Document, Table, spans

_PREAMBLE = r"""% Each table needs only the packages array, booktabs and longtable.
% Labels in scripts other than Latin and Greek need xelatex and a font that has them.
\documentclass{article}
\usepackage[a4paper,margin=15mm,includefoot]{geometry}
\usepackage{array,booktabs,longtable,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\else\usepackage{fontspec}\fi
\begin{document}
"""
_SPECIAL = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # Braces keep these from joining their neighbours in a ligature or an optional argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    **{"-": "-{}", "`": r"\textasciigrave{}", "'": r"\textquotesingle{}", '"': r"\texttt{\char34}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "±": r"$\pm$", "×": r"$\times$"},
    **{"≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$", "\u00a0": "~", "ς": r"$\varsigma$"},
    # Greek letters that look like Latin ones have no command.
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
}
_RAISED = re.compile("([⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+)")
#: The share of the line that a table takes, which leaves room for rounding.
_WIDTH = 0.999
_COMMANDS = {"code": "texttt", "symbol": "textit", "blank": "textbf", "strong": "textbf"}


def write_latex(document: Document, folder: Path) -> None:
    """Write ``table_N_name.tex`` for each table, and ``tables.tex``."""
    folder.mkdir()
    inputs = ""
    for number, table in enumerate(document.tables, 1):
        stem = f"table_{number}_{table.name}"
        (folder / f"{stem}.tex").write_text(_table(table), encoding="utf-8")
        inputs += f"\\input{{{stem}}}\n"
    (folder / "tables.tex").write_text(f"{_PREAMBLE}{inputs}\\end{{document}}\n", encoding="utf-8")


def escape(text: str) -> str:
    """Return LaTeX that prints the text as it is."""
    parts = []
    for kind, part in spans(unicodedata.normalize("NFC", text)):
        pieces = _RAISED.split(part)
        pieces[::2] = ["".join(map(_character, piece)) for piece in pieces[::2]]
        pieces[1::2] = [
            f"$^{{{unicodedata.normalize('NFKC', piece).replace('−', '-')}}}$"
            for piece in pieces[1::2]
        ]
        plain = "".join(pieces)
        parts.append(f"\\{_COMMANDS[kind]}{{{plain}}}" if kind in _COMMANDS else plain)
    return re.sub(r"-\{\}(?!-)", "-", "".join(parts))


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if "α" <= character.lower() <= "ω":
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name.title() if character.isupper() else name}$"
    return character


def _column(width: float, side: str = "l", indented: bool = False) -> str:
    ragged = "raggedleft" if side == "r" else "raggedright"
    indent = r"\leftskip=1em" * indented
    size = rf"\dimexpr{width:.4f}\linewidth-2\tabcolsep\relax"
    return rf">{{\{ragged}{indent}\arraybackslash}}p{{{size}}}"


def _table(table: Table) -> str:
    def across(content: str) -> str:
        return rf"\multicolumn{{{len(table.header)}}}{{{_column(_WIDTH)}}}{{{content}}}"

    widths = (_WIDTH * width for width in table.widths())
    columns = "%\n  ".join(map(_column, widths, table.align, table.indented))
    header = " & ".join(map(escape, table.header))
    head = f"\\toprule\n{header} \\\\\n\\midrule"
    # The star forbids a page break after a row.
    rows = [
        across(rf"\textbf{{{escape(row[0])}}}") + r" \\*"
        if len(row) == 1
        else " & ".join(map(escape, row)) + r" \\" + "*" * table.short
        for row in table.rows
    ]
    lines = [
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}",
        r"\setlength{\extrarowheight}{2pt}",
        rf"\begin{{longtable}}{{{columns}}}",
        rf"\caption{{{escape(table.title)}}}\label{{tab:sccs-{table.name.replace('_', '-')}}}\\",
        *(head, r"\endfirsthead", head, r"\endhead", r"\bottomrule", r"\endfoot", r"\bottomrule"),
        r"\endlastfoot",
        *rows,
        r"\end{longtable}",
        r"\nopagebreak\vspace{-\LTpost}\smallskip\noindent",
        rf"\parbox{{\linewidth}}{{{escape(table.legend)}}}\par\bigskip",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"
