"""`assetgen check`"""

from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

import click

from assetgen.cli.options import PATH, json_option, workspace_option
from assetgen.cli.output import conclude, print_json, say, warn
from assetgen.compatibility.check import Verdict
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.runtimes import DEFAULT_RUNTIME
from assetgen.documents.text import counted
from assetgen.jobs.models.apps import CheckedApp
from assetgen.jobs.models.check import check
from assetgen.jobs.models.verdicts import caveat_of

runtime_option = click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    metavar="NAME|FILE",
    help="A runtime that the app ships; `assetgen runtime` lists them. Repeatable.  "
    f"[default: the app's, the project's, or {DEFAULT_RUNTIME}]",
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
def command(
    paths: tuple[str, ...],
    runtimes: tuple[str, ...],
    selective_build: Path | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Say whether models will run on a runtime, and if not, why not.

    A PATH is a model, a folder, or an app: its project folder, APK, AAB or IPA.
    An app's models are checked against the runtime that it has. A stored asset is checked for the
    platforms that it is stored for. Errors give exit status 1; warnings do not.
    The project file's selected-ops apply unless --selected-ops is given.
    """
    report = check(paths, runtime=runtimes, selected_ops=selective_build, workspace=workspace)
    if not as_json:
        for app in report.apps:
            _print_app(app)
    for file in report.files:
        if file.unreadable:
            warn(f"assetgen: {file.unreadable}")
        elif not as_json:
            for verdict, library in zip_longest(file.verdicts, file.libraries):
                variant = f" [{library.variant}]" if library and library.variant else ""
                _print_verdict(f"{file.path}{variant}", verdict)
    if as_json:
        print_json(report.to_dict())
    conclude(report.exit_status)


def print_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        place = f" in {finding.place}" if finding.place else ""
        say(
            f"  {finding.severity.value} [{finding.code.value}]{place}",
            "red" if finding.is_error else "yellow",
        )
        say(f"    {finding.message}\n    {finding.remedy}")


def _print_app(app: CheckedApp) -> None:
    say(str(app.path), "bold")
    for library in app.libraries:
        owner = f"Its {library.variant} variant" if library.variant else "It"
        if library.version:
            kind = f"{'full' if library.is_full else 'lite'} {library.platform}"
            say(f"  {owner} has the {kind} library {library.version}, from {library.source}.")
        elif library.source:
            say(f"  {owner} has a PyTorch library for {library.platform}, from {library.source}.")
        note = library.doubt if app.is_overridden else library.assumption
        if note:
            say(f"  {note}", "yellow")
    if app.is_overridden:
        runtimes = ", ".join(profile.name for profile in app.profiles)
        say(f"  Its models are checked for {runtimes}, as was asked.")
    print_findings(app.findings)


def _print_verdict(file: str, verdict: Verdict) -> None:
    profile, oldest = verdict.profile, verdict.oldest_fit
    tally = {"error": len(verdict.errors), "warning": len(verdict.findings) - len(verdict.errors)}
    notes = [counted(number, noun) for noun, number in tally.items() if number]
    notes += filter(None, [caveat_of(verdict)])
    runtime = profile.name if profile.selection is None else f"{profile.name}'s selective build"
    wordings = {"fits": f"fits {runtime}", "will not run": f"will not run on {runtime}"}
    outcome = wordings.get(verdict.outcome, verdict.outcome)
    say(f"{file}: {outcome}{' (' + ', '.join(notes) + ')' if notes else ''}", "bold")
    unselected = [finding for finding in verdict.findings if finding.code is Code.UNSELECTED_OPERATOR]
    if unselected:
        say(f"  error [{Code.UNSELECTED_OPERATOR.value}]", "red")
        say(f"    The selective build leaves out {counted(len(unselected), 'operator')}:")
        for finding in unselected:
            say(f"      {finding.operator}{f' in {finding.place}' if finding.place else ''}")
        say(f"    {unselected[0].remedy}")
    print_findings(finding for finding in verdict.findings if finding not in unselected)
    if profile.selection is not None:
        return  # what other releases would do says nothing of this build
    if oldest:
        say(f"  Oldest runtime that fits: {oldest.name}.")
    elif verdict.outcome == "will not run":
        say(f"  No known {profile.platform} runtime fits.")
