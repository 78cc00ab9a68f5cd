"""A document as a Word file, with real styles and editable tables."""

from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from sccs.report.document import Bullets, Document, Heading, Paragraph, Picture, Table, spans

_TEXT_MM, _TALLEST_MM = 180, 215
#: Name: size in points, bold, and the space before and after in points.
_STYLES = {
    "Normal": (10, False, 0, 6),
    "List Bullet": (10, False, 0, 4),
    "Title": (18, True, 0, 4),
    "Subtitle": (10, False, 0, 8),
    "Heading 1": (13, True, 16, 4),
    "Heading 2": (11, True, 10, 3),
    "Caption": (9, True, 8, 3),
    "Legend": (8.5, False, 4, 10),
    "Note": (10, False, 0, 6),
    "Table Text": (8, False, 1.5, 1.5),
}


def write_word(document: Document, path: Path) -> None:
    """Write the file."""
    word = _Word(document)
    for block, after in zip_longest(document.blocks, document.blocks[1:]):
        match block:
            case Heading():
                word.add(f"Heading {block.level}", block.text)
            case Paragraph():
                added = word.add("Note" if block.note else "Normal", block.text, block.lead)
                added.paragraph_format.keep_with_next = isinstance(after, Table | Picture)
            case Bullets():
                for item in block.items:
                    word.add("List Bullet", item.text, item.lead)
            case Table():
                word.add_table(block)
            case Picture():
                word.add_picture(block)
    word.file.save(str(path))


class _Word:
    def __init__(self, document: Document) -> None:
        self.document, self.file = document, docx.Document()
        self.styles = {name: self._style(name, *look) for name, look in _STYLES.items()}
        self.file.styles["Note"].paragraph_format.left_indent = Mm(5)
        self.file.styles["Legend"].paragraph_format.keep_together = True
        self.file.styles["Caption"].paragraph_format.keep_with_next = True
        section = self.file.sections[0]
        section.page_width, section.page_height = Mm(210), Mm(297)
        section.left_margin = section.right_margin = Mm((210 - _TEXT_MM) / 2)
        section.top_margin = section.bottom_margin = Mm(20)
        footer = section.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        _child(_child(footer._p, "fldSimple", instr="PAGE"), "r")
        about = self.file.core_properties
        about.title = self.add("Title", document.title).text[:255]
        about.author = about.comments = ""
        about.created = about.modified = datetime.now(UTC)
        self.add("Subtitle", document.subtitle)

    def _style(self, name: str, size: float, bold: bool, before: float, after: float) -> str:
        styles: Any = self.file.styles
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's theme fonts would override the font's name.
        for element in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            element.getparent().remove(element)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if size >= 10 else 1
        return style.style_id

    def add(self, style: str, text: str, lead: str = "") -> Any:
        paragraph = self.file.add_paragraph()
        self._fill(paragraph, style, text, lead and f"{lead} ")
        return paragraph

    def _fill(self, paragraph: Any, style: str, text: str, bold: str = "") -> None:
        # By id: looking a style up by name for every cell would take most of the time.
        paragraph._p.style = self.styles[style]
        for content, strong in ((bold, True), (text, False)):
            for kind, part in filter(lambda span: span[1], spans(content)):
                run = paragraph.add_run(part)
                if strong or kind == "strong":
                    run.bold = True
                if kind == "symbol":
                    run.italic = True
                elif kind == "code":
                    run.font.name = "Courier New"
                elif kind == "blank":
                    run.font.highlight_color = WD_COLOR_INDEX.YELLOW

    def add_picture(self, picture: Picture) -> None:
        paragraph = self.add("Normal", "")
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next = True
        image = str(picture.stem.with_suffix(".png"))
        shape = paragraph.add_run().add_picture(image, width=Mm(min(picture.width_mm, _TEXT_MM)))
        scale = min(Mm(_TALLEST_MM) / shape.height, 1)
        shape.width, shape.height = int(shape.width * scale), int(shape.height * scale)
        lead = f"{self.document.label(picture)}. {picture.title}"
        self.add("Legend", picture.legend, lead)

    def add_table(self, table: Table) -> None:
        self.add("Caption", f"{self.document.label(table)}. {table.title}")
        grid = self.file.add_table(0, len(table.header))
        grid.autofit = False
        for column, width in zip(grid.columns, table.widths(), strict=True):
            column.width = Mm(_TEXT_MM * width)
        margins = OxmlElement("w:tblCellMar")
        grid._tbl.tblPr.find(qn("w:tblLayout")).addnext(margins)
        for side in ("left", "right"):
            _child(margins, side, w="55", type="dxa")
        for index, texts in enumerate([table.header, *table.rows]):
            row, strong = grid.add_row(), index == 0 or len(texts) == 1
            for flag in ("cantSplit", "tblHeader")[: 1 + (index == 0)]:
                _child(row._tr.get_or_add_trPr(), flag)
            cells = row.cells if len(texts) > 1 else [row.cells[0].merge(row.cells[-1])]
            last = index == len(table.rows)
            rules = ("top", "bottom") if index == 0 else ("bottom",) * last
            held = strong or last or table.short
            for cell, text, side, gap in zip(
                cells, texts, table.align, table.indented, strict=False
            ):
                paragraph = cell.paragraphs[0]
                self._fill(paragraph, "Table Text", "" if strong else text, text if strong else "")
                if held:
                    paragraph.paragraph_format.keep_with_next = True
                if gap:
                    paragraph.paragraph_format.left_indent = Mm(2.5)
                if side == "r" and len(texts) > 1:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                _rule(cell, rules, header=index == 0)
        self.add("Legend", table.legend)


def _rule(cell: Any, sides: tuple[str, ...], header: bool) -> None:
    if sides:
        borders = _child(cell._tc.get_or_add_tcPr(), "tcBorders")
        for side in sides:
            _child(borders, side, val="single", sz="6", color="000000")
    if header:
        _child(cell._tc.get_or_add_tcPr(), "vAlign", val="bottom")


def _child(parent: Any, tag: str, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): text for key, text in attributes.items()})
    parent.append(element)
    return element
