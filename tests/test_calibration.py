"""A small seeded tier of validation/calibration. It catches a broken test, not a slight excess."""

import numpy as np
import pytest
from scipy import stats

from sccs.stats import Settings, interaction
from tests.stats.cases import cells, normal, study
from validation.calibration import coverage, nulls, power
from validation.calibration.scenarios import SCENARIOS

pytestmark = pytest.mark.filterwarnings("ignore::sccs.errors.Caution")


def plausible(repeats):
    """The most rejections, as a share, that a valid 5% test gives 999 times in 1,000."""
    return stats.binom.ppf(0.999, repeats, 0.05) / repeats


@pytest.mark.parametrize(
    "scenario", [s for s in SCENARIOS if not s.name.startswith("3 v 8")], ids=lambda s: s.name
)
def test_null_experiments_are_rarely_rejected(scenario):
    repeats = 12 if scenario.name == "condition scope, 5 v 5" else 20
    row = nulls.measure(scenario, repeats)
    assert max(row["false_positives"], row["family_wise"]) <= plausible(repeats)
    assert row["untested"] == 0


@pytest.mark.parametrize("design", ["independent", "paired", "partly paired"])
@pytest.mark.parametrize(("n", "ratio"), [(3, 30), (5, 0)])
def test_intervals_cover_and_stay_narrow(design, n, ratio):
    row = coverage.measure(design, n, ratio, "normal", 600)
    assert row["rescaled"] >= 0.93
    assert row["rescaled_width"] <= 1.3


@pytest.mark.parametrize(
    "donors", [np.arange(16), np.arange(16) % 4, np.arange(16) % 4 + 4 * (np.arange(16) > 7)]
)
def test_an_interaction_holds_its_level_under_two_large_main_effects(donors):
    group = np.arange(16) // 4
    means = normal(16, 2000) + 3 * normal(16, 2000, seed=1)[donors]
    frame = cells(group, donors, means + np.array([0, 30, 70, 100])[group, None])
    found = study(frame, design="paired" if len(set(donors)) < 16 else None)
    table = found.contrast(interaction(0, 1, 2, 3), Settings(199, 0, adjust="none"))
    assert 0.03 <= (table["pvalue"] <= 0.05).mean() <= 0.065


def test_steering_finds_the_change_of_velocity_that_pooled_affinity_misses():
    row = power.measure(power.simulated, "A", "velocity", 0.75, 20)
    assert row["steering"] >= 0.85
    assert row["pooled"] <= row["steering"] - 0.4
