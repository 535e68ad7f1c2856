"""`assetgen deps`"""

from pathlib import Path

import click

from assetgen.cli.options import (
    PATH,
    dependency_option,
    input_option,
    json_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_report, say, working
from assetgen.documents.text import counted, printable
from assetgen.graphs.host import DEFAULT_TIMEOUT
from assetgen.jobs.graphs.deps import DEVICES, FORMATS, DepsReport, deps

_BASE_OPS = ("--base-ops", "--base_ops")


class _Command(click.Command):
    """Lets `--base-ops` take every word up to the next option, as PyTorch's script did."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words, is_gathering = [], False
        for word in args:
            if word.startswith("-"):
                is_gathering = word.partition("=")[0] in _BASE_OPS
                words += [] if word in _BASE_OPS else [word]
            else:
                words.append(f"{_BASE_OPS[0]}={word}" if is_gathering else word)
        return super().parse_args(ctx, words)


@click.command("deps", cls=_Command)
@click.argument("targets", nargs=-1, metavar="[SET|NAME|PATH]...")
@dependency_option(
    "The YAML of PyTorch's code analyzer.  [default: trace the targets' cases on this machine]"
)
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="bazel", show_default=True)
@click.option(*_BASE_OPS, "base", multiple=True, metavar="OP...", help="Gather these under __BASE__.")
@click.option("--output", type=PATH, metavar="FILE", help="Where to write it.  [default: standard output]")
@input_option
@click.option(
    "--device",
    type=click.Choice(DEVICES),
    default="host",
    show_default=True,
    help="Where to trace the cases.",
)
@timeout_option(DEFAULT_TIMEOUT, "each traced case")
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    dependency_file: Path | None,
    form: str,
    base: tuple[str, ...],
    output: Path | None,
    input_files: tuple[str, ...],
    device: str,
    timeout: float,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Write which operators call which, for Bazel or Graphviz.

    With --format yaml, it writes what `oplist --op-dependency` reads.
    """
    with working("Reading dependencies" if dependency_file else "Tracing cases"):
        report = deps(
            targets,
            op_dependency=dependency_file,
            format=form,
            base_ops=base,
            output=output,
            inputs=input_files,
            device=device,
            timeout=timeout,
            workspace=workspace,
        )
    remarks = [report.remark] if report.remark else []
    print_report(report, as_json, lambda report: _print(report, output), [*report.warnings, *remarks])


def _print(report: DepsReport, output: Path | None) -> None:
    if output:
        operators = counted(len(report.dependencies), "operator")
        say(f"wrote {output}: {operators} with {counted(report.edge_count, 'edge')}")
    else:
        click.echo(printable(report.text), nl=False)
