"""Replicate-level inference on any per-cell scores.

:func:`compare` does everything in one call. The rest is what it is built from: a :class:`Design`
says which cells form which samples, and a :class:`Study` adds their scores and makes the tables.
"""

from sccs.stats.design import Design, build_design
from sccs.stats.frames import compare
from sccs.stats.hypotheses import interaction, trend
from sccs.stats.outcomes import Outcome, sample_values
from sccs.stats.refit import Refit
from sccs.stats.settings import Settings
from sccs.stats.study import Study

__all__ = [
    "Design",
    "Outcome",
    "Refit",
    "Settings",
    "Study",
    "build_design",
    "compare",
    "interaction",
    "sample_values",
    "trend",
]
