import os
from pathlib import Path

import pytest

import sccs


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, which is not part of the repository."""
    if not os.environ.get("SCCS_DATA"):
        pytest.skip("SCCS_DATA is not set")
    return Path(os.environ["SCCS_DATA"]).resolve()


@pytest.fixture(scope="session")
def pristine():
    return sccs.datasets.simulate(1200, n_replicates=4)


@pytest.fixture
def simulated(pristine):
    """A fresh copy of a small 4 v 4 experiment with a shift of state."""
    return pristine.copy()
