"""Times `inspect` and `check` on a 50 MB model against `import torch`.

It exits with 1 if either imports torch, or takes more than a tenth of the time.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
LIMIT = 0.1
ASSETGEN = str(Path(sys.executable).parent / "assetgen")
# ResNet-18 with a wider last layer, exported the way that an app team would.
EXPORT = """
import sys, torch, torchvision
from torch.utils.mobile_optimizer import optimize_for_mobile
model = torch.jit.script(torchvision.models.resnet18(num_classes=2600).eval())
optimize_for_mobile(model)._save_for_lite_interpreter(sys.argv[1])
"""


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def imports_torch(command: list[str]) -> bool:
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stderr
    return any(line.rpartition("|")[2].strip() == "torch" for line in log.splitlines())


def main() -> int:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled, as torch is
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.ptl"
        subprocess.run([sys.executable, "-W", "ignore", "-c", EXPORT, model], check=True)
        commands = {
            "import torch": [sys.executable, "-c", "import torch"],
            "inspect": [ASSETGEN, "inspect", str(model)],
            "check": [ASSETGEN, "check", str(model)],
        }
        with_torch = {name: imports_torch(command) for name, command in commands.items()}  # also warms up
        # Taking turns spreads any other load evenly.
        rounds = [[seconds(command) for command in commands.values()] for _ in range(ROUNDS)]
        print(f"{model.stat().st_size / 1e6:.1f} MB, median of {ROUNDS} runs, load {os.getloadavg()[0]:.1f}")

    medians = dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    shares = {name: median / medians["import torch"] for name, median in medians.items()}
    for name, median in medians.items():
        print(f"{name:13}{median * 1000:7.0f} ms{shares[name]:8.1%}  imports torch: {with_torch[name]}")
    return int(any(with_torch[name] or shares[name] > LIMIT for name in ("inspect", "check")))


if __name__ == "__main__":
    sys.exit(main())
