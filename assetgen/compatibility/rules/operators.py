"""Operators that the runtime does not have. One, even in a branch never taken, fails the whole file."""

from collections.abc import Iterator
from dataclasses import replace

from assetgen.compatibility.branches import can_avoid
from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import FEATURES, Profile
from assetgen.compatibility.runtimes import newest_profile, platform_profiles
from assetgen.ptl.bytecode import Method
from assetgen.system.custom_operators import library_naming

# The namespaces of operators and classes that exist only in a build with some feature.
FEATURE_OF_NAMESPACE = {
    "prepacked": "xnnpack",
    "xnnpack": "xnnpack",
    "vulkan": "vulkan",
    "vulkan_prepack": "vulkan",
    "vulkan_quantized": "vulkan",
    "vulkan_quantized_prepack": "vulkan",
    "metal": "metal",
    "metal_prepack": "metal",
}
_PUBLISHED = {"torchvision": "Add org.pytorch:torchvision_ops, or the pod LibTorchvision,"}
_LIST_IT = "Make the list again with `assetgen oplist` and this model, and build the runtime again."
_GENERATE_FOR_IT = "Build the asset for this list, with `assetgen generate --selected-ops`."
OPTIMIZE_AGAIN = "Export the model again for a back end that the runtime has."


def check_operators(context: CheckContext) -> Iterator[Finding]:
    profile = context.profile
    if not profile.is_complete:
        return
    for method in context.model.methods:
        for operator in dict.fromkeys(map(str, method.operator_table)):
            if operator not in profile.operators or not profile.selects(operator):
                yield _unless_in_a_library(explain_missing(context, operator, method))


def _unless_in_a_library(finding: Finding) -> Finding:
    is_external = finding.code is Code.EXTERNAL_OPERATOR
    library = library_naming(finding.operator or "") if is_external else None
    if library is None:
        return finding
    return replace(
        finding,
        severity=Severity.WARNING,
        message=f"{finding.operator} is not part of torch, and was not checked. {library.name} names it.",
        remedy="Have the app load that library, built for the phone, before the model.",
    )


def explain_missing(context: CheckContext, operator: str, method: Method | None = None) -> Finding:
    profile, namespace = context.profile, operator.partition("::")[0]
    positions = _positions_of(operator, method) if method else []
    feature = FEATURE_OF_NAMESPACE.get(namespace)
    is_in_branch = bool(method and positions and can_avoid(method, set(positions)))
    if operator in profile.operators:
        code, remedy = Code.UNSELECTED_OPERATOR, _GENERATE_FOR_IT if context.subject.cases else _LIST_IT
        message = f"The selective build leaves out {operator}."
    elif feature and not profile.has(feature):
        code, remedy = Code.MISSING_FEATURE, OPTIMIZE_AGAIN
        message = f"{operator} needs {FEATURES[feature]}, which {profile.name} is built without."
    elif namespace == "_caffe2":
        code = Code.UNKNOWN_OPERATOR
        message = f"{operator} is an operator of Caffe2, which no mobile runtime has."
        remedy = "Export without Caffe2 operators; with Detectron2, use its tracing or scripting export."
    elif not feature and not _is_torchs_own(namespace):
        code = Code.EXTERNAL_OPERATOR
        message = f"{operator} is not part of torch: it needs {namespace}'s separate native library."
        how = _PUBLISHED.get(namespace, "Build that library for the phone")
        remedy = f"{how} and load it before the model, or move the step into the app."
    else:
        code = Code.UNKNOWN_OPERATOR
        message = f"{profile.name} has no operator {operator}, so the file will not load."
        remedy = _remedy(profile, operator, is_in_branch=is_in_branch)
    finding = context.finding(
        code,
        message,
        remedy,
        method,
        next(iter(positions), None),
        operator=operator if context.source else None,
    )
    feature = feature if code is Code.MISSING_FEATURE else None
    return replace(finding, operator=operator, feature=feature, is_avoidable=is_in_branch)


def _positions_of(operator: str, method: Method) -> list[int]:
    return [
        position for position in range(len(method.instructions)) if method.operator_at(position) == operator
    ]


def _is_torchs_own(namespace: str) -> bool:
    return any(operator.startswith(f"{namespace}::") for operator in newest_profile("desktop").operators)


def _remedy(profile: Profile, operator: str, *, is_in_branch: bool) -> str:
    if is_in_branch:
        return "It is inside a branch. If that is never taken, freezing or tracing removes it."
    for other in platform_profiles(profile.platform):
        if operator in other.operators:
            return f"Use {other.name}, which has it, or write the step with other operators."
    return "Write the step with other operators, or export with the runtime's own release of torch."
