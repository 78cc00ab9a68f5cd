"""What holds for every figure."""

import io
import subprocess
import sys
from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import sccs
from sccs import plot
from sccs._significance import pvalue
from sccs.plot._style import GREY, PALE, PALETTE

NAMES = [name for name in plot.__all__ if name.islower() and name not in ("figure", "source_data")]


@pytest.fixture(scope="module")
def plots(adata, make, result, multi):
    table = multi.compare_posthoc("CFA", reference="_none")
    grid = multi.sensitivity((32, 64), (0.9,), metric="CFA")
    arguments = {
        "along_ordering": (result, "CFA"),
        "composition": (result, "condition", adata),
        "embedding": (result, adata),
        "forest": (table,),
        "gene_trends": (result, adata, ["gene1", "gene2"], "$x$"),
        "posthoc_heatmap": (table,),
        "reach_specificity": (result,),
        "replicate_heatmap": (multi.replicate_table("CFA"),),
        "rose": (make(scoring_mode="instantaneous").score(),),
        "sensitivity_heatmap": (grid,),
        "star": (result, "RC", adata, "condition"),
        "superplot": (multi.cell_table(), multi.replicate_table(), table, "CFA", "$x$"),
    }
    return {name: partial(getattr(plot, name), *given) for name, given in arguments.items()}


def svg_text(figure):
    buffer = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg", dpi=40)
    found = ElementTree.fromstring(buffer.getvalue()).findall(".//{*}text")
    return " ".join("".join(element.itertext()) for element in found)


@pytest.mark.parametrize("name", NAMES)
def test_own_figure_has_a_journal_width_and_literal_labels(plots, name):
    before = mpl.rcParams.copy()
    figure = plot.figure()
    assert plots[name](ax=figure) is figure
    assert figure.get_figwidth() in (plot.SINGLE_COLUMN, plot.DOUBLE_COLUMN)
    text = svg_text(figure)
    assert "$x$" in text
    assert name in ("gene_trends", "superplot") or ("_a" in text.split() and "50%_a&b" in text)
    assert dict.items(mpl.rcParams) == dict.items(before)
    page, ink = figure.bbox_inches.padded(0.02), figure.get_tightbbox()
    assert page.contains(*ink.min)
    assert page.contains(*ink.max)


@pytest.mark.parametrize("name", NAMES)
def test_users_axes_leave_their_figure_alone(plots, name):
    figure = Figure((12, 5))
    other, ax = figure.subplots(1, 2)
    place = other.get_position().bounds
    assert plots[name](ax=ax) is ax
    assert "$x$" in svg_text(figure)
    assert other.get_position().bounds == place
    assert tuple(figure.get_size_inches()) == (12, 5)
    assert all(len(table) for table in plot.source_data(ax).values())
    assert list(plot.source_data(figure)) == list(plot.source_data(ax))


def test_two_plots_in_one_figure_keep_both_tables(result):
    figure = Figure()
    for ax, color in zip(figure.subplots(1, 2), ("RC", "DFR"), strict=True):
        plot.star(result, color, ax=ax)
    tables = plot.source_data(figure)
    assert "resolved_commitment" in tables["cells"]
    assert "discounted_fate_reach" in tables["cells_2"]


def test_given_sizes_are_kept(result):
    assert tuple(plot.star(result, ax=plot.figure(5, 2)).get_size_inches()) == (5, 2)
    assert tuple(plot.star(result, ax=Figure((4, 3))).get_size_inches()) == (4, 3)


def test_pyplot_is_used_only_without_an_ax():
    script = """
import sys, pandas, sccs
row = dict(replicate="m", condition="c", metric="score", fate=None, value=1.0, included=True)
table = pandas.DataFrame([row])
sccs.plot.replicate_heatmap(table, ax=sccs.plot.figure()).draw_without_rendering()
assert "matplotlib.pyplot" not in sys.modules
import matplotlib
matplotlib.use("agg")
assert sccs.plot.replicate_heatmap(table) is sys.modules["matplotlib.pyplot"].gcf()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_bad_targets_are_refused(result):
    with pytest.raises(sccs.InputError, match="`ax`"):
        plot.star(result, ax=plot.star(result, ax=plot.figure()))
    with pytest.raises(sccs.InputError, match="`drawn`"):
        plot.source_data(Figure())


# Machado, Oliveira and Fernandes (2009): normal vision, protanopia, deuteranopia and tritanopia.
VISION = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]
XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def nearest(colors):
    """The smallest CIELAB distance between two colours, under any of the four kinds of vision."""
    rgb, distances = np.array([to_rgb(color) for color in colors]), []
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    for matrix in VISION:
        xyz = np.clip(linear @ np.transpose(matrix), 0, 1) @ XYZ.T / XYZ.sum(axis=1)
        x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
        lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
        distances += [np.linalg.norm(a - b) for a, b in combinations(lab, 2)]
    return min(distances)


def test_twenty_colours_stay_apart_for_dichromats():
    assert nearest([*PALETTE, PALE]) > 15
    assert nearest(mpl.colormaps["tab10"].colors) < 8  # so the measure can fail
    assert GREY not in PALETTE


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.5, "0.50"), (2 / 252, "0.0079"), (0.0501, "0.0501"), (0.0499, "0.0499"), (np.nan, "n/a")],
)
def test_rounding_never_moves_a_pvalue_across_the_level(value, text):
    assert pvalue(value) == text
