"""Warnings about models that run, though hardly as their authors meant."""

from collections.abc import Iterator

from assetgen.compatibility.branches import can_avoid
from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.rules.values import EVAL_FIRST
from assetgen.ptl.contents import as_tensor


def check_dropout(context: CheckContext) -> Iterator[Finding]:
    if context.subject.cases:  # an asset tests dropout on purpose
        return
    for method, flow in context.flows:
        calls = list(filter(_always_drops_out, flow.calls))
        # Attention has such a call too, in a branch that it takes only in training.
        if calls and not can_avoid(method, {call.position for call in calls}):
            call = calls[0]
            yield context.finding(
                Code.RANDOM_OUTPUT,
                f"{call.operator} is switched on whatever the mode, so each call gives another result.",
                f"{EVAL_FIRST} Give `F.dropout` the argument `training=self.training`.",
                method,
                call.position,
                Severity.WARNING,
            )


def _always_drops_out(call: TracedValue) -> bool:
    flag, share = call.argument("train"), call.argument("p")
    return bool("dropout" in call.operator and flag and flag.detail is True and share and share.detail != 0)


def check_forward(context: CheckContext) -> Iterator[Finding]:
    model = context.model
    methods = [method.name for method in model.methods if context.subject.is_called_by_an_app(method)]
    # An asset without checking code lacks one on purpose: calling it would prove nothing.
    if "forward" not in methods and model.method("forward") is None and not context.subject.cases:
        names = ", ".join(methods)
        yield context.finding(
            Code.NO_FORWARD,
            f"It has no `forward`, so an app that calls that fails. Its methods: {names or 'none'}.",
            "Call a method by name, with `runMethod` or `run_method`, or give the model a `forward`.",
            severity=Severity.WARNING,
        )


def check_duplicate_weights(context: CheckContext) -> Iterator[Finding]:
    """FBGEMM unpacks a new tensor for each save: one for the source's constants, one for the bytecode's."""
    records = context.model.records
    tensors = [tensor for tensor in map(as_tensor, context.subject.values) if tensor]
    packed = {
        tensor.record
        for tensor in tensors
        if tensor.packed_in and tensor.dtype == "qint8" and tensor.record in records
    }
    if not packed:
        return
    used = {tensor.record for tensor in tensors}
    unused = [name for name in records if name.startswith("constants/") and name not in used]
    sizes = {records.size_of(name) for name in packed}
    spares = {hash(records[name]) for name in unused if records.size_of(name) in sizes}
    wasted = sum(records.size_of(name) for name in packed if spares and hash(records[name]) in spares)
    if wasted:
        yield context.finding(
            Code.DUPLICATE_WEIGHTS,
            f"Its quantized weights are stored twice, which wastes {wasted:,} bytes.",
            "Set `torch.backends.quantized.engine = 'qnnpack'` before converting and optimizing the model.",
            severity=Severity.WARNING,
        )
