"""`assetgen generate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from assetgen.build.messages import Failure
from assetgen.build.pool import DEFAULT_STEP_TIMEOUT
from assetgen.catalogue import find_assets
from assetgen.cli.coverage_table import print_levels
from assetgen.cli.options import (
    PATH,
    json_option,
    modules_option,
    production_option,
    timeout_option,
    workspace_option,
)
from assetgen.cli.output import detail, print_json, print_table, progress_bar, say, warn
from assetgen.coverage.report import to_document
from assetgen.errors import InputError
from assetgen.operations.destinations import Destination, InCheckout, InFolder, InWorkspace
from assetgen.operations.generate import Generated, Generation, generate, plan_generation
from assetgen.text import counted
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
    )
    with progress_bar() as progress:
        task = progress.add_task("Building", total=len(plan.orders))
        generation = generate(
            plan, jobs=jobs, step_timeout=timeout, on_asset=lambda _: progress.advance(task)
        )

    if as_json:
        print_json(_to_document(generation))
    else:
        _print(generation)
    if plan.coverage_file:
        warn(
            f"Wrote {plan.coverage_file}." if generation.coverage else f"Left {plan.coverage_file} as it was."
        )
    context.exit(1 if generation.failed else 0)


def _destination(out: Path | None, pytorch_root: Path | None, workspace: Workspace) -> Destination:
    if out and pytorch_root:
        raise InputError("Give either --out or --pytorch-root, not both.")
    if pytorch_root:
        return InCheckout(pytorch_root)
    return InFolder(out) if out else InWorkspace(workspace)


def _parse_weights(option: str) -> tuple[str, str]:
    name, _, source = option.partition("=")
    if not source:
        raise InputError(f"--weights takes NAME=pretrained or NAME=FILE, as in resnet18={option}.")
    return name, source


def _state(asset: Generated) -> str:
    if asset.failures:
        return "failed"
    return "written" if asset.changed else "unchanged"


def _print(generation: Generation) -> None:
    built = [asset for asset in generation.assets if asset.files]
    if built:
        print_table(
            ["asset", ">cases", ">size", "state"],
            ([a.name, str(a.case_count), f"{a.size / 1000:,.0f} kB", _state(a)] for a in built),
        )
        folders = ", ".join(sorted({str(file.parent) for asset in built for file in asset.files}))
        cases = counted(sum(asset.case_count for asset in built), "case")
        say(f"\n{counted(len(built), 'asset')} with {cases} in {folders}")
    for asset in generation.failed:
        for failure in asset.failures:
            step = failure.step
            name = f"{asset.name}::{step.case}" if step.case else asset.name
            say(f"\n{step.file}:{step.line}: {name} failed at stage {step.stage.value}", "bold red")
            say(detail(failure.message))
    if generation.failed:
        names = ", ".join(asset.name for asset in generation.failed)
        say(f"\n{counted(len(generation.failed), 'asset')} failed, and left as before: {names}", "bold red")
    if generation.coverage:
        say()
        print_levels(generation.coverage)


def _to_document(generation: Generation) -> dict[str, Any]:
    return {
        "assets": [
            {
                "name": asset.name,
                "state": _state(asset),
                "files": [str(file) for file in asset.files],
                "cases": asset.case_count,
                "bytes": asset.size,
                "failures": [_failure_document(failure) for failure in asset.failures],
            }
            for asset in generation.assets
        ],
        "coverage": generation.coverage and to_document(generation.coverage),
    }


def _failure_document(failure: Failure) -> dict[str, Any]:
    return asdict(failure.step) | {"stage": failure.step.stage.value, "message": failure.message}
