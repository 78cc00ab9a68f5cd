import pytest

import sccs

FATES = ["$x$", "_a", "50%_a&b β"]
CONDITIONS = ["_none", "$\\low$", "high"]
DESIGN = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}


@pytest.fixture(scope="package")
def adata():
    data = sccs.datasets.simulate(2400, conditions=CONDITIONS, n_replicates=4, n_genes=30)
    data.obs["cell_type"] = data.obs["cell_type"].cat.rename_categories(["Progenitor", *FATES])
    return data


@pytest.fixture(scope="package")
def make(adata):
    def scorer(kind=sccs.SingleScorer, data=adata, **options):
        design = {} if kind is sccs.SingleScorer else DESIGN
        return kind(data, "Progenitor", FATES, "cell_type", "pseudotime", **design, **options)

    return scorer


@pytest.fixture(scope="package")
def result(make):
    return make().score()


@pytest.fixture(scope="package")
def pair(make):
    return make(sccs.PairScorer, condition_order=CONDITIONS[:2])


@pytest.fixture(scope="package")
def multi(make):
    return make(sccs.MultiScorer)
