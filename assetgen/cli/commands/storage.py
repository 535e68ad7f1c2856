"""`assetgen storage`"""

from collections.abc import Mapping
from pathlib import Path

import click

import assetgen
from assetgen.asset.description import PLATFORMS
from assetgen.cli.options import (
    PATH,
    builtin_option,
    dry_run_option,
    json_option,
    modules_option,
    reason_option,
    workspace_option,
)
from assetgen.cli.output import print_report, print_table, say, warn
from assetgen.cli.storage_report import print_difference, print_update, some_of
from assetgen.documents.text import counted, kilobytes
from assetgen.jobs.storage.diff import SetDiffReport, StorageDiffReport
from assetgen.jobs.storage.merge import StorageMergeReport
from assetgen.jobs.storage.prune import DEFAULT_KEEP_DAYS, MOST_KEEP_DAYS, StoragePruneReport
from assetgen.jobs.storage.updates import StorageUpdateReport
from assetgen.jobs.storage.verify import StorageVerifyReport
from assetgen.storage.manifest import Revision, StoredAsset


@click.group("storage")
def command() -> None:
    """Look after the stored assets and their revisions."""


@command.command("list")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@workspace_option
@json_option
def list_revisions(names: tuple[str, ...], workspace: Path | None, as_json: bool) -> None:
    """List the current revisions, or every revision of the named assets."""
    report = assetgen.storage_list(names, workspace=workspace)
    print_report(report, as_json, lambda report: _print_revisions(report.assets, with_history=bool(names)))


def _print_revisions(assets: Mapping[str, StoredAsset], *, with_history: bool) -> None:
    rows = []
    for name, asset in assets.items():
        revisions = asset.revisions if with_history else asset.current_revisions
        rows += [_revision_row(name, asset, revision) for revision in revisions]
    print_table(["revision", "current for", "date", ">size", "torch", ">bytecode", ">cases", "reason"], rows)


def _revision_row(name: str, asset: StoredAsset, revision: Revision) -> list[str]:
    return [
        f"{name}@{revision.number}",
        ", ".join(asset.platforms_of(revision)) or ("-" if revision.history_file else "- (bytes not kept)"),
        revision.date[:10],
        kilobytes(revision.size),
        revision.torch or "-",
        str(revision.bytecode_version or "-"),
        str(len(revision.cases)),
        revision.reason,
    ]


@command.command()
@click.argument("old", metavar="OLD")
@click.argument("new", required=False, metavar="[NEW]")
@workspace_option
@json_option
def diff(old: str, new: str | None, workspace: Path | None, as_json: bool) -> None:
    """Show what changed between two revisions, files, sets or commits.

    Each side is NAME[@REVISION], a file, a set such as android@previous, a folder, or git:COMMIT.
    A commit alone is compared with the workspace.
    NAME alone compares its current revision with the one before; NAME@REVISION, that with the current one.
    """
    print_report(assetgen.storage_diff(old, new, workspace=workspace), as_json, _print_diff)


def _print_sets(report: SetDiffReport) -> None:
    before, after, whole = report.before, report.after, report.difference
    if before.torch != after.torch:
        say(f"    torch: {', '.join(before.torch) or 'unknown'} to {', '.join(after.torch) or 'unknown'}")
    say(f"    size: {kilobytes(before.size)} to {kilobytes(after.size)}")
    say(f"    cases: {len(before.cases):,} to {len(after.cases):,}; {len(whole.changed_cases):,} changed")
    for heading, operators in (("gained", whole.added_operators), ("lost", whole.removed_operators)):
        say(f"    operators {heading}: {some_of(operators) or 'none'}")
    for change in report.assets:
        if change.old_size is None or change.new_size is None:
            side = report.new if change.old_size is None else report.old
            say(f"\n{change.name}: only in {side}", "bold")
        elif change.difference:
            say(f"\n{change.name}: {kilobytes(change.old_size)} to {kilobytes(change.new_size)}", "bold")
            print_difference(change.difference)
    unchanged = sum(change.difference is not None and not change.difference for change in report.assets)
    say(f"\n{counted(unchanged, 'asset')} unchanged.")


def _print_diff(report: StorageDiffReport) -> None:
    say(f"From {report.old} to {report.new}", "bold")
    if isinstance(report, SetDiffReport):
        _print_sets(report)
    else:
        print_difference(report.difference)
    warn(f"This compares {report.compared}. `assetgen ir --diff` shows how the graphs alone differ.")


@command.command()
@modules_option
@builtin_option
@workspace_option
@json_option
def verify(modules: tuple[Path, ...], builtin: bool | None, workspace: Path | None, as_json: bool) -> None:
    """Find missing, altered and stray files, and assets older than their source."""
    report = assetgen.storage_verify(modules=modules, builtin=builtin, workspace=workspace)
    print_report(report, as_json, _print_findings)


def _print_findings(report: StorageVerifyReport) -> None:
    for finding in report.findings:
        say(f"{finding.kind.value}: {finding.file}. {finding.advice}", "red" if finding.is_fault else "")
    if report.faults:
        say(counted(len(report.faults), "fault"), "bold")
    elif report.findings:
        lines = counted(len(report.findings), "line")
        say(f"The stored files match the manifest. Not all was checked: see the {lines} above.", "bold")
    else:
        say("The stored files match the manifest.", "bold")


@command.command()
@click.argument("target", metavar="NAME@REVISION")
@reason_option
@workspace_option
@json_option
def restore(target: str, reason: str, workspace: Path | None, as_json: bool) -> None:
    """Make an old revision current again, as a new revision."""
    print_report(
        assetgen.storage_restore(target, reason=reason, workspace=workspace), as_json, _print_updates
    )


@command.command()
@click.option(
    "--keep-days",
    type=click.IntRange(0, MOST_KEEP_DAYS),
    metavar="N",
    help=f"Keep revisions that were current in the last N days.  [default: {DEFAULT_KEEP_DAYS}]",
)
@click.option(
    "--runs", is_flag=True, help="Drop old run records in place of revisions, whichever release wrote them."
)
@dry_run_option
@workspace_option
@json_option
def prune(keep_days: int | None, runs: bool, dry_run: bool, workspace: Path | None, as_json: bool) -> None:
    """Drop old revisions. A current one is never dropped."""
    report = assetgen.storage_prune(keep_days=keep_days, runs=runs, dry_run=dry_run, workspace=workspace)
    print_report(report, as_json, lambda report: _print_dropped(report, are_runs=runs))


def _print_dropped(report: StoragePruneReport, *, are_runs: bool) -> None:
    verb = "Would drop" if report.dry_run else "Dropped"
    summary = f"{verb} {counted(len(report.dropped), 'run record' if are_runs else 'revision')}"
    say(f"{summary}: {', '.join(report.dropped)}" if report.dropped and not are_runs else f"{summary}.")


@command.command("merge")
@workspace_option
@json_option
def merge_revisions(workspace: Path | None, as_json: bool) -> None:
    """Keep the revisions of both sides of a git merge.

    Run it while a merge, rebase or cherry-pick has conflicts in assets/, or after a merge was committed.
    """
    print_report(assetgen.storage_merge(workspace=workspace), as_json, _print_merge)


def _print_merge(report: StorageMergeReport) -> None:
    for kept in report.kept:
        renumbered = (
            "" if kept.was == kept.revision.number else f", which was {kept.name}@{kept.was} on its branch"
        )
        say(f"Kept {kept.name}@{kept.revision.number}{renumbered}.")
    for joined in report.joined:
        name = joined.name
        say(
            f"Made {name}@{joined.revision.number} from the model of {name}@{joined.model_from}, "
            f"with its cases and those of {name}@{joined.cases_from}. Check it with `assetgen run {name}`."
        )
    say("Both sides' revisions are here. Run `assetgen generate` for the merged sources, and commit assets/.")


@command.command("import")
@click.argument("folder", type=PATH, metavar="DIR")
@click.option(
    "--platform",
    "platforms",
    type=click.Choice(PLATFORMS),
    multiple=True,
    help="Store the files for it. Repeatable.  [default: those of the asset of that name, else both phones]",
)
@reason_option
@modules_option
@builtin_option
@workspace_option
@json_option
def import_folder(
    folder: Path,
    platforms: tuple[str, ...],
    reason: str,
    modules: tuple[Path, ...],
    builtin: bool | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Adopt an existing set of .ptl files, such as upstream's."""
    report = assetgen.storage_import(
        folder, platforms=platforms, reason=reason, modules=modules, builtin=builtin, workspace=workspace
    )
    print_report(report, as_json, _print_updates)


def _print_updates(report: StorageUpdateReport) -> None:
    print_table(
        ["revision", "state"],
        ([f"{name}@{update.revision.number}", update.state.value] for name, update in report.updates.items()),
    )
    for name, update in report.updates.items():
        print_update(name, update)
