import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from scipy import stats

import sccs
from sccs.analysis import expression, genes
from sccs.errors import DesignCaution
from sccs.io.h5ad import open_expression

BASE = ("Progenitor", ["A", "B", "C"], "cell_type", "pseudotime")
DESIGN = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}


@pytest.fixture(scope="module")
def adata():
    data = sccs.datasets.simulate(2000, n_replicates=4, paired=True, n_genes=60)
    rng = np.random.default_rng(0)
    data.obs["cycle"] = rng.normal(size=data.n_obs)
    data.obs["lane"] = rng.choice(list("xyz"), data.n_obs)
    return data


@pytest.fixture(scope="module")
def scorer(adata):
    return sccs.SingleScorer(adata, *BASE)


def holding(adata, matrix):
    return anndata.AnnData(
        matrix, adata.obs[[]], adata.var[[]] if matrix.shape == adata.shape else None
    )


def regression(adata, scorer, gene, cells):
    """The definition, in statsmodels: the slope, partial correlation and residual df."""
    result = scorer.score()
    root = result.is_root.to_numpy()
    counts, obs = adata.X[root].toarray().astype(float), adata.obs[root]
    y = np.log1p(1e4 * counts[:, adata.var_names.get_loc(gene)] / counts.sum(axis=1))
    rank, depth = stats.rankdata(obs.pseudotime) / len(obs), np.log1p(counts.sum(axis=1)) - 4
    terms = np.column_stack(
        [
            result.conditional_fate_affinity["B"][root],
            *(x**power for x in (rank, depth) for power in (1, 2, 3)),
            obs.cycle,
            pd.get_dummies(obs.lane).astype(float),
        ]
    )
    own = np.asarray(cells)[root]
    fit = sm.OLS(y[own], terms[own]).fit()
    t = fit.tvalues[0]
    return fit.params[0], t / np.sqrt(t**2 + fit.df_resid), fit.df_resid


def test_without_replicates_effects_are_those_of_ols_and_have_no_pvalues(adata, scorer):
    table = scorer.associate_genes(fate="B", covariates=["cycle", "lane"], min_detected=1)
    table = table.set_index("gene")
    assert not [name for name in table if name.startswith(("pvalue", "ci_"))]
    assert table.effect.dropna().is_monotonic_decreasing
    for gene in adata.var_names[:20]:
        expected = regression(adata, scorer, gene, np.ones(adata.n_obs, bool))[:2]
        np.testing.assert_allclose(table.loc[gene, ["slope", "effect"]].tolist(), expected, 1e-7)


def test_replicates_are_tested_across_and_a_donor_counts_once(adata, scorer):
    pair = sccs.PairScorer(adata, *BASE, **DESIGN, design="paired")
    table = pair.associate_genes(fate="B", covariates=["cycle", "lane"]).set_index("gene")
    assert table.n_replicates.max() == 4
    obs, floored = adata.obs, []
    for gene in table.index[table.n_detected > 400]:
        fits = [
            [
                regression(adata, scorer, gene, (obs.replicate == r) & (obs.condition == c))
                for c in pair.conditions
            ]
            for r in obs.replicate.cat.categories
        ]
        slope, r, df = np.moveaxis(fits, 2, 0)
        within = np.sqrt(((1 - r**2) ** 2 / df).sum()) / 8
        floored.append(within > stats.sem(r.mean(axis=1)))
        row = table.loc[gene]
        np.testing.assert_allclose([row.effect, row.slope], [r.mean(), slope.mean()], 1e-6)
        if floored[-1]:
            assert row.pvalue == pytest.approx(2 * stats.t.sf(abs(r.mean()) / within, 3))
        else:
            test = stats.ttest_1samp(r.mean(axis=1), 0)
            found = [row.pvalue, row.ci_lower, row.ci_upper]
            np.testing.assert_allclose(found, [test.pvalue, *test.confidence_interval()], 1e-6)
    assert 0 < sum(floored) < len(floored)
    tested = table.dropna(subset="pvalue")
    np.testing.assert_allclose(tested.pvalue_adj, stats.false_discovery_control(tested.pvalue))


def test_ids_that_were_only_reused_are_separate_units(adata):
    pair = sccs.PairScorer(adata, *BASE, **DESIGN, design="independent")
    assert pair.associate_genes().n_replicates.max() == 8
    with pytest.raises(sccs.InputError, match="Leave it out"):
        pair.associate_genes(replicate_obs_key="lane")


FORMS = {"csr": sp.csr_array, "csc": sp.csc_matrix, "dense": lambda x: x.toarray().astype(np.int16)}


@pytest.mark.parametrize("backed", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_storage_gives_the_same_table(adata, scorer, form, backed, tmp_path, monkeypatch):
    expected = scorer.associate_genes(replicate_obs_key="replicate")
    monkeypatch.setattr(expression, "BLOCK", 7000)
    monkeypatch.setattr(genes, "MAX_SUMS", 2500)
    order = np.random.default_rng(1).permutation(adata.n_obs)
    source = holding(adata[order], FORMS[form](adata.X[order]))
    source.write_h5ad(tmp_path / "genes.h5ad")
    with open_expression(tmp_path / "genes.h5ad") as stored:
        source = stored if backed else source
        found = scorer.associate_genes(replicate_obs_key="replicate", expression=source)
        opened = expression.Expression.open(source, None, adata.obs_names, np.arange(99), "")
        np.testing.assert_array_equal(
            opened.columns([59, 2], False), adata.X[:99, [59, 2]].toarray()
        )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-8)


def test_backed_data_layers_and_raw_are_read(adata, scorer, tmp_path):
    expected, data = scorer.associate_genes(), adata.copy()
    data.raw, data.layers["counts"] = data, data.X
    data.write_h5ad(tmp_path / "all.h5ad")
    stored = anndata.read_h5ad(tmp_path / "all.h5ad", backed="r")
    other = sccs.SingleScorer(stored, *BASE)
    for options in ({}, {"layer": "counts"}, {"expression": stored.raw}):
        pd.testing.assert_frame_equal(other.associate_genes(**options), expected)
    stored.file.close()


def test_the_simulated_genes_lead_their_fates(adata, scorer):
    top = scorer.associate_genes().query("rank <= 2")
    assert adata.var.fate[top.gene].tolist() == top.fate.tolist()


def test_genes_leave_the_rest_of_a_simulation_as_it_was(adata):
    plain = sccs.datasets.simulate(2000, n_replicates=4, paired=True)
    pd.testing.assert_frame_equal(plain.obs, adata.obs[plain.obs.columns])
    assert (plain.obsp["velocity_graph"] != adata.obsp["velocity_graph"]).nnz == 0


def test_depth_that_goes_with_the_score_makes_no_findings(adata, scorer):
    rng = np.random.default_rng(2)
    affinity = scorer.score().conditional_fate_affinity["A"].to_numpy()
    depth = np.exp(affinity + rng.normal(0, 0.3, adata.n_obs))[:, None]
    counts = rng.poisson(depth * rng.lognormal(-1, 1, 600))
    logged = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    pair = sccs.PairScorer(adata, *BASE, **DESIGN, design="independent")
    for matrix in (counts, logged):
        options = {"fate": "A", "expression": holding(adata, matrix)}
        assert (pair.associate_genes(**options).pvalue < 0.05).mean() < 0.06
        assert (pair.associate_genes(**options, normalize=False).pvalue < 0.05).mean() > 0.5


def test_silent_rare_and_constant_genes_are_undefined(adata, scorer):
    values = np.random.default_rng(3).normal(size=(adata.n_obs, 4))
    values[:, 0], values[:, 1], values[8:, 2] = 0, 0.3, 0
    table = scorer.associate_genes(
        fate="A", expression=holding(adata, values), replicate_obs_key="lane"
    )
    assert (
        table.gene[table.effect.notna()].tolist()
        == table.gene[table.pvalue.notna()].tolist()
        == ["3"]
    )


def test_few_or_small_replicates_are_reported(adata):
    scorer = sccs.SingleScorer(adata, *BASE)
    with pytest.warns(DesignCaution, match="no p-values"):
        assert scorer.associate_genes(replicate_obs_key="condition").pvalue.isna().all()
    sizes = adata.obs.replicate[adata.obs.cell_type == "Progenitor"].value_counts()
    with pytest.warns(DesignCaution, match=sizes.idxmin()):
        table = scorer.associate_genes(replicate_obs_key="replicate", min_cells=sizes.min() + 1)
    assert table.n_replicates.max() == 3
    assert table.attrs["cautions"][0]["kind"] == "DesignCaution"


def test_fractional_counts_earn_a_caution(adata):
    scorer, source = sccs.SingleScorer(adata, *BASE), holding(adata, adata.X * 10.5)
    with pytest.warns(sccs.Caution, match="`normalize`"):
        scorer.associate_genes(expression=source)
    assert scorer.associate_genes(expression=source, normalize=True).attrs["normalized"]


def test_bad_input_is_refused(adata, scorer):
    gaps = np.where(adata.X.toarray() > 5, np.nan, 1)
    twice = sp.csr_matrix((np.ones(4000), np.zeros(4000, int), np.arange(0, 4001, 2)), adata.shape)
    for options, message in [
        ({"layer": "spliced"}, "`layer`"),
        ({"metric": ["RC", "DFR"]}, "one metric"),
        ({"metric": "composition"}, "population of cells"),
        ({"covariates": "absent"}, "`covariates`"),
        ({"min_cells": 5000}, "`min_cells`"),
        ({"replicate_obs_key": "cycle"}, "`min_cells`"),
        ({"expression": adata[:100]}, "same cells"),
        ({"expression": adata[:, :0]}, "no expression"),
        ({"expression": holding(adata, gaps)}, "NaN"),
        ({"expression": holding(adata, twice)}, "sum_duplicates"),
        ({"expression": holding(adata, -adata.X), "normalize": True}, "negative"),
    ]:
        with pytest.raises(sccs.InputError, match=message):
            scorer.associate_genes(**options)


def test_a_gene_of_one_replicate_is_not_ranked(adata, scorer):
    counts = adata.X.toarray()
    counts[adata.obs["replicate"] != "donor1", 0] = 0
    table = scorer.associate_genes(expression=holding(adata, counts), replicate_obs_key="replicate")
    lone = table[table["gene"] == "gene1"]
    assert (lone["n_detected"] > 10).all()
    assert lone[["effect", "rank"]].isna().all(axis=None)
