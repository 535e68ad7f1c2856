"""Listens to a tapped model, and notes each layer: where its arguments came from, and what it returned.

Values go to disk as they are made, so that a trace needs little more memory than the run itself.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from assetgen.tracing.records import TensorSummary
from assetgen.tracing.worker.plain import Conversion, conversions_for
from assetgen.tracing.worker.taps import Site
from assetgen.tracing.worker.twin import STAND_IN_DEVICE, TWIN_NAMESPACE, is_context

MOST_LAYERS = 100_000
_TAG = "_assetgen_origin"
_UNINITIALISED = re.compile(r"aten::(_?(new_)?empty|resize)")


@dataclass(eq=False)
class KeptTensor:
    """A tensor as it was at one moment."""

    file: Path | None
    is_on_vulkan: bool
    version: int  # torch counts the changes to each tensor, those through its views included
    size: int
    dtype: str
    conversions: Sequence[Conversion] = ()

    def load(self) -> Tensor:
        assert self.file is not None
        tensor: Tensor = torch.load(self.file, weights_only=False)
        return tensor


class TracedOperand(NamedTuple):
    """A tensor that a layer takes."""

    layer: int | None  # the one that returned it; None for a weight or an input
    first: KeptTensor  # as it was returned, or first seen
    now: KeptTensor  # the same, unless something has changed it in place since


@dataclass(eq=False)
class RecordedCall:
    site: Site
    arguments: list[Any]  # with an `TracedOperand` for each tensor
    is_on_vulkan: bool
    is_repeatable: bool = True
    results: list[KeptTensor] = field(default_factory=list)
    summaries: list[TensorSummary] = field(default_factory=list)
    tensor_counts: list[int] = field(default_factory=list)  # in each of the operator's returns

    @property
    def operands(self) -> list[TracedOperand]:
        return list(operands_in(self.arguments))


class _Tag(NamedTuple):
    recorder: "Recorder"
    layer: int | None
    kept: KeptTensor


def is_uninitialised(site: Site) -> bool:
    return bool(_UNINITIALISED.match(site.operator.name))


def operands_in(value: Any) -> Iterator[TracedOperand]:
    if isinstance(value, TracedOperand):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from operands_in(item)


class Recorder:
    def __init__(
        self, sites: Sequence[Site], folder: Path | None, guides: Mapping[int, Callable[[], Tensor]]
    ) -> None:
        """Values are kept only with a `folder`. `guides` give what to go on from after some of the layers."""
        self.calls: list[RecordedCall] = []
        self._sites, self._folder, self._guides = sites, folder, guides
        self._count = 0
        self._inputs: set[int] = set()  # the identities of the present layer's tensors
        self._random_state = torch.get_rng_state()

    def layer_of(self, tensor: Tensor) -> int | None:
        tag = getattr(tensor, _TAG, None)
        return tag.layer if tag and tag.recorder is self else None

    def begin(self, site: int, arguments: tuple[Any, ...]) -> None:
        if len(self.calls) >= MOST_LAYERS:
            raise RuntimeError(f"It runs more than {MOST_LAYERS:,} layers; give it a shorter input.")
        self._inputs = set()
        noted = [self._note(argument) for argument in arguments]
        self.calls.append(RecordedCall(self._sites[site], noted, _ends_on_vulkan(self._sites[site], noted)))
        self._random_state = torch.get_rng_state()

    def result(self, value: Any) -> Any:
        index, call = len(self.calls) - 1, self.calls[-1]
        is_random = not torch.get_rng_state().equal(self._random_state)
        call.is_repeatable = not (is_random or is_uninitialised(call.site))
        tensors = [
            item for item in (value if isinstance(value, list) else [value]) if isinstance(item, Tensor)
        ]
        call.tensor_counts.append(len(tensors))
        if isinstance(value, Tensor) and id(value) in self._inputs and not call.site.writes:
            tensors = [value := value.detach()]  # or later uses of the input would seem to take this result
        for tensor in tensors:
            call.results.append(self._keep(tensor, call.is_on_vulkan))
            call.summaries.append(_summarize(tensor))
            setattr(tensor, _TAG, _Tag(self, index, call.results[-1]))
        if index in self._guides and len(call.results) == 1 and isinstance(value, Tensor):
            return self._guide(value, self._guides[index](), call)
        return value

    def _guide(self, own: Tensor, wanted: Tensor, call: RecordedCall) -> Tensor:
        wanted = wanted.dequantize() if wanted.is_quantized else wanted
        if own.is_quantized and own.qscheme() == torch.per_tensor_affine:
            wanted = torch.quantize_per_tensor(wanted.float(), own.q_scale(), own.q_zero_point(), own.dtype)
        elif own.is_quantized or own.layout != torch.strided:
            return own
        if wanted.shape != own.shape or (wanted.dtype == own.dtype and wanted.equal(own)):
            return own
        guided = own.copy_(wanted) if call.site.writes else wanted.to(own.dtype)
        setattr(guided, _TAG, _Tag(self, len(self.calls) - 1, self._keep(guided, call.is_on_vulkan)))
        return guided

    def _note(self, argument: Any) -> Any:
        if isinstance(argument, list):
            return [self._note(item) for item in argument]
        if not isinstance(argument, Tensor):
            return argument
        self._inputs.add(id(argument))
        tag = getattr(argument, _TAG, None)
        if tag is None or tag.recorder is not self:
            tag = _Tag(self, None, self._keep(argument, is_on_vulkan=False))
            setattr(argument, _TAG, tag)
        is_unchanged = tag.kept.version == argument._version
        now = tag.kept if is_unchanged else self._keep(argument, tag.kept.is_on_vulkan)
        return TracedOperand(tag.layer, tag.kept, now)

    def _keep(self, tensor: Tensor, is_on_vulkan: bool) -> KeptTensor:
        size, dtype = tensor.numel() * tensor.element_size(), str(tensor.dtype).removeprefix("torch.")
        if self._folder is None:
            return KeptTensor(None, is_on_vulkan, tensor._version, size, dtype)
        self._count += 1
        file = self._folder / str(self._count)
        is_a_part = tensor.layout == torch.strided and tensor.untyped_storage().nbytes() > size
        torch.save(tensor.clone() if is_a_part else tensor.detach(), file)  # or all that it views is saved
        return KeptTensor(file, is_on_vulkan, tensor._version, size, dtype, conversions_for(tensor))


def _ends_on_vulkan(site: Site, arguments: list[Any]) -> bool:
    devices = [str(argument) for argument in arguments if isinstance(argument, torch.device)]
    if devices or site.operator.name == "aten::cpu":
        return STAND_IN_DEVICE in devices
    is_packed = site.operator.name.startswith(TWIN_NAMESPACE) or any(map(is_context, arguments))
    return is_packed or any(operand.now.is_on_vulkan for operand in operands_in(arguments))


def _summarize(tensor: Tensor) -> TensorSummary:
    nans = infinities = 0
    can_be_counted = tensor.layout == torch.strided and (tensor.is_floating_point() or tensor.is_complex())
    # A sum needs no memory, and is finite for nearly every tensor that has only finite values.
    if can_be_counted and tensor.element_size() > 1 and not tensor.sum().isfinite():
        nans, infinities = int(tensor.isnan().count_nonzero()), int(tensor.isinf().count_nonzero())
    step = 0.0
    if tensor.is_quantized:
        is_per_tensor = tensor.qscheme() == torch.per_tensor_affine
        step = tensor.q_scale() if is_per_tensor else float(tensor.q_per_channel_scales().max())
    dtype, size = str(tensor.dtype).removeprefix("torch."), tensor.numel() * tensor.element_size()
    return TensorSummary(dtype, tuple(tensor.shape), size, nans, infinities, step)
