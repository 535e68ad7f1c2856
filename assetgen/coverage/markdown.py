"""A page of coverage as GitHub's Markdown, for a pull request."""

from assetgen.coverage.tables import CoveragePage
from assetgen.documents.markdown import as_text, table


def to_markdown(page: CoveragePage) -> str:
    tables = (table(each.headings, each.rows) for each in page.tables)
    return "\n\n".join([f"### {page.heading(as_text)}", *tables, *page.footnotes]) + "\n"
