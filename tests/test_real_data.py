"""Parity with scCS 0.8.0 on the pancreas. Needs the SCCS_DATA folder."""

import anndata
import numpy as np
import pandas as pd
import pytest

import sccs
from sccs.errors import AnchorCaution

FATES = ["Alpha", "Beta", "Delta", "Epsilon"]


@pytest.fixture(scope="module")
def reference(real_data):
    return pd.read_csv(real_data / "pancreas_scCS_0.8.0.csv.gz", index_col=0)


def score(real_data, **options):
    adata = anndata.read_h5ad(real_data / "pancreas.h5ad")
    return sccs.SingleScorer(adata, ["Ngn3 high EP", "Pre-endocrine"], FATES, **options).score()


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6, equal_nan=False)


def test_future_fate(real_data, reference):
    with pytest.warns(AnchorCaution, match="'Delta' are not sink-like"):
        result = score(real_data)
    assert result.solver == "iterative"
    assert result.cells.tolist() == reference.index.tolist()
    assert result.is_anchor.tolist() == reference["is_anchor"].tolist()
    assert result.is_root.tolist() == reference["is_root"].tolist()
    probabilities = reference.filter(like="probability_")
    close(result.commitment_contribution, probabilities)
    close(result.conditional_fate_affinity, probabilities.div(probabilities.sum(axis=1), axis=0))
    for name in reference.loc[:, "discounted_fate_reach":"transition_coverage"]:
        close(result[name], reference[name])


def test_instantaneous(real_data, reference):
    result = score(real_data, scoring_mode="instantaneous")
    defined = result.directional_affinity.notna().all(axis=1).to_numpy()
    assert (~defined).sum() == 1083
    close(result.directional_affinity[defined], reference.filter(like="affinity_")[defined])
    close(result.branch_magnitude, reference["instantaneous_magnitude"])
    close(result.commitment_strength, reference["instantaneous_strength"])
