"""Writes the profile layer of a lite build from a table of its operators: `derive_lite_profile.py TSV JSON`.

Each row has an operator, and `interpreter`, the dispatch keys that have a kernel, or `-`. The table has no
schemas, so those of desktop torch 2.1.0 serve. For a build at hand, use `assetgen runtime derive mobile`.
"""

import sys
from pathlib import Path

from assetgen.compatibility.profile import Layer
from assetgen.compatibility.runtimes import find_built_in

BASE = "torch-2.1.0"
ORIGIN = (
    "Less the operators and kernels that a lite build of PyTorch's 2.1 branch point lacked on Linux x86_64. "
    "That build had no XNNPACK, whose operators phones have."
)


def derive(table: str) -> Layer:
    keys = dict(row.split("\t") for row in table.splitlines())
    desktop = find_built_in(BASE).operators
    absent = [name for name in desktop if name not in keys and not name.startswith("prepacked::")]
    kernelless = [
        f"{name} {desktop[name].partition(' @')[0]} @kernelless"
        for name in desktop
        if keys.get(name) in ("-", "BackendSelect")  # the second only chooses among kernels
    ]
    return Layer(ORIGIN, (BASE,), removes={"operators": absent}, adds={"operators": kernelless})


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(derive(Path(sys.argv[1]).read_text()).to_json())
