"""`assetgen check`"""

from collections.abc import Iterable
from pathlib import Path

import click

from assetgen.cli.options import PATH, json_option, workspace_option
from assetgen.cli.output import print_json, say, warn
from assetgen.compatibility.check import Verdict
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.runtimes import DEFAULT_RUNTIME
from assetgen.errors import InputError
from assetgen.operations.check import check_files, choose_profile, to_document
from assetgen.operations.selection import select_files
from assetgen.text import counted
from assetgen.workspace import Workspace

runtime_option = click.option(
    "--runtime",
    default=DEFAULT_RUNTIME,
    show_default=True,
    metavar="NAME|FILE",
    help="The runtime that the app ships; `assetgen runtime` lists them.",
)
selective_build_option = click.option(
    "--selected-ops",
    "selective_build",
    type=PATH,
    metavar="FILE",
    help="The YAML of a selective build, which narrows the runtime to its operators.",
)


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@runtime_option
@selective_build_option
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    paths: tuple[str, ...],
    runtime: str,
    selective_build: Path | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Say whether models will run on a runtime, and if not, why not.

    Errors give exit status 1; warnings do not.
    """
    profile = choose_profile(runtime, selective_build)
    status, entries = 0, []
    for file, verdict in check_files(select_files(paths, workspace), profile):
        if isinstance(verdict, InputError):
            warn(f"assetgen: {verdict}")
            entries.append({"path": str(file), "unreadable": str(verdict)})
            status = verdict.exit_status
            continue
        entries.append({"path": str(file), **to_document(verdict)})
        status = max(status, int(bool(verdict.errors)))
        if not as_json:
            _print_verdict(file, verdict)
    if as_json:
        print_json({"runtime": profile.name, "operators_checked": profile.is_complete, "files": entries})
    context.exit(status)


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        place = f" in {finding.place}" if finding.place else ""
        say(
            f"  {finding.severity.value} [{finding.code.value}]{place}",
            "red" if finding.is_error else "yellow",
        )
        say(f"    {finding.message}\n    {finding.remedy}")


def _print_verdict(file: Path, verdict: Verdict) -> None:
    profile, oldest = verdict.profile, verdict.oldest_fit
    tally = {"error": len(verdict.errors), "warning": len(verdict.findings) - len(verdict.errors)}
    notes = [counted(number, noun) for noun, number in tally.items() if number]
    if not profile.is_complete:
        notes.append("operators not checked")
    outcome = f"{'will not run on' if verdict.errors else 'fits'} {profile.name}"
    say(f"{file}: {outcome}{' (' + ', '.join(notes) + ')' if notes else ''}", "bold")
    print_findings(verdict.findings)
    if oldest is None:
        say(f"  No known {profile.platform} runtime fits.")
    else:
        caveat = "" if oldest.is_complete else ", going by versions alone"
        say(f"  Oldest runtime that fits: {oldest.name}{caveat}.")
