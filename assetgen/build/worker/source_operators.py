"""Finds the cases whose source, once it is compiled again, runs other operators than their bytecode.

A full library loads the source. Compiling it replaces aliases and chooses each overload anew.
"""

from dataclasses import replace
from typing import Any

import torch

from assetgen.asset.description import AssetDescription, CaseDescription
from assetgen.compatibility.worker.compiled_operators import operators_in
from assetgen.ptl.model import Model
from assetgen.ptl.source import source_model
from assetgen.ptl.writer import Writer

# The loader replaces these in each module that it has made: `rewriteQuantizedConvForBC` in torch's
# import.cpp. That takes longer than compiling, so here it is given the classes, and no modules.
_REPLACED_AT_LOAD = {f"quantized::conv{axes}d{activation}" for axes in (2, 3) for activation in ("", "_relu")}


def with_source_differences(description: AssetDescription, exported: Model) -> AssetDescription:
    """Raises if the source of the cases does not compile."""
    writer = Writer(exported)
    writer.keep_only_source_of({case.method for case in description.cases})
    compiled = _compile(writer.to_bytes())

    def described(case: CaseDescription) -> CaseDescription:
        method = compiled.find_function(f"{exported.root.cls}.{case.method}")
        present = set(operators_in(method.graph)) - _REPLACED_AT_LOAD
        return replace(case, not_in_source=tuple(target for target in case.targets if target not in present))

    return replace(description, cases=tuple(map(described, description.cases)))


def prepare_the_loader() -> None:
    """At its first use in a process, it compiles torch's upgraders of old operators."""
    _compile(source_model(""))


def _compile(data: bytes) -> Any:
    unit = torch._C.CompilationUnit()
    vars(torch._C)["import_ir_module_from_buffer"](unit, data, None, {}, False)
    return unit
