import shlex

import pytest
from click.testing import CliRunner

import sccs
from sccs.cli import main
from tests.fields import fields


@pytest.fixture(scope="session")
def simulated():
    adata = sccs.datasets.simulate(900, n_replicates=4)
    adata.obs = adata.obs.rename(
        columns={"cell_type": "clusters", "pseudotime": "velocity_pseudotime"}
    )
    return adata


@pytest.fixture
def adata(simulated, tmp_path, monkeypatch):
    """The simulated cells, also saved as cells.h5ad in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    simulated.write_h5ad("cells.h5ad")
    return simulated.copy()


@pytest.fixture
def run():
    """Run a command line and check its exit status."""

    def invoke(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), "", None, False, prog_name="sccs")
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def assert_same():
    """Check that CSV text holds a table, to the last digit."""

    def check(text, table):
        assert len(table) > 0
        assert fields(text) == fields(table.to_csv(index=table.index.name is not None))

    return check
