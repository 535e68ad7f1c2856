"""Printing. Results go to stdout, progress and warnings to stderr, and no text is read as markup."""

import contextlib
import json
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from assetgen.text import printable

_UNLIMITED_WIDTH = 10_000
_DETAIL_LINES = 14


def say(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=True)


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def detail(text: str) -> str:
    """A long message, cut and indented to stand under its heading."""
    lines = text.splitlines()
    if len(lines) > _DETAIL_LINES:
        lines[_DETAIL_LINES:] = [f"[{len(lines) - _DETAIL_LINES} more lines in --json]"]
    return textwrap.indent("\n".join(lines), "    ")


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    """A heading that starts with `>` aligns its column to the right."""
    columns = (
        Column(
            Text(printable(heading.lstrip(">"))),
            justify="right" if heading.startswith(">") else "left",
            overflow="fold",
        )
        for heading in headings
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    _console().print(table)


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)


@contextlib.contextmanager
def working(description: str) -> Iterator[None]:
    """A pulsing bar, for work whose length is unknown."""
    with progress_bar() as progress:
        progress.add_task(description, total=None)
        yield
