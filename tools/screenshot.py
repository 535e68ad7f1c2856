"""Makes docs/screenshot.svg: generates the catalogue, runs it on `host`, and draws the Assets tab."""

import asyncio
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from assetgen.project.workspace import Workspace
from assetgen.tui.app import AssetgenApp
from assetgen.tui.options import Options

OUTPUT = Path(__file__).parent.parent / "docs" / "screenshot.svg"
SIZE = (140, 40)
ASSET = "convolution_ops"
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


async def draw(workspace: Workspace) -> str:
    app = AssetgenApp(Options(workspace))
    async with app.run_test(size=SIZE) as pilot:
        while app.jobs or not (app.workbench.overview or app.workbench.problem):
            await pilot.pause(0.1)
        if app.workbench.problem:
            sys.exit(app.workbench.problem)
        await pilot.press("slash", *ASSET, "enter", "escape")
        return app.export_screenshot(title="assetgen", simplify=True)


def self_contained(svg: str) -> str:
    """Rich's template fetches a web font, and names its own site in a comment."""
    svg = re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)  # some viewers would drop the indents
    # At this size these fonts fill the cells that were laid out for Fira Code.
    return svg.replace("Fira Code, monospace", FONTS).replace("font-size: 20px", "font-size: 20.26px")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for command in ("generate", "run"):
            subprocess.run([sys.executable, "-m", "assetgen", command, "--workspace", folder], check=True)
        OUTPUT.write_text(self_contained(asyncio.run(draw(Workspace(Path(folder))))), encoding="utf-8")


if __name__ == "__main__":
    main()
