"""Fate commitment scores from RNA-velocity graphs, with replicate-level inference."""

from importlib import import_module
from typing import Any

from sccs._version import __version__

# Everything loads on first use, so that `import sccs` and `sccs --help` are instant.
_MODULES = ("datasets", "errors", "graph", "io", "limits", "metrics", "plot", "report", "stats")
_HOMES = {
    "SingleScorer": "sccs.scorers.single",
    "PairScorer": "sccs.scorers.pair",
    "MultiScorer": "sccs.scorers.multi",
    "ScoreResult": "sccs.analysis.result",
    "Caution": "sccs.errors",
    "InputError": "sccs.errors",
    "set_threads": "sccs._threads",
}

__all__ = ["__version__", *_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"sccs.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'sccs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
