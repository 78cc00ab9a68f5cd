"""Every metric, declared once. Results, tables, figures, reports and R all read this.

Examples
--------
>>> from sccs import metrics
>>> metrics.resolve("future_fate_reach").name
'discounted_fate_reach'
"""

from dataclasses import dataclass
from math import inf

from sccs._arguments import unknown
from sccs.errors import InputError

FUTURE_FATE = "future_fate"
INSTANTANEOUS = "instantaneous"
MODES = (FUTURE_FATE, INSTANTANEOUS)


@dataclass(frozen=True)
class Metric:
    """The declaration of one metric.

    Attributes
    ----------
    name
        The name that tables print.
    label, short
        The name for prose and axes, and its abbreviation.
    meaning
        One sentence on how to read it.
    modes
        The scoring modes that have it.
    key
        Its key in ``obs`` (or ``obsm``, if it is per fate); None if it is not written there.
    aliases
        Other names that are accepted.
    bounds
        The range of its values.
    per_fate
        Whether it has one value for each fate.
    per_cell
        False for a summary that only a population of cells has.
    default
        Whether ``metric=None`` includes it.
    along_ordering
        Whether it measures movement along the ordering, and so is circular on a graph that the
        ordering directed.
    """

    name: str
    label: str
    short: str
    meaning: str
    modes: tuple[str, ...]
    key: str | None
    aliases: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0.0, 1.0)
    per_fate: bool = False
    per_cell: bool = True
    default: bool = False
    along_ordering: bool = False


_FUTURE, _INSTANT, _SIGNED = (FUTURE_FATE,), (INSTANTANEOUS,), (-inf, inf)

METRICS = (
    Metric(
        "conditional_fate_affinity", "Conditional fate affinity", "CFA",
        "The probability of ending in this fate, given that a fate is reached.",
        _FUTURE, "sccs_future_fate_affinity", ("future_fate_affinity", "directional_affinity"),
        per_fate=True, default=True,
    ),
    Metric(
        "discounted_fate_reach", "Discounted fate reach", "DFR",
        "The probability of reaching any fate before the walk stops.",
        _FUTURE, "sccs_future_fate_reach", ("future_fate_reach", "commitment_strength"),
        default=True,
    ),
    Metric(
        "future_fate_specificity", "Future-fate specificity", "FFS",
        "0 when all fates are equally likely and 1 when only one is possible.",
        _FUTURE, "sccs_future_fate_specificity", ("directional_specificity",), default=True,
    ),
    Metric(
        "resolved_commitment", "Resolved commitment", "RC",
        "Reach times specificity.",
        _FUTURE, "sccs_reach_supported_specificity",
        ("reach_supported_specificity", "specific_commitment"), default=True,
    ),
    Metric(
        "signed_ordering_flux", "Signed ordering flux", "SOF",
        "The expected change of the ordering in one step that stays among the selected cells.",
        _FUTURE, "sccs_signed_progression", ("signed_progression", "progression_velocity"),
        _SIGNED, default=True, along_ordering=True,
    ),
    Metric(
        "future_fate_entropy", "Future-fate entropy", "Entropy",
        "The entropy of the affinities, divided by its largest possible value.",
        _FUTURE, "sccs_future_fate_entropy", ("directional_entropy",),
    ),
    Metric(
        "unresolved_future_probability", "Unresolved future probability", "UFP",
        "The probability that the walk stops before any fate or competing outcome.",
        _FUTURE, "sccs_unresolved_probability", ("unresolved_probability",),
    ),
    Metric(
        "competing_fate_reach", "Competing-outcome reach", "Competing reach",
        "The probability of reaching a competing outcome first.",
        _FUTURE, "sccs_competing_fate_reach", ("competing_reach",),
    ),
    Metric(
        "supported_progression_flux", "Support-weighted flux", "Supported flux",
        "Signed ordering flux times coverage.",
        _FUTURE, "sccs_supported_progression_flux", (), _SIGNED, along_ordering=True,
    ),
    Metric(
        "commitment_contribution", "Discounted fate probability", "Fate probability",
        "The probability of reaching this fate before the walk stops.",
        _FUTURE, "sccs_future_fate_probability",
        ("future_fate_probability", "future_fate_contribution", "mean_commitment_contribution"),
        per_fate=True,
    ),
    Metric(
        "transition_coverage", "Transition coverage", "Coverage",
        "The probability that one step stays among the selected cells.",
        _FUTURE, "sccs_selected_path_coverage", ("selected_path_coverage",),
    ),
    Metric(
        "fate_steering", "Fate steering", "Steering",
        "How much more a cell's own transitions point toward this fate than its neighbours' do, "
        "in local standard deviations.",
        _FUTURE, None, (), _SIGNED, per_fate=True,
    ),
    Metric(
        "directional_affinity", "Directional affinity", "Affinity",
        "How closely the next step points toward this fate.",
        _INSTANT, "sccs_directional_affinity", per_fate=True, default=True,
    ),
    Metric(
        "commitment_strength", "Commitment strength", "Strength",
        "The length of the fate-directed step; 0.5 at the root's 75th percentile.",
        _INSTANT, "sccs_commitment_strength", default=True,
    ),
    Metric(
        "directional_specificity", "Directional specificity", "Specificity",
        "1 when the next step points straight at one fate.",
        _INSTANT, "sccs_directional_specificity", default=True,
    ),
    Metric(
        "specific_commitment", "Specific commitment", "Commitment",
        "Strength times specificity.",
        _INSTANT, "sccs_specific_commitment", default=True,
    ),
    Metric(
        "progression_velocity", "Progression velocity", "Progression",
        "The expected step along the root's axis of the star.",
        _INSTANT, "sccs_progression_velocity", (), (-1.0, 1.0), default=True, along_ordering=True,
    ),
    Metric(
        "directional_entropy", "Directional entropy", "Entropy",
        "The entropy of the directional affinities, divided by its largest possible value.",
        _INSTANT, "sccs_directional_entropy",
    ),
    Metric(
        "branch_magnitude", "Fate-directed speed", "Magnitude",
        "The length of the fate-directed part of the expected step.",
        _INSTANT, "sccs_branch_magnitude", (), (0.0, 2.0),
    ),
    Metric(
        "fate_cosine_similarity", "Cosine to the fate", "Cosine",
        "The cosine between the fate-directed step and this fate's direction.",
        _INSTANT, "sccs_fate_cosine_similarity", (), (-1.0, 1.0), per_fate=True,
    ),
    Metric(
        "commitment_contribution", "Commitment contribution", "Contribution",
        "Strength times directional affinity.",
        _INSTANT, "sccs_commitment_contribution", ("mean_commitment_contribution",), per_fate=True,
    ),
    Metric(
        "transition_coverage", "Transition coverage", "Coverage",
        "The probability that one step stays among the selected cells.",
        _INSTANT, "sccs_transition_coverage", ("selected_path_coverage",),
    ),
    Metric(
        "commitment_composition", "Fate composition", "Composition",
        "This fate's share of a population's summed contributions.",
        MODES, None, ("composition",), per_fate=True, per_cell=False,
    ),
    Metric(
        "log_commitment_ratio", "Log ratio of two fates", "Log ratio",
        "The natural log of one fate's mean contribution over another's.",
        MODES, None, ("log_ratio", "pairwise_log_commitment_ratio"), _SIGNED, per_cell=False,
    ),
)  # fmt: skip


def available(mode: str = FUTURE_FATE) -> tuple[Metric, ...]:
    """Return the metrics of a scoring mode."""
    return tuple(metric for metric in METRICS if mode in metric.modes)


def resolve(name: str, mode: str = FUTURE_FATE) -> Metric:
    """Return the metric that a name, an alias or an abbreviation means in a scoring mode."""
    wanted = str(name).casefold()
    found = [m for m in METRICS if wanted in (m.name, m.short.casefold(), *m.aliases)]
    for metric in found:
        if mode in metric.modes:
            return metric
    if found:
        raise InputError(
            f"`metric` is {name!r}, which needs `scoring_mode` {found[0].modes[0]!r}; "
            f"these scores are from {mode!r}."
        )
    raise unknown(name, "metric", [metric.name for metric in available(mode)], "a metric")
