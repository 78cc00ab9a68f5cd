"""``sccs report``: write a report, or write one again from its record."""

import os
from pathlib import Path
from typing import Any

import click

from sccs.cli import lists, options
from sccs.cli.shell import say, verbose
from sccs.errors import InputError

Values = dict[str, Any]

#: The keys of a record's ``source`` under which this command and the demo say what they read.
COMMAND, SIMULATION = "command_line", "simulation"
#: What turns the files into the AnnData that a scorer gets. The record itself has the rest.
_PREPARATION = ("name", *(str(option.name) for option in (*options.GRAPH, *options.SHEET)))
_FILES = ("path", "sample_sheet")

# fmt: off
_CONTENT = options.section(
    "Report",
    ("--horizons", "16,32,64", "The horizons of the sensitivity grid. By default 16 to 256.", {}),
    ("--anchor-quantiles", "0.8,0.9", "Its quantiles. By default 0.8, 0.9 and 0.95.", {}),
    ("--title", "TEXT", "The report's title.", {}),
    ("--basis", "KEY", "The embedding to draw. By default a UMAP or the like.", {}),
    ("--figures/--no-figures", None, "Figures take most of the time.", {"default": True}),
)
_COMPARISON = options.section(
    "Report",
    ("--unit", "PLURAL", "What the replicates are, such as mice.",
     {"default": "biological replicates"}),
    ("--refits/--no-refits", None,
     "Run the secondary analyses that solve the model for each relabelling. By default they run "
     "if that takes under three minutes.", {"default": None}),
)
_PLACES = options.section(
    "Report",
    ("-o --output folder", "FOLDER",
     "By default sccs-report, or with --from the first folder's name plus -reproduced.",
     {"type": click.Path()}),
    ("--from provenance", "FILE",
     "Write the report of this provenance.json again. INPUT and --sample-sheet are needed only if "
     "the record does not lead to them.", {"type": click.Path()}),
)
# fmt: on
_TESTS = (*options.PAIRS, *options.CONTRASTS, *options.SETTINGS)


@options.command(
    [click.Argument(["path"], required=False, metavar="[INPUT]", type=click.Path())],
    (*options.SCORING, *options.EXPERIMENT, *options.OUTCOMES, *_TESTS),
    (*_CONTENT, *_COMPARISON, *_PLACES),
)
def report(folder: str | None, provenance: str | None, **values: Any) -> None:
    """Write a report for a manuscript, or reproduce one.

    INPUT is an .h5ad file, or a Seurat object in an .rds or .rda file. The folder gets HTML, Word,
    LaTeX, figures and source data. With --condition and --replicate it covers the comparison.
    --from gives exactly the recorded tables, and refuses if the input has changed.

    \b
      sccs report cells.h5ad --root Progenitor --fate A,B --obs-key cell_type \\
          --ordering pseudotime --condition genotype --replicate mouse -o out
      sccs report --from out/provenance.json
    """
    from sccs.cli.output import paragraph, show

    if provenance is None:
        written = _write(values, folder or "sccs-report")
    else:
        written = _reproduce(values, Path(provenance).expanduser(), folder)
    lines = [line for finding in written.summary for line in (*paragraph(finding), "")]
    matched = [f"All {len(written.tables)} tables match the record."] if provenance else []
    show([*lines, *matched, f"Report: {written.html}"])


def _write(values: Values, folder: str) -> Any:
    from sccs.cli import build
    from sccs.io.atomic import check_folder

    options.require(values, "path")
    build.check_usage(values)
    arguments = options.pick(values, _CONTENT)
    for name in ("horizons", "anchor_quantiles"):
        if (typed := arguments.pop(name)) is not None:
            arguments[name] = lists.numbers(typed, name)
    if options.given(_TESTS, _COMPARISON) or values["condition_obs_key"]:
        options.require(values, "condition_obs_key")
        arguments |= options.pick(values, _COMPARISON, options.PAIRS, options.SETTINGS)
        arguments["contrasts"] = build.contrasts(values) or None
    check_folder(folder, inputs=build.inputs(values))
    adata = build.read(values, figures=values["figures"])
    scorer = build.scorer(values, adata)
    say("Writing the report")
    return scorer.report(
        folder,
        **arguments,
        **build.outcomes(values, adata),
        source=_source(values, folder),
        inputs=build.inputs(values),
        progress=verbose(),
    )


def _reproduce(typed: Values, file: Path, folder: str | None) -> Any:
    import sccs
    from sccs.cli import build
    from sccs.io.atomic import check_folder
    from sccs.report.provenance import FILE_NAME, Provenance

    record = Provenance.read(file)
    file = file / FILE_NAME if file.is_dir() else file
    home = file.resolve().parent
    folder = folder or f"{home.name}-reproduced"
    values = _recorded_values(typed, record, home)
    inputs = [str(file), *build.inputs(values)]
    check_folder(folder, inputs=inputs)
    source, figures = record.source, record.report_arguments["figures"]
    if values["path"] is not None:
        adata = build.read(values, figures=figures)
        source = source | _source(values, folder)
    else:
        adata = sccs.datasets.simulate()
    supplied = {}
    if "transition_matrix" in record.in_memory:
        supplied["transition_matrix"] = build.graph_matrix(values, adata)
    scorer = getattr(sccs, record.scorer)(adata, **record.scorer_arguments(**supplied))
    say("Writing the report")
    return record.reproduce(scorer, folder, source=source, inputs=inputs, progress=verbose())


def _recorded_values(typed: Values, record: Any, home: Path) -> Values:
    """Return the options' values with which the recorded data are read."""
    from sccs._arguments import several
    from sccs.cli import build

    # A graph that Python held in memory can be built again; its checksum shows if it is the same.
    graph = options.GRAPH if "transition_matrix" in record.in_memory else ()
    allowed = {"--sample-sheet", "--object", *options.given(graph)}
    groups = options.SCORING, options.EXPERIMENT, options.OUTCOMES, _TESTS, _CONTENT, _COMPARISON
    if extra := [name for name in options.given(*groups) if name not in allowed]:
        raise click.UsageError(f"--from uses the record's settings. Drop {', '.join(extra)}.")
    if graph and not options.given(graph):
        raise InputError(
            "The report was written from a matrix in memory. Say how to build it again, with "
            "`pseudotime_graph`, `velocities`, `vkey` or `transition_matrix`. For a report from "
            "R, that is usually `transition_matrix` transition."
        )
    build.check_graph_usage(typed)
    stored = dict(record.source.get(COMMAND, {}))
    stored |= {name: os.path.normpath(home / stored[name]) for name in _FILES if stored.get(name)}
    chosen = options.pick(typed, graph) | {n: typed[n] for n in ("name", *_FILES) if typed[n]}
    values = typed | record.scorer_arguments(transition_matrix=None) | record.arguments
    values |= {"basis": record.report_arguments["basis"], **stored, **chosen}
    values["ordering"] = several(values["ordering"])
    if values["path"] is None and SIMULATION not in record.source:
        raise InputError("The record does not name its data. Give the file as `path`.")
    return values


def _source(values: Values, folder: str) -> Values:
    """Note how the data were read. Paths start at the report, so a project can be moved whole."""
    noted = {name: values[name] for name in _PREPARATION}
    for name in filter(values.get, _FILES):
        file = Path(values[name]).expanduser().resolve()
        start = Path(folder).expanduser().resolve()
        same_disk = file.drive == start.drive
        noted[name] = Path(os.path.relpath(file, start) if same_disk else file).as_posix()
    return {COMMAND: noted}
