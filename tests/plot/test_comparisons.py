"""Figures of tables: the marks must stand at the tables' numbers."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection, QuadMesh

import sccs
from sccs import plot
from sccs.plot import superplots

ANY_DESIGN = pytest.mark.filterwarnings("ignore::sccs.errors.DesignCaution")


def marks(ax, kind):
    return [artist for artist in ax.collections if isinstance(artist, kind)]


def legend(figure):
    return " | ".join(text.get_text() for text in figure.legends[0].get_texts())


def superplot(scorer, table, *outcome):
    return plot.superplot(
        scorer.cell_table(), scorer.replicate_table(), table, *outcome, ax=plot.figure()
    )


def test_superplot_puts_the_effect_on_an_aligned_axis(pair):
    table = pair.compare_conditions()
    row, figure = table.iloc[1], superplot(pair, table, "CFA", "_a")
    figure.draw_without_rendering()
    (ax,) = figure.axes
    *cells, replicates, effect = marks(ax, PathCollection)
    means, interval = marks(ax, LineCollection)  # and no lines between replicates
    assert sum(len(points.get_offsets()) for points in cells) == row.n_cells_a + row.n_cells_b
    np.testing.assert_allclose(
        replicates.get_offsets()[:, 1], pair.replicate_table("CFA", "_a").value
    )
    np.testing.assert_allclose([s[0, 1] for s in means.get_segments()], [row.mean_a, row.mean_b])
    # Read off the right-hand axis, as a reader would.
    right = ax.transData - ax.child_axes[0].transData
    read = right.transform([*effect.get_offsets(), *interval.get_segments()[0]])[:, 1]
    np.testing.assert_allclose(read, [row.effect_b_minus_a, row.ci_lower, row.ci_upper])


@ANY_DESIGN
def test_pairs_are_joined_and_left_out_replicates_crossed():
    data = sccs.datasets.simulate(1500, paired=True)
    obs = data.obs
    own = (
        (obs.replicate == "donor2") & (obs.condition == "treated") & (obs.cell_type == "Progenitor")
    )
    scorer = sccs.PairScorer(
        data[~own | (own.cumsum() <= 3)].copy(),
        "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
        condition_obs_key="condition", replicate_obs_key="replicate", design="paired",
    )  # fmt: skip
    figure = superplot(scorer, scorer.compare_conditions(), "RC")
    values = scorer.replicate_table("RC").set_index(["replicate", "condition"]).value.unstack()
    lines = [s[:, 1] for s in marks(figure.axes[0], LineCollection)[0].get_segments() if len(s) > 1]
    np.testing.assert_allclose(lines, values.drop("donor2"))
    cross = marks(figure.axes[0], PathCollection)[-2]
    np.testing.assert_allclose(cross.get_offsets()[:, 1], [values.loc["donor2", "treated"]])
    assert "Left out" in legend(figure)


def test_many_cells_are_thinned_to_quantiles_whatever_their_order(pair, monkeypatch):
    monkeypatch.setattr(superplots, "MAX_CELLS", 11)
    cells, rest = pair.cell_table(), (pair.replicate_table(), pair.compare_conditions(), "RC")
    drawn, shuffled = (
        plot.source_data(plot.superplot(given, *rest, ax=plot.figure()))["cells"]
        for given in (cells, cells.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(drawn, shuffled)
    own = cells.resolved_commitment[cells.condition == "_none"]
    expected = np.quantile(own, np.linspace(0, 1, 11))
    np.testing.assert_allclose(drawn.value[:11], expected, atol=0.01)


def test_several_conditions_have_their_effects_beneath(multi):
    table = multi.compare_posthoc("RC")
    (points,) = marks(superplot(multi, table).axes[1], PathCollection)
    np.testing.assert_allclose(points.get_offsets()[:, 1], table.effect_b_minus_a)
    np.testing.assert_array_equal(points.get_offsets()[:, 0].round(), [1, 2, 2])


@pytest.mark.parametrize("metric", ["composition", "log_ratio"])
def test_population_outcomes_have_no_cells(pair, metric):
    tables = pair.cell_table(metric), pair.replicate_table(metric), pair.compare_conditions(metric)
    assert list(plot.source_data(plot.superplot(*tables, ax=plot.figure()))) == [
        "replicates",
        "effects",
    ]


def test_the_condition_scope_has_a_range_and_no_interval(make, pair):
    scorer = make(sccs.PairScorer, condition_order=pair.conditions, transition_scope="condition")
    table = scorer.compare_conditions("RC", progress=False)
    forest = plot.forest(table, ax=plot.figure())
    band = marks(forest.axes[0], LineCollection)[0].get_segments()[0][:, 0]
    np.testing.assert_allclose(
        band, table[["relabelled_effect_lower", "relabelled_effect_upper"]].iloc[0]
    )
    for figure in (forest, superplot(scorer, table)):
        assert "relabelling range" in legend(figure)
        assert "95% CI" not in legend(figure)
        assert "ci_lower" not in plot.source_data(figure)["effects"]
    with pytest.raises(sccs.InputError, match="same scorer"):
        superplot(pair, table)


def test_forest_gives_other_units_their_own_axis(pair):
    table = pair.compare_conditions(adjust="none")
    shares, flux = plot.forest(table, ax=plot.figure()).axes
    for ax, rows in ((shares, table[:-1]), (flux, table[-1:])):
        (points,), (lines,) = marks(ax, PathCollection), marks(ax, LineCollection)
        np.testing.assert_allclose(points.get_offsets()[:, 0], rows.effect_b_minus_a)
        np.testing.assert_allclose(
            np.array(lines.get_segments())[..., 0], rows[["ci_lower", "ci_upper"]]
        )
        np.testing.assert_array_equal(points.get_facecolors()[:, 0] < 1, rows.pvalue <= 0.05)
    assert "adj." not in legend(flux.figure)


def test_forest_takes_contrasts_and_any_scores(multi, adata):
    table = multi.compare_contrast({"_none": -1, "high": 1}, "RC")
    drawn = plot.source_data(plot.forest(table, ax=plot.figure()))["effects"]
    assert drawn.effect.tolist() == table.effect.tolist()
    frame = adata.obs[adata.obs.condition != "high"].assign(other=lambda obs: 100 * obs.pseudotime)
    table = sccs.stats.compare(
        frame, values=["pseudotime", "other"], condition="condition", replicate="replicate"
    )
    assert len(plot.forest(table, ax=plot.figure()).axes) == 2


def test_untested_rows_are_drawn_as_such(pair):
    table = pair.compare_conditions()
    table.loc[[0, 6], ["effect_b_minus_a", "ci_lower", "ci_upper", "pvalue_adj", "hedges_g"]] = (
        np.nan
    )
    for figure in (
        plot.forest(table, ax=plot.figure()),
        plot.posthoc_heatmap(table, ax=plot.figure()),
    ):
        figure.draw_without_rendering()
        assert "n/a" in figure.axes[0].texts[0].get_text()


def tiles(figure):
    return np.ma.filled(marks(figure.axes[0], QuadMesh)[0].get_array(), np.nan)


def test_heatmaps_hold_the_tables_numbers(multi):
    table = multi.compare_posthoc()
    figure = plot.posthoc_heatmap(table, ax=plot.figure())
    np.testing.assert_allclose(tiles(figure), table.hedges_g.to_numpy().reshape(3, 7).T)
    replicates = multi.replicate_table()
    values = replicates.value.to_numpy().reshape(7, 12).T
    np.testing.assert_allclose(
        tiles(plot.replicate_heatmap(replicates, "CFA", ax=plot.figure())), values[:, :3]
    )
    scores = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    np.testing.assert_allclose(tiles(plot.replicate_heatmap(replicates, ax=plot.figure())), scores)


def test_sensitivity_frames_the_primary_setting(make):
    table = make().sensitivity((16, 64, 128), (0.8, 0.9))
    figure = plot.sensitivity_heatmap(table, "RC", ax=plot.figure())
    own = table[table.metric == "resolved_commitment"]
    np.testing.assert_allclose(tiles(figure), own.rank_correlation.to_numpy().reshape(3, 2).T)
    assert [frame.get_xy() for frame in figure.axes[0].patches] == [(0.5, 0.5)]
    (frame,) = plot.sensitivity_heatmap(table, ax=plot.figure()).axes[0].patches
    assert (frame.get_x(), frame.get_height()) == (3.5, 7)


def test_wrong_tables_and_names_are_refused(pair, multi):
    table = pair.compare_conditions("CFA")
    for call, message in [
        (lambda: plot.forest(multi.compare_omnibus("RC")), "`comparison` must be"),
        (lambda: plot.forest(pd.concat([table, table])), "more than once"),
        (lambda: plot.sensitivity_heatmap(table), "`table` must be"),
        (lambda: superplot(pair, table, "RC"), "`metric` is"),
        (lambda: superplot(pair, table, "CFA", "Z"), "`fate` is"),
    ]:
        with pytest.raises(sccs.InputError, match=message):
            call()


def test_long_numbers_in_neighbouring_tiles_stay_apart(pair):
    table = pair.sensitivity()
    # The longest number that fits fifteen columns at a legible size depends on the font.
    longest = "−0.0088" if plot.STYLE["font.family"][0] == "DejaVu Sans" else "−0.00088"
    table["effect_b_minus_a"] = float(longest.replace("−", "-"))
    figure = plot.sensitivity_heatmap(table, ax=plot.figure())
    figure.draw_without_rendering()
    numbers = [text for text in figure.axes[0].texts if text.get_text() == longest]
    assert len(numbers) == len(table)
    points = 72 / figure.dpi
    edges = np.unique([text.get_window_extent().intervalx * points for text in numbers], axis=0)
    assert (edges[1:, 0] - edges[:-1, 1]).min() > 1.5
