"""``sccs demo``: the whole analysis on a simulated experiment."""

from pathlib import Path

import click

from sccs.cli import options
from sccs.cli.report import SIMULATION
from sccs.cli.shell import say, verbose
from sccs.errors import InputError

#: How to score `sccs.datasets.simulate`.
ARGUMENTS = {
    "root": "Progenitor",
    "branches": ["A", "B", "C"],
    "obs_key": "cell_type",
    "ordering": "pseudotime",
    "condition_obs_key": "condition",
    "replicate_obs_key": "replicate",
}


@options.command(
    options.section(
        "Output",
        ("-o --output folder", "FOLDER", "Where the report goes.", {"default": "sccs-demo"}),
        ("--report/--no-report", None, "Whether to write the report.", {"default": True}),
        ("--save", "FILE", "Also save the simulated cells as .h5ad.", {"type": click.Path()}),
    )
)
def demo(folder: str, report: bool, save: str | None) -> None:
    """Analyse a simulated experiment, from scores to report.

    The data are made up, with a known effect, and nothing is downloaded.
    """
    import sccs
    from sccs.cli.output import comparison, paragraph, show
    from sccs.io import atomic

    if save:
        _check_save(save)
    if report:
        atomic.check_folder(folder)
    say("Simulating and scoring. The first run also compiles, which takes longer.")
    adata = sccs.datasets.simulate(n_genes=200 if save else 0)
    scorer = sccs.PairScorer(adata, **ARGUMENTS)
    table = scorer.compare_conditions()
    first = table.iloc[0]
    story = (
        f"These data are SIMULATED: {adata.n_obs:,} cells from {adata.obs['replicate'].nunique()} "
        "mice, in which progenitors branch into the fates A, B and C. The treatment was made to "
        "shift progenitors toward A."
    )
    method = (
        f"Each mouse counts once, as the mean of its progenitors. The p-values come from all "
        f"{first['n_permutations']:,} relabellings of the mice; adj. p allows for the "
        f"{len(table)} rows."
    )
    declared = map(sccs.metrics.resolve, table["metric"].unique())
    key = [line for m in declared for line in paragraph(f"{m.short:<4} {m.meaning}", indent=5)]
    show([*paragraph(story), *comparison(table, "future_fate"), *key, "", *paragraph(method)])
    if save:
        with atomic.atomic_file(save, argument="save") as draft:
            adata.write_h5ad(draft)
        show(["", f"The simulated cells are in {save}"])
    if report:
        say("", "Writing the report")
        written = scorer.report(
            folder,
            title="A simulated experiment",
            unit="mice",
            source={SIMULATION: "sccs.datasets.simulate()"},
            progress=verbose(),
        )
        show(["", f"Report: {written.html}"])


def _check_save(path: str) -> None:
    """Simulated cells may replace earlier simulated ones, but never real data."""
    from sccs.io import atomic, list_h5ad

    atomic.check_file(path, argument="save")
    try:
        free = not Path(path).expanduser().exists() or "simulation" in list_h5ad(path)["uns"]
    except InputError:
        free = False
    if not free:
        raise InputError(f"`save` is {path!r}, which holds other data. Give another name.")
