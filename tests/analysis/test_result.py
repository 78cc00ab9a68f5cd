import dataclasses
import pickle

import anndata
import numpy as np
import pandas as pd
import pytest

import sccs
from tests import literal

PUBLISHED = {
    "conditional_fate_affinity": ["future_fate_affinity", "directional_affinity"],
    "discounted_fate_reach": ["future_fate_reach", "commitment_strength"],
    "future_fate_entropy": ["directional_entropy"],
    "future_fate_specificity": ["directional_specificity"],
    "resolved_commitment": ["reach_supported_specificity", "specific_commitment"],
    "signed_ordering_flux": ["signed_progression", "progression_velocity"],
    "unresolved_future_probability": ["unresolved_probability"],
}


def score(adata, **options):
    return sccs.SingleScorer(adata, **literal.SIMULATED | options).score()


def test_every_published_name(simulated):
    result = score(simulated)
    for name, aliases in PUBLISHED.items():
        assert all(getattr(result, alias).equals(getattr(result, name)) for alias in aliases)
    with pytest.raises(ValueError, match="needs `scoring_mode` 'instantaneous'"):
        _ = result.branch_magnitude
    assert not hasattr(score(simulated, scoring_mode="instantaneous"), "discounted_fate_reach")


def test_a_result_is_frozen_and_can_be_pickled(simulated):
    result = score(simulated)
    result.discounted_fate_reach.array[:] = -1
    assert result.discounted_fate_reach.min() > 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.cautions = ()
    literal.assert_same_scores(result, pickle.loads(pickle.dumps(result)), atol=0)


def test_status_and_dominant_fate(simulated):
    result = score(simulated, reach_threshold=0.8, specificity_threshold=0.4)
    far, sharp = result.discounted_fate_reach >= 0.8, result.future_fate_specificity >= 0.4
    expected = np.where(far, np.where(sharp, "committed", "ambiguous"), "unresolved")
    assert len(set(expected)) == 3
    assert result.status.tolist() == expected.tolist()
    assert result.dominant_fate.tolist() == result.conditional_fate_affinity.idxmax(axis=1).tolist()


def test_population_summaries(simulated):
    result, by = score(simulated), simulated.obs["condition"]
    means = result.commitment_contribution[result.is_root].groupby(by, observed=True).mean()
    table = result.summary(by=by[::-1])
    np.testing.assert_allclose(table["mean_contribution"], means.to_numpy().ravel())
    np.testing.assert_allclose(
        table["composition"], means.div(means.sum(axis=1), axis=0).to_numpy().ravel()
    )
    np.testing.assert_allclose(result.log_ratio("A", "C", by=by), np.log(means["A"] / means["C"]))
    overall = result.commitment_contribution.mean()
    assert result.log_ratio("B", "A", "all") == pytest.approx(np.log(overall["B"] / overall["A"]))


@pytest.mark.parametrize("mode", sccs.metrics.MODES)
def test_awkward_names_survive_a_file(simulated, tmp_path, mode):
    names = ["Mono/DC", "Mono_DC", "<script>β=1+1"]
    result = score(simulated, branches=dict(zip(names, "ABC", strict=True)), scoring_mode=mode)
    result.write_to_adata(simulated)
    simulated.write_h5ad(tmp_path / "a.h5ad")
    back = anndata.read_h5ad(tmp_path / "a.h5ad")
    stored = back.obsm[sccs.metrics.resolve("directional_affinity", mode).key]
    np.testing.assert_array_equal(stored, result.directional_affinity)
    assert stored.columns.tolist() == ["Mono_DC_", *names[1:]]
    record = back.uns["sccs"]
    assert record["fate_names"].tolist() == names
    assert (record["parameters"]["scoring_mode"], record["versions"]["sccs"]) == (
        mode,
        sccs.__version__,
    )
    assert "<script>" in repr(result)
    assert "<script>" not in result._repr_html_()


def test_writing_replaces_stale_keys_and_matches_cells_by_name(simulated):
    simulated.obs["sccs_my_note"] = 1
    score(simulated, scoring_mode="instantaneous").write_to_adata(simulated)
    result, target = score(simulated, branches=["A", "B"]), simulated[::-2].copy()
    result.write_to_adata(target)
    assert "sccs_status" not in target.obs
    assert "sccs_directional_affinity" not in target.obsm
    assert "sccs_my_note" in target.obs
    expected = result.conditional_fate_affinity.reindex(target.obs_names)
    pd.testing.assert_frame_equal(target.obsm["sccs_future_fate_affinity"], expected)
    assert target.obs["sccs_future_fate_status"].isna().equals(target.obs["cell_type"] == "C")
    with pytest.raises(sccs.InputError, match="none of the cells"):
        result.write_to_adata(literal.annotated(["a"], [1.0]))


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_writing_to_a_view_spares_its_parent(simulated):
    view = simulated[:1100]
    score(view).write_to_adata(view)
    assert "sccs_future_fate_affinity" in view.obsm
    assert "sccs" not in simulated.uns
