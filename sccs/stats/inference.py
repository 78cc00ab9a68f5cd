"""Runs a table's tests: every hypothesis on every outcome."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from sccs import limits
from sccs._typing import Floats, Ints, Mask
from sccs.errors import InputError
from sccs.stats import bootstrap, permutation
from sccs.stats.design import Design
from sccs.stats.hypotheses import Hypothesis
from sccs.stats.refit import (
    Refit,
    labellings,
    on_one_scale,
    refitted_scores,
    refuse_separated,
    refuse_unexchangeable,
    solve_all,
)
from sccs.stats.regression import Regression
from sccs.stats.relabel import Relabellings
from sccs.stats.settings import Settings


@dataclass
class Family:
    """One hypothesis on the outcomes that the same samples define. They share relabellings."""

    row: int
    outcomes: Ints
    fit: Regression
    relabellings: Relabellings


@dataclass
class Results:
    """The numbers of a table. Each of ``columns`` is hypotheses by outcomes."""

    hypotheses: Sequence[Hypothesis]
    #: The values that were compared, samples by outcomes, with NaN for those left out.
    values: Floats
    columns: dict[str, Any] = field(default_factory=dict)
    #: The hypothesis, the outcomes and the reason, for rows that have no test.
    untested: list[tuple[int, Ints, InputError]] = field(default_factory=list)
    #: The smallest adjusted p-value that any data could give.
    smallest_adjusted: float = 0.0

    def put(self, row: int, outcomes: Ints, **values: Any) -> None:
        """Fill in some cells of the table."""
        shape = (len(self.hypotheses), self.values.shape[1])
        for name, value in values.items():
            if name not in self.columns:
                self.columns[name] = np.full(shape, None if isinstance(value, str) else np.nan)
            self.columns[name][row, outcomes] = value

    def get(self, name: str) -> Any:
        """Return a column, which is NaN where nothing was filled in."""
        return self.columns.get(name, np.full((len(self.hypotheses), self.values.shape[1]), np.nan))


def same_samples(defined: Mask) -> list[Ints]:
    """Group the outcomes (columns) that are defined in the same samples."""
    groups = defaultdict(list)
    for outcome, column in enumerate(defined.T):
        groups[column.tobytes()].append(outcome)
    return [np.array(group) for group in groups.values()]


def plan(design: Design, results: Results, settings: Settings, refitted: bool) -> list[Family]:
    """Fit each hypothesis, and note what the design alone says of its test."""
    draws = settings.permutations(refitted)
    most_exact = min(draws, limits.MAX_EXACT) if refitted else limits.MAX_EXACT
    families = []
    for row, hypothesis in enumerate(results.hypotheses):
        involved = np.isin(design.sample_conditions, hypothesis.conditions)
        for outcomes in same_samples(np.isfinite(results.values[involved])):
            try:
                fit = _fit(design, hypothesis, results.values, outcomes)
                if refitted:
                    refuse_separated(fit.layout)
            except InputError as reason:
                results.untested.append((row, outcomes, reason))
                continue
            moves = Relabellings(fit.layout, settings, draws, most_exact, residuals=not refitted)
            families.append(Family(row, outcomes, fit, moves))
            _describe(families[-1], results, refitted)
    return families


def run(
    design: Design,
    results: Results,
    settings: Settings,
    cell_errors: Callable[[Settings], Floats],
) -> None:
    """Test values that do not depend on the labels, and give their effects intervals."""
    families = plan(design, results, settings, refitted=False)
    for family in families:
        fit, at = family.fit, (family.row, family.outcomes)
        scores = permutation.relabelled_scores(fit, family.relabellings)
        raw, stepped = permutation.pvalues(scores, permutation.observed_scores(fit), fit.noise)
        effect, error, statistic = fit.effects()
        degrees = fit.degrees_of_freedom()
        results.put(*at, pvalue=raw, pvalue_adj=stepped, effect=effect, statistic=statistic)
        results.put(*at, standard_error=error, df=degrees)
        if settings.n_bootstrap:
            changes = bootstrap.effect_errors(fit, cell_errors(settings), family.outcomes, settings)
            below, above = bootstrap.margins(changes, error, degrees, settings)
            results.put(*at, ci_lower=effect - below, ci_upper=effect + above)
    joined = _join_hypotheses(design, results, families, settings)
    _adjust(results, joined, settings)


def run_refitted(design: Design, results: Results, settings: Settings, refit: Refit) -> None:
    """Test values that are computed again under each relabelling."""
    refuse_unexchangeable(results.hypotheses)
    families = plan(design, results, settings, refitted=True)
    if not families:
        return
    labels = [labellings(family.fit, family.relabellings) for family in families]
    solved = solve_all(refit, design.sample_conditions, [f.fit for f in families], labels)
    results.values = np.where(np.isfinite(results.values), solved[0][0], np.nan)
    tail = (1 - settings.confidence_level) / 2
    for family, labelled, values in zip(families, labels, solved, strict=True):
        own = values[:, family.fit.layout.samples][:, :, family.outcomes].mT
        scores, effects = refitted_scores(family.fit, labelled, own)
        raw = permutation.pvalues([scores], scores[:, 0], family.fit.noise)[0]
        even = on_one_scale(scores)
        stepped = np.maximum(raw, permutation.pvalues([even], even[:, 0], family.fit.noise)[1])
        tested = np.isfinite(effects[:, 0])
        if not tested.all():
            reason = "Too few replicates keep enough defined cells once the graph is cut."
            results.untested.append((family.row, family.outcomes[~tested], InputError(reason)))
        if tested.any():
            at, observed, effects = (
                (family.row, family.outcomes[tested]),
                scores[:, 0],
                effects[tested],
            )
            with np.errstate(divide="ignore"):
                statistic = np.copysign((observed / (1 - observed))[tested], effects[:, 0])
            low, high = np.nanquantile(effects, [tail, 1 - tail], axis=1)
            results.put(*at, pvalue=raw[tested], pvalue_adj=stepped[tested], statistic=statistic)
            results.put(
                *at, effect=effects[:, 0], relabelled_effect_lower=low, relabelled_effect_upper=high
            )
    _adjust(results, [[family] for family in families], settings)


def adjusted_means(design: Design, results: Results) -> Floats:
    """Return the omnibus model's means, less their average: conditions by outcomes."""
    (hypothesis,), values = results.hypotheses, results.values
    means = np.full((len(hypothesis.conditions), values.shape[1]), np.nan)
    for outcomes in same_samples(np.isfinite(values)):
        with suppress(InputError):  # such rows have no test, and a caution says why
            means[:, outcomes] = _fit(design, hypothesis, values, outcomes).condition_means().T
    return means


def _fit(design: Design, hypothesis: Hypothesis, values: Floats, outcomes: Ints) -> Regression:
    layout = design.layout(hypothesis.conditions, np.isfinite(values[:, outcomes[0]]))
    layout.check()
    return Regression(layout, hypothesis, values[np.ix_(layout.samples, outcomes)].T)


def _describe(family: Family, results: Results, refitted: bool) -> None:
    layout, hypothesis, moves = family.fit.layout, family.fit.hypothesis, family.relabellings
    test = "label permutation"
    if moves.flipped:
        test = "Freedman-Lane permutation with sign flips"
    elif not refitted and (layout.adjusted or not hypothesis.all_equal):
        test = "Freedman-Lane permutation"
    results.put(
        family.row,
        family.outcomes,
        design=layout.kind,
        test=test,
        statistic_name="normalised " * (family.fit.normalised and not refitted)
        + _statistic_name(family.fit),
        permutation_method="exact" if moves.exact else "monte_carlo",
        n_permutations=moves.count,
        min_pvalue=permutation.smallest_pvalue(
            layout.blocks_only() if refitted else layout, hypothesis, moves
        ),
    )


def _statistic_name(fit: Regression) -> str:
    if len(fit.weights) > 1:
        return "ANOVA-type F"
    simple = {"independent": "Welch t", "paired": "paired t"}
    return "robust t" if fit.layout.terms else simple.get(fit.layout.kind, "robust t")


def _join_hypotheses(
    design: Design, results: Results, families: list[Family], settings: Settings
) -> list[list[Family]]:
    """Extend max-T over the hypotheses that share outcomes, and return the groups so joined."""
    groups = defaultdict(list)
    for family in families:
        groups[family.outcomes.tobytes()].append(family)
    for group in groups.values():
        if len(group) == 1 or settings.adjust != "max-t":
            continue
        fits, outcomes = [family.fit for family in group], group[0].outcomes
        conditions = sorted({code for fit in fits for code in fit.hypothesis.conditions})
        layout = design.layout(conditions, np.isfinite(results.values[:, outcomes[0]]))
        draws = settings.permutations(refitted=False)
        moves = Relabellings(layout, settings, draws, draws, residuals=True)
        values = results.values[np.ix_(layout.samples, outcomes)].T
        at = np.ix_(np.array([family.row for family in group]), outcomes)
        # Never below a hypothesis's own adjusted p-value, which permutes its conditions alone.
        adjusted = results.columns["pvalue_adj"]
        adjusted[at] = np.maximum(
            adjusted[at], permutation.joint_pvalues(fits, layout, values, moves)
        )
    return list(groups.values())


def _adjust(results: Results, groups: list[list[Family]], settings: Settings) -> None:
    raw, adjusted = results.get("pvalue"), results.get("pvalue_adj")
    tested = np.isfinite(raw)
    if not tested.any():
        return
    membership = np.zeros(raw.shape, dtype=np.intp)
    for index, group in enumerate(groups):
        for family in group:
            membership[family.row, family.outcomes] = index
    if settings.adjust == "max-t":
        combine, start = partial(permutation.across_families, families=membership[tested]), adjusted
    else:
        combine, start = partial(permutation.classical, method=settings.adjust), raw
    adjusted[tested] = combine(start[tested])
    results.smallest_adjusted = combine(results.get("min_pvalue")[tested]).min()
