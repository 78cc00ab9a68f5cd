"""Every option, declared once. Each is stored under the name of the Python argument it feeds."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from sccs import metrics
from sccs.cli.shell import Command, Option

Options = tuple[click.Parameter, ...]


def section(heading: str, *declarations: tuple[str, str | None, str, dict[str, Any]]) -> Options:
    """Build options from their names, metavar, help and further settings."""
    return tuple(
        Option(names.split(), metavar=meta, help=text, heading=heading, show_default=True, **more)
        for names, meta, text, more in declarations
    )


def command(*groups: Iterable[click.Parameter]) -> Callable[[Callable[..., None]], click.Command]:
    """Turn a function into a command with these options and those that all commands have."""
    return click.command(cls=Command, params=[p for group in (*groups, RUNNING) for p in group])


def pick(values: dict[str, Any], *groups: Options) -> dict[str, Any]:
    """Return the values of those of some options that the command has."""
    names = {option.name for group in groups for option in group}
    return {name: value for name, value in values.items() if name in names}


def given(*groups: Options) -> list[str]:
    """Return those of some options that the user typed."""
    context, typed = click.get_current_context(), click.core.ParameterSource.COMMANDLINE
    return [
        max((not context.params[str(o.name)] and o.secondary_opts) or o.opts, key=len)
        for group in groups
        for o in group
        if context.get_parameter_source(str(o.name)) is typed
    ]


def require(values: dict[str, Any], *names: str) -> None:
    """Refuse to go on without these options."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and not values[parameter.name]:
            raise click.MissingParameter(ctx=context, param=parameter)


def _one_of(*choices: str, default: str | None = None) -> dict[str, Any]:
    return {"type": click.Choice(choices), "default": default}


_MANY: dict[str, Any] = {"multiple": True}
_FLAG: dict[str, Any] = {"is_flag": True}

# fmt: off
INPUT: Options = (click.Argument(["path"], metavar="INPUT", type=click.Path()),)

CELLS = section(
    "Cells (repeat an option, or use commas, to give several labels)",
    ("--root", "LABEL", "The progenitors. Required.", _MANY),
    ("--fate branches", "[NAME=]LABEL",
     "A fate; two or more are required. NAME=LABEL,LABEL makes one fate of several labels.", _MANY),
    ("--obs-key", "COLUMN", "The column with those labels.", {"default": "clusters"}),
    ("--ordering", "COLUMN",
     "A pseudotime or another ordering, larger for later. Repeat it for lineages, which are "
     "averaged where present.", {**_MANY, "default": ["velocity_pseudotime"]}),
    ("--invert-ordering", None, "The ordering is larger for earlier cells.", _FLAG),
    ("--allow-late-root", None, "Accept an ordering that puts the root after the fates.", _FLAG),
    ("--competing competing_outcomes", "[NAME=]LABEL",
     "Another endpoint that absorbs the walk.", _MANY),
    ("--object name", "NAME", "The Seurat object, if an .rda file holds several.", {}),
)

GRAPH = section(
    "Graph (by default scVelo's or CellRank's, whichever INPUT has)",
    ("--vkey", "NAME", "Use scVelo's graph of the velocities with this name.", {}),
    ("--graph transition_matrix", "KEY",
     "Use this transition matrix from obsp or Seurat's graphs, such as T_fwd.", {}),
    ("--pseudotime-graph", "KEY",
     "Direct this neighbour graph, such as connectivities or RNA_snn, along --ordering.", {}),
    ("--strength", "X",
     "With --pseudotime-graph: the log odds of a typical forward step.", {"default": 3.0}),
    ("--velocities", "KEY",
     "Direct --neighbors by the velocities in this obsm key or reduction.", {}),
    ("--positions", "KEY", "With --velocities: the cells' positions in the same space.", {}),
    ("--neighbors", "KEY", "With --velocities: the neighbour graph.", {}),
)

MODEL = section(
    "Model",
    ("--mode scoring_mode", None, "Follow a walk to the fates, or look at the next step.",
     _one_of(*metrics.MODES, default=metrics.FUTURE_FATE)),
    ("--horizon effective_horizon", "STEPS", "The expected length of the walk.",
     {"type": float, "default": 64}),
    ("--anchor-quantile", "Q", "A fate's endpoints lie at or above this quantile of its ordering.",
     {"default": 0.9}),
    ("--min-anchor-cells", "N", "The least number of endpoints in a fate.", {"default": 10}),
    ("--min-reach", "P", "Affinity is undefined where reach is at most this.", {"default": 1e-6}),
    ("--progression-scale", None, "The scale of the ordering for flux.",
     _one_of("none", "rank", "minmax", default="none")),
    ("--solver", None, "All meet the same error bound.",
     _one_of("auto", "direct", "iterative", default="auto")),
    ("--aligned-probability", "P",
     "Instantaneous mode: the affinity of a step straight at a fate.", {"default": 0.9}),
    ("--reach-threshold", "X", "The least reach of a committed cell.", {"default": 0.25}),
    ("--specificity-threshold", "X", "The least specificity of a committed cell.",
     {"default": 0.25}),
)

DESIGN = section(
    "Design",
    ("--condition condition_obs_key", "COLUMN", "Each cell's condition.", {}),
    ("--replicate replicate_obs_key", "COLUMN", "Each cell's animal, donor or culture.", {}),
    ("--condition-order", "LABEL",
     "The conditions to compare, reference first. By default all, in natural or factor order.",
     _MANY),
    ("--design", None, "Whether an id seen in several conditions is one donor, or only reused.",
     _one_of("independent", "paired")),
    ("--block block_obs_key", "COLUMN", "Permute within the levels of this batch, litter or sex.",
     {}),
    ("--covariate covariates", "COLUMN", "Adjust for this column. Repeatable.", _MANY),
    ("--population", "LABEL", "The cells to compare: root, all (root and fates), or labels.",
     {**_MANY, "default": ["root"]}),
    ("--window ordering_window", "LOW HIGH", "Only cells whose ordering lies in this range.",
     {"nargs": 2, "type": float}),
    ("--scope transition_scope", None,
     "Keep all edges, or those within each condition (solved again for every relabelling), or "
     "those within each replicate.", _one_of("pooled", "condition", "replicate", default="pooled")),
    ("--min-cells", "N", "Leave out a replicate with fewer defined cells.", {"default": 5}),
)

SHEET = section(
    "Sample sheet",
    ("--sample-sheet", "FILE",
     "A CSV, TSV or xlsx table with a row for each sample, whose columns the design may name.",
     {"type": click.Path()}),
    ("--sample-key", "COLUMN", "The column of INPUT with sample ids. By default --replicate.", {}),
    ("--sheet-id id_column", "COLUMN", "The sheet's column of ids, if its name differs.", {}),
    ("--worksheet", "NAME", "The worksheet, if several have that column.", {}),
)

TEST_FATES = section(
    "Tests", ("--test-fate fate", "NAME", "Test per-fate metrics for these fates only.", _MANY)
)

OUTCOMES = section(
    "Tests",
    ("--metric", "NAME",
     "Test these metrics. By default CFA for each fate, DFR, FFS, RC and SOF.", _MANY),
) + TEST_FATES

PAIRS = section(
    "Tests",
    ("--reference", "LABEL", "Compare each condition with this one, not all pairs.", {}),
)

HYPOTHESES = section(
    "Tests",
    ("--pair pairs", "A B", "Compare these pairs only. Repeatable.", {**_MANY, "nargs": 2}),
    ("--omnibus", None, "Test whether any of the conditions differ.", _FLAG),
)

CONTRASTS = section(
    "Tests",
    ("--contrast", "A=-1,B=1/2,C=1/2", "Test a weighted sum of the means. Repeatable.", _MANY),
    ("--trend", "A=0,B=1,C=10", "Test the slope of the means on these doses.", _MANY),
    ("--interaction", "A0 A1 B0 B1", "Test (B1 - B0) - (A1 - A0).", {**_MANY, "nargs": 4}),
)

CONFIDENCE = section(
    "Tests", ("--confidence-level", "P", "The coverage of intervals.", {"default": 0.95})
)

SETTINGS = section(
    "Tests",
    ("--adjust", None, "The adjustment of p-values over the table's rows.",
     _one_of("max-t", "holm", "bh", "none", default="max-t")),
    ("--permutations n_permutations", "N",
     "Random relabellings, if there are too many to enumerate. By default 9999, or 999 with "
     "--scope condition.", {"type": int}),
    ("--bootstrap n_bootstrap", "N", "Bootstrap draws; 0 gives no interval.", {"default": 2000}),
    ("--seed random_state", "N", "The random seed.", {"default": 0}),
    ("--interval", None, "Only 'rescaled' holds its coverage with few replicates.",
     _one_of("rescaled", "percentile", default="rescaled")),
) + CONFIDENCE

OUTPUT = section(
    "Output",
    ("-o --output", "FILE", "Write the table here: .csv, .tsv, .csv.gz or .xlsx, or - for stdout.",
     {"type": click.Path(readable=False)}),
    ("--verbatim", None,
     "Put no apostrophe before a label that a spreadsheet would run as a formula.", _FLAG),
)

RUNNING = section(
    "Running",
    ("--threads", "N", "By default the usable cores, up to 8. Results do not depend on it.",
     {"type": click.IntRange(1, 1024)}),
    ("-q --quiet", None, "Show only cautions and errors on stderr.", _FLAG),
)
# fmt: on

#: What any scorer is built from.
SCORING = (*CELLS, *GRAPH, *MODEL)
#: What a scorer with conditions adds.
EXPERIMENT = (*DESIGN, *SHEET)
