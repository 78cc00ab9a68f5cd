"""The ``sccs`` command.

Modules that declare commands import only click at the top, so that ``--help`` is instant.
"""

import click

from sccs._version import __version__
from sccs.cli.commands import check, compare, score
from sccs.cli.demo import demo
from sccs.cli.genes import genes
from sccs.cli.report import report
from sccs.cli.shell import Group


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="sccs %(version)s")
def main() -> None:
    """Score fate commitment from an RNA-velocity graph, and test whether conditions differ, with
    the biological replicate as the unit.

    Start with 'sccs demo'. 'sccs COMMAND --help' lists a command's options.
    """


for _command in (demo, check, score, compare, genes, report):
    main.add_command(_command)
