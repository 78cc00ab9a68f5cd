"""The commands that make one table: check, score and compare."""

from typing import Any

import click

from sccs.cli import options
from sccs.cli.shell import caution, say, verbose
from sccs.errors import InputError


def _extra_table(names: str, text: str) -> options.Options:
    return options.section("Output", (names, "FILE", text, {"type": click.Path(readable=False)}))


@options.command(options.INPUT, options.SCORING, options.EXPERIMENT, options.OUTPUT)
def check(output: str | None, verbatim: bool, **values: Any) -> None:
    """Show what could mislead, before any test.

    INPUT is an .h5ad file, or a Seurat object in an .rds or .rda file. The table covers the graph,
    the ordering and the fates, and with --condition and --replicate the design as well. The exit
    status is 1 if the analysis could not run.

    \b
      sccs check cells.h5ad --root Progenitor --fate A,B --obs-key cell_type
    """
    from sccs.cli import build
    from sccs.cli.output import STDOUT, Destinations, aligned, show

    build.check_usage(values)
    destinations = Destinations(build.inputs(values), verbatim, output=output)
    table = build.scorer(values, build.read(values)).preflight()
    table["finding"] = table["finding"].str.replace("attrs['errors']", "the error", regex=False)
    if output != STDOUT:
        show(aligned(table[["status", "check", "subject", "finding"]], text_columns=4))
    destinations.write(output=table)
    for record in table.attrs["cautions"]:
        caution(record["message"])
    if table.attrs["errors"]:
        raise InputError(" ".join(table.attrs["errors"]))


@options.command(
    options.INPUT,
    options.SCORING,
    options.OUTPUT,
    _extra_table("--summary", "Also write the root's summary, with a row for each fate."),
)
def score(output: str | None, summary: str | None, verbatim: bool, **values: Any) -> None:
    """Score each cell of the root and the fates.

    INPUT is an .h5ad file, or a Seurat object in an .rds or .rda file. The table has a row for
    each cell, and goes to stdout unless --output is given.

    \b
      sccs score cells.h5ad --root Progenitor --fate A,B --obs-key cell_type \\
          --ordering pseudotime -o scores.csv
    """
    from sccs.cli import build
    from sccs.cli.output import STDOUT, Destinations

    build.check_usage(values)
    destinations = Destinations(
        build.inputs(values), verbatim, output=output or STDOUT, summary=summary
    )
    result = build.scorer(values, build.read(values)).score()
    destinations.write(output=result.to_frame(), summary=result.summary())
    overview = [line for line in repr(result).splitlines() if not line.startswith("Caution: ")]
    say("", f"Graph: {result.parameters['graph']}", *overview)


@options.command(
    options.INPUT,
    options.SCORING,
    options.EXPERIMENT,
    (*options.OUTCOMES, *options.PAIRS, *options.HYPOTHESES, *options.CONTRASTS, *options.SETTINGS),
    options.OUTPUT,
    _extra_table("--replicate-table", "Also write the replicates' values that were tested."),
)
def compare(output: str | None, replicate_table: str | None, verbatim: bool, **values: Any) -> None:
    """Test whether conditions differ.

    INPUT is an .h5ad file, or a Seurat object in an .rds or .rda file. --condition and --replicate
    are required. By default every pair of conditions is compared, by permuting the replicates'
    labels. The table has a row for each comparison, metric and fate, and goes to stdout unless
    --output is given.

    \b
      sccs compare cells.h5ad --root Progenitor --fate A,B --obs-key cell_type \\
          --ordering pseudotime --condition genotype --replicate mouse \\
          --condition-order WT,KO -o comparison.csv
    """
    from sccs.cli import build
    from sccs.cli.output import STDOUT, Destinations, comparison
    from sccs.stats import Settings

    options.require(values, "condition_obs_key", "replicate_obs_key")
    build.check_usage(values)
    method, hypothesis = _hypothesis(values, build.contrasts(values))
    settings = vars(Settings(**options.pick(values, options.SETTINGS)))
    destinations = Destinations(
        build.inputs(values), verbatim, output=output or STDOUT, replicate_table=replicate_table
    )
    adata = build.read(values)
    scorer, outcomes = build.scorer(values, adata, any_number=True), build.outcomes(values, adata)
    say(f"Comparing {', '.join(scorer.conditions)}")
    table = getattr(scorer, method)(**hypothesis, **outcomes, **settings, progress=verbose())
    replicates = scorer.replicate_table(**outcomes) if replicate_table else None
    destinations.write(output=table, replicate_table=replicates)
    graph = table.attrs["parameters"]["graph"]
    say("", f"Graph: {graph}", *comparison(table, values["scoring_mode"])[:-1])


def _hypothesis(values: dict[str, Any], weights: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the scorer's method that the options ask for, and its own arguments."""
    pairs = {"reference": values["reference"], "pairs": values["pairs"] or None}
    asked = [
        (method, arguments)
        for method, arguments, wanted in (
            ("compare_omnibus", {}, values["omnibus"]),
            ("compare_contrast", {"weights": weights}, weights),
            ("compare_posthoc", pairs, any(pairs.values())),
        )
        if wanted
    ]
    if len(asked) > 1:
        typed = ", ".join(options.given(options.PAIRS, options.HYPOTHESES, options.CONTRASTS))
        raise click.UsageError(f"{typed} make different tables. Run the command once for each.")
    return asked[0] if asked else ("compare_posthoc", pairs)
