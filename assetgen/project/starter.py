"""The files with which a team's project starts."""

import shutil
from pathlib import Path

from assetgen.errors import InputError
from assetgen.project.settings import FILE_NAME, find_project
from assetgen.system.files import write_atomically

MODULE = Path("mobile_tests/my_ops.py")

_SETTINGS = """\
# Paths are relative to this file. A command's option overrides its key.
modules = ["mobile_tests/"]
builtin = false  # true adds assetgen's own catalogue of operators
runtimes = ["android-2.1.0", "ios-2.1.0"]
devices = ["host"]  # add "mobile" after `assetgen setup mobile`
large-files = "{large_files}"  # for stored files over 5 MB: "lfs", "git" or "ignore"
# production = "ops.yaml"  # `assetgen production scan` makes one from your models

# [[known-failures]]
# device = "adb:*"
# case = "my_ops::gelu"
# reason = "This driver approximates tanh"
"""
_MODULE = '''\
"""A first asset. `assetgen generate` builds it, and `assetgen run` checks it on each device."""

import torch
from torch import Tensor, nn

from assetgen.cases import Asset

asset = Asset("my_ops")


# A case names the operators that it checks. Eager PyTorch computes its expected output.
@asset.case("aten::gelu", inputs=lambda: [torch.randn(2, 8)])
def gelu(x: Tensor) -> Tensor:
    return nn.functional.gelu(x)


# With small inputs, a relu that stopped at 6 would pass too. `assetgen audit` finds such gaps.
@asset.case("aten::linear", "aten::relu", inputs=lambda: [20 * torch.randn(2, 8)])
def small_network() -> nn.Module:
    return nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 4))
'''


def start_project() -> list[Path]:
    """Write the settings into the current folder, and a module if it has none. Returns the files."""
    existing = find_project().file
    if existing and existing.parent == Path():
        raise InputError(f"{existing} has this folder's settings already; edit it.")
    files = {Path(FILE_NAME): _SETTINGS.format(large_files="lfs" if shutil.which("git-lfs") else "git")}
    if not any(MODULE.parent.rglob("*.py")):
        files = {MODULE: _MODULE} | files
    for file, text in files.items():
        write_atomically(file, text)
    return list(files)
