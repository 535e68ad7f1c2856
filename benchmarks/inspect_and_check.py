"""Times `inspect` and `check` on a 50 MB model. It exits with 1 on a miss, or if either imports torch."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Report, cost_of, in_turn

# ResNet-18 with a wider last layer, exported the way that an app team would.
EXPORT = """
import sys, torch, torchvision
from torch.utils.mobile_optimizer import optimize_for_mobile
model = torch.jit.script(torchvision.models.resnet18(num_classes=2600).eval())
optimize_for_mobile(model)._save_for_lite_interpreter(sys.argv[1])
"""


def imports_torch(*command: str | Path) -> bool:
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stderr
    return any(line.rpartition("|")[2].strip() == "torch" for line in log.splitlines())


def main(model: Path) -> int:
    subprocess.run([sys.executable, "-W", "ignore", "-c", EXPORT, model], check=True)
    names = ("inspect", "check")
    if importers := [name for name in names if imports_torch(ASSETGEN, name, model)]:
        sys.exit(f"torch was imported by {' and '.join(importers)}")
    costs = in_turn({name: partial(cost_of, ASSETGEN, name, model) for name in names})

    report = Report(costs[IMPORT_TORCH])
    for name, target in (("inspect", 0.25), ("check", 0.1)):
        report.time(f"{name} of a {model.stat().st_size / 1e6:.0f} MB model", costs[name], target)
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder) / "model.ptl"))
