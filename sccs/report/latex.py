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
}
_RAISED = re.compile("([⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+)")
#: Greek capitals that look like Latin ones have no command.
_GREEK = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_COMMANDS = {"code": "texttt", "symbol": "textit", "blank": "textbf"}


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
    if character in _SPECIAL or character in _GREEK:
        return _SPECIAL.get(character) or _GREEK[character]
    if greek := re.fullmatch(r"GREEK (\w+) LETTER (\w+)", unicodedata.name(character, "")):
        name = greek[2].lower().replace("lamda", "lambda")
        return (
            f"$\\{name.title() if greek[1] == 'CAPITAL' else name}$"
            if "α" <= character.lower() <= "ω"
            else character
        )
    return character


def _table(table: Table) -> str:
    def column(width: float, side: str) -> str:
        ragged = "raggedleft" if side == "r" else "raggedright"
        size = rf"\dimexpr{width:.4f}\linewidth-2\tabcolsep\relax"
        return rf">{{\{ragged}\arraybackslash}}p{{{size}}}"

    def across(content: str) -> str:
        return rf"\multicolumn{{{len(table.header)}}}{{{column(0.999, 'l')}}}{{{content}}}"

    columns = "%\n  ".join(
        column(0.999 * width, side) for width, side in zip(table.widths(), table.align, strict=True)
    )
    header = " & ".join(map(escape, table.header))
    head = f"\\toprule\n{header} \\\\\n\\midrule"
    rows = [
        across(rf"\textbf{{{escape(row[0])}}}") + r" \\*"
        if len(row) == 1
        else " & ".join(map(escape, row)) + r" \\"
        for row in table.rows
    ]
    lines = [
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}",
        rf"\begin{{longtable}}{{{columns}}}",
        rf"\caption{{{escape(table.title)}}}\label{{tab:sccs-{table.name.replace('_', '-')}}}\\",
        *(head, r"\endfirsthead", head, r"\endhead", r"\bottomrule", r"\endfoot", r"\bottomrule"),
        *([across(escape(table.legend)) + r" \\"] if table.legend else []),
        r"\endlastfoot",
        *rows,
        r"\end{longtable}",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"
