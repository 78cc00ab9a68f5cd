import numpy as np
import pytest

import sccs
from sccs.errors import AnchorCaution, OrderingCaution
from tests import literal


@pytest.mark.parametrize("kind", ["sparse", "ties"])
@pytest.mark.parametrize(
    ("quantile", "minimum"), [(0.9, 1), (0.9, 10), (0.5, 3), (0, 1), (1, 1), (0.75, 99)]
)
def test_anchors_and_their_diagnostics(kind, quantile, minimum):
    p, labels, ordering, fates = literal.awkward(kind, 0, n=126)
    result = literal.score(
        p, labels, ordering, fates, anchor_quantile=quantile, min_anchor_cells=minimum
    )
    expected = literal.anchors(labels, ordering, fates, quantile, minimum)
    np.testing.assert_array_equal(result.is_anchor, expected.any(axis=1)[labels != "other"])
    for fate, own, row in zip(
        fates, expected.T, result.anchor_diagnostics.itertuples(), strict=True
    ):
        step = p[own].mean(axis=0)
        others = np.isin(labels, fates) & (labels != fate)
        targets = [labels == fate, labels == "root", others, labels == "other"]
        found = [row.to_same_fate, row.to_root, row.to_other_fates, row.to_outside]
        assert found == pytest.approx([step[mask].sum() for mask in targets])
        assert row.n_anchors == own.sum()


def scoring(adata, **options):
    return sccs.SingleScorer(adata, **literal.SIMULATED | options)


def test_leaky_anchors_get_a_caution_at_the_callers_line(simulated):
    p = sccs.graph.from_scvelo(simulated).toarray()
    p[simulated.obs["cell_type"] == "B"] = 1 / len(p)
    with pytest.warns(AnchorCaution, match="'B' are not sink-like") as caught:
        result = scoring(simulated, transition_matrix=p).score()
    assert caught[0].filename == __file__
    assert result.cautions == (caught[0].message,)


def test_an_unreachable_fate_is_named(simulated):
    p = sccs.graph.from_scvelo(simulated).toarray()
    in_c = (simulated.obs["cell_type"] == "C").to_numpy()
    p[np.ix_(~in_c, in_c)] = 0
    with pytest.warns(AnchorCaution, match="No path .* 'C'"):
        result = scoring(simulated, transition_matrix=sccs.graph.normalize(p)).score()
    assert (result.conditional_fate_affinity["C"][result.is_root] == 0).all()


def test_no_reachable_fate_is_an_error(simulated):
    p = sccs.graph.from_scvelo(simulated).toarray()
    root = (simulated.obs["cell_type"] == "Progenitor").to_numpy()
    p[np.ix_(root, ~root)] = 0
    scorer = scoring(simulated, transition_matrix=sccs.graph.normalize(p))
    with pytest.raises(sccs.InputError, match="No path"):
        scorer.score()
    table = scorer.preflight()
    assert table.query("check == 'reachable'")["status"].tolist() == ["caution"] * 3
    assert "No path" in table.attrs["errors"][0]


def test_ties_that_swell_the_anchors(simulated):
    simulated.obs["pseudotime"] = simulated.obs["pseudotime"].mul(2).round()
    with pytest.warns(OrderingCaution, match="swell the anchors"):
        result = scoring(simulated).score()
    assert result.is_anchor.sum() == (simulated.obs["pseudotime"] == 2).sum()


def test_overlapping_outcomes_are_refused(simulated):
    with pytest.raises(sccs.InputError, match="also anchors of 'A'"):
        scoring(simulated, competing_outcomes={"late": "A"}).score()
    with pytest.raises(sccs.InputError, match="each used once"):
        scoring(simulated, competing_outcomes={"A": "Progenitor"})
