"""The bridge without R, on what R would send. rbridge/tests checks the two together."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import sccs
from sccs.bridge import run
from sccs.bridge.incoming import decode
from sccs.bridge.outgoing import encode


def mapping(**items):
    return {"type": "mapping", "keys": list(items), "values": list(items.values())}


def fields(encoded):
    return dict(zip(encoded["keys"], encoded["values"], strict=True))


def sparse(matrix, **names):
    csc = sp.csc_matrix(matrix)
    parts = {"pointers": csc.indptr, "indices": csc.indices, "values": csc.data}
    return {"type": "sparse", "shape": list(csc.shape), **parts, **names}


@pytest.fixture(scope="module")
def simulated():
    adata = sccs.datasets.simulate(600)
    return adata, sccs.graph.from_scvelo(adata)


def score(adata, graph):
    labels = adata.obs["cell_type"].cat
    levels = {"levels": list(labels.categories), "ordered": False}
    cells = {
        "type": "frame",
        "keys": ["label", "time"],
        "columns": [
            {"type": "factor", "codes": labels.codes.to_numpy(), **levels},
            {"type": "numbers", "values": adata.obs["pseudotime"].to_numpy()},
        ],
        "n_rows": adata.n_obs,
        "names": list(adata.obs_names),
    }
    settings = mapping(
        root="Progenitor", branches=["A", "B"], obs_key="label", ordering="time",
        transition_matrix=graph, min_anchor_cells=10.0,
    )  # fmt: skip
    return run("score", mapping(cells=cells, settings=settings))


def test_scores_equal_the_scorers_when_each_axis_has_its_own_order(simulated):
    adata, matrix = simulated
    rows, columns = np.random.default_rng(0).permuted(np.tile(np.arange(600), (2, 1)), axis=1)
    names = {"rows": list(adata.obs_names[rows]), "columns": list(adata.obs_names[columns])}
    found = fields(score(adata, sparse(matrix[rows][:, columns], **names))["value"])
    expected = sccs.SingleScorer(
        adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime", transition_matrix=matrix
    ).score()
    np.testing.assert_array_equal(found["rows"]["values"], np.flatnonzero(expected.selected) + 1)
    affinity = fields(found["scores"])["sccs_future_fate_affinity_B"]["values"]
    np.testing.assert_array_equal(affinity, expected.conditional_fate_affinity["B"])


def test_errors_and_cautions_come_back_as_data(simulated):
    adata, matrix = simulated
    refused = score(adata, sparse(matrix.T))
    assert refused["error"]["classes"] == ["InputError", "SccsError"]
    assert "value" not in refused
    for _ in range(2):  # Python shows a warning once, but R must get it every time
        (caution,) = score(adata, sparse(matrix / 2))["warnings"]
        assert caution["classes"] == ["GraphCaution", "Caution"]


def test_missing_values_arrive_as_missing():
    codes = np.array([1, -1, 0], np.int32)
    assert decode({"type": "mask", "codes": codes}).tolist() == [True, pd.NA, False]
    text = decode({"type": "text", "codes": codes, "levels": ["b", "NA"], "names": list("xyz")})
    assert text.dropna().to_dict() == {"x": "NA", "z": "b"}
    assert list(text.cat.categories) == ["NA", "b"]


def test_columns_leave_with_their_types_and_missing_values():
    frame = pd.DataFrame(
        {"flag": [True, None], "count": [1, 2], "large": [2**40, 0], "text": [None, "nan"]}
    )
    found = fields(encode(frame))
    assert [found[key]["mode"] for key in ("flag", "count", "large")] == [
        "logical", "integer", "double",
    ]  # fmt: skip
    np.testing.assert_array_equal(found["flag"]["values"], [1, np.nan])
    assert (found["text"]["codes"].tolist(), found["text"]["levels"]) == ([-1, 0], ["nan"])


def test_no_python_object_can_leave():
    with pytest.raises(TypeError, match="cannot be sent"):
        encode({"nested": [object()]})


def test_scoring_from_r_imports_nothing_heavy():
    code = (
        "import sys, sccs.bridge, sccs.scorers.multi; "
        "assert not {'anndata', 'matplotlib', 'statsmodels'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
