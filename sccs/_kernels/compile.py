"""Compile options, in one place."""

import logging
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

Kernel = Callable[..., Any]

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Kernel) -> Kernel:
    """Compile a serial function that releases the GIL, cached on disk.

    Numba caches beside the source, or in the user's cache folder if the install is read-only.
    It does not notice a change in a helper from another file: delete ``__pycache__`` then.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        logging.getLogger("sccs").debug("No writable cache folder; set NUMBA_CACHE_DIR.")
    return compiled


def helper(function: Kernel) -> Kernel:
    """Compile a small function into the kernels that call it."""
    return numba.njit(inline="always", error_model="numpy")(function)


def frozen(array: Any, dtype: Any = None) -> Any:
    """Return a read-only C-ordered view, so that a kernel is compiled for one array type only."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view


class _Announcer(event.Listener):
    """Says once why the first call is slow. Numba signals only when its cache has no entry."""

    announced = False

    def on_start(self, event: Any) -> None:
        module = getattr(event.data["dispatcher"].py_func, "__module__", None) or ""
        if not self.announced and module.startswith("sccs."):
            self.announced = True
            logging.getLogger("sccs").warning(
                "sccs: compiling for this machine. This takes a few seconds and is then cached."
            )

    def on_end(self, event: Any) -> None:
        """Nothing is said at the end."""


event.register("numba:compile", _Announcer())
