"""``sccs genes``, the only command that reads expression."""

from typing import Any

import click

from sccs.cli import lists, options
from sccs.cli.shell import say

_SHARED = ("condition_obs_key", "replicate_obs_key", "design", "covariates", "population")
_DESIGN = tuple(option for option in options.DESIGN if option.name in _SHARED)

# fmt: off
_EXPRESSION = options.section(
    "Expression",
    ("--layer", "NAME", "The layer to read. By default X, or a Seurat object's counts or data.",
     {}),
    ("--raw", None, "Read an .h5ad file's raw.X.", {"is_flag": True}),
    ("--expression", "FILE", "Read the genes from this .h5ad file, which has the same cells.",
     {"type": click.Path()}),
)
_ASSOCIATION = (
    *options.section(
        "Tests",
        ("--metric", "NAME", "The score that genes are related to.",
         {"default": "directional_affinity"}),
        ("--normalize/--no-normalize", None,
         "Scale to 10,000 in each cell and take log(1 + x). By default only whole counts are.",
         {"default": None}),
        ("--ordering-degree", "N", "Adjust for a polynomial of this degree in the ordering.",
         {"default": 3}),
        ("--min-cells", "N", "Leave out a replicate with fewer defined cells.", {"default": 20}),
        ("--min-detected", "N", "Skip a gene that is non-zero in fewer cells.", {"default": 10}),
    ),
    *options.CONFIDENCE,
)
# fmt: on


@options.command(
    (*options.INPUT, *options.SCORING, *_DESIGN, *options.SHEET, *_EXPRESSION),
    (*options.TEST_FATES, *_ASSOCIATION, *options.OUTPUT),
)
def genes(output: str | None, verbatim: bool, **values: Any) -> None:
    """Rank genes by how they go with commitment to each fate.

    INPUT is an .h5ad file, whose expression is read in blocks, or a Seurat object in an .rds or
    .rda file. P-values need --replicate; add --condition if a replicate id occurs in several
    conditions. The table has a row for each fate and gene, and goes to stdout unless --output is
    given.

    \b
      sccs genes cells.h5ad --root Progenitor --fate A,B --obs-key cell_type \\
          --ordering pseudotime --replicate mouse -o genes.csv
    """
    from sccs.cli import build
    from sccs.cli.output import STDOUT, Destinations
    from sccs.io import open_expression

    _check_usage(values)
    destinations = Destinations(build.inputs(values), verbatim, output=output or STDOUT)
    if build.is_seurat(values["path"]) and not values["expression"]:
        if values["raw"]:
            raise click.UsageError("--raw applies only to an .h5ad file.")
        adata = build.read(values, layer=values["layer"] or ("counts", "data"))
        table = _associate(values, adata, None)
    else:
        name = "expression" if values["expression"] else "path"
        with open_expression(
            values[name], values["layer"], raw=values["raw"], argument=name
        ) as stored:
            table = _associate(values, build.read(values), stored)
    destinations.write(output=table)


def _associate(values: dict[str, Any], adata: Any, expression: Any) -> Any:
    from sccs.cli import build

    # Covariates and the least number of cells apply to the genes here, not to the design.
    design = {name: v for name, v in values.items() if name not in ("covariates", "min_cells")}
    scorer = build.scorer(design, adata, any_number=True)
    arguments = options.pick(values, _ASSOCIATION) | {"covariates": values["covariates"]}
    arguments["fate"] = lists.split(values["fate"], build.fates(values, adata)) or None
    if not values["condition_obs_key"]:
        arguments["replicate_obs_key"] = values["replicate_obs_key"]
        arguments["population"] = build.population(values, adata)
    say("Associating genes")
    return scorer.associate_genes(expression=expression, **arguments)


def _check_usage(values: dict[str, Any]) -> None:
    from sccs.cli import build

    build.check_usage(values, compared=False)
    if values["design"]:
        options.require(values, "condition_obs_key")
    if values["condition_obs_key"] or (values["sample_sheet"] and not values["sample_key"]):
        options.require(values, "replicate_obs_key")
