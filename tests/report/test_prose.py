"""What a report says is what its tables hold."""

import re

import numpy as np
import pandas as pd
import pytest

import sccs
from sccs.analysis import findings
from sccs.report import wording
from tests.report.reading import NUMBER, QUICK, QUICK_TESTS, Page, agree, scorer, small, stored

pytestmark = pytest.mark.filterwarnings("ignore::sccs.Caution")

N = f"({NUMBER})"
SENTENCE = (
    r"(?:The difference in )?{} was (higher in {}|lower in {}|not significant) "
    rf"\({N} ± {N} versus {N} ± {N}; (?:adjusted )?difference {N}, 95% CI {N} to {N}; "
    rf"t = {N}, p = {N}, adjusted p = {N}\)"
)
COLUMNS = ["mean_b", "sd_b", "mean_a", "sd_a", "effect_b_minus_a", "ci_lower", "ci_upper"]
COLUMNS += ["statistic", "pvalue", "pvalue_adj"]


def name_of(row):
    short = sccs.metrics.resolve(row.metric).short
    return short if pd.isna(row.fate) else f"{short} for {row.fate}"


def check_sentence(paragraph, row):
    pattern = SENTENCE.format(name_of(row), row.condition_b, row.condition_b)
    verdict, *numbers = re.search(pattern, paragraph).groups()
    expected = "higher" if row.effect_b_minus_a > 0 else "lower"
    assert verdict.startswith(expected if row.pvalue_adj <= 0.05 else "not")
    assert agree(numbers, [getattr(row, column) for column in COLUMNS])


def test_every_number_in_results_and_the_table_is_the_comparisons(adata, pair):
    report, page = pair
    table = scorer(adata).compare_conditions()
    assert 0 < (table["pvalue_adj"] <= 0.05).sum() < len(table) == 7
    assert np.allclose(stored(report, "comparison")[COLUMNS], table[COLUMNS], rtol=1e-12)
    for row, cells in zip(table.itertuples(), page.rows("comparison"), strict=True):
        check_sentence(page.paragraphs["Results"][0], row)
        assert agree(" ".join(cells[1:]), [5, 5, *(getattr(row, name) for name in COLUMNS)])


def test_the_opening_gives_the_direction_and_the_tables_numbers(pair):
    report, page = pair
    table, opening = stored(report, "comparison"), page.paragraphs["Findings"][0]
    assert "Compared with control, root cells in treated lean more toward A" in opening
    name, *numbers = re.search(
        rf"result is (.+?) \(difference {N}, 95% CI {N} to {N}; adjusted p = {N}\)", opening
    ).groups()
    (row,) = (row for row in table.itertuples() if name_of(row) == name)
    assert row.pvalue_adj == table["pvalue_adj"].min()
    assert agree(numbers, [row.effect_b_minus_a, row.ci_lower, row.ci_upper, row.pvalue_adj])
    assert list(report.summary) == page.paragraphs["Findings"][:-1]


def test_methods_give_what_a_reviewer_asks_for(adata, pair):
    root = adata.obs[adata.obs["cell_type"] == "Progenitor"]["condition"].value_counts()
    for fact in (
        f"mice, with n = 5 in control ({root['control']} cells) and 5 in treated "
        f"({root['treated']} cells)",
        "two-sided permutation test of Welch's t statistic, using all 252 relabellings",
        "Westfall and Young",
        "over the 7 tests",
        "mean ± SD",
        "conditional on the transition graph",
        f"sccs {sccs.__version__}",
        f"NumPy {np.__version__}",
        "The random seed was 0",
    ):
        assert fact in pair[1]["Methods"]


def test_secondary_tables_are_those_of_the_scorers(adata, pair):
    expected = {
        "steering": scorer(adata).compare_conditions("fate_steering"),
        "condition_scope": scorer(adata, transition_scope="condition").compare_conditions(),
    }
    for name, table in expected.items():
        printed = [row[-1] for row in pair[1].rows(name)]
        assert agree(printed, table["pvalue_adj"])
    assert pair[1]["Secondary comparisons"].count("(secondary)") >= 2


def test_leave_one_out_and_sensitivity_are_summarised_from_their_rows(pair):
    report, page = pair
    for name, size in (("leave_one_out", 10), ("sensitivity", 15)):
        table = stored(report, name).fillna({"fate": ""})
        groups = table.groupby(["metric", "fate"], sort=False)
        for (_, part), cells in zip(groups, page.rows(f"{name}_summary"), strict=True):
            assert agree(cells[2], [part["effect_b_minus_a"].min(), part["effect_b_minus_a"].max()])
            assert cells[4] == f"{(part['pvalue_adj'] <= 0.05).sum()} of {size}"


def test_careful_wording(pair):
    page = pair[1]
    assert not re.search(r"no (significant )?(difference|effect)|did not differ", page.text, re.I)
    assert not re.search(r"\b(nan|None|inf)\b(?!\.| of)", page.text)
    for paragraph in (*page.paragraphs["Findings"], *page.paragraphs["Results"]):
        assert "RC" not in paragraph or ("DFR" in paragraph and "FFS" in paragraph)
    blanks = [item for item, answer in page.rows("checklist") if answer.startswith("[Authors:")]
    assert {"Sample-size rationale", "Randomisation", "Blinding", "Data availability"} <= {*blanks}


def test_resolved_commitment_brings_its_factors(tmp_path):
    report = scorer(small(effect_size=2)).report(tmp_path, metric="RC", **QUICK_TESTS)
    assert [name_of(row) for row in report.tables["comparison"].itertuples()] == [
        "DFR",
        "FFS",
        "RC",
    ]


def test_a_design_that_cannot_reach_the_level_says_so(tmp_path):
    paired = scorer(small(paired=True), design="paired")
    page = Page(paired.report(tmp_path, unit="donors", **QUICK_TESTS))
    for section in ("Findings", "Primary comparison", "Methods", "Results"):
        assert (
            "cannot reach p ≤ 0.05: the smallest p-value that the test can give is 0.0625"
            in page[section]
        )
    assert "n = 5 donors, each measured in both conditions" in page["Results"]
    assert "paired t statistic, using all 32 relabellings" in page["Methods"]


def test_an_adjustment_that_cannot_reach_the_level_says_so(tmp_path):
    report = scorer(small(n_replicates=4)).report(tmp_path, adjust="holm", **QUICK_TESTS)
    assert "no adjusted p-value can be below 0.17" in report.summary[0]  # 6 tests, 2 / 70 each


def test_exclusions_blocks_and_covariates_are_stated(tmp_path):
    adata = small(n_replicates=6)
    number = adata.obs["replicate"].cat.codes
    adata.obs["litter"], adata.obs["age"] = number % 2, number**2 % 7
    root = np.flatnonzero((adata.obs["cell_type"] == "Progenitor") & (number == 0))
    population = (adata.obs["cell_type"] == "Progenitor").to_numpy(copy=True)
    population[root[2:]] = False
    design = {"block_obs_key": "litter", "covariates": "age", "population": population}
    with pytest.warns(sccs.errors.DesignCaution, match="mouse1"):
        report = scorer(adata, **design).report(tmp_path, **QUICK_TESTS)
    page = Page(report)
    assert "n = 5 in control" in page["Methods"]
    assert "This excluded mouse1 in control (2 defined cells; every score)" in page["Methods"]
    assert "Freedman–Lane" in page["Methods"]
    assert "adjusted for litter and age" in page["Methods"]
    assert "mouse1" in page["Cautions"]
    for row in report.tables["comparison"].itertuples():
        check_sentence(page["Results"], row)


def test_several_conditions_with_a_reference_and_a_contrast(tmp_path):
    adata = small(n_cells=1200, conditions=["none", "low", "high"], effect_size=2.5)
    trend = {"trend": sccs.stats.trend({"none": 0, "low": 1, "high": 2})}
    report = scorer(adata).report(tmp_path, reference="none", contrasts=trend, **QUICK_TESTS)
    page, table = Page(report), report.tables["comparison"]
    assert "Each condition was compared with none" in page["Methods"]
    found = table[table["pvalue_adj"] <= 0.05]
    assert len(found)
    for row in found.itertuples():
        start = f"We compared {row.condition_b} with none"
        check_sentence(next(p for p in page.paragraphs["Results"] if p.startswith(start)), row)
    row = report.tables["contrasts"].iloc[0]
    numbers = re.search(rf"CFA for A, it was positive \(estimate {N}, 95% CI {N} to {N}", page.text)
    assert agree(numbers.groups(), row[["effect", "ci_lower", "ci_upper"]])
    row = report.tables["omnibus"].iloc[0]
    numbers = re.search(rf"highest in high \(F = {N}, p = {N}, adjusted p = {N}", page.text)
    assert agree(numbers.groups(), row[["statistic", "pvalue", "pvalue_adj"]])


def test_one_set_of_cells_is_described_and_not_tested(adata, tmp_path):
    single = scorer(adata, sccs.SingleScorer)
    page, result = Page(single.report(tmp_path, **QUICK)), single.score()
    reach = result.discounted_fate_reach[result.is_root]
    printed = re.search(rf"DFR was {N} ± {N}", page["Results"]).groups()
    assert agree(printed, [reach.mean(), reach.std()])
    committed = (result.status[result.is_root] == "committed").sum()
    assert f"Of the {len(reach)} root cells, {committed} (" in page["Results"]
    assert "p =" not in page.text


@pytest.mark.parametrize(
    ("options", "present", "omitted"),
    [
        ({"scoring_mode": "instantaneous"}, "leave_one_out", {"steering", "sensitivity"}),
        ({"transition_scope": "condition"}, "pooled_scope", {"leave_one_out"}),
        ({"transition_scope": "replicate"}, "condition_scope", set()),
        ({"transition_matrix": "directed"}, "condition_scope", {"steering"}),
    ],
)
def test_an_analysis_that_does_not_apply_is_explained(tmp_path, options, present, omitted):
    adata = small(n_replicates=3, n_neighbors=40)
    adata.obsp["directed"] = sccs.graph.from_pseudotime(
        adata.obsp["connectivities"], adata.obs["pseudotime"]
    )
    report = scorer(adata, **options).report(tmp_path, **QUICK)
    assert set(report.omitted) == omitted
    assert present in report.tables
    scope = options.get("transition_scope", "pooled")
    assert set(report.tables["comparison"]["transition_scope"]) == {scope}
    assert all(reason in Page(report).text for reason in report.omitted.values())


def test_a_mean_is_said_to_be_over_the_cells_that_have_a_value(tmp_path):
    single = scorer(small(), sccs.SingleScorer, scoring_mode="instantaneous")
    page, result = Page(single.report(tmp_path, **QUICK)), single.score()
    affinity = result.directional_affinity["A"][result.is_root]
    assert f"Among the {affinity.count()} root cells (of {len(affinity)}) that" in page["Findings"]
    assert f"{affinity.isna().sum()} of {len(affinity)} have no affinity" in page["Cautions"]


def test_a_secondary_analysis_that_fails_is_not_fatal(tmp_path, monkeypatch):
    def refuse(*_):
        raise sccs.InputError("Too few edges.")

    monkeypatch.setattr(sccs.stats.Study, "leave_one_out", lambda *_, **__: refuse())
    page = Page(scorer(small()).report(tmp_path, **QUICK_TESTS))
    assert "It could not be run. Too few edges." in page["Leave-one-out"]


def test_slow_refits_wait_to_be_asked_for(tmp_path, monkeypatch):
    adata = small(n_replicates=3)
    edges = scorer(adata).score().problem.transitions.matrix.nnz
    monkeypatch.setattr(findings, "_SECONDS_PER_EDGE", 60 / edges)  # 10 cuts of a minute each
    skipped = scorer(adata).report(tmp_path, **QUICK)
    assert "condition_scope" not in skipped.tables
    assert re.search(r"roughly 10 minutes.*refits=True", Page(skipped)["Findings"])
    assert "condition_scope" in scorer(adata).report(tmp_path, refits=True, **QUICK).tables


def test_rounding_keeps_the_sign_and_the_side_of_the_level():
    rng = np.random.default_rng(0)
    for p in (*rng.uniform(0.0495, 0.0505, 300), *10 ** rng.uniform(-6, 0, 300), 0.05):
        printed = wording.pvalue(p)
        assert agree([printed], [p])
        assert (float(printed) <= 0.05) == (p <= 0.05)
    for value in rng.normal(size=500) * 10 ** rng.uniform(-3, 3, 500):
        printed = wording.number(value)
        assert agree([printed], [value])
        assert np.sign(float(printed.replace("−", "-").replace(",", ""))) == np.sign(value)
    assert wording.number(-2.6e-9) == "−3 × 10⁻⁹"
