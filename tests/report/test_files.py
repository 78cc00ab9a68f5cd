"""The formats, the figures and the folder."""

import re
import shutil
import subprocess
import warnings
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import etree

import sccs
from sccs.report import latex, pictures, word
from tests.report.reading import QUICK, QUICK_TESTS, Page, scorer, small, stored, text

pytestmark = pytest.mark.filterwarnings("ignore::sccs.Caution")

FATES, CONDITIONS = ["<b>β</b> $x^2$", r"50%_a&b/\c"], ["=1+1", "{{ 2 }} #--[x]"]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The one report with figures. Its labels mean something in every format."""
    adata = small(n_cells=400, conditions=CONDITIONS, n_replicates=3)
    adata.obs["cell_type"] = adata.obs["cell_type"].cat.rename_categories(["Progenitor", *FATES])
    options = QUICK_TESTS | {"figures": True, "metric": "CFA"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sccs.Caution)
        return scorer(adata).report(tmp_path_factory.mktemp("awkward"), **options)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_labels_stay_text_in_the_page_the_figures_and_the_sheets(awkward):
    page = Page(awkward)
    assert [row[0] for row in page.rows("anchors")] == FATES
    assert [row[0] for row in page.rows("conditions")] == CONDITIONS
    drawn = set(
        etree.parse(awkward.folder / "figures/figure_1_superplots.svg").getroot().itertext()
    )
    assert set(FATES) <= drawn
    sheet = openpyxl.load_workbook(awkward.folder / "source_data.xlsx")["Figure 1 replicates"]
    assert {(cell.value, cell.data_type) for cell in sheet["C"][1:]} == {
        (c, "s") for c in CONDITIONS
    }
    assert stored(awkward, "conditions")["condition"][0] == "'=1+1"
    assert all(re.fullmatch(r"[\w./-]+", p.as_posix(), re.ASCII) for p in contents(awkward.folder))


def test_word_has_the_pages_text_and_tables(awkward):
    page, file = Page(awkward), docx.Document(awkward.folder / "report.docx")
    paragraphs = {" ".join(paragraph.text.split()) for paragraph in file.paragraphs}
    assert {
        text(element) for element in page.tree.xpath("//main//p | //li | //figcaption")
    } <= paragraphs
    for table, shown in zip(file.tables, page.tree.iter("table"), strict=True):
        cells = [
            list(dict.fromkeys(row.cells)) if len(row._tr.tc_lst) > 1 else row.cells[:1]
            for row in table.rows
        ]
        assert [[" ".join(c.text.split()) for c in row] for row in cells] == [
            [text(cell) for cell in row] for row in shown.iter("tr")
        ]
    assert len(file.inline_shapes) == len(page.tree.xpath("//figure"))


@pytest.mark.skipif(
    not shutil.which("pdflatex") or not shutil.which("pdftotext"), reason="needs TeX"
)
def test_latex_compiles_and_prints_the_labels(awkward, tmp_path):
    folder = shutil.copytree(awkward.folder / "latex", tmp_path / "latex")
    options = {"cwd": folder, "check": True, "capture_output": True}
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "tables.tex"], **options)
    printed = subprocess.run(["pdftotext", "tables.pdf", "-"], **options).stdout.decode()
    for label in (*FATES, *CONDITIONS, *Page(awkward).rows("comparison")[0][1:]):
        assert "".join(label.split()) in "".join(printed.split())


def test_latex_has_commands_for_greek_and_powers():
    assert latex.escape("γδ ΔΑ 10⁻⁶") == r"$\gamma$$\delta$ $\Delta$A 10$^{-6}$"


def test_figures_have_journal_widths_editable_text_and_source_data(awkward):
    page, folder = Page(awkward), awkward.folder
    assert not page.tree.xpath("//script | //link | //*[@src and not(starts-with(@src, 'data:'))]")
    sheets = pd.read_excel(folder / "source_data.xlsx", None)
    assert len(page.tree.xpath("//figure")) == sheets["Contents"]["figure"].nunique() == 9
    for path in (folder / "figures").glob("*.svg"):
        root = etree.parse(path).getroot()
        assert round(float(root.get("width").removesuffix("pt")) * 25.4 / 72) in (89, 183)
        assert root.findall(".//{*}text")
        assert b"/FontFile2" in path.with_suffix(".pdf").read_bytes()
    for row in sheets["Contents"].itertuples():
        assert len(sheets[row.sheet]) == len(pd.read_csv(folder / row.file)) == row.rows
    assert np.allclose(
        sheets["Figure 1 replicates"]["value"], awkward.tables["replicates"]["value"]
    )


def test_a_long_table_of_source_data_is_only_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "_MOST_SHEET_ROWS", 100)
    result = scorer(small(), sccs.SingleScorer).score()
    plan = pictures.Plan("star", "A star.", "", lambda ax: sccs.plot.star(result, ax=ax))
    pictures.draw_pictures([plan], tmp_path, tmp_path / "data.xlsx", {})
    assert list(pd.read_excel(tmp_path / "data.xlsx", None)) == ["Contents"]
    assert len(pd.read_csv(tmp_path / "source_data/figure_1_cells.csv")) == 600


def test_citations_and_file_names_point_at_the_right_items(awkward):
    page = Page(awkward)
    for number, figure in enumerate(page.tree.iter("figure"), 1):
        name = figure.get("id").removeprefix("figure-")
        assert text(figure).startswith(f"Figure {number}.")
        assert (awkward.folder / f"figures/figure_{number}_{name}.pdf").exists()
    for name, section in (("comparison", "Results"), ("leave_one_out_summary", "Findings")):
        label = text(page.tree.xpath(f"//div[@id='table-{name}']//caption")[0]).partition(".")[0]
        assert re.search(rf"{label}\b", page[section])


def test_no_path_reaches_the_documents(pair):
    report, path = pair[0], str(pair[0].folder.parent)
    assert report.provenance.source["input"].startswith(path)
    assert path not in report.html.read_text(encoding="utf-8")
    with zipfile.ZipFile(report.folder / "report.docx") as file:
        assert not any(path.encode() in file.read(name) for name in file.namelist())


def test_a_new_report_replaces_the_old_one_and_nothing_else(awkward, tmp_path, monkeypatch):
    folder = shutil.copytree(awkward.folder, tmp_path / "out")
    (folder / "figures" / "mine.pdf").write_text("mine")
    before, single = contents(folder), scorer(small(), sccs.SingleScorer)
    with monkeypatch.context() as patch:
        patch.setattr(word, "write_word", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            single.report(folder, **QUICK)
    assert contents(folder) == before
    single.report(folder, **QUICK)
    single.report(tmp_path / "fresh", **QUICK)
    extra = contents(folder).keys() - contents(tmp_path / "fresh").keys()
    assert [path.as_posix() for path in extra] == ["figures/mine.pdf"]


@pytest.mark.parametrize("name", ["report.docx", "tables/scores.csv"])
def test_a_users_file_of_the_same_name_is_kept(tmp_path, name):
    (tmp_path / "tables").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(sccs.InputError, match="not written by sccs"):
        scorer(small(), sccs.SingleScorer).report(tmp_path, **QUICK)
    assert list(contents(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize(
    "options",
    [
        {"basis": "umap", "figures": True},
        {"source": {"cells": object()}},
        {"refits": "yes"},
        {"unit": ""},
        {"horizons": [0]},
        {"anchor_quantiles": ["late"]},
        {"reference": "absent"},
        {"contrasts": [1, -1]},
        {"metric": "speed"},
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(adata, tmp_path, options):
    with pytest.raises(sccs.InputError, match=f"`{next(iter(options))}`"):
        scorer(adata).report(tmp_path / "out", **QUICK_TESTS | options)
    assert not list(tmp_path.iterdir())
