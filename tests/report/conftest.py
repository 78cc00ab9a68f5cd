import warnings

import pytest

import sccs
from tests.report.reading import Page, scorer


@pytest.fixture(scope="session")
def adata():
    return sccs.datasets.simulate(900, n_replicates=5, n_neighbors=15, effect_size=1.5)


@pytest.fixture(scope="session")
def pair(adata, tmp_path_factory):
    """A report of two conditions without figures, and its page."""
    folder = tmp_path_factory.mktemp("pair")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sccs.Caution)
        report = scorer(adata).report(
            folder, figures=False, unit="mice", source={"input": str(folder / "cells.h5ad")}
        )
    return report, Page(report)
