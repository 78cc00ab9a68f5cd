"""The ``sccs`` program, and ``python -m sccs``."""

import gc

from sccs.cli import main


def run() -> None:
    """Run the command in a process of its own."""
    # Imports make many objects that never die. Searching them for garbage, while they load
    # and again at exit, would take a quarter of a short run.
    gc.set_threshold(200_000)
    try:
        main(prog_name="sccs")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
