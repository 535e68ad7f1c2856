"""The passes, in their order. `optimize` and the forms "xnnpack" and "vulkan" of a case both use them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.compatibility.worker.graph_edits import graphs_of, nodes_in, operator_of
from assetgen.optimizing.records import (
    CPU,
    FOLDING,
    FUSING,
    PACKING,
    XNNPACK,
    PassChoices,
    PassResults,
    Placement,
)
from assetgen.optimizing.worker.calls import LAYERS, computes_a_tensor, module_of
from assetgen.optimizing.worker.vulkan import move_to_vulkan, pack_everything

_C: Any = torch._C
Examples = Mapping[str, Sequence[Sequence[Any]]]  # for each method, the arguments of some calls


def optimize_module(module: Any, choices: PassChoices, examples: Examples) -> tuple[Any, PassResults]:
    """A frozen copy that has every public method of the module."""
    frozen = _frozen(module)
    norms, layers = _count(frozen, ["aten::batch_norm"]), _count(frozen, (*LAYERS, "prepacked::"))
    _prepare(frozen, folds=FOLDING not in choices.without)
    folded = norms - _count(frozen, ["aten::batch_norm"])
    if choices.backend == XNNPACK:
        result, transfers = _for_xnnpack(frozen, choices), 0
        placements = tuple(_xnnpack_placements(result))
    else:
        placements, transfers = move_to_vulkan(frozen, examples, choices.kept_on_cpu)
        result = _wrapped(frozen._c)
    packed = _count(result, ["prepacked::", "vulkan_prepack::"])
    return result, PassResults(norms, folded, layers, packed, transfers, placements)


def pack_for_vulkan(module: Any) -> Any:
    """For a test of Vulkan's kernels, which moves its own tensors and leaves nothing to the CPU."""
    frozen = _frozen(module)
    _prepare(frozen, folds=True)
    pack_everything(frozen)
    return _wrapped(frozen._c)


def _frozen(module: Any) -> Any:
    """torch's folding loses the bias of a traced convolution that had none, unless the model is frozen.

    `torch.jit.freeze` would also join linear layers, and so copy tied weights.
    """
    methods = [name for name in module._c._method_names() if name != "forward" and not _is_private(name)]
    return _wrapped(_C._freeze_module(module.eval()._c, methods))


def _is_private(method: str) -> bool:
    """Scripting compiles a helper such as `_forward_impl` too, and freezing inlines it."""
    return method.startswith("_") and not method.endswith("__")


def _wrapped(module: Any) -> Any:
    return torch.jit._recursive.wrap_cpp_module(module)


def _prepare(module: Any, *, folds: bool) -> None:
    _C._jit_pass_remove_dropout(module._c)
    for graph in graphs_of(module).values():
        size = None
        while folds and size != (size := len(list(nodes_in(graph)))):
            _C._jit_pass_fold_frozen_conv_bn(graph)
            _C._jit_pass_fold_frozen_conv_add_or_sub(graph)  # these two are a frozen batch norm
            _C._jit_pass_fold_frozen_conv_mul_or_div(graph)
            _C._jit_pass_fold_frozen_linear_bn(graph)
    _share_equal_weights(module)


def _share_equal_weights(module: Any) -> None:
    """Folding makes a copy for each call of a layer. Freezing leaves only constants that nothing changes."""
    known: dict[object, torch.Tensor] = {}
    for graph in graphs_of(module).values():
        for node in graph.findAllNodes("prim::Constant", True):
            if node.hasAttribute("value") and node.kindOf("value") == "t":
                tensor = node.t("value")
                if tensor.dtype == torch.float32 and tensor.layout == torch.strided:
                    digest = hashlib.sha256(tensor.detach().contiguous().numpy()).digest()
                    node.t_("value", known.setdefault((tensor.shape, tensor.stride(), digest), tensor))


def _for_xnnpack(module: Any, choices: PassChoices) -> Any:
    kinds = _C._MobileOptimizerType
    optional = {PACKING: kinds.INSERT_FOLD_PREPACK_OPS, FUSING: kinds.FUSE_ADD_RELU}
    blocked = {kinds.CONV_BN_FUSION, *(kind for name, kind in optional.items() if name in choices.without)}
    return optimize_for_mobile(module, blocked, [name for name in graphs_of(module) if name != "forward"])


def _xnnpack_placements(module: Any) -> Iterable[Placement]:
    calls = [
        (method, node)
        for method, graph in graphs_of(module).items()
        for node in filter(computes_a_tensor, nodes_in(graph))
    ]
    for number, (method, node) in enumerate(calls):
        backend = XNNPACK if node.kind().startswith("prepacked::") else CPU
        yield Placement(number, method, operator_of(node), module_of(node), backend)


def _count(module: Any, kinds: Sequence[str]) -> int:
    """A kind may be a namespace."""
    nodes = (
        node for graph in graphs_of(module).values() for node in filter(computes_a_tensor, nodes_in(graph))
    )
    return sum(node.kind() in kinds or f"{node.kind().partition('::')[0]}::" in kinds for node in nodes)
