"""Faults in what a model stores: its tensors, its packed weights and its other attributes."""

import re
from collections.abc import Iterator, Sequence

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import TracedValue
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import FEATURES
from assetgen.compatibility.rules.features import EXPORT_FROM_CPU
from assetgen.compatibility.rules.operators import FEATURE_OF_NAMESPACE, OPTIMIZE_AGAIN
from assetgen.ptl.contents import StoredTensor, as_tensor, class_names
from assetgen.ptl.full import FullModel
from assetgen.ptl.inert import EnumMember, Global, PickledCall

EVAL_FIRST = "Call `model.eval()` before scripting or tracing."
_INSIDE_A_LAYER = re.compile(r"\._(packed_params|packed_weight_|all_weight_values).*")


def check_classes(context: CheckContext) -> Iterator[Finding]:
    profile = context.profile
    if not profile.is_complete:
        return
    for name in class_names(context.model, context.subject.values):
        if name in profile.sections["classes"]:
            continue
        feature = FEATURE_OF_NAMESPACE.get(name.partition(".")[0])
        if feature and not profile.has(feature):
            message = (
                f"Its weights are packed for {FEATURES[feature]}, which {profile.name} is built without."
            )
            yield context.finding(Code.MISSING_FEATURE, message, OPTIMIZE_AGAIN)
        elif name.startswith("_nnapi."):
            message = f"It is converted for NNAPI, which {profile.name} is built without."
            yield context.finding(
                Code.MISSING_FEATURE,
                message,
                "Export it for the CPU. Only Android releases before 1.13 have NNAPI.",
            )
        else:
            message = f"{profile.name} has no C++ class {name}, so the file will not load."
            remedy = "Link the library that registers it into the app, or export the model without it."
            yield context.finding(Code.UNKNOWN_CLASS, message, remedy)


def check_tensors(context: CheckContext) -> Iterator[Finding]:
    profile = context.profile
    tensors = [tensor for tensor in map(as_tensor, context.subject.values) if tensor]
    for device in dict.fromkeys(tensor.device for tensor in tensors):
        if not profile.has_device(device):
            which = _naming([tensor for tensor in tensors if tensor.device == device])
            message = f"{which} saved on {device}, which {profile.name} does not have."
            yield context.finding(Code.FOREIGN_DEVICE, message, EXPORT_FROM_CPU)
    for dtype in dict.fromkeys(tensor.dtype for tensor in tensors):
        if profile.is_complete and dtype not in profile.sections["dtypes"]:
            which = _naming([tensor for tensor in tensors if tensor.dtype == dtype])
            message = f"{which} stored as {dtype}, which {profile.name} cannot read."
            yield context.finding(Code.UNKNOWN_DTYPE, message, "Convert to another dtype before export.")
    records = context.model.records
    if lost := [tensor for tensor in tensors if tensor.device != "meta" and tensor.record not in records]:
        message = f"{_naming(lost)} missing: the runtime looks for a record {lost[0].record}."
        yield context.finding(Code.MISSING_RECORD, message, "Export the model again.")


def check_sparse_tensors(context: CheckContext) -> Iterator[Finding]:
    if context.profile.has("sparse"):
        return
    for stored in context.subject.values:
        match stored.value:
            case PickledCall(Global(name="_rebuild_sparse_tensor")):
                message = f"The tensor {stored.place} is sparse, which {context.profile.name} cannot load."
                yield context.finding(Code.MISSING_FEATURE, message, "Store it dense, with `to_dense()`.")


def check_enums(context: CheckContext) -> Iterator[Finding]:
    if context.profile.is_full:
        return
    for stored in context.subject.values:
        if isinstance(stored.value, EnumMember):
            yield context.finding(
                Code.ENUM_VALUE,
                f"{stored.place} holds the enum {stored.value.cls.name}, which the loader cannot read.",
                "Store its value instead, or freeze the model.",
            )


def check_half_weights(context: CheckContext) -> Iterator[Finding]:
    """Dynamic float16 quantization stores float weights, which only FBGEMM can pack."""
    if context.profile.has("fbgemm"):
        return
    tensors = filter(None, map(as_tensor, context.subject.values))
    places = (tensor.place for tensor in tensors if _is_a_packed_float_weight(tensor))
    for layer in dict.fromkeys(_INSIDE_A_LAYER.sub("", place) for place in places):
        yield context.finding(
            Code.MISSING_FEATURE,
            f"The layer {layer} is quantized to float16, which needs FBGEMM. {context.profile.name} has "
            "only QNNPACK, under which the file does not load.",
            "Quantize to 8 bits with `torch.backends.quantized.engine = 'qnnpack'`.",
        )


def _is_a_packed_float_weight(tensor: StoredTensor) -> bool:
    is_packed = tensor.packed_in in ("quantized.LinearPackedParamsBase", "rnn.CellParamsBase")
    return is_packed and tensor.dtype == "float32" and len(tensor.shape) == 2  # a bias has one axis


def check_training_mode(context: CheckContext) -> Iterator[Finding]:
    if _depends_on_training_mode(context):
        yield context.finding(
            Code.TRAINING_MODE,
            "It was saved in training mode, in which dropout is random and batch norm follows each batch.",
            EVAL_FIRST,
            severity=Severity.WARNING,
        )


def _depends_on_training_mode(context: CheckContext) -> bool:
    attributes = context.model.root.state
    is_training = isinstance(attributes, dict) and attributes.get("training") is True
    if isinstance(context.model, FullModel):
        return is_training and context.model.reads_training
    if context.subject.changes_attributes:  # its reads cannot be followed
        return is_training
    for method, flow in context.flows:
        stored = context.subject.stored_values(method, flow)
        for value in flow.values:
            if (
                stored.get(value) is True
                and context.subject.attribute_name(method, flow, value) == "training"
            ):
                return True
            if _updates_batch_statistics(value) and not context.subject.cases:
                return True
    return False


def _updates_batch_statistics(call: TracedValue) -> bool:
    flag = call.argument("training") if call.operator == "aten::batch_norm" else None
    lacks_running_mean = len(call.inputs) > 3 and call.inputs[3].is_none
    return flag is not None and flag.detail is True and not lacks_running_mean


def _naming(tensors: Sequence[StoredTensor]) -> str:
    others = len(tensors) - 1
    return f"The tensor {tensors[0].place} " + (f"and {others:,} more are" if others else "is")
