"""Takes a case from its source to a `torch.export` program, and its outputs back for comparing."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten

from assetgen.asset.expected import Outputs
from assetgen.build.messages import BuildRequest
from assetgen.build.worker.builder import import_asset
from assetgen.build.worker.compiler import CompiledCase, compile_case, eager_twin, prepare
from assetgen.build.worker.reference import Numbers, take_apart
from assetgen.build.worker.steps import Refusal, Steps
from assetgen.cases import Asset, Case
from assetgen.porting.messages import PortRequest
from assetgen.porting.relevance import is_part_of_the_language
from assetgen.project.catalogue import DeclaredAsset

_SYMBOLS = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}


class NotApplicableError(Exception):
    """The case has no meaning outside TorchScript."""


class _Flattened:
    """The case as a function from tensors to tensors. Its other arguments become constants.

    A call notes the `layout` of the result, and its `leaves` with a slot in place of each output.
    """

    def __init__(self, function: Any, inputs: tuple[Any, ...], changed: Sequence[int]) -> None:
        self._function, self._inputs, self._changed = function, inputs, changed
        self.layout: Any = None
        self.leaves: list[Any] = []

    def __call__(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        given = iter(tensors)
        arguments = tree_map_only(Tensor, lambda _: next(given), self._inputs)
        # What a case changes in place is returned, since these runtimes do not hand an input back.
        arguments = [
            _cloned(value) if index in self._changed else value for index, value in enumerate(arguments)
        ]
        result = self._function(*arguments)
        leaves, self.layout = tree_flatten((result, [arguments[index] for index in self._changed]))
        self.leaves = [_Slot(not isinstance(leaf, Tensor)) if _is_computed(leaf) else leaf for leaf in leaves]
        return tuple(
            leaf if isinstance(leaf, Tensor) else torch.scalar_tensor(leaf, dtype=_SYMBOLS[type(leaf)])
            for leaf in leaves
            if _is_computed(leaf)
        )


class _Exportable(nn.Module):
    def __init__(self, flattened: _Flattened, subject: Any) -> None:
        super().__init__()
        self.flattened = flattened
        self.subject = subject if isinstance(subject, nn.Module) else None  # so that export finds its weights

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return self.flattened(*tensors)


@dataclass(frozen=True)
class _Slot:
    """Stands for an output of the program."""

    is_number: bool


@dataclass(frozen=True)
class ExportedCase:
    program: Any
    inputs: tuple[Tensor, ...]
    compiled: CompiledCase
    flattened: _Flattened

    def outputs_of(self, tensors: Sequence[Tensor]) -> Outputs:
        result, changed = tree_unflatten(self._fill_slots(tensors), self.flattened.layout)
        script = self.compiled.script
        input_types = list(script.parameters.values())
        pieces = list(take_apart(script.result_type, result))
        for index, value in zip(self.compiled.reference.changed_inputs, changed, strict=True):
            pieces += take_apart(input_types[index], value)
        facts = [piece for piece in pieces if isinstance(piece, str)]
        return Outputs(facts, [piece.values for piece in pieces if isinstance(piece, Numbers)])

    def _fill_slots(self, tensors: Sequence[Tensor]) -> list[Any]:
        """The leaves of the case's result, with what the runtime returned in place of the slots."""
        leaves = list(self.flattened.leaves)
        slots = [index for index, leaf in enumerate(leaves) if isinstance(leaf, _Slot)]
        if len(tensors) != len(slots):
            raise Refusal(f"expected {len(slots)} outputs, got {len(tensors)}")
        nodes = self.program.graph.output_node().args[0][-len(slots) :]
        for index, tensor, node in zip(slots, tensors, nodes, strict=True):
            # IREE's integers have no sign, so it returns the bytes of a uint8 tensor as int8.
            if (tensor.dtype, _dtype_of(node)) == (torch.int8, torch.uint8):
                tensor = tensor.view(torch.uint8)
            leaves[index] = tensor.item() if leaves[index].is_number else tensor
        return leaves


def export_case(request: PortRequest) -> ExportedCase:
    asset = _import(request.entry)
    torch.backends.quantized.engine = asset.engine
    if request.case not in asset.cases:
        raise Refusal("The source no longer has this case; generate the asset again.")
    case = asset.cases[request.case]
    _require_a_meaning(asset, case)
    steps = Steps(case.file)
    compiled = compile_case(asset, case, None, steps)
    if compiled is None:
        raise Refusal(steps.failures[0].message)
    if mismatch := request.expected.compare_stored(compiled.reference.expected):
        raise Refusal(
            f"The source, with its seeded weights, is not what the file was built from: {mismatch}."
        )

    subject, inputs = prepare(asset, case, None)
    tensors = tuple(_laid_out(leaf) for leaf in tree_flatten(inputs)[0] if isinstance(leaf, Tensor))
    function = eager_twin(case, subject)
    if case.form == "vulkan":  # it works on the GPU's copies, and so leaves its inputs as they were
        function = functools.partial(_on_copies, function)
    flat = _Flattened(function, inputs, compiled.reference.changed_inputs)
    with torch.no_grad():
        program = torch.export.export(_Exportable(flat, subject), copy.deepcopy(tensors), strict=False)
    computes = any(node.op == "call_function" for node in program.graph.nodes)
    if not (computes and any(isinstance(leaf, _Slot) for leaf in flat.leaves)):
        raise NotApplicableError("Export works its result out, and leaves the runtime nothing to compute.")
    return ExportedCase(program, tensors, compiled, flat)


@functools.cache
def _import(entry: DeclaredAsset) -> Asset:
    return import_asset(BuildRequest(entry))


def _require_a_meaning(asset: Asset, case: Case) -> None:
    if case.raises:
        raise NotApplicableError("It is meant to raise an error, which export meets first.")
    if "autograd" in asset.needs:
        raise NotApplicableError("It needs autograd, and the runtime is for inference.")
    if case.targets and all(map(is_part_of_the_language, case.targets)):
        raise NotApplicableError(f"{case.targets[0]} belongs to the TorchScript language.")


def _dtype_of(node: Any) -> Any:
    return getattr(node.meta.get("val"), "dtype", None)


def _is_computed(value: Any) -> bool:
    return isinstance(value, (Tensor, *_SYMBOLS))


def _cloned(value: Any) -> Any:
    return tree_map_only(Tensor, lambda tensor: tensor.clone(), value)


def _on_copies(function: Any, *arguments: Any) -> Any:
    return function(*_cloned(arguments))


def _laid_out(tensor: Tensor) -> Tensor:
    """Both runtimes read an input's memory as if it were contiguous."""
    if tensor.layout != torch.strided:
        return tensor
    return tensor.detach().clone(memory_format=torch.contiguous_format)
