"""`assetgen generate`"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assetgen.build.messages import DEFAULT_BYTECODE
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT
from assetgen.cli.build_report import print_failures, warn_of_weak_cases
from assetgen.cli.coverage_table import print_levels
from assetgen.cli.options import (
    PATH,
    builtin_option,
    device_option,
    dry_run_option,
    json_option,
    modules_option,
    production_option,
    reason_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import conclude, detail, print_json, print_table, progress_bar, say, warn
from assetgen.cli.storage_report import print_coverage_changes, print_update
from assetgen.documents.text import counted, kilobytes
from assetgen.errors import InputError
from assetgen.jobs.assets.building import Generated
from assetgen.jobs.assets.generate import generate
from assetgen.jobs.assets.selected import SelectionSummary
from assetgen.storage.update import State

if TYPE_CHECKING:
    from assetgen.jobs.runs.run import RunReport


@click.command("generate")
@click.argument("targets", nargs=-1, metavar="[SET|NAME]...")
@click.option("--out", type=PATH, metavar="DIR", help="Write the files into this folder, not the workspace.")
@click.option("--pytorch-root", type=PATH, metavar="DIR", help="Write the files into this PyTorch checkout.")
@production_option
@click.option(
    "--weights",
    multiple=True,
    metavar="NAME=pretrained|FILE",
    help="Give a model torchvision's pretrained weights, or a saved state dict. Repeatable.",
)
@click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Workers.  [default: one a core]")
@click.option(
    "--bytecode",
    type=click.IntRange(4, 9),
    default=DEFAULT_BYTECODE,
    metavar="N",
    help=f"Below 8 for older runtimes, 9 for a flatbuffer.  [default: {DEFAULT_BYTECODE}]",
)
@click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    metavar="NAME|FILE",
    help="Leave out the cases that this runtime cannot run. It needs --out or --pytorch-root. Repeatable.",
)
@click.option(
    "--selected-ops",
    type=PATH,
    metavar="FILE",
    help="Build the cases that this selective build can run.  [default: the project's]",
)
@click.option(
    "--python",
    metavar="PYTHON|VERSION",
    help="Build with this Python's torch, or with a release from `setup torch`.  [default: this one]",
)
@click.option("--no-cache", is_flag=True, help="Build again even if nothing has changed.")
@dry_run_option
@click.option("--check", is_flag=True, help="A dry run that exits with 1 if any asset would get a revision.")
@reason_option
@click.option(
    "--run", "then_run", is_flag=True, help="Then run what was built, without importing torch again."
)
@device_option
@timeout_option(DEFAULT_STEP_TIMEOUT, "each step of each case")
@modules_option
@builtin_option
@workspace_option
@json_option
def command(
    targets: tuple[str, ...],
    out: Path | None,
    pytorch_root: Path | None,
    production_file: Path | None,
    weights: tuple[str, ...],
    jobs: int | None,
    bytecode: int,
    runtimes: tuple[str, ...],
    selected_ops: Path | None,
    python: str | None,
    no_cache: bool,
    dry_run: bool,
    check: bool,
    reason: str,
    then_run: bool,
    device_ids: tuple[str, ...],
    timeout: float,
    modules: tuple[Path, ...],
    builtin: bool | None,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Build assets, and prove each on the lite interpreter.

    \b
    android, ios, desktop    that platform's stored set
    android-test, ios-test   the same as NAME_temp.ptl files, which git ignores
    conformance              a large set from torch's own test samples, never stored
    NAME                     one asset, for each of its platforms
    (nothing)                every stored set
    """
    with progress_bar() as progress:
        task = progress.add_task("Building", total=None)
        report = generate(
            targets,
            modules=modules,
            builtin=builtin,
            workspace=workspace,
            out=out,
            pytorch_root=pytorch_root,
            production=production_file,
            weights=_parse_weights(weights),
            bytecode=bytecode,
            runtime=runtimes,
            selected_ops=selected_ops,
            python=python,
            reason=reason,
            run=then_run,
            devices=device_ids,
            dry_run=dry_run,
            check=check,
            use_cache=not no_cache,
            jobs=jobs,
            timeout=timeout,
            on_built=lambda _, total: progress.update(task, total=total, advance=1),
        )
    if as_json:
        print_json(report.to_dict())
    elif report.plan.is_conformance:
        _print_conformance(report.assets, report.dry_run)
    else:
        _print_built([asset for asset in report.assets if asset.files], report.dry_run)
        if report.selection:
            _print_selection(report.selection, report.assets)
        else:
            _print_left_out(report.assets)
        print_coverage_changes(report.coverage_changes, report.plan.production)
    if not as_json:
        print_failures(report.failed)
        if report.coverage:
            say()
            print_levels(report.coverage)
    if not report.plan.is_conformance:
        warn_of_weak_cases(report.assets)
    if report.run is not None:
        _report_run(report.run, as_json)
    if check and report.outdated:
        warn(
            f"`assetgen generate` would make a revision of "
            f"{', '.join(asset.name for asset in report.outdated)}."
        )
    if file := report.plan.coverage_file:
        warn(f"Wrote {file}." if report.coverage else f"Left {file} as it was.")
    conclude(report.exit_status, report.errors)


def _report_run(run: "RunReport", as_json: bool) -> None:
    from assetgen.cli.run_report import print_run, warn_of_run  # a plain `generate` starts without it

    if not as_json:
        say()
        print_run(run)
    warn_of_run(run)


def _parse_weights(options: tuple[str, ...]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for option in options:
        name, _, source = option.partition("=")
        if not source:
            raise InputError(f"--weights takes NAME=pretrained or NAME=FILE, as in resnet18={option}.")
        if sources.get(name, source) != source:
            warn(f"assetgen: {name} takes one set of --weights, so only the last is used: {source}")
        sources[name] = source
    return sources


def _print_built(assets: list[Generated], dry_run: bool) -> None:
    if not assets:
        return
    print_table(
        ["asset", ">cases", ">size", "state"],
        (
            [_label(asset), str(asset.case_count), kilobytes(asset.size), asset.state.value]
            for asset in assets
        ),
    )
    folders = ", ".join(sorted({str(file.parent) for asset in assets for file in asset.files}))
    totals = f"{counted(len(assets), 'asset')} with {counted(sum(a.case_count for a in assets), 'case')}"
    say(f"\n{totals}; a dry run, so nothing was written" if dry_run else f"\n{totals} in {folders}")
    for asset in assets:
        if asset.update:
            print_update(asset.name, asset.update)


def _print_left_out(assets: Sequence[Generated]) -> None:
    for asset in assets:
        alike: dict[tuple[str, str], list[str]] = {}
        for left_out in asset.left_out:
            alike.setdefault((left_out.reason, left_out.detail), []).append(left_out.case)
        for (reason, cause), cases in alike.items():
            say(f"\nLeft out {asset.name}::{', '.join(cases)}, since {reason}.", "yellow")
            say(detail(cause))
        if asset.left_out and not asset.files:
            say(f"That leaves no case of {asset.name}, so there is no file of that name.", "yellow")
    if count := sum(len(asset.left_out) for asset in assets):
        say(f"\n{counted(count, 'case')} left out.")


def _print_selection(selection: SelectionSummary, assets: Sequence[Generated]) -> None:
    if withdrawn := [asset.name for asset in assets if asset.state is State.WITHDRAWN]:
        say(f"\nNo case is left of these, whose files move to the history: {', '.join(withdrawn)}", "yellow")
    tested = selection.operators - len(selection.untested)
    say(f"\nCases check {tested:,} of the {counted(selection.operators, 'operator')} of {selection.file}.")
    if selection.untested:
        print_table(["no case for", "because"], ([each.operator, each.reason] for each in selection.untested))
    left_out = counted(sum(len(asset.left_out) for asset in assets), "case")
    say(f"\n{left_out} left out; --json gives each reason.")
    say("These files do not check themselves; run them with `assetgen run`.")


def _print_conformance(assets: Sequence[Generated], dry_run: bool) -> None:
    reasons = Counter(left_out.reason for asset in assets for left_out in asset.left_out)
    print_table([">left out", "because"], ([f"{count:,}", why] for why, count in reasons.most_common()))
    files = [file for asset in assets for file in asset.files]
    cases = counted(sum(asset.case_count for asset in assets), "case")
    place = "; a dry run, so nothing was written" if dry_run or not files else f" in {files[0].parent}"
    say(f"\n{counted(len(files), 'file')} with {cases}{place}")
    weak = counted(sum(len(asset.warnings) for asset in assets), "target")
    say(f"In them, {weak} would pass with wrong values, as on an empty tensor, and do not count as checked.")
    say("--json names each of these, and each sample that was left out.")


def _label(asset: Generated) -> str:
    return f"{asset.name}@{asset.update.revision.number}" if asset.update else asset.name
