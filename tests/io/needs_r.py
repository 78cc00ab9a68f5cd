"""The mark for tests that need R. They skip without it, unless SCCS_REQUIRE_R=1."""

import os
import shutil
from importlib.util import find_spec

import pytest

needs_r = pytest.mark.skipif(
    os.environ.get("SCCS_REQUIRE_R") != "1" and not (find_spec("rpy2") and shutil.which("Rscript")),
    reason="needs R and rpy2",
)
