"""Times `extract` of MobileNetV2, and measures what it stores. It exits with 1 on a miss."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import ASSETGEN, IMPORT_TORCH, Cost, Report, cost_of, in_turn

EXPORT = """
import sys, numpy, torch
from torch.utils.mobile_optimizer import optimize_for_mobile
from assetgen.ops_modules.vision.weights import classifier, image
model = torch.jit.script(classifier("mobilenet_v2", None).eval())
optimize_for_mobile(model)._save_for_lite_interpreter(f"{sys.argv[1]}/net.ptl")
numpy.save(f"{sys.argv[1]}/image.npy", image().numpy())
"""


def main(folder: Path) -> int:
    subprocess.run([sys.executable, "-W", "ignore", "-c", EXPORT, folder], check=True)
    options: list[object] = ["--name", "calls", "--input", folder / "image.npy", "--workspace", folder]

    def extract() -> Cost:
        shutil.rmtree(folder / "assets", ignore_errors=True)
        return cost_of(ASSETGEN, "extract", folder / "net.ptl", *options)

    costs = in_turn({"extract": extract})

    report = Report(costs[IMPORT_TORCH])
    report.time("extract of MobileNetV2", costs["extract"], 5)
    size = (folder / "assets/android/calls.ptl").stat().st_size
    report.at_most("its file, which is the same for both platforms", size / 1e6, 5, "MB")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
