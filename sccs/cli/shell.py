"""How every command meets the shell: one-line errors, cautions on stderr, and grouped help."""

import errno
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from sccs._threads import set_threads
from sccs.errors import Caution, SccsError

#: Library arguments that reach the user under the name of another parameter.
_STANDS_FOR = {
    "adata": "path",
    "connectivities": "pseudotime_graph",
    "graph": "transition_matrix",
    "weights": "contrast",
    "contrasts": "contrast",
    "doses": "trend",
}
_FUNCTIONS = {
    "sccs.graph.from_pseudotime": "`pseudotime_graph`",
    "sccs.graph.from_scvelo": "`vkey`",
}


class _ShortUsageError(click.ClickException):
    exit_code = click.UsageError.exit_code


class Option(click.Option):
    """An option that help lists under a heading."""

    def __init__(self, *names: Any, heading: str = "Options", **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.heading = heading


class Command(click.Command):
    """A command that reports the library's errors and cautions in its own words."""

    def invoke(self, ctx: click.Context) -> Any:
        ctx.meta["quiet"] = ctx.params.pop("quiet")
        set_threads(ctx.params.pop("threads"))
        try:
            with warnings.catch_warnings(), _tidy_termination():
                warnings.simplefilter("always", Caution)
                warnings.showwarning = lambda message, *_, **__: caution(str(message))
                return super().invoke(ctx)
        except SccsError as error:
            raise click.ClickException(translate(str(error))) from error
        except MemoryError as error:
            raise click.ClickException(f"Out of memory. {error}".strip()) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly, as after `| head`
                raise
            raise click.ClickException(one_line(str(error))) from error
        finally:
            set_threads(None)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", "Running"), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)


class Group(click.Group):
    """A group whose usage errors take one line, as a workflow's log needs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _short_usage():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _short_usage():
            return super().invoke(ctx)


def translate(message: str) -> str:
    """Return a library message on one line, with this command's names for its arguments."""
    spelled = {
        parameter.name: max(parameter.opts, key=len)
        if isinstance(parameter, click.Option)
        else (parameter.metavar or "").strip("[]")
        for parameter in click.get_current_context().command.params
    }
    for function, argument in _FUNCTIONS.items():
        message = message.replace(function, argument)

    def spell(match: re.Match[str]) -> str:
        return spelled.get(match[1]) or spelled.get(_STANDS_FOR.get(match[1], "")) or match[0]

    return one_line(re.sub(r"`(\w+)`", spell, message))


def one_line(text: str) -> str:
    """Replace line breaks and terminal control codes, which labels may hold, with spaces."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def caution(message: str) -> None:
    """Show a caution on stderr, once, even under ``--quiet``."""
    shown = click.get_current_context().meta.setdefault("cautions", set())
    if message not in shown:
        shown.add(message)
        click.echo(f"Caution: {translate(message)}", err=True)


def verbose() -> bool:
    """Tell whether progress is wanted."""
    return not click.get_current_context().meta["quiet"]


def say(*lines: str) -> None:
    """Show progress on stderr."""
    if verbose():
        click.echo("\n".join(map(one_line, lines)), err=True)


@contextmanager
def _short_usage() -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
        if "extra argument" in error.message:
            hint = f" Join labels with commas, and quote those that have spaces.{hint}"
        raise _ShortUsageError(one_line(error.format_message()) + hint) from error


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Unwind on the signal with which schedulers cancel a job, so that drafts are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
