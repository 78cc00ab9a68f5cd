import numpy as np
import pytest
from scipy.stats import rankdata

from tests import literal


@pytest.mark.parametrize("kind", literal.KINDS)
@pytest.mark.parametrize("k", [2, 3, 7])
def test_star_agrees_with_its_definition(kind, k):
    case = literal.awkward(kind, k, k=k)
    result = literal.score(*case, scoring_mode="instantaneous")
    expected = literal.instantaneous(*case)
    # The direction of a step of length 1e-7 is known to about 1e-9 at best.
    firm = ~(expected["branch_magnitude"] < 1e-5) | (expected["branch_magnitude"] == 0)
    for name, values in expected.items():
        rows = firm if name.startswith(("directional", "commitment")) else slice(None)
        np.testing.assert_allclose(result.values(name)[rows], values[rows], atol=1e-9, err_msg=name)


def test_a_step_straight_at_a_fate():
    p = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]], dtype=float)
    labels = np.array(["root", "root", "a", "b"])
    options = {"scoring_mode": "instantaneous", "aligned_probability": 0.8}
    result = literal.score(p, labels, np.arange(4.0), ["a", "b"], **options)
    assert result.directional_affinity.iloc[1].tolist() == pytest.approx([0.8, 0.2])
    assert result.directional_specificity.iloc[1] == pytest.approx(1)
    assert result.commitment_strength.tolist() == [0, 0.5, 0, 0]
    assert result.progression_velocity.tolist() == [1, 0, 0, 0]
    assert result.status.tolist() == ["undefined", "committed", "undefined", "undefined"]


@pytest.mark.parametrize("scale", ["rank", "minmax"])
def test_flux_on_a_unit_scale(scale):
    p, labels, ordering, fates = literal.awkward("ties", 0)
    own, scaled = labels != "other", np.zeros(len(labels))
    values = rankdata(ordering[own]) if scale == "rank" else ordering[own]
    scaled[own] = values / (own.sum() - 1 if scale == "rank" else np.ptp(values))
    expected = literal.future(p, labels, scaled, fates)["signed_ordering_flux"]
    result = literal.score(p, labels, ordering, fates, progression_scale=scale)
    np.testing.assert_allclose(result.values("SOF"), expected, atol=1e-12)


def test_flux_keeps_its_precision_far_from_zero():
    p, labels, ordering, fates = literal.awkward("ties", 1)
    near, far = (literal.score(p, labels, ordering + shift, fates) for shift in (0, 1e12))
    np.testing.assert_allclose(far.values("SOF"), near.values("SOF"), atol=1e-12)
