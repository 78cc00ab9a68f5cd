"""Independent fits, on this machine's threads or on any executor."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from typing import Any

from sccs._threads import thread_map
from sccs.errors import InputError

_BATCHES = 32
#: A larger graph keeps all threads busy within one fit, and several fits would cost memory.
_EDGES_FOR_ONE_THREAD = 8_000_000
_QUIET_SECONDS = 2


def run_fits(
    task: Callable[[Any], Any],
    items: Sequence[Any],
    *,
    edges: int,
    executor: Executor | None,
    progress: bool,
    title: str,
) -> list[Any]:
    """Return ``task(item)`` for each item. An executor receives the task once for each batch."""
    from tqdm import tqdm

    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            f"`executor` must be a concurrent.futures.Executor; found {type(executor).__name__}. "
            "For Dask, give client.get_executor()."
        )
    lock = threading.Lock()
    options = {"unit": "fit", "delay": _QUIET_SECONDS, "mininterval": 1, "disable": not progress}
    with tqdm(desc=title, total=len(items), **options) as bar:

        def counted(item: Any) -> Any:
            result = task(item)
            with lock:
                bar.update()
            return result

        if executor is None:
            if edges > _EDGES_FOR_ONE_THREAD:
                return [counted(item) for item in items]
            return thread_map(counted, items)
        size = max(-(-len(items) // _BATCHES), 1)
        batches = (items[start : start + size] for start in range(0, len(items), size))
        futures = [executor.submit(_run_batch, task, batch) for batch in batches]
        try:
            for future in as_completed(futures):
                bar.update(len(future.result()))
        finally:
            for future in futures:
                future.cancel()
        return [result for future in futures for result in future.result()]


def _run_batch(task: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [task(item) for item in items]
