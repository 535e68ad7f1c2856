"""`assetgen deps`"""

from pathlib import Path

import click

from assetgen.cli.options import (
    PATH,
    dependency_option,
    json_option,
    npy_input_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import print_json, say, warn, working
from assetgen.documents.text import counted, printable
from assetgen.errors import AssetgenError, InputError
from assetgen.graphs.dependencies import Dependencies, condense, to_bazel, to_dot
from assetgen.graphs.dependency_file import read_dependencies
from assetgen.graphs.host import DEFAULT_TIMEOUT
from assetgen.graphs.listing import summarize_skips
from assetgen.operations.deps import observe
from assetgen.operations.selection import select_files
from assetgen.project.workspace import Workspace
from assetgen.system.files import refuse_to_overwrite, write_atomically

_FORMATS = {"bazel": to_bazel, "dot": to_dot}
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
@click.option("--format", "form", type=click.Choice(list(_FORMATS)), default="bazel", show_default=True)
@click.option(*_BASE_OPS, "base", multiple=True, metavar="OP...", help="Gather these under __BASE__.")
@click.option("--output", type=PATH, metavar="FILE", help="Where to write it.  [default: standard output]")
@npy_input_option
@timeout_option(DEFAULT_TIMEOUT, "each traced case")
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    dependency_file: Path | None,
    form: str,
    base: tuple[str, ...],
    output: Path | None,
    input_files: tuple[Path, ...],
    timeout: float,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Write which operators call which, for Bazel or Graphviz."""
    if dependency_file and (targets or input_files):
        raise InputError("Give --op-dependency or models to trace, not both.")
    if strays := [word for word in base if "::" not in word]:
        raise InputError(f"--base-ops takes operators such as aten::empty; put {strays[0]} before it.")
    files = [] if dependency_file else select_files(targets, workspace)
    refuse_to_overwrite(output, [dependency_file, *files, *input_files])
    if dependency_file:
        whole: Dependencies = read_dependencies(dependency_file)
        remark, skipped = "", {}
    else:
        with working("Tracing cases"):
            observation = observe(files, input_files, timeout)
        whole, remark, skipped = observation.graph, observation.remark, observation.skipped
        for message in summarize_skips(skipped):
            warn(message)
        if not observation.traced:
            raise AssetgenError("No case ran, so nothing was observed; give --op-dependency instead.")
        warn(remark)

    graph = condense(whole, base)
    text, edges = _FORMATS[form](graph, remark), sum(map(len, graph.values()))
    if output:
        write_atomically(output, text)
    if as_json:
        counts = {"entries": len(graph), "edges": edges}
        print_json({**counts, "observed": not dependency_file, "skipped": skipped, "dependencies": graph})
    elif output:
        say(f"wrote {output}: {counted(len(graph), 'operator')} with {counted(edges, 'edge')}")
    else:
        click.echo(printable(text), nl=False)
