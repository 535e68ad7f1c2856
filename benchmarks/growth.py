"""Measures memory with a 500 MB model, and `coverage` with 2,000 run records. It exits with 1 on a miss."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from assetgen.project.workspace import Workspace
from benchmarks.timing import ASSETGEN, IMPORT_TORCH, ROUNDS, Report, cost_of, in_turn

RECORDS = 2000
EXPORT = """
import sys, numpy, torch
torch.jit.script(torch.nn.Linear(11180, 11180).eval())._save_for_lite_interpreter(sys.argv[1])
numpy.save(sys.argv[2], numpy.ones((1, 11180), "float32"))
"""
PLAIN_TORCH = """
import sys, torch
from torch.jit.mobile import _load_for_lite_interpreter
_load_for_lite_interpreter(sys.argv[1])(torch.ones(1, 11180))
"""
# The peaks of the command and of its runner are added, since both are alive at once.
RUN = """
import resource, sys, assetgen
assert assetgen.run(sys.argv[1], inputs=sys.argv[2], workspace=sys.argv[3])
peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(sum(peaks) * (1 if sys.platform == "darwin" else 1024))
"""


def large_model(scratch: Path, report: Report) -> None:
    model, values = scratch / "large.ptl", scratch / "input.npy"
    cost_of(sys.executable, "-c", EXPORT, model, values)

    def megabytes(*command: object) -> float:
        return statistics.median(cost_of(*command).peak_bytes for _ in range(ROUNDS)) / 1e6

    for name in ("inspect", "check"):
        report.at_most(
            f"{name} of a {model.stat().st_size / 1e6:.0f} MB model",
            megabytes(ASSETGEN, name, model),
            100,
            "MB",
        )
    own = megabytes(sys.executable, "-c", PLAIN_TORCH, model)
    command = [sys.executable, "-c", RUN, str(model), str(values), str(scratch)]
    ours = statistics.median(int(subprocess.check_output(command)) for _ in range(ROUNDS)) / 1e6
    report.at_most(f"run of it, beyond plain torch's {own:.0f} MB", ours - own, 100, "MB")
    model.unlink()


def many_records(workspace: Workspace) -> Report:
    """They are named as an earlier release's are, so that no run removes them."""
    options = ("--workspace", workspace.root)
    cost_of(ASSETGEN, "generate", "android", "--run", *options)
    [record] = workspace.runs.iterdir()
    for number in range(RECORDS):
        os.link(record, workspace.runs / f"old-{number}.json")
    size = RECORDS * record.stat().st_size / 1e9
    first, second = (cost_of(ASSETGEN, "coverage", *options).seconds for _ in range(2))
    print(
        f"coverage with {RECORDS:,} old records ({size:.1f} GB) takes {first:.1f} s, and then {second:.1f} s."
    )

    cost_of(ASSETGEN, "storage", "prune", "--runs", *options)
    costs = in_turn({"coverage": partial(cost_of, ASSETGEN, "coverage", *options)})
    report = Report(costs[IMPORT_TORCH])
    report.time(
        f"coverage with the {len(list(workspace.runs.iterdir()))} that are kept", costs["coverage"], 0.25
    )
    return report


def main(scratch: Path) -> int:
    os.environ["ASSETGEN_CACHE"] = str(scratch / "cache")
    report = many_records(Workspace(scratch / "workspace"))
    large_model(scratch, report)
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
