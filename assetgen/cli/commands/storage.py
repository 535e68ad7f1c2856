"""`assetgen storage`"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import click
from click.core import ParameterSource

from assetgen.asset.description import PLATFORMS
from assetgen.cli.options import (
    PATH,
    builtin_option,
    declared_assets,
    dry_run_option,
    json_option,
    modules_option,
    reason_option,
    workspace_option,
)
from assetgen.cli.output import print_json, print_table, say
from assetgen.cli.storage_report import print_difference, print_update
from assetgen.documents.text import counted, kilobytes
from assetgen.errors import InputError
from assetgen.operations import storage
from assetgen.operations.selection import select_one_file
from assetgen.project.workspace import Workspace
from assetgen.runs.history import prune_runs
from assetgen.storage import manifest
from assetgen.storage.merge import merge
from assetgen.storage.update import Update


@click.group("storage")
def command() -> None:
    """Look after the stored assets and their revisions."""


@command.command("list")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@workspace_option
@json_option
def list_revisions(names: tuple[str, ...], workspace: Workspace, as_json: bool) -> None:
    """List the current revisions, or every revision of the named assets."""
    assets = storage.stored_assets(workspace, names)
    if as_json:
        print_json({"assets": manifest.to_document(assets)["assets"]})
        return
    print_table(
        ["revision", "current for", "date", ">size", "torch", ">bytecode", ">cases", "reason"],
        (
            [
                f"{name}@{revision.number}",
                ", ".join(asset.platforms_of(revision))
                or ("-" if revision.history_file else "- (bytes not kept)"),
                revision.date[:10],
                kilobytes(revision.size),
                revision.torch or "-",
                str(revision.bytecode_version or "-"),
                str(len(revision.cases)),
                revision.reason,
            ]
            for name, asset in assets.items()
            for revision in (asset.revisions if names else asset.current_revisions)
        ),
    )


@command.command()
@click.argument("old", metavar="NAME[@REVISION]|FILE")
@click.argument("new", required=False, metavar="[NAME[@REVISION]|FILE]")
@workspace_option
@json_option
def diff(old: str, new: str | None, workspace: Workspace, as_json: bool) -> None:
    """Show what changed between two revisions or files.

    NAME alone compares its current revision with the one before; NAME@REVISION, that with the current one.
    """
    if new is None:
        name, _, revision = old.partition("@")
        old, new = f"{name}@{revision or 'previous'}", f"{name}@current"
    difference = storage.diff_files(select_one_file(old, workspace), select_one_file(new, workspace))
    if as_json:
        print_json({"old": old, "new": new, **asdict(difference)})
    else:
        say(f"From {old} to {new}", "bold")
        print_difference(difference)


@command.command()
@modules_option
@builtin_option
@workspace_option
@json_option
@click.pass_context
def verify(
    context: click.Context,
    modules: tuple[Path, ...],
    builtin: bool | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Find missing, altered and stray files, and assets older than their source."""
    findings = storage.verify_storage(workspace, declared_assets(modules, builtin))
    faults = [finding for finding in findings if finding.is_fault]
    if as_json:
        rows = [
            {"kind": f.kind.value, "file": str(f.file), "is_fault": f.is_fault, "advice": f.advice}
            for f in findings
        ]
        print_json({"findings": rows})
    else:
        for finding in findings:
            say(f"{finding.kind.value}: {finding.file}. {finding.advice}", "red" if finding.is_fault else "")
        unchecked = (
            f" Not all was checked: see the {counted(len(findings), 'line')} above." if findings else ""
        )
        say(
            counted(len(faults), "fault") if faults else f"The stored files match the manifest.{unchecked}",
            "bold",
        )
    context.exit(1 if faults else 0)


@command.command()
@click.argument("target", metavar="NAME@REVISION")
@reason_option
@workspace_option
@json_option
def restore(target: str, reason: str, workspace: Workspace, as_json: bool) -> None:
    """Make an old revision current again, as a new revision."""
    name, _, number = target.partition("@")
    if not number.isdecimal():
        raise InputError(f"Name the revision, as in {name}@1; `assetgen storage list {name}` shows them.")
    _print_updates({name: storage.restore(workspace, name, int(number), reason)}, as_json)


@command.command()
@click.option(
    "--keep-days",
    type=click.IntRange(0, 100_000),
    default=storage.DEFAULT_KEEP_DAYS,
    metavar="N",
    help=f"Keep revisions that were current in the last N days.  [default: {storage.DEFAULT_KEEP_DAYS}]",
)
@click.option(
    "--runs", is_flag=True, help="Drop old run records in place of revisions, whichever release wrote them."
)
@dry_run_option
@workspace_option
@json_option
def prune(keep_days: int, runs: bool, dry_run: bool, workspace: Workspace, as_json: bool) -> None:
    """Drop old revisions. A current one is never dropped."""
    if runs:
        if click.get_current_context().get_parameter_source("keep_days") is not ParameterSource.DEFAULT:
            raise InputError("--keep-days is for revisions; --runs keeps the recent and the latest results.")
        _prune_runs(workspace, dry_run, as_json)
        return
    dropped = [
        f"{name}@{revision.number}" for name, revision in storage.prune(workspace, keep_days, dry_run=dry_run)
    ]
    if as_json:
        print_json({"dropped": dropped, "dry_run": dry_run})
    else:
        summary = f"{'Would drop' if dry_run else 'Dropped'} {counted(len(dropped), 'revision')}"
        say(f"{summary}: {', '.join(dropped)}" if dropped else f"{summary}.")


def _prune_runs(workspace: Workspace, dry_run: bool, as_json: bool) -> None:
    dropped = prune_runs(workspace, also_older_releases=True, dry_run=dry_run)
    if as_json:
        print_json({"dropped": [file.name for file in dropped], "dry_run": dry_run})
    else:
        say(f"{'Would drop' if dry_run else 'Dropped'} {counted(len(dropped), 'run record')}.")


@command.command("merge")
@workspace_option
@json_option
def merge_revisions(workspace: Workspace, as_json: bool) -> None:
    """Keep the revisions of both sides of a git merge.

    Run it while `git merge` reports conflicts in assets/, or after the merge was committed.
    """
    kept = merge(workspace)
    if as_json:
        print_json(
            {
                "kept": [
                    {"name": each.name, "revision": each.revision.number, "was": each.was} for each in kept
                ]
            }
        )
        return
    for each in kept:
        renumbered = (
            f", which was {each.name}@{each.was} on its branch" if each.was != each.revision.number else ""
        )
        say(f"Kept {each.name}@{each.revision.number}{renumbered}.")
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
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Adopt an existing set of .ptl files, such as upstream's."""
    updates = storage.import_folder(
        workspace, folder, declared_assets(modules, builtin), platforms=platforms, reason=reason
    )
    _print_updates(updates, as_json)


def _print_updates(updates: Mapping[str, Update], as_json: bool) -> None:
    if as_json:
        rows = [{"name": name, "state": each.state.value, **each.to_dict()} for name, each in updates.items()]
        print_json({"assets": rows})
        return
    print_table(
        ["revision", "state"],
        ([f"{name}@{each.revision.number}", each.state.value] for name, each in updates.items()),
    )
    for name, update in updates.items():
        print_update(name, update)
