"""A page of coverage as GitHub's Markdown, for a pull request."""

import re
from collections.abc import Iterable

from assetgen.coverage.tables import CoveragePage, ReportTable
from assetgen.documents.text import printable

# Words and figures that can be neither markup, nor a link, a mention or an emoji.
_PLAIN = re.compile(r"([A-Za-z0-9 ,%+()'-]|(?<=[0-9])\.(?=[0-9]))*")


def to_markdown(page: CoveragePage) -> str:
    blocks = [f"### {page.heading(_as_text)}", *map(_table, page.tables), *page.footnotes]
    return "\n\n".join(blocks) + "\n"


def _table(table: ReportTable) -> str:
    headings = [heading.removeprefix(">") for heading in table.headings]
    alignments = ["---:" if heading.startswith(">") else "---" for heading in table.headings]
    return "\n".join([_row(headings), f"|{'|'.join(alignments)}|", *map(_row, table.rows)])


def _row(cells: Iterable[str]) -> str:
    # A bar ends its cell even inside a code span.
    return "| " + " | ".join(_as_text(cell).replace("|", r"\|") for cell in cells) + " |"


def _as_text(text: str) -> str:
    """In a code span, unless it is plain. Backslashes would not stop GitHub's links and mentions."""
    if _PLAIN.fullmatch(text):
        return text
    text = printable(text).replace("\n", r"\n")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
