"""Timing, and the command line of a worker. Each measurement has a process of its own."""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

DESIGN = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}
GRID = [(h, q) for h in (16, 32, 64, 128, 256) for q in (0.8, 0.9, 0.95)]


def median_seconds(work: Callable[[], Any], patience: float = 4.0) -> tuple[float, Any]:
    """Return the median time of 3 to 25 runs after a warm-up, and the result.

    Work that takes longer than ``patience`` seconds is timed once.
    """
    times: list[float] = []
    while len(times) < 4 or (len(times) < 26 and sum(times[1:]) < 1):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if times[0] > patience:
            return times[0], result
    return statistics.median(times[1:]), result


def serve(tasks: dict[str, Callable[[Path], dict[str, Any]]]) -> None:
    """Run ``task graph-file`` from the command line, and print its figures as the last line."""
    warnings.simplefilter("ignore")
    print(json.dumps(tasks[sys.argv[1]](Path(sys.argv[2]))))
