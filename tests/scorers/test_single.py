"""Orderings, labels and arguments as users give them."""

import anndata
import numpy as np
import pandas as pd
import pytest

import sccs
from tests import literal


def score(adata, **options):
    return sccs.SingleScorer(adata, **literal.SIMULATED | options).score()


@pytest.fixture(scope="module")
def expected(pristine):
    return score(pristine)


def same_numbers(one, other):
    for metric in one.stored_metrics:
        np.testing.assert_allclose(other.values(metric.name), one.values(metric.name), atol=1e-9)


def test_an_ordered_categorical_gives_its_order(simulated):
    step = (simulated.obs["pseudotime"].clip(0, 0.999) * 12).astype(int)
    days = pd.Categorical.from_codes(step, [f"d{3 * i}" for i in range(12)], ordered=True)
    same_numbers(*(literal.quietly(score, simulated, ordering=o) for o in (step, days)))
    with pytest.raises(sccs.InputError, match="ordered categorical"):
        score(simulated, ordering=days.as_unordered())


def test_a_constant_ordering(simulated):
    with pytest.raises(sccs.InputError, match="constant"):
        score(simulated, ordering=np.full(1200, 3))


def test_a_backward_ordering(simulated, expected):
    backward = 1 - simulated.obs["pseudotime"]
    with pytest.raises(sccs.InputError, match=r"`invert_ordering`.*`allow_late_root`"):
        score(simulated, ordering=backward)
    same_numbers(expected, score(simulated, ordering=backward, invert_ordering=True))
    forced = literal.quietly(score, simulated, ordering=backward, allow_late_root=True)
    assert simulated.obs["pseudotime"][forced.is_anchor].max() < 0.65


def test_a_missing_ordering_outside_is_ignored_and_inside_is_counted(simulated):
    two = {"branches": ["A", "B"]}
    labels, time = simulated.obs["cell_type"], simulated.obs["pseudotime"]
    for value in (np.nan, np.inf):
        same_numbers(
            score(simulated, **two),
            score(simulated, **two, ordering=time.mask(labels == "C", value)),
        )
    time = time.copy()
    time.iloc[[*np.flatnonzero(labels == "A")[:3], *np.flatnonzero(labels == "B")[:1]]] = np.nan
    with pytest.raises(sccs.InputError, match="3 in 'A', 1 in 'B'"):
        score(simulated, ordering=time)


def test_lineage_columns_are_averaged_where_present(simulated, expected):
    obs = simulated.obs
    trunk = obs["cell_type"] == "Progenitor"
    for fate, shift in zip("ABC", (-0.1, 0, 0.1), strict=True):
        obs[fate] = (obs["pseudotime"] + shift * trunk).where(trunk | (obs["cell_type"] == fate))
    for ordering in (["A", "B", "C"], obs[["A", "B", "C"]], obs[["A", "B", "C"]].to_numpy()):
        same_numbers(expected, score(simulated, ordering=ordering))


@pytest.mark.parametrize("dtype", [int, float, "float32", "Int64", "category", str, "string"])
@pytest.mark.parametrize("spell", [int, str, float])
def test_label_types(simulated, expected, dtype, spell):
    simulated.obs["cell_type"] = simulated.obs["cell_type"].cat.codes.astype(dtype)
    result = score(simulated, root=spell(0), branches=[spell(1), spell(2), spell(3)])
    same_numbers(expected, result)
    assert result.fates == ("1", "2", "3")


def test_grouped_labels(simulated, expected):
    labels = simulated.obs["cell_type"].astype(str)
    simulated.obs["cell_type"] = labels + np.resize(["1", "2"], 1200)
    branches = {fate: [f"{fate}1", f"{fate}2"] for fate in "ABC"}
    same_numbers(expected, score(simulated, root=["Progenitor1", "Progenitor2"], branches=branches))


def test_a_missing_label_is_outside_and_counted(simulated):
    simulated.obs.loc[simulated.obs_names[:7], "cell_type"] = np.nan
    scorer = sccs.SingleScorer(simulated, **literal.SIMULATED)
    assert scorer.score().cells.equals(simulated.obs_names[7:])
    assert "7 cells, 7 without a label" in scorer.preflight()["finding"].tolist()


@pytest.mark.parametrize("twin", ["A ", "a", " A", "A\u00a0"])
def test_two_spellings_of_a_label(simulated, twin):
    simulated.obs["cell_type"] = [twin, *simulated.obs["cell_type"][1:]]
    with pytest.raises(sccs.InputError, match="differ only in case or spacing"):
        score(simulated)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"root": "Progenitors"}, "'Progenitor', 'A', 'B', 'C'. Did you mean 'Progenitor'"),
        ({"branches": {"x": ["A", "b"], "y": "C"}}, "Did you mean 'B'"),
        ({"branches": "A"}, "from 2 to 64"),
        ({"branches": ["A", "A"]}, "different fates"),
        ({"branches": {str(i): "A" for i in range(65)}}, "from 2 to 64"),
        ({"branches": {"x": "A", "y": ["A", "B"]}}, "'A' is in both"),
        ({"branches": {"x": "A", "y": []}}, "No label"),
        ({"root": ["Progenitor", "A"]}, "'A' is in both"),
        ({"obs_key": "celltype"}, "Did you mean 'cell_type'"),
        ({"ordering": [1.0, 2.0]}, "one value for each"),
        ({"effective_horizon": 0}, "`effective_horizon`"),
        ({"effective_horizon": 1e9}, "50,000"),
        ({"effective_horizon": float("nan")}, "`effective_horizon`"),
        ({"anchor_quantile": 90}, "`anchor_quantile`"),
        ({"min_anchor_cells": 2.5}, "whole number"),
        ({"solver": "lu"}, "`solver`"),
        ({"scoring_mode": "future"}, "Did you mean 'future_fate'"),
        ({"aligned_probability": 0.2}, "`aligned_probability`"),
    ],
)
def test_bad_arguments_are_refused_at_construction(simulated, options, message):
    with pytest.raises(ValueError, match=message):
        sccs.SingleScorer(simulated, **literal.SIMULATED | options)


@pytest.mark.filterwarnings("ignore:Observation names are not unique")
def test_duplicate_names_views_and_backed_files(simulated, expected, tmp_path):
    same_numbers(expected, score(simulated[np.ones(1200, dtype=bool)]))
    anndata.AnnData(np.ones((1200, 2)), obs=simulated.obs, obsp=dict(simulated.obsp)).write_h5ad(
        tmp_path / "a.h5ad"
    )
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    backed.file.close()
    same_numbers(expected, score(backed))
    assert not backed.file.is_open
    simulated.obs_names = [f"cell{i // 2}" for i in range(1200)]
    score(simulated).write_to_adata(simulated)
    np.testing.assert_array_equal(simulated.obs["sccs_future_fate_reach"], expected.values("DFR"))


def test_scoring_is_silent_and_leaves_the_data_alone(simulated, pristine, capsys):
    scorer = sccs.SingleScorer(simulated, **literal.SIMULATED)
    assert scorer.score() is scorer.score()
    assert repr(simulated) == repr(pristine)
    pd.testing.assert_frame_equal(simulated.obs, pristine.obs)
    assert capsys.readouterr().out == ""


def test_days_are_days_in_any_type(simulated):
    days = pd.Series((simulated.obs["pseudotime"].clip(0, 1).to_numpy() * 12).round() ** 2)
    days = days.astype(int)
    names = [str(day) for day in sorted(set(days))]
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    wanted = literal.quietly(score, simulated, ordering=days)
    for form in (
        pd.Categorical(days, ordered=True),
        pd.Categorical(days.astype(str), names, ordered=True),
        dates,
    ):
        same_numbers(wanted, literal.quietly(score, simulated, ordering=form))
    with pytest.raises(sccs.InputError, match="missing or infinite"):
        score(simulated, ordering=dates.mask(dates.index < 3))


def test_lineages_as_vectors_or_an_index_of_columns(simulated, expected):
    time = simulated.obs["pseudotime"]
    early, late = time.where(time < 0.7), time.where(time > 0.3)
    simulated.obs["early"], simulated.obs["late"] = early, late
    for form in ([early, late[::-1]], ["early", late], pd.Index(["early", "late"])):
        same_numbers(expected, score(simulated, ordering=form))


def test_numbered_clusters_as_outcomes_and_populations(simulated):
    wanted = score(simulated, branches=["A", "B"], competing_outcomes={"other": "C"})
    codes = simulated.obs["cell_type"] = simulated.obs["cell_type"].cat.codes
    result = score(simulated, root=0, branches=[1, 2], competing_outcomes=3)
    same_numbers(wanted, result)
    with pytest.raises(sccs.InputError, match="labels or a mask"):
        result.summary((codes == 0).astype(int))
    with pytest.raises(sccs.InputError, match="both `root` and `competing_outcomes`"):
        score(simulated, root=[0, 3], branches=[1, 2], competing_outcomes=3)


def test_text_is_not_taken_for_a_flag(simulated):
    with pytest.raises(sccs.InputError, match="`allow_late_root` must be True or False"):
        score(simulated, invert_ordering=True, allow_late_root="False")


def test_where_scores_cannot_be_written(simulated, expected, tmp_path):
    simulated.write_h5ad(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    for target, message in ((backed[:100], "to_memory"), (None, "must be an AnnData")):
        with pytest.raises(sccs.InputError, match=message):
            expected.write_to_adata(target)
    backed.file.close()
