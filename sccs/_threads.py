"""The thread pool that runs serial, GIL-free kernels side by side.

Numba's own parallel layers kill forked children, so sccs never uses them. Work is always cut into
pieces by its size alone, which keeps every result the same for any number of threads.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Generic, TypeVar

from sccs._arguments import whole

Item = TypeVar("Item")
Result = TypeVar("Result")

_NAME = "sccs-worker"
_DEFAULT_MOST = 8
_limit: int | None = None


def set_threads(n: int | None) -> None:
    """Limit the threads that sccs uses. Results do not depend on the limit.

    Parameters
    ----------
    n
        The limit. None restores the default: the first that is set of ``SCCS_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and ``OMP_NUM_THREADS``, or else the usable cores, up to 8.

    Examples
    --------
    >>> import sccs
    >>> sccs.set_threads(1)
    >>> sccs.set_threads(None)
    """
    global _limit
    _limit = None if n is None else whole(n, "n", 1, 1024)


def thread_count() -> int:
    """Return the number of threads in force."""
    if _limit is not None:
        return _limit
    for name in ("SCCS_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if (value := os.environ.get(name, "")).isdecimal():
            return max(int(value), 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _DEFAULT_MOST)


class lazy(Generic[Result]):
    """A cached property. Python 3.11's own has one lock for all instances, which stalls threads."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: Any = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self.compute.__name__, self.compute(instance))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process id, because a forked child inherits a pool but not its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix=_NAME)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item, in order. A call from inside a worker runs serially."""
    work = list(items)
    if len(work) < 2 or thread_count() == 1 or threading.current_thread().name.startswith(_NAME):
        return [function(item) for item in work]
    return list(_pool(thread_count(), os.getpid()).map(function, work))
