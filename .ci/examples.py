"""Run the examples of Markdown pages: python .ci/examples.py PAGE...

A page's ``python`` blocks form one script and its ``bash`` blocks another. They run in a scratch
folder, where a Python warning is a failure. What cannot run is fenced in another way, as with
``{code-block} python``.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from markdown_it import MarkdownIt

INTERPRETERS = {
    "python": [sys.executable, "-W", "error"],
    "bash": ["bash", "-euo", "pipefail"],
}


def scripts(page: Path) -> dict[str, str]:
    """Return a page's code by language, with every line at its number in the page."""
    found: dict[str, str] = {}
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence" and token.info in INTERPRETERS:
            code = found.get(token.info, "")
            found[token.info] = code + "\n" * (token.map[0] + 1 - code.count("\n")) + token.content
    return found


def run_page(page: Path) -> bool:
    """Run a page's scripts, and show the output of those that fail."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        for language, code in scripts(page).items():
            script = Path(folder, f"{page.stem}-example")
            script.write_text(code, encoding="utf-8")
            done = subprocess.run(
                [*INTERPRETERS[language], script],
                cwd=folder,
                env=os.environ | {"PATH": path, "MPLBACKEND": "Agg"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
            outcome = f"FAILED\n{done.stdout}{done.stderr}" if done.returncode else "passed"
            print(f"{page} ({language}): {outcome}", flush=True)
            passed &= not done.returncode
    return passed


def main() -> None:
    """Run the pages two at a time, and fail if any did or if there was nothing to run."""
    pages = [page for page in map(Path, sys.argv[1:]) if scripts(page)]
    if not pages:
        sys.exit("No page with examples was given.")
    with ThreadPoolExecutor(2) as pool:
        sys.exit(not all(list(pool.map(run_page, pages))))


if __name__ == "__main__":
    main()
