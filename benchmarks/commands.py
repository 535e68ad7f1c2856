"""Times the commands of a maintainer's day, on the built-in catalogue. It exits with 1 on a miss."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from assetgen.project.catalogue import find_assets
from assetgen.system.processes import running
from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Cost, Report, cost_of, in_turn

EDITED_CASES = 20
QUICK = ("generate android", "--help", "list", "coverage", "storage verify")


def edit(module: Path) -> None:
    """Write the module, with other numbers than ever before."""
    lines = ["import torch", "from assetgen.cases import Asset", f"asset = Asset({module.stem!r})"]
    for number in range(EDITED_CASES):
        row = f'{{"aten::sin": lambda x: (x + {number + time.monotonic() % 1}).sin()}}'
        lines.append(f'asset.table({row}, suffix="{number}", inputs=lambda: [torch.randn(4, 4)])')
    module.write_text("\n".join(lines))


def main(scratch: Path) -> int:
    os.environ["ASSETGEN_CACHE"] = str(scratch / "cache")
    stored = ("--workspace", scratch / "stored")
    operator_assets = [name for name in find_assets() if name.endswith("_ops")]
    report_text = subprocess.check_output([ASSETGEN, "generate", *stored, "--json"])
    built = {asset["name"]: asset for asset in json.loads(report_text)["assets"]}

    def on_module(name: str) -> tuple[str | Path, ...]:
        edit(scratch / f"{name}.py")
        return name, "--module", scratch / f"{name}.py", "--workspace", scratch / name

    with running(
        [ASSETGEN, "watch", *on_module("watched"), "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as watch:
        assert watch.stdout is not None
        next_round = watch.stdout.readline
        next_round()

        def save_and_wait() -> Cost:
            start = time.perf_counter()
            edit(scratch / "watched.py")
            if json.loads(next_round())["run"]["outcomes"] != {"passed": EDITED_CASES}:
                sys.exit("The watched cases did not pass.")
            return Cost(time.perf_counter() - start, 0)

        costs = in_turn(
            {
                "watch": save_and_wait,
                "generate --run": lambda: cost_of(ASSETGEN, "generate", *on_module("edited"), "--run"),
                "run": lambda: cost_of(ASSETGEN, "run", *operator_assets, *stored),
                **{name: partial(cost_of, ASSETGEN, *stored, *name.split()) for name in QUICK},
            }
        )

    report = Report(costs[IMPORT_TORCH])
    run_cases = sum(built[name]["cases"] for name in operator_assets)
    megabytes = sum(built[name]["bytes"] for name in operator_assets) / 1e6
    report.at_most(f"Size of all {len(operator_assets)} operator assets", megabytes, 5, "MB")
    report.time(f"watch, from saving {EDITED_CASES} cases to their verdict", costs["watch"], 0.3)
    report.time("generate --run of the same", costs["generate --run"], 1.5)
    report.time(f"run of {len(operator_assets)} operator assets, {run_cases} cases", costs["run"], 1.5)
    for name in QUICK:
        report.time(name, costs[name], 0.25)
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
