"""Times a cold build in turn with PyTorch's own generator, on the assets that both have.

It exits with 1 on a miss. That generator is in the source that `assetgen setup mobile` downloads.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from assetgen.devices.mobile.source import prepare_source
from assetgen.project.catalogue import find_assets
from benchmarks.timing import ASSETGEN, Cost, Report, cost_of, in_turn

# PyTorch's generator has no module of these names.
NOT_UPSTREAMS = (
    *("autograd_ops", "conjugation_ops", "fbgemm_ops", "lapack_ops", "lookalike_ops"),
    *("quantized_unpacking_ops", "sparse_tensor_ops", "used_dtype_ops", "vulkan_ops", "xnnpack_ops"),
)
GENERATOR = "test/mobile/model_test"
# MobileNetV2 is left out of both builds, since this generator would download its weights.
RUN_GENERATOR = f"""
import os, sys
os.chdir(sys.argv[1])
sys.path.insert(0, {GENERATOR!r})
import gen_test_model as generator
del generator.all_modules["mobilenet_v2"]
os.makedirs(generator.test_path_android, exist_ok=True)
generator.main(["android"])
"""


def main(scratch: Path) -> int:
    shutil.copytree(prepare_source() / GENERATOR, scratch / "upstream" / GENERATOR)
    names = [name for name in find_assets() if name.endswith("_ops") and name not in NOT_UPSTREAMS]

    def build() -> Cost:
        shutil.rmtree(scratch / "ours", ignore_errors=True)
        return cost_of(
            ASSETGEN, "generate", *names, "android_api_module", "--no-cache", "--workspace", scratch / "ours"
        )

    costs = in_turn(
        {
            "ours": build,
            "upstream": lambda: cost_of(sys.executable, "-c", RUN_GENERATOR, scratch / "upstream"),
        }
    )

    report, ours, theirs = Report(), costs["ours"], costs["upstream"]
    work = f"Cold build ({ours.seconds:.1f} s), against upstream's ({theirs.seconds:.1f} s)"
    report.at_most(work, ours.seconds / theirs.seconds, 1.15, "times")
    report.at_most("  its largest process", ours.peak_bytes / 1e9, 1.2, "GB")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
