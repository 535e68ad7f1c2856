"""A convolution that Android's libraries for x86 get wrong: NNPACK's 1x1 kernel on a very small image."""

import re
from collections.abc import Iterator, Mapping
from math import prod

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import KnownFault
from assetgen.compatibility.tensor_facts import TensorFacts, listed_integers

_UNPACKED_CONVOLUTION = re.compile(r"aten::(conv[12]d|_?convolution)\b")
_ADAPTIVE_POOL = re.compile(r"aten::adaptive_(avg|max)_pool[12]d$")
_PIXELS_AT_A_TIME = 4


def check_small_images(context: CheckContext) -> Iterator[Finding]:
    for fault in map(KnownFault.parse, context.profile.faults("convolutions")):
        for method, flow in context.flows:
            known = context.subject.tensors_of(method, flow)
            calls = [call for call in flow.calls if _is_pointwise_on_few_pixels(call, known)]
            if calls:
                yield context.finding(
                    Code.KNOWN_FAULT,
                    f"A 1x1 convolution of an image with fewer than {_PIXELS_AT_A_TIME} pixels "
                    f"{'is inferred' if fault.is_inferred else 'has been seen'} to give wrong values on "
                    f"{context.profile.name} for x86_64, which emulators use. ARM is not affected.",
                    "Pack the layer for XNNPACK with `assetgen optimize`, or write it as a linear layer.",
                    method,
                    calls[0].position,
                    Severity.WARNING,
                )


def _is_pointwise_on_few_pixels(call: TracedValue, known: Mapping[TracedValue, TensorFacts]) -> bool:
    if not _UNPACKED_CONVOLUTION.match(call.operator) or len(call.inputs) < 2:
        return False
    image, weight = call.inputs[0], known[call.inputs[1]]
    kernel = weight.shape[2:]
    if weight.dtype != "float32" or not kernel or set(kernel) != {1}:
        return False
    sizes = _pooled_to(image) or known[image].shape[-len(kernel) :]
    numbers = [size for size in sizes if isinstance(size, int)]
    return len(numbers) == len(kernel) and 0 < prod(numbers) < _PIXELS_AT_A_TIME


def _pooled_to(image: TracedValue) -> list[int | None]:
    """The size that an adaptive pooling layer gave it, as before a squeeze-and-excitation block."""
    size = image.argument("output_size") if _ADAPTIVE_POOL.match(image.operator) else None
    if size and size.operator == "aten::list_with_default":
        size = size.inputs[0]
    return (listed_integers(size) if size else None) or []
