"""Times ten times the cases, the assets and the production operators. It exits with 1 on a miss."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Cost, Report, cost_of, in_turn

CASES, ASSETS, OPERATORS = 100, 35, 441
CASES_OF_A_SMALL_ASSET = 10
SCALES = (1, 10)


def write_assets(folder: Path, assets: int, cases: int) -> list[str]:
    folder.mkdir()
    names = [f"{folder.name}_{number}" for number in range(assets)]
    for name in names:
        lines = ["import torch", "from assetgen.cases import Asset", f"asset = Asset({name!r})"]
        for number in range(cases):
            row = f'{{"aten::sin": lambda x: (x + {number}).sin()}}'
            lines.append(f'asset.table({row}, suffix="{number}", inputs=lambda: [torch.randn(4, 4)])')
        (folder / f"{name}.py").write_text("\n".join(lines))
    return names


def work_at(scale: int, scratch: Path) -> dict[str, Callable[[], Cost]]:
    def builder(kind: str, assets: int, cases: int) -> Callable[[], Cost]:
        folder = scratch / f"{kind}{scale}"
        options = ("--module", folder, "--workspace", folder, "--no-cache")
        names = write_assets(folder, assets, cases)
        return lambda: cost_of(ASSETGEN, "generate", *names, *options)

    production = scratch / f"production{scale}.yaml"
    counts = "".join(f"  aten::op{number}: {number + 1}\n" for number in range(OPERATORS * scale))
    production.write_text(f"root_operators:\n{counts}")
    return {
        "cases: generate": builder("cases", 1, CASES * scale),
        "cases: run": lambda: cost_of(ASSETGEN, "run", "--workspace", scratch / f"cases{scale}"),
        "assets: generate": builder("assets", ASSETS * scale, CASES_OF_A_SMALL_ASSET),
        "assets: run": lambda: cost_of(ASSETGEN, "run", "--workspace", scratch / f"assets{scale}"),
        "assets: coverage": lambda: cost_of(ASSETGEN, "coverage", "--workspace", scratch / f"assets{scale}"),
        "production operators: coverage": lambda: cost_of(
            ASSETGEN, "coverage", "--workspace", scratch / "assets1", "--production", production
        ),
    }


def main(scratch: Path) -> int:
    os.environ["ASSETGEN_CACHE"] = str(scratch / "cache")
    work = {scale: work_at(scale, scratch) for scale in SCALES}
    costs = in_turn({f"{name} {scale}": run for scale in SCALES for name, run in work[scale].items()})
    pairs = {name: [costs[f"{name} {scale}"] for scale in SCALES] for name in work[1]}

    report = Report()
    few, many = pairs["cases: generate"]
    each_case = (many.seconds - few.seconds) / (9 * CASES) / costs[IMPORT_TORCH].seconds
    report.at_most("Each further small case", each_case, 0.004, "T")
    for name, (few, many) in pairs.items():
        report.at_most(f"Ten times the {name}", many.seconds / few.seconds, 11, "times")
    for name in ("cases: generate", "assets: generate"):
        few, many = pairs[name]
        growth = round(many.peak_bytes / few.peak_bytes, 2)
        report.at_most(f"Ten times the {name}, memory from {few.peak_bytes / 1e6:.0f} MB", growth, 1, "times")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
