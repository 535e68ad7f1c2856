"""Times the file of `optimize --for xnnpack` against `optimize_for_mobile`'s. It exits with 1 on a miss."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import ASSETGEN, Report

MODELS = ("resnet18", "mobilenet_v2", "mobilenet_v3_small")
NOISE = 1.03  # what is allowed for the noise of timing

# The models are scripted, since torch's own result for a traced one is wrong.
EXPORT = """
import sys, numpy, torch, torchvision
from torch.utils.mobile_optimizer import optimize_for_mobile
folder, name = sys.argv[1:]
model = torch.jit.script(torchvision.models.get_model(name).eval())
for norm in (layer for layer in model.modules() if hasattr(layer, "running_var")):
    norm.bias.data.normal_(0, 0.3)
model.save(f"{folder}/model.pt")
optimize_for_mobile(model)._save_for_lite_interpreter(f"{folder}/theirs.ptl")
numpy.save(f"{folder}/x.npy", torch.rand(1, 3, 224, 224).numpy())
"""
# Calls are set against those beside them, by the processor's time. Each model goes first as often as last.
TIME = """
import statistics, sys, time, numpy, torch
from torch.jit.mobile import _load_for_lite_interpreter as load
torch.set_num_threads(1)
ours, theirs = (load(f"{sys.argv[1]}/{name}.ptl") for name in ("ours", "theirs"))
x = torch.from_numpy(numpy.load(f"{sys.argv[1]}/x.npy"))
def seconds(model):
    start = time.process_time()
    model(x)
    return time.process_time() - start
with torch.inference_mode():
    rounds = ([seconds(model) for model in (ours, theirs, theirs, ours)] for _ in range(45))
    print(statistics.median([(a + d) / (b + c) for a, b, c, d in rounds][5:]))
"""


def main(folder: Path) -> int:
    def run(*command: object) -> str:
        return subprocess.run(
            list(map(str, command)), check=True, capture_output=True, text=True, cwd=folder
        ).stdout

    report = Report()
    for name in MODELS:
        run(sys.executable, "-c", EXPORT, folder, name)
        run(ASSETGEN, "optimize", "model.pt", "--for", "xnnpack", "--input", "x.npy", "--output", "ours.ptl")
        ratio = float(run(sys.executable, "-c", TIME, folder))
        report.at_most(f"a call of {name}, against optimize_for_mobile's", ratio, NOISE, "times")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
