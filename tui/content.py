"""Text for the screen. Whatever comes from a file or a device passes through here, and is never markup."""

import contextlib
from datetime import datetime

from textual.content import Content

from assetgen.documents.text import printable

GOOD = "$text-success"
BAD = "$text-error"
WARN = "$text-warning"
ACCENT = "$text-primary"
QUIET = "$foreground 65%"
HEADING = "bold"
KEY = "bold $text-accent"

NONE = Content.styled("-", QUIET)
WAITING = Content.styled("…", QUIET)


def text(words: object, style: str = "") -> Content:
    content = Content(printable(str(words)).expandtabs(4))
    return content.stylize(style) if style else content


def cell(words: object, style: str = "") -> Content:
    """On one line."""
    return text(str(words).replace("\n", "\\n"), style)


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 999_500 else f"{max(count / 1e3, 1):.0f} kB"


def moment(time: datetime) -> str:
    with contextlib.suppress(OverflowError, ValueError):  # a record's date can be at the calendar's edge
        time = time.astimezone()
    return f"{time:%Y-%m-%d %H:%M}"
