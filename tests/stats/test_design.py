"""The labels and designs that users bring."""

import json

import numpy as np
import pandas as pd
import pytest

from sccs.errors import DesignCaution, InputError
from sccs.stats import Outcome, Settings, Study, build_design, compare, interaction, trend
from tests.stats.cases import cells, normal, study


@pytest.fixture
def frame():
    frame = cells("aaaaabbbbb", range(10), normal(10, 2), n=20)
    frame[[0, 1]] += normal(200, 2, seed=1)
    return frame


@pytest.mark.parametrize("dtype", [float, "Int64", "category", str, object])
def test_label_type_and_row_order_change_nothing(frame, dtype, monkeypatch):
    monkeypatch.setattr("sccs.limits.MAX_EXACT", 10)
    other = frame.astype({"r": dtype}).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(study(other).pairwise(), study(frame).pairwise(), rtol=1e-10)


def test_conditions_are_in_natural_order_unless_given(frame):
    frame["c"] = frame["c"].map({"a": "d10", "b": "d3"})
    natural, given = study(frame).pairwise(), study(frame, condition_order=["d10", "d3"]).pairwise()
    assert natural[["condition_a", "condition_b"]].iloc[0].tolist() == ["d3", "d10"]
    np.testing.assert_allclose(given["effect_b_minus_a"], -natural["effect_b_minus_a"])


def test_every_labelled_cell_has_a_sample():
    frame = cells("aaabbcc", range(7), range(7))
    frame.loc[0, "r"] = np.nan
    tested = frame["r"].to_numpy() > 0
    design = build_design(frame, tested, condition="c", replicate="r", condition_order=["b", "a"])
    assert design.samples["replicate"].tolist() == list("34012")
    assert design.cell_sample.tolist() == [-1, *np.repeat([2, 3, 4, 0, 1, -1, -1], 6)[1:]]
    found = Study(design, tested, frame[[0]][tested], [Outcome("x", None, 0)])
    assert [(e["replicate"], e["reason"]) for e in found.excluded] == [("0", "no tested cell")]
    assert found.pairwise()["effect_b_minus_a"].item() == pytest.approx(-2)


def test_a_shared_id_needs_a_design(frame):
    frame["r"] %= 5
    with pytest.raises(InputError, match=r"one donor.*'paired'.*share a name.*'independent'"):
        study(frame)
    counts = [
        study(frame, design=d).pairwise()["n_permutations"][0] for d in ("paired", "independent")
    ]
    assert counts == [32, 252]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"c": lambda f: f["c"].mask(f.index == 3)}, {}, "`condition`.*no usable value for 1 "),
        ({"r": lambda f: f["r"].mask(f.index < 2)}, {}, "`replicate`.*no usable value for 2 "),
        ({"c": lambda f: f["c"].mask(f.index == 3, "a ")}, {}, "'a' and 'a '"),
        ({"r": lambda f: f["r"].clip(upper=5)}, {}, "'b' has only one replicate"),
        ({"r": lambda f: f.index}, {}, "look like cell ids"),
        ({"c": "a"}, {}, "from 2 to 100 conditions"),
        ({}, {"condition_order": ["a", "B"]}, "Did you mean 'b'"),
        ({}, {"condition_order": ["a", "a"]}, "each condition once"),
        ({}, {"design": "paired"}, "no id in `replicate`"),
        ({}, {"design": "pared"}, "Did you mean 'paired'"),
        ({}, {"block": "litter"}, "`block` is 'litter'"),
        ({"z": lambda f: f["r"] // 5}, {"block": "z"}, "confounded with `block` column 'z'"),
        ({"z": lambda f: f["r"]}, {"block": "z"}, "confounded with `block` column 'z'"),
        (
            {"y": lambda f: f["r"] % 3, "z": lambda f: 7.5 * (f["c"] == "a")},
            {"covariates": ["y", "z"]},
            "confounded with `covariates` column 'z', so",
        ),
        (
            {"y": lambda f: f["r"] % 5, "z": lambda f: f["r"]},
            {"covariates": ["y", "z"]},
            "column 'y' and `covariates` column 'z'",
        ),
        ({"z": lambda f: f.index % 2}, {"covariates": "z"}, "'z' varies among the cells"),
        ({"z": lambda f: f.index % 2}, {"block": "z"}, "'z' varies among the cells"),
        ({"z": lambda f: f["r"].mask(f["r"] == 1)}, {"covariates": "z"}, "no usable value for 20"),
        ({}, {"min_cells": 21}, "'a' has no replicate.*20 defined cells.*`min_cells`"),
        ({"c": "a"}, {"argument_names": {"condition": "key"}}, "`key` column"),
    ],
)
def test_an_unusable_design_is_explained(frame, change, options, message):
    with pytest.raises(InputError, match=message):
        study(frame.assign(**change), **options)


def test_a_model_with_nothing_left_over_is_refused():
    frame = cells("aabb", range(4), normal(4), litter=[0, 1, 1, 2])
    with pytest.raises(InputError, match=r"too few replicates.*'litter'"):
        study(frame, block="litter").pairwise()


def test_a_thin_replicate_is_left_out_of_that_outcome_alone(frame):
    frame.loc[4:19, 0] = np.nan
    frame.loc[25:27, 0] = np.nan
    found = study(frame)
    table = found.pairwise()
    assert table["n_replicates_a"].tolist() == [4, 5]
    assert table["n_undefined_a"].tolist() == [3, 0]
    assert table["excluded_replicates"].tolist() == ["0 (a)", ""]
    assert table["pvalue"][0] == study(frame[20:]).pairwise()["pvalue"][0]
    assert table["pvalue"][1] == study(frame.fillna(0)).pairwise()["pvalue"][1]
    assert "'0' in 'a' (4 defined cells)" in table.attrs["cautions"][0]["message"]
    assert json.loads(json.dumps(table.attrs, allow_nan=False)) == table.attrs
    replicates = found.replicate_table()
    assert replicates.loc[0, ["n_defined", "n_undefined", "included"]].tolist() == [4, 16, False]
    np.testing.assert_allclose(replicates["value"], frame.groupby("r")[[0, 1]].mean().T.stack())


def test_an_outcome_without_values_has_no_test(frame):
    frame[0] = np.nan
    table = study(frame).pairwise()
    assert table["pvalue"].isna().tolist() == [True, False]
    assert table["pvalue_adj"][1] == table["pvalue"][1]
    assert "'score0' could not be tested" in table.attrs["cautions"][-1]["message"]


def test_ratios_are_of_means_and_have_no_pseudocount(frame):
    frame[[0, 1]] = frame[[0, 1]].abs()
    frame.loc[:19, 1] = 0.0
    outcomes = [Outcome("share", "x", 1, 0), Outcome("log", "y", 1, 0, log=True)]
    table = study(frame, outcomes=outcomes).pairwise()
    means = frame.groupby("r")[[0, 1]].mean()
    ratio = means[1] / means[0]
    np.testing.assert_allclose(table["mean_a"], [ratio[:5].mean(), np.log(ratio[1:5]).mean()])
    assert table["n_replicates_a"].tolist() == [5, 4]
    assert table[["ci_lower", "ci_upper"]].notna().all(axis=None)


@pytest.mark.parametrize(("n", "design", "floor"), [(3, "independent", 0.1), (5, "paired", 0.0625)])
def test_a_design_too_small_for_significance_runs_with_a_caution(n, design, floor):
    frame = cells("a" * n + "b" * n, [*range(n)] * 2, normal(2 * n))
    with pytest.warns(DesignCaution, match="0.05 is out of reach") as caught:
        table = compare(frame, 0, "c", "r", design)
    assert caught[0].filename == __file__
    assert (
        table["min_pvalue"].item()
        == study(frame, design=design).preflight()["min_pvalue"][0]
        == floor
    )


def test_compare_reaches_every_test():
    frame = cells(np.arange(12) // 4, range(12), normal(12))
    assert len(compare(frame, 0, "c", "r")) == 3
    assert compare(frame, 0, "c", "r", reference=1)["condition_b"].tolist() == ["0", "2"]
    pair = compare(frame, 0, "c", "r", pairs=(2, 0)).iloc[0]
    contrast = compare(frame, 0, "c", "r", weights={0: 2, 2: -2}).iloc[0]
    assert contrast["pvalue"] == pair["pvalue"]
    assert contrast["effect"] == pytest.approx(2 * pair["effect_b_minus_a"])
    assert compare(frame, 0, "c", "r", omnibus=True)["n_permutations"].item() == 34650


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"values": "c"}, "must hold numbers"),
        ({"values": "infinite"}, "200 infinite"),
        ({"values": []}, "at least one"),
        ({"frame": [1]}, "must be a DataFrame"),
        ({"omnibus": True, "reference": "a"}, "only one of"),
        ({"pairs": [("a", "a")]}, "two different conditions"),
        ({"pairs": [("a", "b"), ("b", "a")]}, "each pair once"),
        ({"reference": "z"}, "`reference` is 'z'"),
        ({"weights": {"a": 1, "b": 1}}, "sum to 0"),
        ({"weights": [1, -1]}, "map each condition"),
        ({"weights": {"a": np.nan, "b": 1}}, "`weights` must be a number"),
        ({"n_permutations": 10**9}, "`n_permutations`"),
        ({"n_bootstrap": 2.5}, "whole number"),
        ({"n_bootstrap": 1}, "`n_bootstrap`"),
        ({"confidence_level": 95}, "`confidence_level`"),
        ({"adjust": "bonferroni"}, "`adjust`"),
        ({"random_state": -1}, "`random_state`"),
    ],
)
def test_bad_arguments_are_named(frame, arguments, message):
    usual = {
        "frame": frame.assign(infinite=np.inf),
        "values": 0,
        "condition": "c",
        "replicate": "r",
    }
    with pytest.raises(InputError, match=message):
        compare(**usual | arguments)


def test_weight_helpers_and_settings_check_their_input():
    with pytest.raises(InputError, match="two different doses"):
        trend({"a": 1, "b": 1})
    with pytest.raises(InputError, match="four different"):
        interaction("a", "b", "a", "c")
    assert Settings(n_bootstrap=64.0) == Settings(n_bootstrap=64)


@pytest.mark.parametrize(("larger", "flagged"), [(5, False), (6, True)])
def test_very_uneven_groups_get_a_caution(larger, flagged):
    table = study(cells("aaa" + "b" * larger, range(3 + larger), normal(3 + larger))).pairwise()
    assert any("at least twice" in c["message"] for c in table.attrs["cautions"]) == flagged
