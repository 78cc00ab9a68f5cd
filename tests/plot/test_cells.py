"""Figures of a result's cells."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from scipy import stats

import sccs
from sccs import plot
from sccs.plot import _scatter


def table(function, *arguments, **options):
    (found,) = plot.source_data(function(*arguments, **options, ax=plot.figure())).values()
    return found


def pixels(figure):
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def test_points_take_the_clusters_colours_by_category(adata, result):
    data = adata[::-1].copy()
    names = ["unused", *reversed(data.obs.cell_type.cat.categories)]
    data.obs["cell_type"] = data.obs.cell_type.cat.set_categories(names)
    colors = data.uns["cell_type_colors"] = ["#000000", "#ff0000", "#00ff00", "#0000ff", "#ff00ff"]
    for color in ("label", "dominant_fate"):
        (points,) = plot.embedding(result, data, color=color, ax=plot.figure()).axes[0].collections
        drawn = dict(
            zip(points.get_offsets()[:, 0], map(to_hex, points.get_facecolors()), strict=True)
        )
        expected = [colors[names.index(name)] for name in getattr(result, color)]
        assert [drawn[x] for x in adata.obsm["X_tree"][:, 0]] == expected


@pytest.mark.parametrize("most", [50_000, 100])
def test_the_picture_does_not_depend_on_the_order_of_rows(adata, make, result, monkeypatch, most):
    monkeypatch.setattr(_scatter, "MAX_POINTS", most)
    shuffled = make(data=adata[np.random.default_rng(0).permutation(adata.n_obs)].copy()).score()
    first, second = (pixels(plot.star(r, ax=plot.figure())) for r in (result, shuffled))
    np.testing.assert_array_equal(first, second)


def test_bins_hold_their_cells_means(adata, result, monkeypatch):
    monkeypatch.setattr(_scatter, "MAX_POINTS", 100)
    bins = table(plot.embedding, result, adata, color="RC")
    x, y = adata.obsm["X_tree"].T
    means = stats.binned_statistic_2d(y, x, result.resolved_commitment, bins=200).statistic
    np.testing.assert_allclose(bins.value, means[np.isfinite(means)])
    assert bins.n_cells.sum() == adata.n_obs


def test_the_star_orders_cells_along_their_own_arm(result):
    cells = table(plot.star, result, "label").assign(ordering=result.ordering.to_numpy())
    for _, arm in cells.groupby("label", observed=True):
        assert arm.star_x.corr(arm.ordering, "spearman") > 0.97
    assert cells.star_x[cells.label == "Progenitor"].max() < 0
    assert cells.star_y[cells.label == result.fates[0]].min() > 0


def test_counts_are_normalised_and_other_values_are_not(adata, result):
    counts = adata.X.toarray().astype(float)
    expected = np.log1p(1e4 * counts[:, 3] / np.maximum(counts.sum(axis=1), 1))
    np.testing.assert_allclose(table(plot.star, result, "gene4", adata).gene4, expected)
    data = adata.copy()
    data.layers["scaled"] = counts - 0.5
    data.var_names = ["Rc", *data.var_names[1:]]
    np.testing.assert_allclose(
        table(plot.star, result, "gene:Rc", data, layer="scaled").Rc, counts[:, 0] - 0.5
    )


def test_reach_specificity_draws_the_population(result):
    cells = table(plot.reach_specificity, result).set_index("cell")
    root = result.is_root
    np.testing.assert_array_equal(cells.discounted_fate_reach, result.discounted_fate_reach[root])
    np.testing.assert_array_equal(
        cells.future_fate_specificity, result.future_fate_specificity[root]
    )


def test_composition_agrees_with_the_summary(adata, result):
    drawn = plot.source_data(plot.composition(result, "condition", adata, ax=plot.figure()))
    np.testing.assert_allclose(
        drawn["fate"].share, result.summary(by=adata.obs.condition).composition
    )
    root = result.is_root
    shares = pd.crosstab(
        adata.obs.condition[root], result.status[root], normalize="index", dropna=False
    )
    np.testing.assert_allclose(drawn["status"].share, shares.to_numpy().ravel())


def test_bands_are_t_intervals_of_the_replicates(adata, result):
    options = {"condition": "condition", "n_bins": 4}
    drawn = table(plot.along_ordering, result, "SOF", None, adata, replicate="replicate", **options)
    cells = adata.obs.assign(value=result.signed_ordering_flux)[result.is_root]
    cells["bin"] = pd.qcut(cells.pseudotime, 4, labels=False)
    means = cells.groupby(["condition", "bin", "replicate"], observed=True).value.mean()
    expected = [
        stats.ttest_1samp(own, 0).confidence_interval()
        for _, own in means.groupby(level=[0, 1], observed=True)
    ]
    np.testing.assert_allclose(drawn[["ci_lower", "ci_upper"]], expected)
    figure = plot.along_ordering(result, "SOF", None, adata, **options, ax=plot.figure())
    assert not figure.axes[0].collections


def test_a_tied_ordering_gives_fewer_bins(adata):
    stage = (adata.obs.pseudotime * 4).round()
    scorer = sccs.SingleScorer(adata, "Progenitor", ["_a", "$x$"], "cell_type", stage)
    with pytest.warns(sccs.Caution):
        drawn = table(plot.along_ordering, scorer.score(), "DFR")
    assert drawn.ordering.tolist() == [0, 1, 2]


def test_petals_point_at_the_dominant_fate(make):
    result = make(scoring_mode="instantaneous").score()
    petals = table(plot.rose, result, n_bins=3)
    counts = result.dominant_fate[result.is_root].value_counts(sort=False)
    assert petals.n_cells.tolist() == counts.tolist()
    assert petals.degrees_clockwise.tolist() == [0, 120, 240]


def test_bad_arguments_are_named(adata, result):
    for call, message in [
        (lambda: plot.star(result, "gene_1", adata), "Did you mean 'gene1'"),
        (lambda: plot.star(result, split_by="condition"), "pass `adata`"),
        (lambda: plot.star(result, split_by=adata.obs_names, ax=plot.figure()), "panels"),
        (lambda: plot.star(adata), "`result` must"),
        (lambda: plot.embedding(result, adata, "umap"), "`basis`"),
        (lambda: plot.embedding(result, adata[:50]), "same cells"),
        (lambda: plot.rose(result), "instantaneous"),
        (lambda: plot.gene_trends(result, adata, "gene1", "CFA"), "name one `fate`"),
    ]:
        with pytest.raises(sccs.InputError, match=message):
            call()


@pytest.mark.parametrize("name", ["umap", "UMAP", "X_umap"])
def test_a_umap_is_preferred_in_any_spelling(adata, result, name):
    own = adata.copy()
    own.obsm[name] = own.obsm["X_pca"][:, ::-1]
    drawn = table(plot.embedding, result, own).set_index("cell")
    np.testing.assert_allclose(drawn["UMAP 1"], own[drawn.index].obsm[name][:, 0])
