"""A design together with the scores of its cells, and the tables that follow from them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from sccs import limits
from sccs._arguments import whole
from sccs._typing import Floats, Mask
from sccs.errors import Caution, DesignCaution, InputError, listing, records
from sccs.stats import bootstrap, hypotheses, inference
from sccs.stats.design import Design
from sccs.stats.hypotheses import Hypothesis
from sccs.stats.outcomes import Outcome, column_means, defined_cells, from_means
from sccs.stats.refit import Refit
from sccs.stats.settings import Settings
from sccs.stats.tables import Columns, Tables

_DEFAULTS = Settings()


class Study:
    """Compares the conditions of a design on some scores, with the replicate as the unit.

    A sample is left out of an outcome if fewer than ``min_cells`` of its cells define it, and still
    counts for the others. Tables carry their cautions in ``attrs``; nothing here issues a warning.

    Parameters
    ----------
    design
        From :func:`build_design`.
    tested
        Marks the design's cells whose scores are compared.
    values
        Tested cells by columns. NaN is undefined.
    outcomes
        What to compute from the columns and compare.
    min_cells
        The fewest defined cells that give a sample a value.

    Attributes
    ----------
    cautions
        What a reader of any of the tables should know.
    excluded
        One record for each sample that is left out of any outcome.
    included
        Whether each sample counts for each outcome.

    Examples
    --------
    >>> from sccs.stats import build_design
    >>> mouse = np.arange(80) // 10
    >>> cells = pd.DataFrame({"mouse": mouse, "group": np.where(mouse < 4, "a", "b")})
    >>> tested = np.ones(80, dtype=bool)
    >>> design = build_design(cells, tested, condition="group", replicate="mouse")
    >>> study = Study(design, tested, mouse[:, None], [Outcome("score", None, 0)])
    >>> study.pairwise()[["effect_b_minus_a", "pvalue"]].round(4)
       effect_b_minus_a  pvalue
    0               4.0  0.0286
    """

    def __init__(
        self,
        design: Design,
        tested: Mask,
        values: Floats,
        outcomes: Sequence[Outcome],
        min_cells: int = 5,
    ) -> None:
        self.design, self.outcomes = design, tuple(outcomes)
        self.min_cells = whole(min_cells, "min_cells", 1, limits.MAX_CELLS)
        self._cell_sample = design.cell_sample[np.asarray(tested, dtype=bool)]
        self._cells = _checked(values, len(self._cell_sample), self.outcomes)
        self._means, counts = column_means(self._cells, self._cell_sample, design.n_samples)
        self._n_cells = np.bincount(self._cell_sample + 1, minlength=design.n_samples + 1)[1:]
        self._n_defined = defined_cells(counts, self.outcomes)
        self._all_values = from_means(self._means, self.outcomes)
        self.included = np.isfinite(self._all_values) & (self._n_defined >= self.min_cells)
        self._values = np.where(self.included, self._all_values, np.nan)
        self._errors: dict[tuple[int, int], Floats] = {}
        counted = self.included.sum(axis=1)
        incomplete = np.flatnonzero(counted < len(self.outcomes)).tolist()
        self.excluded = [self._exclusion(sample) for sample in incomplete]
        self.cautions = self._exclusion_cautions()
        try:
            design.layout(range(len(design.conditions)), counted > 0).check()
        except InputError as error:
            raise InputError(" ".join(map(str, [error, *self.cautions]))) from None

    def replicate_table(self) -> pd.DataFrame:
        """Return the value of each sample for each outcome: what the tests compare."""
        samples, width = self.design.samples, len(self.outcomes)
        n_cells, n_defined = np.tile(self._n_cells, width), self._n_defined.T.ravel()
        columns = {
            **{name: np.tile(samples[name].to_numpy(), width) for name in samples},
            "metric": [o.metric for o in self.outcomes for _ in range(len(samples))],
            "fate": [o.fate for o in self.outcomes for _ in range(len(samples))],
            "value": self._all_values.T.ravel(),
            "n_cells": n_cells,
            "n_defined": n_defined,
            "n_undefined": n_cells - n_defined,
            "included": self.included.T.ravel(),
        }
        return self._frame(columns)

    def preflight(self, settings: Settings = _DEFAULTS, *, refitted: bool = False) -> pd.DataFrame:
        """Return what the design allows a test to show, for each pair and outcome."""
        results = inference.Results(hypotheses.pairwise(self.design, None, None), self._values)
        inference.plan(self.design, results, settings, refitted)
        tables = self._tables(results, settings, refitted)
        columns = tables.pairwise()
        kept = (
            "metric fate condition_a condition_b n_replicates_a n_replicates_b excluded_replicates "
            "design permutation_method n_permutations min_pvalue"
        )
        return self._frame({name: columns[name] for name in kept.split()}, tables)

    def pairwise(
        self,
        pairs: Any = None,
        reference: Any = None,
        settings: Settings = _DEFAULTS,
        refit: Refit | None = None,
    ) -> pd.DataFrame:
        """Compare the given ``pairs`` (a, b), each condition with a ``reference``, or all pairs."""
        tables = self._test(hypotheses.pairwise(self.design, pairs, reference), settings, refit)
        return self._frame(tables.pairwise(), tables)

    def omnibus(self, settings: Settings = _DEFAULTS, refit: Refit | None = None) -> pd.DataFrame:
        """Test whether any of the conditions differ."""
        tested = [hypotheses.omnibus(self.design)]
        tables = self._test(tested, replace(settings, n_bootstrap=0), refit)
        return self._frame(tables.omnibus(), tables)

    def contrast(
        self, weights: Any, settings: Settings = _DEFAULTS, refit: Refit | None = None
    ) -> pd.DataFrame:
        """Test ``{condition: weight}``, or several such contrasts as ``{name: weights}``."""
        tested = hypotheses.contrasts(self.design, weights)
        tables = self._test(tested, settings, refit)
        frame = self._frame(tables.contrast(), tables)
        names = self.design.conditions
        frame.attrs["weights"] = {
            h.name: {names[c]: float(w) for c, w in zip(h.conditions, h.weights[0], strict=True)}
            for h in tested
        }
        return frame

    def leave_one_out(
        self, settings: Settings = _DEFAULTS, pairs: Any = None, reference: Any = None
    ) -> pd.DataFrame:
        """Repeat :meth:`pairwise` without each replicate in turn, in all its conditions."""
        design, tested = self.design, hypotheses.pairwise(self.design, pairs, reference)
        full = self._test(tested, settings, None)
        effect = full.results.get("effect").ravel()
        parts = []
        for unit in np.unique(design.sample_units[self.included.any(axis=1)]):
            own = design.sample_units == unit
            results = inference.Results(tested, np.where(own[:, None], np.nan, self._values))
            inference.run(design, results, settings, self._cell_errors)
            samples = np.flatnonzero(own)
            part = pd.DataFrame(self._tables(results, settings, False).pairwise())
            part.insert(0, "left_out", design.sample_replicates[samples[0]])
            conditions = [design.conditions[code] for code in design.sample_conditions[samples]]
            part.insert(1, "left_out_condition", ", ".join(conditions))
            change = part["effect_b_minus_a"].to_numpy() - effect
            part.insert(part.columns.get_loc("ci_upper") + 1, "effect_change", change)
            parts.append(part[part[["condition_a", "condition_b"]].isin(conditions).any(axis=1)])
        return self._frame(pd.concat(parts, ignore_index=True), full)

    def mixed_model(
        self, settings: Settings = _DEFAULTS, pairs: Any = None, reference: Any = None
    ) -> pd.DataFrame:
        """Cross-check :meth:`pairwise` with a linear mixed model of the cells' own scores."""
        from sccs.stats import mixed

        if not any(outcome.per_cell for outcome in self.outcomes):
            raise InputError(
                f"`metric` {self.outcomes[0].metric!r} has no value for single cells, so it has no "
                "mixed model. Choose a metric that cells have."
            )
        rows = [
            mixed.cross_check(
                self.design.layout(hypothesis.conditions, included),
                self._cell_sample,
                self._cells[:, outcome.column],
                outcome,
                settings.confidence_level,
            )
            for hypothesis in hypotheses.pairwise(self.design, pairs, reference)
            for outcome, included in zip(self.outcomes, self.included.T, strict=True)
            if outcome.per_cell
        ]
        return self._frame(rows)

    def _test(self, tested: list[Hypothesis], settings: Settings, refit: Refit | None) -> Tables:
        results = inference.Results(tested, self._values)
        if refit is None:
            inference.run(self.design, results, settings, self._cell_errors)
        else:
            inference.run_refitted(self.design, results, settings, refit)
        if "pvalue" not in results.columns:
            raise results.untested[0][2]
        return self._tables(results, settings, refit is not None)

    def _tables(self, results: inference.Results, settings: Settings, refitted: bool) -> Tables:
        return Tables(
            self.design, self.outcomes, self._n_cells, self._n_defined, results, settings, refitted
        )

    def _cell_errors(self, settings: Settings) -> Floats:
        key = (settings.random_state, settings.n_bootstrap)
        errors = self._errors.get(key)
        if errors is None:
            errors = bootstrap.cell_errors(
                self._cells, self._cell_sample, self._means, self.outcomes, settings
            )
            self._errors = {key: errors}
        return errors

    def _frame(self, columns: Columns | Any, tables: Tables | None = None) -> pd.DataFrame:
        frame, design = pd.DataFrame(columns), self.design
        cautions = [*self.cautions, *(tables.cautions() if tables else ())]
        frame.attrs = {
            "cautions": records(cautions),
            "exclusions": [dict(record) for record in self.excluded],
            "design": {
                "kind": design.kind,
                "conditions": list(design.conditions),
                "block": design.block,
                "covariates": list(design.covariates),
                "min_cells": self.min_cells,
            },
        }
        if tables:
            draws = tables.settings.permutations(tables.refitted)
            frame.attrs["settings"] = asdict(tables.settings) | {"n_permutations": draws}
        return frame

    def _exclusion(self, sample: int) -> dict[str, Any]:
        lacking = np.flatnonzero(~self.included[sample])
        fewest = int(self._n_defined[sample, lacking].min())
        reason = f"{fewest} defined cell{'s' * (fewest != 1)}"
        if fewest >= self.min_cells:
            reason = "its ratio is not finite"
        return {
            "replicate": self.design.sample_replicates[sample],
            "condition": self.design.conditions[self.design.sample_conditions[sample]],
            "n_cells": int(self._n_cells[sample]),
            "reason": reason if self._n_cells[sample] else "no tested cell",
            "outcomes": [self.outcomes[index].label for index in lacking],
        }

    def _exclusion_cautions(self) -> list[Caution]:
        groups: dict[tuple[str, ...], list[str]] = {}
        for record in self.excluded:
            text = f"{record['replicate']!r} in {record['condition']!r} ({record['reason']})"
            groups.setdefault(tuple(record["outcomes"]), []).append(text)
        rule = f"A replicate needs a finite value from at least {self.min_cells} defined cells"
        cautions: list[Caution] = []
        for labels, texts in groups.items():
            tests = "every test" if len(labels) == len(self.outcomes) else listing(labels)
            message = f"Left out of {tests}: {', '.join(texts)}. {rule} (`min_cells`)."
            cautions.append(DesignCaution(message))
        return cautions


def _checked(values: Any, n_cells: int, outcomes: Sequence[Outcome]) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != 2 or len(array) != n_cells or not outcomes:
        raise InputError(
            f"`values` must have a row for each of the {n_cells:,} tested cells and at least one "
            f"outcome to compare; found shape {array.shape} and {len(outcomes)} outcomes."
        )
    if (infinite := np.isinf(array)).any():
        names = listing(o.label for o in outcomes if infinite[:, o.column].any())
        raise InputError(
            f"`values` holds {infinite.sum():,} infinite scores ({names}), which have no mean. "
            "Set them to NaN to leave them out."
        )
    return array
