"""Effects of known kind, spiked into the real pancreas graph."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from anndata import AnnData
from scipy import special

import sccs
from validation.calibration.common import real_data

FURCATION = {
    "root": ["Ngn3 high EP", "Pre-endocrine"],
    "branches": ["Alpha", "Beta", "Delta", "Epsilon"],
    "obs_key": "clusters",
    "ordering": "velocity_pseudotime",
}
_MICE = 10
#: The SD between mice, in the units of the effects.
_STATE_SD, _VELOCITY_SD = 0.1, 0.1


class Pancreas:
    """Deals the cells to 5 and 5 mice. Both effects act along the Beta-to-Alpha axis in PCA."""

    def __init__(self) -> None:
        adata = real_data("pancreas")
        self.obs, self.transitions = adata.obs, sccs.graph.from_scvelo(adata)
        labels, positions = adata.obs["clusters"], np.asarray(adata.obsm["X_pca"], dtype=float)
        axis = positions[labels == "Alpha"].mean(axis=0) - positions[labels == "Beta"].mean(axis=0)
        self.root, along = labels.isin(FURCATION["root"]).to_numpy(), positions @ axis
        self.position = self.root * (along - along[self.root].mean()) / along[self.root].std()
        source, target = self.transitions.tocoo().coords
        lengths = np.linalg.norm(positions[target] - positions[source], axis=1)
        steps = (along[target] - along[source]) / np.linalg.norm(axis)
        self.source, self.cosines = source, steps / np.where(lengths > 0, lengths, np.inf)

    def spike(self, effect: str, size: float, seed: int) -> tuple[AnnData, Any]:
        """Return labelled cells and their transitions.

        A shift of state deals root cells to mice by their position, so that the treated lie about
        ``size`` SDs nearer to Alpha. A change of velocity multiplies each edge out of a treated
        root cell by exp(size x the cosine between the edge and the axis).
        """
        rng, treated = np.random.default_rng(seed), np.arange(_MICE) >= _MICE // 2
        shifts = _STATE_SD * rng.normal(size=_MICE) + (effect == "state") * size * (treated - 0.5)
        turns = _VELOCITY_SD * rng.normal(size=_MICE) + (effect == "velocity") * size * treated
        chances = special.softmax(self.position[:, None] * shifts, axis=1).cumsum(axis=1)
        mouse = (rng.random((len(chances), 1)) > chances[:, :-1]).sum(axis=1)
        plain = self.transitions
        weights = plain.data * np.exp((turns[mouse] * self.root)[self.source] * self.cosines)
        weights /= np.add.reduceat(weights, plain.indptr[:-1])[self.source]
        condition = np.where(treated[mouse], "treated", "control")
        obs = self.obs[["clusters", "velocity_pseudotime"]].assign(
            condition=condition, replicate=mouse
        )
        return AnnData(obs=obs), sp.csr_matrix((weights, plain.indices, plain.indptr), plain.shape)
