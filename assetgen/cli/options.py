"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # the jobs explain a bad path, in one line
_VALUE = click.Path(readable=False)  # it stays as typed, since it may be JSON


def _choose_workspace(context: click.Context, parameter: click.Parameter, root: Path | None) -> Path | None:
    """The option may stand before the command's name or after it."""
    return root or context.meta.get("workspace")


def _remember_workspace(context: click.Context, parameter: click.Parameter, root: Path | None) -> None:
    if root is not None:
        context.meta["workspace"] = root


_workspace_option = functools.partial(
    click.option,
    "--workspace",
    type=PATH,
    metavar="DIR",
    help="The folder that holds assets, run records and perhaps its own assetgen.toml.  "
    "[default: that of the nearest assetgen.toml, or this one]",
)
workspace_option = _workspace_option(callback=_choose_workspace)
leading_workspace_option = _workspace_option(callback=_remember_workspace, expose_value=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
modules_option = click.option(
    "--module",
    "modules",
    type=PATH,
    multiple=True,
    help="A Python file or folder that declares assets of your own. Repeatable.  "
    "[default: those in ASSETGEN_MODULES, or the project's]",
)
builtin_option = click.option(
    "--builtin/--no-builtin",
    default=None,
    help="Include assetgen's own catalogue.  [default: the project's, or yes]",
)
production_option = click.option(
    "--production",
    "production_file",
    type=PATH,
    metavar="FILE",
    help="A YAML list of `root_operators` to measure against.  [default: assetgen's own]",
)
device_option = click.option(
    "--device",
    "device_ids",
    multiple=True,
    metavar="ID",
    help="host, host:PYTHON, native, android-sim[:ABI], mobile, arm64, adb:SERIAL, avd:NAME, "
    "ios:UDID-or-name, or all that are running. Repeatable.  [default: the project's, or host]",
)
pattern_option = click.option(
    "-k",
    "patterns",
    multiple=True,
    metavar="PATTERN",
    help="Only cases whose ASSET::CASE contains this glob. Repeatable.",
)
input_option = click.option(
    "--input",
    "input_files",
    type=_VALUE,
    multiple=True,
    metavar="FILE",
    help="The model's next argument: a .npy, .npz or JSON file, or JSON such as 16000. Repeatable.",
)
expected_option = click.option(
    "--expected",
    "expected_files",
    type=_VALUE,
    multiple=True,
    metavar="FILE",
    help="Its next output, in the same forms. Repeatable.",
)
case_option = click.option("--case", metavar="NAME", help="The case to run, if the model has several.")
method_option = click.option("--method", metavar="NAME", help="The method to call.  [default: forward]")
call_option = click.option(
    "--call",
    "calls",
    multiple=True,
    metavar="'METHOD INPUT...'",
    help="The next call of a sequence on one loaded model, in place of --method and --input. Repeatable.",
)
check_option = click.option(
    "--check",
    metavar="RULE",
    help="How outputs are compared: rtol=X,atol=Y, top-k=N, cosine=X or snr=DECIBELS.  "
    "[default: within 1e-4 of a typical value]",
)
one_device_option = click.option(
    "--device", "device_id", default="host", show_default=True, metavar="ID", help="Where the model runs."
)


def timeout_option(default: float, subject: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def require_seconds(context: click.Context, parameter: click.Parameter, seconds: float) -> float:
        if not 0 < seconds <= 1_000_000:  # Click's own range lets NaN through
            raise click.BadParameter("it must be above 0, and at most a million seconds")
        return seconds

    text = f"The limit for {subject}.  [default: {default:g}]"
    return click.option(
        "--timeout", type=float, callback=require_seconds, default=default, metavar="SECONDS", help=text
    )


def dependency_option(text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The second spelling is that of PyTorch's scripts."""
    return click.option(
        "--op-dependency", "--op_dependency", "dependency_file", type=PATH, metavar="FILE", help=text
    )


def kind_option(text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    from assetgen.graphs.listing import GraphKind  # here, so that `check` and `list` start without it

    kinds = click.Choice(GraphKind, case_sensitive=False)
    return click.option("--kind", type=kinds, default="bytecode", show_default=True, help=text)


def platform_option() -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    from assetgen.asset.description import PLATFORMS  # here, so that `--help` starts without it

    text = "Store it for this one. Repeatable.  [default: as before, or both phones]"
    return click.option("--platform", "platforms", type=click.Choice(PLATFORMS), multiple=True, help=text)


dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
reason_option = click.option("--reason", default="", metavar="TEXT", help="Why, for the manifest.")
