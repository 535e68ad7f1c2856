"""Measures `layers` against `run` and `bench`. It exits with 1 on a miss."""

import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.timing import ASSETGEN, ROUNDS, Report, cost_of, in_turn

# MobileNetV2, and a model whose 128 layers return 16 MB each.
EXPORT = """
import sys, numpy, torch, torchvision
wide = torch.nn.Sequential(*(torch.nn.Hardsigmoid() for _ in range(128)), torch.nn.AvgPool2d(500))
for name, model, shape in (
    ("mobilenet", torchvision.models.mobilenet_v2(), (1, 3, 224, 224)),
    ("wide", wide, (1, 2000, 2000)),
):
    torch.jit.script(model.eval())._save_for_lite_interpreter(f"{sys.argv[1]}/{name}.ptl")
    numpy.save(f"{sys.argv[1]}/{name}.npy", torch.rand(shape).numpy())
"""


def main(folder: Path) -> int:
    def command(job: str, model: str, *options: str) -> list[Any]:
        file = folder / model
        return [ASSETGEN, job, f"{file}.ptl", "--input", f"{file}.npy", "--workspace", folder, *options]

    def printed(*arguments: str) -> Any:
        return json.loads(
            subprocess.run(command(*arguments, "--json"), check=True, capture_output=True).stdout
        )

    subprocess.run([sys.executable, "-W", "ignore", "-c", EXPORT, folder], check=True)
    pairs = [(job, model) for model in ("mobilenet", "wide") for job in ("run", "layers")]
    costs = in_turn({" ".join(pair): partial(cost_of, *command(*pair)) for pair in pairs})
    ratios = [
        printed("layers", "mobilenet", "--time")["times"]["layers_milliseconds"]
        / (1000 * printed("bench", "mobilenet")["measurements"][0]["p50_seconds"])
        for _ in range(ROUNDS)
    ]

    report = Report()
    slowdown = costs["layers mobilenet"].seconds / costs["run mobilenet"].seconds
    report.at_most("layers of MobileNetV2, against run", slowdown, 2, "times")
    extra = costs["layers wide"].peak_bytes - costs["run wide"].peak_bytes
    report.at_most("memory beyond run's, with 2 GB of intermediate results", extra / 1e6, 500, "MB")
    report.at_most("the layers' times, off bench's median", 100 * abs(statistics.median(ratios) - 1), 15, "%")
    return int(report.misses > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
