"""`assetgen inspect`"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from assetgen.cli.options import json_option, workspace_option
from assetgen.cli.output import conclude, print_json, say, warn
from assetgen.compatibility.interface import Port
from assetgen.documents.text import counted
from assetgen.errors import InputError
from assetgen.jobs.models.inspect import Inspection, inspect

_TENSORS_SHOWN = 10


@click.command("inspect")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--all", "show_all", is_flag=True, help=f"List every tensor, not the {_TENSORS_SHOWN} largest.")
@workspace_option
@json_option
def command(paths: tuple[str, ...], show_all: bool, workspace: Path | None, as_json: bool) -> None:
    """Show the versions, methods, operators and tensors of any lite or full TorchScript model.

    For an app, it shows each of its models, and the size of each PyTorch library that it holds.
    """
    report = inspect(paths, workspace=workspace)
    for file, found in report.files.items():
        if isinstance(found, InputError):
            warn(f"assetgen: {found}")
        elif not as_json:
            say("\n".join(_lines(file, found, show_all)))
    if as_json:
        print_json(report.to_dict())
    elif report.libraries:
        rows = [(path, _size(size)) for path, size in report.libraries.items()]
        say("\n".join(["PyTorch's libraries, unpacked", *_columns(rows)]))
    conclude(report.exit_status)


def _lines(file: Path, found: Inspection, show_all: bool) -> Iterator[str]:
    bundled = [
        name if count is None else f"{count} for {name}" for name, count in found.bundled_inputs.items()
    ]
    yield str(file)
    yield from _columns(
        [
            ("format", f"{found.container}, {_size(found.size)}"),
            ("versions", f"bytecode {found.bytecode_version or 'none'}, operators {found.operator_version}"),
            ("back end", ", ".join(found.back_ends)),
            ("mode", {True: "training", False: "eval", None: "not recorded"}[found.training]),
            ("bundled inputs", ", ".join(bundled) or "none"),
            (
                "extra files",
                ", ".join(f"{n} ({_size(size)})" for n, size in found.extra_files.items()) or "none",
            ),
        ]
    )
    if found.checks_itself is False:
        yield "  This asset does not check itself. Only `assetgen run` judges its outputs."
    yield f"\n{counted(len(found.methods), 'method')}"
    for method in found.methods:
        owner = "" if method.owner == found.module else f"{method.owner.rpartition('.')[2]}."
        yield f"  {owner}{method.name}{method.signature or ' (no signature recorded)'}"
        if not owner and (interface := found.interfaces.get(method.name)):
            rows = [_port("takes", port) for port in interface.inputs]
            rows += [_port("gives", port) for port in interface.outputs]
            yield from (f"  {line}" for line in _columns(rows))

    yield f"\n{counted(len(found.operators), 'operator')}"
    yield from _columns(
        [
            (operator.name, counted(operator.calls, "call"), _arguments(operator.argument_counts))
            for operator in found.operators
        ]
    )

    yield f"\n{counted(len(found.tensors), 'tensor')}, {_size(found.tensor_bytes)}"
    largest = sorted(found.tensors, key=lambda tensor: -tensor.size)[:_TENSORS_SHOWN]
    shown = found.tensors if show_all else largest
    yield from _columns(
        [(t.place, f"{t.dtype} {list(t.shape)}", _size(t.size), t.packed_in or t.device) for t in shown]
    )
    if len(shown) < len(found.tensors):
        yield f"  and {len(found.tensors) - len(shown):,} more; --all lists them"
    yield ""


def _port(role: str, port: Port) -> tuple[str, ...]:
    what = f"{port.dtype or 'dtype not known'} {port.shape or ''}" if port.type == "Tensor" else port.type
    return role, port.name, what.strip(), f"in Java: {port.java}" if port.java else ""


def _arguments(counts: Sequence[int]) -> str:
    return " or ".join([*map(str, counts[:-1]), *(counted(count, "argument") for count in counts[-1:])])


def _size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size // scale:,}.{size * 10 // scale % 10} {unit}"
    return f"{size} B"


def _columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
