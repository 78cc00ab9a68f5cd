import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sccs.errors import InputError
from sccs.io import list_h5ad, open_expression, read_h5ad


def matrix(seed, columns=6):
    return sparse.csr_matrix(np.random.default_rng(seed).random((6, columns)).round())


@pytest.fixture
def path(tmp_path):
    adata = anndata.AnnData(
        X=matrix(0, 3),
        obs=pd.DataFrame({"day": pd.Categorical(list("bbaacc"), list("cba"))}, list("uvwxyz")),
        layers={"dense": matrix(1, 3).toarray()},
        obsm={"X_umap": np.eye(6, 2), "X_pca": np.eye(6, 3)},
        obsp={"T_fwd": matrix(2), "connectivities": matrix(3), "other_graph": matrix(4)},
        uns={"velocity_graph": matrix(5), "velocity_graph_neg": matrix(6), "day_colors": ["red"]},
    )
    adata.raw = adata.copy()
    adata.write_h5ad(tmp_path / "cells.h5ad")
    return tmp_path / "cells.h5ad"


def damage(path, *keys):
    with h5py.File(path, "r+") as file:
        for key in keys:
            file[key].attrs["encoding-type"] = "unreadable"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"velocity_graph": 5, "velocity_graph_neg": 6, "T_fwd": 2}),
        ({"vkey": "velocity"}, {"velocity_graph": 5, "velocity_graph_neg": 6}),
        ({"vkey": "other"}, {"other_graph": 4}),
        ({"graph": "connectivities"}, {"connectivities": 3}),
    ],
)
def test_only_the_wanted_graph_is_read(path, options, expected):
    damage(path, "X", "layers/dense", "raw", "var", "obsm/X_pca")
    adata = read_h5ad(path, **options)
    graphs = {**adata.uns, **adata.obsp}
    assert set(graphs) == set(expected)
    assert all((graphs[key] != matrix(seed)).nnz == 0 for key, seed in expected.items())
    assert (adata.shape, adata.raw, list(adata.obsm)) == ((6, 0), None, [])
    assert adata.obs["day"].cat.categories.tolist() == list("cba")


def test_extras_are_read_on_request(path):
    adata = read_h5ad(path, obsm="X_umap", uns=["day_colors"])
    np.testing.assert_array_equal(adata.obsm["X_umap"], np.eye(6, 2))
    assert list(adata.uns["day_colors"]) == ["red"]
    assert list_h5ad(path)["obs"] == ["day"]
    with pytest.raises(InputError, match=r"`graph`.*Did you mean 'T_fwd'"):
        read_h5ad(path, graph="T_fw")


def test_duplicate_cell_names_are_read_quietly(path):
    with h5py.File(path, "r+") as file:
        anndata.io.write_elem(file, "obs", pd.DataFrame(index=list("aabbcc")))
    assert read_h5ad(path).obs_names.tolist() == list("aabbcc")


def test_unreadable_files_are_explained(path, tmp_path):
    (tmp_path / "cut").write_bytes(path.read_bytes()[:5000])
    (tmp_path / "text").write_text("cell,cluster")
    h5py.File(tmp_path / "loom", "w").close()
    damage(path, "obs")
    causes = {"absent": "not exist", "cut": "truncated", "text": "not an .h5ad", ".": "folder"}
    for name, cause in {**causes, "loom": "no cell table", path.name: "'obs' cannot"}.items():
        with pytest.raises(InputError, match=cause):
            read_h5ad(tmp_path / name)


def test_expression_stays_on_the_disk(path):
    with open_expression(path) as adata:
        assert not sparse.issparse(adata.X)
        assert (adata.X[1:4] != matrix(0, 3)[1:4]).nnz == 0
    with open_expression(path, "dense") as adata:
        assert isinstance(adata.X, h5py.Dataset)
        np.testing.assert_array_equal(adata.X[:], matrix(1, 3).toarray())
    with open_expression(path, raw=True) as adata:
        assert adata.X.group.name == "/raw/X"
    with pytest.raises(InputError, match="Did you mean 'dense'"), open_expression(path, "dens"):
        pass
