"""The `assetgen` command, and the one place where errors become exit statuses."""

import gc
import importlib
import signal
import sys
from types import FrameType
from typing import Any

import click

from assetgen import __version__
from assetgen.cli.lazy_group import LazyGroup
from assetgen.cli.options import workspace_option
from assetgen.errors import AssetgenError, InputError
from assetgen.text import printable
from assetgen.workspace import Workspace

_INTERRUPTED = 128 + signal.SIGINT


class _Root(LazyGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AssetgenError as error:
            message, status = str(error), error.exit_status
        except BrokenPipeError:
            raise  # Click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, status = f"{place}{error.strerror or error}.", InputError.exit_status
        except KeyboardInterrupt:
            message, status = "Interrupted.", _INTERRUPTED
        click.echo(f"assetgen: {printable(message)}", err=True)
        raise click.exceptions.Exit(status)


@click.group(
    cls=_Root,
    package="assetgen.cli.commands",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="assetgen")
@workspace_option
@click.pass_context
def cli(context: click.Context, workspace: Workspace) -> None:
    """Generate, run and measure self-checking PyTorch Mobile test assets.

    Exit status: 0 all well; 1 a failure or finding; 2 bad usage or unreadable input; 3 a missing tool
    or device.
    """
    if context.invoked_subcommand is not None:
        return
    if sys.stdin.isatty() and sys.stdout.isatty():
        tui = importlib.import_module("assetgen.cli.commands.tui").command
        with tui.make_context("tui", [], parent=context) as inner:
            tui.invoke(inner)
    else:
        click.echo(context.get_help())


def main() -> None:
    gc.set_threshold(100_000)  # bytecode is a great many small tuples, none of them garbage
    # Workers live in sessions of their own, so only unwinding ends them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _unwind)
    cli(prog_name="assetgen")


def _unwind(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)
