"""`assetgen generate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from assetgen.build.messages import DEFAULT_BYTECODE, Failure
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT
from assetgen.catalogue import find_assets
from assetgen.cli.coverage_table import print_levels
from assetgen.cli.options import (
    PATH,
    dry_run_option,
    json_option,
    modules_option,
    production_option,
    reason_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import detail, print_json, print_table, progress_bar, say, warn
from assetgen.cli.storage_report import print_coverage_changes, print_update, update_document
from assetgen.coverage.report import to_document
from assetgen.errors import InputError
from assetgen.operations.destinations import Checkout, Destination, Folder
from assetgen.operations.generate import Generated, Generation, build_assets, publish
from assetgen.operations.generation_plan import plan_generation
from assetgen.text import counted, kilobytes
from assetgen.workspace import Workspace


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
@click.option("--no-cache", is_flag=True, help="Build again even if nothing has changed.")
@dry_run_option
@reason_option
@timeout_option(DEFAULT_STEP_TIMEOUT, "each step of each case")
@modules_option
@workspace_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    targets: tuple[str, ...],
    out: Path | None,
    pytorch_root: Path | None,
    production_file: Path | None,
    weights: tuple[str, ...],
    jobs: int | None,
    bytecode: int,
    no_cache: bool,
    dry_run: bool,
    reason: str,
    timeout: float,
    modules: tuple[Path, ...],
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Build assets, and prove each on the lite interpreter.

    \b
    android, ios, desktop    that platform's stored set
    android-test, ios-test   the same as NAME_temp.ptl files, which git ignores
    NAME                     one asset, for each of its platforms
    (nothing)                every stored set
    """
    plan = plan_generation(
        targets,
        find_assets(modules),
        _destination(out, pytorch_root, workspace),
        production_file=production_file,
        weights=dict(map(_parse_weights, weights)),
        bytecode=bytecode,
    )
    with progress_bar() as progress:
        task = progress.add_task("Building", total=len(plan.orders))
        builds = build_assets(
            plan,
            jobs=jobs,
            step_timeout=timeout,
            use_cache=not no_cache,
            on_built=lambda _: progress.advance(task),
        )
    generation = publish(plan, builds, reason=reason, dry_run=dry_run)

    if as_json:
        print_json(_to_document(generation) | {"dry_run": dry_run})
    else:
        _print_built([asset for asset in generation.assets if asset.files], dry_run)
        print_coverage_changes(generation.coverage_changes, plan.production)
        _print_failed(generation.failed)
        if generation.coverage:
            say()
            print_levels(generation.coverage)
    if plan.coverage_file:
        warn(
            f"Wrote {plan.coverage_file}." if generation.coverage else f"Left {plan.coverage_file} as it was."
        )
    context.exit(1 if generation.failed else 0)


def _destination(out: Path | None, pytorch_root: Path | None, workspace: Workspace) -> Destination:
    if out and pytorch_root:
        raise InputError("Give either --out or --pytorch-root, not both.")
    if pytorch_root:
        return Checkout(pytorch_root)
    return Folder(out) if out else workspace


def _parse_weights(option: str) -> tuple[str, str]:
    name, _, source = option.partition("=")
    if not source:
        raise InputError(f"--weights takes NAME=pretrained or NAME=FILE, as in resnet18={option}.")
    return name, source


def _print_built(assets: list[Generated], dry_run: bool) -> None:
    if not assets:
        return
    print_table(
        ["asset", ">cases", ">size", "state"],
        ([_label(a), str(a.case_count), kilobytes(a.size), a.state.value] for a in assets),
    )
    folders = ", ".join(sorted({str(file.parent) for asset in assets for file in asset.files}))
    totals = f"{counted(len(assets), 'asset')} with {counted(sum(a.case_count for a in assets), 'case')}"
    say(f"\n{totals}; a dry run, so nothing was written" if dry_run else f"\n{totals} in {folders}")
    for asset in assets:
        if asset.update:
            print_update(asset.name, asset.update)


def _label(asset: Generated) -> str:
    return f"{asset.name}@{asset.update.revision.number}" if asset.update else asset.name


def _print_failed(assets: list[Generated]) -> None:
    for asset in assets:
        for failure in asset.failures:
            step = failure.step
            name = f"{asset.name}::{step.case}" if step.case else asset.name
            say(f"\n{step.file}:{step.line}: {name} failed at stage {step.stage.value}", "bold red")
            say(detail(failure.message))
    if assets:
        names = ", ".join(asset.name for asset in assets)
        say(f"\n{counted(len(assets), 'asset')} failed, and left as before: {names}", "bold red")


def _to_document(generation: Generation) -> dict[str, Any]:
    return {
        "assets": [
            {
                "name": asset.name,
                "state": asset.state.value,
                "files": [str(file) for file in asset.files],
                "cases": asset.case_count,
                "bytes": asset.size,
                **(update_document(asset.update) if asset.update else {}),
                "failures": [_failure_document(failure) for failure in asset.failures],
            }
            for asset in generation.assets
        ],
        "coverage_changes": [asdict(change) for change in generation.coverage_changes],
        "coverage": generation.coverage and to_document(generation.coverage),
    }


def _failure_document(failure: Failure) -> dict[str, Any]:
    return asdict(failure.step) | {"stage": failure.step.stage.value, "message": failure.message}
