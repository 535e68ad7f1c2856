"""What a finished model would need of another runtime, and which cases have a bearing on that.

Its source would be exported again, so what TorchScript and the mobile passes added is not in the way.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from assetgen.asset.description import CaseDescription
from assetgen.asset.file import AssetFile, count_calls
from assetgen.compatibility.dataflow import follow
from assetgen.compatibility.runtimes import newest_profile
from assetgen.ptl.bytecode import Method
from assetgen.ptl.contents import Stored, as_tensor, stored_values
from assetgen.ptl.full import FullModel
from assetgen.ptl.inert import walk
from assetgen.ptl.model import Model

_CONVOLUTION, _TRANSPOSED, _LINEAR = ("aten::conv2d",), ("aten::conv_transpose2d.input",), ("aten::linear",)
# For an operator that a pass put in, those that the source has in its place.
_IN_THE_SOURCE = {
    "prepacked::conv2d_clamp_run": _CONVOLUTION,
    "prepacked::conv2d_transpose_clamp_run": _TRANSPOSED,
    "prepacked::linear_clamp_run": _LINEAR,
    "vulkan_prepack::run_conv2d_context": _CONVOLUTION,
    "vulkan_prepack::conv2d_clamp_run": _CONVOLUTION,
    "vulkan_prepack::run_tconv2d_context": _TRANSPOSED,
    "vulkan_prepack::run_linear_context": _LINEAR,
    "metal_prepack::conv2d_run": _CONVOLUTION,
    "metal_prepack::linear_run": _LINEAR,
    "aten::_add_relu.Tensor": ("aten::add.Tensor", "aten::relu"),
    "aten::_add_relu_.Tensor": ("aten::add.Tensor", "aten::relu"),
}
_PACKING = ("prepacked::", "vulkan_prepack::", "metal_prepack::")
# Tensors of these kinds take other kernels, so a case with one says nothing of a model with none.
_KINDS = {"quantized": ("quantize", "qint", "quint"), "complex": ("complex", "fft_"), "sparse": ("sparse",)}
_MODES = {"train": "training", "training": "training", "memory_format": "memory format"}  # by argument


@dataclass(frozen=True)
class ModelNeeds:
    calls: dict[str, int]
    kinds: frozenset[str]  # of tensor, and the modes that its calls ask for

    @classmethod
    def of(cls, model: Model) -> "ModelNeeds":
        calls: Counter[str] = Counter()
        for operator, count in _calls_for_an_app(model).items():
            for own in _IN_THE_SOURCE.get(operator, () if operator.startswith(_PACKING) else (operator,)):
                calls[own] += count
        dtypes = {tensor.dtype for tensor in map(as_tensor, stored_values(model)) if tensor}
        return cls(
            dict(sorted(calls.items())), _kinds_among({*calls, *dtypes}) | _modes_in(model, model.methods)
        )

    def is_borne_on_by(self, asset: AssetFile, case: CaseDescription) -> bool:
        """A case with a further operator, kind of tensor or mode may fail for that alone."""
        targets = [target for target in case.targets if not is_part_of_the_language(target)]
        if not targets or any(target not in self.calls for target in targets):
            return False
        inputs = walk(asset.model.attributes.get(case.inputs_attribute))
        dtypes = {tensor.dtype for value in inputs if (tensor := as_tensor(Stored(value, "", "data")))}
        method = asset.method_of(case)
        return _kinds_among({*method.operators, *dtypes}) | _modes_in(asset.model, [method]) <= self.kinds


def is_part_of_the_language(operator: str) -> bool:
    """Such as `len` of a list. Export runs these in Python."""
    schema = newest_profile("desktop").schema(operator)
    if schema is None:
        return operator.startswith(("aten::", "prim::"))
    return schema.is_builtin and "Tensor" not in (schema.results or ())


def _calls_for_an_app(model: Model) -> dict[str, int]:
    """Without the methods that load the file or make its bundled inputs, or helpers, which are inlined."""
    if isinstance(model, FullModel) or AssetFile.of(model):
        return count_calls(model)
    methods = filter(None, map(model.method, dict.fromkeys(["forward", *model.exported_methods])))
    used = (
        method.operator_at(position) for method in methods for position in range(len(method.instructions))
    )
    return Counter(filter(None, used))


def _kinds_among(names: Collection[str]) -> frozenset[str]:
    return frozenset(
        kind for kind, marks in _KINDS.items() if any(mark in name for name in names for mark in marks)
    )


def _modes_in(model: Model, methods: Iterable[Method]) -> frozenset[str]:
    """Those that are switched on by a constant."""
    flows = (follow(method, newest_profile("desktop"), model.operator_version) for method in methods)
    given = (
        (mode, call.argument(name)) for flow in flows for call in flow.calls for name, mode in _MODES.items()
    )
    return frozenset(
        f"{mode} {value.detail}" for mode, value in given if value and value.kind == "LOADC" and value.detail
    )
