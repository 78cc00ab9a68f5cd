"""Any number of conditions."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd

from sccs.scorers.conditions import ConditionScorer
from sccs.stats import Settings, Study


class MultiScorer(ConditionScorer):
    """Compare several conditions, with the biological replicate as the unit.

    It takes the arguments of :class:`~sccs.scorers.conditions.ConditionScorer`. In every test,
    ``metric``, ``fate``, ``executor``, ``progress`` and the ``settings`` (``n_permutations``,
    ``n_bootstrap``, ``confidence_level``, ``random_state``, ``adjust``, ``interval``) are those of
    :meth:`PairScorer.compare_conditions`.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(conditions=["none", "low", "high"], n_replicates=4)
    >>> multi = sccs.MultiScorer(
    ...     adata, "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     condition_obs_key="condition", replicate_obs_key="replicate",
    ... )
    >>> multi.compare_posthoc("CFA", "A", reference="none")["condition_b"].tolist()
    ['low', 'high']
    >>> trend = sccs.stats.trend({"none": 0, "low": 1, "high": 2})
    >>> bool(multi.compare_contrast(trend, "CFA", "A")["pvalue"].item() < 0.05)
    True
    """

    def compare_omnibus(
        self,
        metric: Any = None,
        fate: Any = None,
        *,
        executor: Executor | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> pd.DataFrame:
        """Test whether any of the conditions differ. One row for each metric and fate."""
        test = partial(Study.omnibus, settings=Settings(**settings))
        return self._test(test, metric, fate, executor, progress)

    def compare_posthoc(
        self,
        metric: Any = None,
        fate: Any = None,
        *,
        reference: Any = None,
        pairs: Any = None,
        executor: Executor | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> pd.DataFrame:
        """Compare all pairs of conditions, each with a ``reference``, or the given ``pairs``.

        P-values are adjusted over the whole table, so no omnibus test needs to come first.
        """
        test = partial(
            Study.pairwise, pairs=pairs, reference=reference, settings=Settings(**settings)
        )
        return self._test(test, metric, fate, executor, progress)

    def compare_contrast(
        self,
        weights: Any,
        metric: Any = None,
        fate: Any = None,
        *,
        executor: Executor | None = None,
        progress: bool = True,
        **settings: Any,
    ) -> pd.DataFrame:
        """Test a planned contrast ``{condition: weight}``, or several as ``{name: weights}``.

        Weights sum to 0. :func:`sccs.stats.trend` and :func:`sccs.stats.interaction` build the
        usual ones. The effect is the weighted sum of the conditions' means.
        """
        test = partial(Study.contrast, weights=weights, settings=Settings(**settings))
        return self._test(test, metric, fate, executor, progress)
