"""Two conditions."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd

from sccs.errors import InputError, listing
from sccs.scorers.conditions import ConditionScorer
from sccs.stats import Settings, Study


class PairScorer(ConditionScorer):
    """Compare two conditions, with the biological replicate as the unit.

    It takes the arguments of :class:`~sccs.scorers.conditions.ConditionScorer`.

    Examples
    --------
    >>> import sccs
    >>> pair = sccs.PairScorer(
    ...     sccs.datasets.simulate(), "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     condition_obs_key="condition", replicate_obs_key="replicate",
    ... )
    >>> row = pair.compare_conditions("conditional_fate_affinity", "A").iloc[0]
    >>> print(row["condition_b"], row["ci_lower"] > 0, round(row["pvalue"], 4))
    treated True 0.0079
    """

    def _check_conditions(self) -> None:
        if len(self.conditions) != 2:
            raise InputError(
                f"`condition_obs_key` has {len(self.conditions)} conditions "
                f"({listing(self.conditions)}). Name two in `condition_order`, or use MultiScorer."
            )

    def compare_conditions(
        self,
        metric: Any = None,
        fate: Any = None,
        n_permutations: int | None = None,
        n_bootstrap: int = 2000,
        confidence_level: float = 0.95,
        random_state: int = 0,
        *,
        adjust: str = "max-t",
        interval: str = "rescaled",
        executor: Executor | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Test whether the conditions differ, by permuting the labels of replicates.

        Parameters
        ----------
        metric
            One metric or several. By default affinity for each fate, reach, specificity, resolved
            commitment and flux (left out if a pseudotime directed the graph).
        fate
            One fate or several, for per-fate metrics; by default all. ``"log_commitment_ratio"``
            takes each pair of them.
        n_permutations
            Random relabellings, used when there are too many to enumerate: 9,999 by default, or
            999 in the condition scope.
        n_bootstrap, confidence_level, interval
            The hierarchical bootstrap interval; see :class:`sccs.stats.Settings`.
        random_state
            The seed.
        adjust
            The adjustment over the table's rows: ``"max-t"``, ``"holm"``, ``"bh"`` or ``"none"``.
        executor
            Runs the refits of the condition scope. By default this machine's threads do.
        progress
            Show a bar on stderr when refits take more than two seconds.

        Returns
        -------
        One row for each metric and fate. ``effect_b_minus_a`` is the difference between the
        conditions' means of replicate means, in the metric's units.
        """
        settings = Settings(
            n_permutations, n_bootstrap, confidence_level, random_state, adjust, interval
        )
        test = partial(Study.pairwise, settings=settings)
        return self._test(test, metric, fate, executor, progress)
