"""The entry point of the R package sccsR. Only plain data goes in and comes out."""

import warnings
from typing import Any

from sccs._version import __version__
from sccs.bridge.incoming import decode
from sccs.bridge.outgoing import encode
from sccs.bridge.tasks import TASKS
from sccs.errors import SccsError

__all__ = ["__version__", "run"]


def run(task: str, arguments: Any) -> dict[str, Any]:
    """Run a task, and return its value or error together with its warnings.

    Parameters
    ----------
    task
        The name of a function in :mod:`sccs.bridge.tasks`.
    arguments
        Its keyword arguments, in the form that :mod:`sccs.bridge.incoming` reads.

    Returns
    -------
    ``warnings``, and either ``value`` or ``error``. A warning or an error is its ``message`` and
    the names of its ``classes``, from which R makes a condition.

    Examples
    --------
    >>> run("metrics", {"type": "mapping", "keys": ["scoring_mode"], "values": [1]})["error"][
    ...     "classes"
    ... ]
    ['InputError', 'SccsError']
    """
    outcome: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            outcome["value"] = encode(TASKS[task](**decode(arguments)))
        except SccsError as error:
            outcome["error"] = _condition(error)
    return outcome | {"warnings": [_condition(warning.message) for warning in caught]}


def _condition(raised: Any) -> dict[str, Any]:
    own = (kind for kind in type(raised).__mro__ if kind.__module__ == SccsError.__module__)
    return {"classes": [kind.__name__ for kind in own], "message": str(raised)}
