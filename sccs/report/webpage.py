"""A document as one self-contained HTML file."""

from base64 import b64encode
from pathlib import Path

from sccs.report.document import Document, Picture, spans


def write_html(document: Document, path: Path) -> None:
    """Write the page, with its style and figures inside it."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("sccs.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        document=document, spans=spans, address=_address, kind=lambda block: type(block).__name__
    )
    path.write_text(page, encoding="utf-8")


def _address(picture: Picture) -> str:
    content = picture.stem.with_suffix(".svg").read_bytes()
    return f"data:image/svg+xml;base64,{b64encode(content).decode()}"
