"""Simulated experiments with a known answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.spatial import KDTree

from sccs import limits
from sccs._arguments import choice, number, several, whole
from sccs._threads import thread_count
from sccs._typing import Floats, Ints
from sccs.errors import InputError
from sccs.graph.velocity import cosine_graph

if TYPE_CHECKING:
    from anndata import AnnData

_BRANCH_TIME, _LENGTH, _ARM, _WIDTH = 0.5, 6.0, 2.0, 0.4


def simulate(
    n_cells: int = 3000,
    *,
    n_fates: int = 3,
    conditions: Sequence[str] = ("control", "treated"),
    n_replicates: int | Sequence[int] = 5,
    paired: bool = False,
    effect: str = "state",
    effect_size: float | Sequence[float] = 1.0,
    replicate_sd: float | Sequence[float] = 0.2,
    n_neighbors: int = 30,
    velocity_noise: float = 0.3,
    ordering_noise: float = 0.01,
    n_genes: int = 0,
    random_state: int = 0,
) -> "AnnData":
    """Simulate a branching process with a velocity graph, conditions and replicates.

    Progenitors move along a trunk. Where a cell lies across the trunk decides its fate. Every
    replicate has its own offset in that position and in velocity, and its own number of cells.

    Parameters
    ----------
    n_cells
        Cells in all, stored in random order.
    n_fates
        The fates are called ``"A"``, ``"B"`` and so on, and the root ``"Progenitor"``.
    conditions
        Their names.
    n_replicates
        Replicates in each condition: one number, or one for each condition.
    paired
        Whether each replicate is a donor seen in every condition. Conditions with fewer
        replicates have the first donors.
    effect
        ``"state"`` moves cells toward fate A's side of the trunk, ``"velocity"`` turns the
        progenitors' velocities toward A and leaves them in place, and ``"none"`` does nothing.
    effect_size
        The effect in the last condition, rising evenly from 0 in the first; or one value for
        each condition. 1 is a shift of one cell SD, or a turn of about 27 degrees.
    replicate_sd
        The SD of the replicates' offsets, in the same units: one number, or one for each condition.
    n_neighbors
        Edges out of each cell.
    velocity_noise
        The SD of each cell's velocity, relative to the speed along the trunk. From about 2 the
        graph is diffusive.
    ordering_noise
        The SD of the pseudotime around the true time, which runs from 0 to 1.
    n_genes
        Genes, as sparse counts in ``X``. One in ten rises toward the fate in ``var["fate"]``, by
        ``var["effect"]`` log units for each cell SD across the trunk. All vary with time, replicate
        and depth. Nothing else in the data depends on this number.
    random_state
        The seed.

    Returns
    -------
    An AnnData with ``cell_type``, ``pseudotime``, ``condition`` and ``replicate`` in ``obs``;
    ``velocity_graph``, ``velocity_graph_neg`` and ``connectivities`` in ``obsp``; ``X_pca``,
    ``velocity_pca`` and a flat view ``X_tree`` in ``obsm``; and the truth in ``uns["simulation"]``.

    Examples
    --------
    >>> simulate(n_cells=600).obs["cell_type"].cat.categories.tolist()
    ['Progenitor', 'A', 'B', 'C']
    """
    from anndata import AnnData

    n = whole(n_cells, "n_cells", 50, limits.MAX_SIMULATED_CELLS)
    k = whole(n_fates, "n_fates", 2, 26)
    n_genes = whole(n_genes, "n_genes", 0, min(limits.MAX_SIMULATED_VALUES // n, 100_000))
    degree = whole(n_neighbors, "n_neighbors", 2, min(n - 2, 1000))
    names = [str(name) for name in several(conditions)]
    if not names or len(set(names)) < len(names):
        raise InputError(f"`conditions` must be one or more different names; found {names}.")
    counts = [whole(c, "n_replicates", 1, n) for c in _each(n_replicates, "n_replicates", names)]
    sizes = _each(effect_size, "effect_size", names)
    if np.ndim(effect_size) == 0:
        sizes = sizes * np.linspace(0, 1, len(names))
    sizes = sizes * (choice(effect, "effect", ("state", "velocity", "none")) != "none")
    seed = whole(random_state, "random_state", 0, 2**53)
    rng = np.random.default_rng(seed)

    condition = np.repeat(np.arange(len(names)), counts)
    donor = np.concatenate([np.arange(c) for c in counts]) if paired else np.arange(sum(counts))
    # For each sample, an offset of state and one of velocity.
    offsets = rng.normal(size=(len(condition), 2, 3))
    if paired:
        offsets = 0.5 * offsets + 1.5 * rng.normal(size=(max(counts), 2, 3))[donor]
    offsets *= _each(replicate_sd, "replicate_sd", names)[condition, None, None]
    arms = _arms(k)
    offsets[:, int(effect == "velocity")] += sizes[condition, None] * arms[0]
    shares = rng.uniform(0.7, 1.3, len(condition))
    sample = rng.choice(len(condition), n, p=shares / shares.sum())

    time = rng.random(n)
    positions, velocities, role, toward = _move(time, offsets[sample], arms, rng)
    fates = [chr(ord("A") + fate) for fate in range(k)]
    genes = _genes(n_genes, time, toward, sample, fates, seed) if n_genes else {}
    velocities += number(velocity_noise, "velocity_noise", 0, 100) * rng.normal(size=(n, 4))
    time += number(ordering_noise, "ordering_noise", 0, 100) * rng.normal(size=n)
    cosines = cosine_graph(positions, velocities, _nearest(positions, degree), center=False)
    cosines = cosines.astype(np.float32)
    linked = sp.csr_matrix((np.ones_like(cosines.data), cosines.indices, cosines.indptr), (n, n))

    replicates = [f"{'donor' if paired else 'mouse'}{d + 1}" for d in range(donor.max() + 1)]
    obs = {
        "cell_type": pd.Categorical.from_codes(role, ["Progenitor", *fates]),
        "pseudotime": time,
        "condition": pd.Categorical.from_codes(condition[sample], names),
        "replicate": pd.Categorical.from_codes(donor[sample], replicates),
    }
    truth = {"effect": effect, "effect_size": sizes, "favoured_fate": "A", "random_state": seed}
    return AnnData(
        obs=pd.DataFrame(obs, index=[f"cell{i}" for i in range(n)]),
        obsm={"X_pca": positions, "velocity_pca": velocities, "X_tree": positions[:, :2].copy()},
        obsp={
            "velocity_graph": cosines.maximum(0),
            "velocity_graph_neg": cosines.minimum(0),
            "connectivities": linked.maximum(linked.T),
        },
        uns={"simulation": {**truth, "fates": fates}},
        **genes,
    )


def _each(value: Any, argument: str, names: list[str]) -> Floats:
    values = [number(item, argument, -1e9, 1e9) for item in several(value)]
    if len(values) not in (1, len(names)):
        raise InputError(f"`{argument}` must be one number or {len(names)}; found {len(values)}.")
    return np.broadcast_to(values, len(names))


def _arms(k: int) -> Floats:
    """Return k unit vectors spread over a sphere, with different first coordinates."""
    height = np.linspace(1, -1, k) * (1 if k == 2 else 1 - 0.5 / k)
    angle, radius = np.arange(k) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - height**2)
    return np.column_stack([height, radius * np.cos(angle), radius * np.sin(angle)])


def _move(
    time: Floats, offsets: Floats, arms: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Ints, Floats]:
    """Return positions, noiseless velocities, roles (0 for the root) and leanings to each fate."""
    across = rng.normal(size=(len(time), 3)) + offsets[:, 0]
    toward = across @ arms.T
    fate = np.argmax(toward, axis=1)
    branched = time > _BRANCH_TIME
    along_arm = np.where(branched, (time - _BRANCH_TIME) / (1 - _BRANCH_TIME), 0)[:, None]
    outward = _ARM * arms[fate] - 0.5 * _WIDTH * across
    positions = np.column_stack([_LENGTH * time, _WIDTH * across + along_arm * outward])
    drift = np.where(branched[:, None], outward / (_LENGTH * (1 - _BRANCH_TIME)), offsets[:, 1] / 2)
    velocities = np.column_stack([np.ones(len(time)), drift])
    return positions, velocities, np.where(branched, fate + 1, 0), toward


def _genes(
    n_genes: int, time: Floats, toward: Floats, sample: Ints, fates: list[str], seed: int
) -> dict[str, Any]:
    """Return ``X`` and ``var``: Poisson counts, from a random stream of their own."""
    rng, k = np.random.default_rng([seed, 1]), len(fates)
    marker = np.arange(n_genes) < max(n_genes // 10, k)
    fate = np.where(marker, np.arange(n_genes) % k, -1)
    effect = marker * rng.uniform(0.2, 0.5, n_genes)
    base = rng.normal(np.where(marker, 0, -1), np.where(marker, 0.5, 1.2))
    levels = base + rng.normal(0, 0.3, (sample.max() + 1, n_genes))
    slopes = effect * rng.normal(1, 0.2, levels.shape)
    trend, depth = rng.normal(0, 0.7, n_genes), rng.normal(0, 0.4, len(time))
    blocks = []
    for cells in np.array_split(np.arange(len(time)), 1 + len(time) * n_genes // 4_000_000):
        logs = levels[sample[cells]] + slopes[sample[cells]] * toward[cells][:, fate]
        logs += depth[cells, None] + np.outer(time[cells] - 0.5, trend)
        blocks.append(sp.csr_matrix(rng.poisson(np.exp(np.minimum(logs, 12))), dtype=np.float32))
    var = {"fate": pd.Categorical.from_codes(fate, fates), "effect": effect}
    names = [f"gene{index + 1}" for index in range(n_genes)]
    return {"X": sp.vstack(blocks, format="csr"), "var": pd.DataFrame(var, names)}


def _nearest(positions: Floats, degree: int) -> Ints:
    tree = KDTree(positions)
    neighbours = np.empty((len(positions), degree), np.int32)
    # Asked in the tree's own order, which is several times faster, and in bounded memory.
    for cells in np.array_split(tree.indices, 1 + len(positions) * degree // 10_000_000):
        neighbours[cells] = tree.query(positions[cells], degree + 1, workers=thread_count())[1][
            :, 1:
        ]
    return neighbours
