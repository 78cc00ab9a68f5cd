import numpy as np
import pytest

import sccs
from tests import literal


def literal_steering(p, q):
    moving = p * (1 - np.eye(len(p)))

    def over_neighbours(values, function):
        out = np.full(values.shape, np.nan)
        for i, row in enumerate(moving):
            if (others := (row > 0) & ~np.isnan(values[:, 0])).any():
                out[i] = function(values[others], row[others])
        return out

    def mean(values):
        return over_neighbours(values, lambda x, w: x.mean(axis=0))

    def lean(x, w):
        sd = x.std(axis=0)
        return (w @ x / w.sum() - x.mean(axis=0)) / np.where(sd < 1e-6, np.inf, sd)

    z = over_neighbours(mean(q), lean)
    for _ in range(4):
        z = z - mean(z)
    return z


@pytest.mark.parametrize("kind", ["sparse", "dense", "loops", "empty rows", "forward"])
def test_steering_agrees_with_its_definition(kind):
    p, labels, ordering, fates = literal.awkward(kind, 0)
    h = literal.absorb(p, literal.anchors(labels, ordering, fates, minimum=3), 64)
    reach = h.sum(axis=1, keepdims=True)
    expected = literal_steering(p, h / np.where(reach > 1e-6, reach, np.nan))[labels != "other"]
    result = literal.score(p, labels, ordering, fates, min_anchor_cells=3)
    assert np.isfinite(expected).mean() > 0.5
    np.testing.assert_allclose(result.fate_steering, expected, atol=1e-6)


def test_steering_needs_the_pooled_graph(simulated):
    options = literal.SIMULATED | literal.DESIGN | {"transition_scope": "condition"}
    with pytest.raises(sccs.InputError, match="'pooled'"):
        sccs.PairScorer(simulated, **options).compare_conditions("fate_steering")
