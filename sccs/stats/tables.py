"""Lays results out as tidy tables: one row for each hypothesis and outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sccs._significance import ALPHA
from sccs._typing import Floats, Ints, Mask
from sccs.errors import Caution, DesignCaution, listing
from sccs.stats.design import Design
from sccs.stats.inference import Results, adjusted_means
from sccs.stats.layout import indicators, uneven
from sccs.stats.outcomes import Outcome
from sccs.stats.settings import Settings

Columns = dict[str, Any]


@dataclass(frozen=True)
class Tables:
    """Builds the columns of a table from its results."""

    design: Design
    outcomes: Sequence[Outcome]
    n_cells: Ints
    n_defined: Ints
    results: Results
    settings: Settings
    refitted: bool

    def pairwise(self) -> Columns:
        """Return the columns of a comparison of pairs of conditions."""
        sides = np.array([hypothesis.conditions for hypothesis in self.results.hypotheses]).T
        counts, means, variances = self._moments()
        undefined = self._by_condition(self.n_cells[:, None] - self.n_defined)

        def both(name: str, values: Any) -> Columns:
            return {
                f"{name}_{s}": values[codes].ravel() for s, codes in zip("ab", sides, strict=True)
            }

        names = np.array(self.design.conditions, dtype=object)[:, None]
        return {
            **self._outcomes(),
            **both("condition", names.repeat(len(self.outcomes), axis=1)),
            **both("mean", means),
            **both("sd", np.sqrt(variances)),
            **self._effect("effect_b_minus_a"),
            **self._test(),
            **both("n_replicates", counts),
            **both("n_cells", self._by_condition(self.n_defined)),
            **both("n_undefined", undefined),
            **self._method(),
            **self._interval(),
        }

    def contrast(self) -> Columns:
        """Return the columns of planned contrasts."""
        names = self._each_hypothesis([hypothesis.name for hypothesis in self.results.hypotheses])
        return {
            **self._outcomes(),
            "contrast": names,
            **self._effect("effect"),
            **self._test(),
            **self._totals(),
            **self._method(),
            **self._interval(),
        }

    def omnibus(self) -> Columns:
        """Return the columns of the test of any difference."""
        means, names = adjusted_means(self.design, self.results), self.design.conditions
        known = np.isfinite(means.sum(axis=0))
        test = self._test()
        del test["df"]
        if len(names) > 2:
            test["statistic"] = test["statistic"] ** 2
        else:
            test["statistic"] = np.abs(test["statistic"])
        ends = {
            f"{end}_condition": [names[c] if k else None for c, k in zip(codes, known, strict=True)]
            for end, codes in (("lowest", means.argmin(axis=0)), ("highest", means.argmax(axis=0)))
        }
        return {
            **self._outcomes(),
            "n_conditions": len(names),
            **ends,
            "range_of_means": np.ptp(means, axis=0),
            **test,
            **self._totals(),
            **self._method(),
        }

    def cautions(self) -> list[Caution]:
        """Say which rows have no test, cannot reach the usual level, or have uneven groups."""
        hypotheses, found = self.results.hypotheses, []
        for row, outcomes, reason in self.results.untested:
            labels = listing(self.outcomes[index].label for index in outcomes)
            found.append(f"{labels} could not be tested for {hypotheses[row].name!r}. {reason}")
        floors = np.fmax.reduce(self.results.get("min_pvalue"), axis=1)
        for floor in np.unique(floors[floors > ALPHA]):
            rows = np.flatnonzero(floors == floor).tolist()
            sampled = "monte_carlo" in self.results.get("permutation_method")[rows]
            remedy = "Raise `n_permutations`." if sampled else "Judge the effect by its size."
            if not sampled and len(hypotheses[rows[0]].conditions) == 2:
                remedy += " It takes four replicates in each condition, or six pairs."
            names = listing(hypotheses[row].name for row in rows)
            found.append(
                f"The smallest p-value that the test of {names} can give is {floor:.3g}, "
                f"so p ≤ {ALPHA} is out of reach. {remedy}"
            )
        adjusted = self.results.smallest_adjusted
        if np.fmin.reduce(floors) <= ALPHA < adjusted:
            found.append(
                f"The smallest adjusted p-value that this table can give is {adjusted:.3g}, so "
                f"none can reach {ALPHA}. Test fewer comparisons, chosen in advance"
                f"{'' if self.settings.adjust == 'max-t' else ', or use the default `adjust`'}."
            )
        return [DesignCaution(message) for message in (*found, *self._imbalance())]

    def _imbalance(self) -> list[str]:
        # Sizes decide, not the SDs: the false positives arise when a small group's SD looks low.
        counts, hypotheses = self._by_condition(1).max(axis=1), self.results.hypotheses
        sizes = {h.name: counts[list(h.conditions)] for h in hypotheses}
        names = [name for name, n in sizes.items() if uneven(n)]
        message = (
            f"In {listing(names)}, one condition has at least twice the replicates of another. If "
            "the smaller is also the more variable, p-values can be too small as a test of means."
        )
        return [message] if names else []

    @property
    def _included(self) -> Mask:
        return np.isfinite(self.results.values)

    def _by_condition(self, values: Any) -> Any:
        """Sum over each condition's included samples: conditions by outcomes."""
        member = indicators(self.design.sample_conditions).T.astype(np.int64)
        return member @ np.where(self._included, values, 0)

    def _moments(self) -> tuple[Ints, Floats, Floats]:
        values, counts = self.results.values, self._by_condition(1)
        means = self._by_condition(values) / np.where(counts > 0, counts, np.nan)
        squares = self._by_condition((values - means[self.design.sample_conditions]) ** 2)
        return counts, means, squares / np.where(counts > 1, counts - 1, np.nan)

    def _over_conditions(self, values: Any) -> Any:
        """Sum over each hypothesis's conditions, as a column."""
        sums = [values[list(h.conditions)].sum(axis=0) for h in self.results.hypotheses]
        return np.concatenate(sums)

    def _each_hypothesis(self, values: Sequence[Any]) -> list[Any]:
        return [value for value in values for _ in self.outcomes]

    def _flat(self, *names: str) -> Columns:
        return {name: self.results.get(name).ravel() for name in names}

    def _outcomes(self) -> Columns:
        repeats = len(self.results.hypotheses)
        return {
            "metric": [outcome.metric for outcome in self.outcomes] * repeats,
            "fate": [outcome.fate for outcome in self.outcomes] * repeats,
        }

    def _effect(self, name: str) -> Columns:
        effect = self.results.get("effect").ravel()
        counts, means, variances = self._moments()
        degrees = self._over_conditions(counts - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            pooled = np.sqrt(self._over_conditions(variances * (counts - 1)) / degrees)
            varies = pooled > 1e-12 * self._over_conditions(np.abs(means))
            hedges = np.where(varies, effect / pooled * (1 - 3 / (4 * degrees - 1)), np.nan)
        ranges = ("relabelled_effect_lower", "relabelled_effect_upper") if self.refitted else ()
        return {
            name: effect,
            **self._flat("ci_lower", "ci_upper", *ranges, "standard_error"),
            "hedges_g": hedges,
        }

    def _test(self) -> Columns:
        return self._flat("statistic", "df", "pvalue", "pvalue_adj", "min_pvalue")

    def _totals(self) -> Columns:
        units, conditions = self.design.sample_units, self.design.sample_conditions
        replicates = [
            len(set(units[included & np.isin(conditions, hypothesis.conditions)]))
            for hypothesis in self.results.hypotheses
            for included in self._included.T
        ]
        per_sample = {
            "n_samples": 1,
            "n_cells": self.n_defined,
            "n_undefined": self.n_cells[:, None] - self.n_defined,
        }
        totals = {k: self._over_conditions(self._by_condition(v)) for k, v in per_sample.items()}
        return {"n_replicates": replicates, **totals}

    def _method(self) -> Columns:
        conditions = self.design.sample_conditions
        absent = [np.flatnonzero(~included).tolist() for included in self._included.T]
        excluded = [
            ", ".join(self.design.sample_name(s) for s in samples if conditions[s] in h.conditions)
            for h in self.results.hypotheses
            for samples in absent
        ]
        return {
            "excluded_replicates": excluded,
            **self._flat("design", "test", "statistic_name", "permutation_method"),
            "n_permutations": np.nan_to_num(self.results.get("n_permutations").ravel()).astype(int),
            "adjustment": self.settings.adjust,
            "transition_scope": "condition" if self.refitted else "pooled",
        }

    def _interval(self) -> Columns:
        draws = 0 if self.refitted else self.settings.n_bootstrap
        return {
            "interval_method": self.settings.interval if draws else "none",
            "confidence_level": self.settings.confidence_level,
            "n_bootstrap": draws,
        }
