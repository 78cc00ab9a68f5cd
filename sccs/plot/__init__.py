"""Matplotlib figures of scores and comparisons.

Every function takes ``ax``, and returns what it drew on:

- None makes a pyplot figure of a journal's column width, in :data:`STYLE`.
- An empty figure from :func:`figure` does the same without pyplot.
- An Axes of your own is drawn in your own style. A plot with several panels divides its space.

:func:`source_data` returns the numbers that were drawn. Save inside
``matplotlib.rc_context(STYLE)`` to keep the text of PDF and SVG files editable.
"""

from sccs.plot._canvas import figure, source_data
from sccs.plot._style import DOUBLE_COLUMN, SINGLE_COLUMN, STYLE
from sccs.plot.compositions import composition, rose
from sccs.plot.forests import forest
from sccs.plot.heatmaps import posthoc_heatmap, replicate_heatmap, sensitivity_heatmap
from sccs.plot.maps import embedding, reach_specificity, star
from sccs.plot.superplots import superplot
from sccs.plot.trends import along_ordering, gene_trends

__all__ = [
    "DOUBLE_COLUMN",
    "SINGLE_COLUMN",
    "STYLE",
    "along_ordering",
    "composition",
    "embedding",
    "figure",
    "forest",
    "gene_trends",
    "posthoc_heatmap",
    "reach_specificity",
    "replicate_heatmap",
    "rose",
    "sensitivity_heatmap",
    "source_data",
    "star",
    "superplot",
]
