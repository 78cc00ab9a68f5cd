import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

from sccs.errors import Caution, InputError, SccsError
from sccs.io import read_seurat
from tests.io.needs_r import needs_r


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seurat")
    subprocess.run(["Rscript", Path(__file__).with_name("seurat_objects.R"), folder], check=True)
    return folder


def values(series):
    return [None if pd.isna(value) else value for value in series]


@needs_r
@pytest.mark.parametrize("name", ["v4.rds", "v5.RDS", "one.rda"])
def test_metadata_keeps_names_order_and_missing_values(folder, name):
    obs = read_seurat(folder / name).obs
    assert obs.index.tolist() == ["c3", "c1", "cé", "c2"]
    assert values(obs["day"]) == ["d10", "d3", None, "d0"]
    assert obs["day"].dtype == pd.CategoricalDtype(["d0", "d3", "d10", "d20"], ordered=True)
    assert obs["genotype"].cat.categories.tolist() == ["WT", "KO"]
    assert values(obs["ident"]) == values(obs["genotype"]) == ["KO", "WT", "WT", "KO"]
    assert values(obs["text"]) == ["NA", None, "β", "007"]
    assert (values(obs["whole"]), obs["whole"].dtype) == ([1, None, -3, 4], "Int32")
    assert (values(obs["flag"]), obs["flag"].dtype) == ([True, None, False, True], "boolean")
    assert values(obs["real"]) == [0.1, None, None, 1 / 3]
    assert obs["date"].iloc[0] == "2020-01-02"


@needs_r
@pytest.mark.parametrize("name", ["v4.rds", "v5.RDS"])
def test_matrices_are_aligned_by_name_and_survive_saving(folder, name, tmp_path):
    read_seurat(folder / name, layer="counts").write_h5ad(tmp_path / "cells.h5ad")
    adata = anndata.read_h5ad(tmp_path / "cells.h5ad")
    steps = np.arange(1, 5)
    np.testing.assert_array_equal(adata.obsp["walk"].toarray(), 10 * steps[:, None] + steps)
    np.testing.assert_array_equal(adata.obsm["pca"], [[np.nan] * 2, [1, 3], [1.5, 3.5], [2, 4]])
    np.testing.assert_array_equal(adata.X.toarray(), np.arange(1, 13).reshape(4, 3))
    assert adata.var_names.tolist() == ["g1", "g2", "g3"]


@needs_r
def test_what_cannot_be_carried_over_is_reported(folder):
    with pytest.warns(Caution) as caught:
        adata = read_seurat(folder / "odd.rds")
    assert [str(c.message).split("'")[2] for c in caught] == ["nested", "part"]
    assert list(adata.obsp) == ["walk"]


@needs_r
def test_the_wrong_content_is_explained(folder):
    (folder / "cut.rds").write_bytes((folder / "v4.rds").read_bytes()[:300])
    assert read_seurat(folder / "two.RData", name="v4").shape == (4, 0)
    for name, options, cause in [
        ("two.RData", {}, "'v4', 'v5'. Choose one with `name`"),
        ("two.RData", {"name": "v6"}, "`name` is 'v6'"),
        ("table.rds", {}, "no Seurat object, only 'data.frame'"),
        ("cut.rds", {}, "R cannot read"),
        ("v5.RDS", {"layer": "data"}, "`layer` is 'data'.*'counts'"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_seurat(folder / name, **options)


def test_without_rpy2_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    (tmp_path / "cells.rds").write_text("content")
    with pytest.raises(SccsError, match="pip install rpy2"):
        read_seurat(tmp_path / "cells.rds")
