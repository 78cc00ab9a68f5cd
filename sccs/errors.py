"""Errors and cautions.

Messages put argument names in backticks, which lets the command line and R show their own
spelling of each argument.
"""

import os
import sys
import warnings
from collections.abc import Iterable


class SccsError(Exception):
    """Base of every error that sccs raises on purpose."""


class InputError(SccsError, ValueError):
    """An argument is unusable. The message names it, what was found and the remedy."""


class ConvergenceError(SccsError, RuntimeError):
    """The solver could not certify its answer."""


class Caution(UserWarning):
    """A result is computed correctly but could mislead. It is also stored on the result."""


class GraphCaution(Caution):
    """The transition graph was repaired, or limits what the scores can mean."""


class OrderingCaution(Caution):
    """The ordering is coarse, or is not independent of the graph."""


class AnchorCaution(Caution):
    """A fate's endpoint anchors are few, out of reach or not sink-like."""


class DesignCaution(Caution):
    """Replicates were left out, or the design limits what a test can show."""


def emit(cautions: Iterable[Caution]) -> None:
    """Issue cautions as warnings that point at the first line outside this package."""
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and (
        frame.f_code.co_filename.startswith(package)
        or frame.f_globals.get("__name__") == "functools"
    ):
        frame, level = frame.f_back, level + 1
    for caution in cautions:
        warnings.warn(caution, stacklevel=level)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote items for a message, cutting a long list short."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def records(cautions: Iterable[Caution]) -> list[dict[str, str]]:
    """Return cautions as the plain data that tables keep in ``attrs["cautions"]``."""
    return [{"kind": type(caution).__name__, "message": str(caution)} for caution in cautions]


def from_records(stored: Iterable[dict[str, str]]) -> list[Caution]:
    """Return the cautions that :func:`records` stored."""
    kinds = {kind.__name__: kind for kind in Caution.__subclasses__()} | {"Caution": Caution}
    return [kinds[record["kind"]](record["message"]) for record in stored]
