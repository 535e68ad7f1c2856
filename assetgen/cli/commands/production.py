"""`assetgen production`"""

from pathlib import Path

import click

from assetgen.cli.options import PATH, input_option, json_option, workspace_option
from assetgen.cli.output import print_json, warn
from assetgen.documents.text import counted
from assetgen.jobs.coverage.production import (
    DEFAULT_NAMESPACES,
    ProductionReport,
    namespaces_of,
    production_import,
    production_scan,
)

_output_option = click.option(
    "--output", type=PATH, metavar="FILE", help="Write the list here.  [default: print it]"
)


@click.group("production")
def command() -> None:
    """Make the operator list that coverage is measured against."""


@command.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@input_option
@_output_option
@workspace_option
@json_option
def scan(
    paths: tuple[str, ...],
    input_files: tuple[str, ...],
    output: Path | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Count, for each operator, the .ptl files that use it.

    It also records the dtypes that reach each, by running the models that have inputs.
    """
    _print(production_scan(paths, inputs=input_files, output=output, workspace=workspace), output, as_json)


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@click.option(
    "--namespace",
    "namespaces",
    multiple=True,
    default=DEFAULT_NAMESPACES,
    show_default=True,
    metavar="NS",
    help="Keep the operators of this namespace, in place of the default ones. Repeatable.",
)
@_output_option
@json_option
def import_(files: tuple[Path, ...], namespaces: tuple[str, ...], output: Path | None, as_json: bool) -> None:
    """Count the operators in model configs, selective-build YAML or plain text."""
    _print(production_import(files, namespaces=namespaces, output=output), output, as_json)


def _print(report: ProductionReport, output: Path | None, as_json: bool) -> None:
    for warning in report.warnings:
        warn(warning)
    if output:
        warn(f"Wrote {report.counts.summary} to {output}.")
    if as_json:
        print_json(report.to_dict())
    elif not output:
        click.echo(report.counts.to_yaml(), nl=False)
    if report.left_out:
        count, others = counted(len(report.left_out), "operator"), ", ".join(namespaces_of(report.left_out))
        warn(f"Left out {count} in {others}; --namespace chooses what is kept.")
