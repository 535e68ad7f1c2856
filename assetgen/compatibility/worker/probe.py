"""Reports what the torch of whichever Python starts it can do: `probe.py FOLDER_OF_MODELS`.

It needs nothing but torch, and keeps to Python 3.8, so that it can reach old releases.
"""

from __future__ import annotations

import json
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from torch.jit.mobile import _load_for_lite_interpreter

_C: Any = torch._C  # its stubs leave out most of what is used here
CLASS_PREFIX = "__torch__.torch.classes."


def works(file: Path) -> bool:
    try:
        module = _load_for_lite_interpreter(str(file))
        if file.name.startswith("runs-"):
            module.forward()
    except Exception:
        return False
    return True


def describe(schema: Any) -> str:
    """An operator in the notation of `assetgen.compatibility.schema`."""
    name = f"{schema.name}.{schema.overload_name}".rstrip(".")
    inputs, _, results = str(schema).rpartition(") -> ")
    outputs = re.findall(r"!\)\S* (\w+)", inputs.partition("*, ")[2])
    words = [name]
    for argument in schema.arguments:
        mark = "!" if argument.name in outputs else "=" if argument.has_default_value() else ""
        words.append(argument.name + mark)
    words += ["...", "->"] if inputs.endswith("...") else ["->"]
    words += ["..."] if "..." in results else [str(result.type).replace(" ", "") for result in schema.returns]
    kernels = _C._dispatch_dump(name)
    if not kernels:
        words.append("@builtin")
    elif re.search(r"^CompositeImplicitAutograd\[alias\]: (?!.*\.py)", kernels, re.MULTILINE):
        words.append("@composite")
    return " ".join(words)


def classes() -> list[str]:
    schemas: list[Any] = getattr(_C, "_jit_get_custom_class_schemas", list)()
    owners = {str(argument.type) for schema in schemas for argument in schema.arguments[:1]}
    return sorted(owner[len(CLASS_PREFIX) :] for owner in owners if owner.startswith(CLASS_PREFIX))


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    loaded = [file.stem for file in sorted(folder.glob("*.ptl")) if works(file)]
    operators = sorted(set(map(describe, _C._jit_get_all_schemas())))
    features = {
        "autograd": hasattr(torch, "autograd"),
        "blas": True,  # every wheel has one
        "lapack": _C.has_lapack,
        "xnnpack": any(line.startswith("prepacked::") for line in operators),
        "qnnpack": "qnnpack" in torch.backends.quantized.supported_engines,
        "fbgemm": "fbgemm" in torch.backends.quantized.supported_engines,
        "mkldnn": torch.backends.mkldnn.is_available(),
        "cuda": torch.cuda.is_available(),
        "vulkan": torch.is_vulkan_available(),
    }
    report = {
        "runtime": "torch-" + torch.__version__.partition("+")[0],
        "loaded": loaded,
        "features": [feature for feature, is_present in features.items() if is_present],
        "classes": classes(),
        "operators": operators,
    }
    (folder / "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
