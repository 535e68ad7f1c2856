"""GitHub's Markdown, in which names and messages stay text."""

import re
from collections.abc import Iterable, Sequence

from assetgen.documents.text import printable

# Words and figures that can be neither markup, nor a link, a mention or an emoji.
_PLAIN = re.compile(r"([A-Za-z0-9 ,%+()'-]|(?<=[0-9])\.(?=[0-9]))*")


def table(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """A heading that starts with `>` aligns its column to the right."""
    alignments = ["---:" if heading.startswith(">") else "---" for heading in headings]
    first = _row(heading.removeprefix(">") for heading in headings)
    return "\n".join([first, f"|{'|'.join(alignments)}|", *map(_row, rows)])


def _row(cells: Iterable[str]) -> str:
    # A bar ends its cell even inside a code span.
    return "| " + " | ".join(as_text(cell).replace("|", r"\|") for cell in cells) + " |"


def as_text(text: str) -> str:
    """In a code span, unless it is plain. Backslashes would not stop GitHub's links and mentions."""
    if _PLAIN.fullmatch(text):
        return text
    text = printable(text).replace("\n", r"\n")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
