"""Full TorchScript, and the full library, which compiles a model's source when it loads."""

import re
import string
from collections.abc import Iterator

from assetgen.asset.description import FULL
from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import upgrader_arguments
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import FEATURES, Profile
from assetgen.compatibility.rules.features import library_by_name
from assetgen.compatibility.rules.operators import explain_missing
from assetgen.compatibility.runtimes import newest_profile
from assetgen.compatibility.schema import Schema
from assetgen.ptl.bytecode import Method
from assetgen.ptl.full import FullModel, SourceCall, has_source

_KEYWORD = re.compile(r"(\w+)=(?!=)")
_VULKAN_CONTEXT = re.compile(r"(\w+) = ops\.vulkan_prepack\.create_\w+\(.*\n +self\.(\w+) = \1\n")
_FREEZE = "Freeze or trace the model, which drops arguments at their defaults."


def check_form(context: CheckContext) -> Iterator[Finding]:
    name = context.profile.name
    if context.profile.is_full and not has_source(context.model):
        yield context.finding(
            Code.WRONG_FORM,
            f"It holds only bytecode, and {name} loads TorchScript source.",
            "Save it with `torch.jit.save`, or use the lite library.",
        )
    elif isinstance(context.model, FullModel) and not context.profile.is_full:
        yield context.finding(
            Code.WRONG_FORM,
            f"It is full TorchScript, with no bytecode, which the lite interpreter of {name} cannot load.",
            f"Save it for the lite interpreter. If the app has the full library, check it for {name}{FULL}.",
        )


def check_source_operators(context: CheckContext) -> Iterator[Finding]:
    for operator, method in dict.fromkeys((call.operator, method) for call, method in _calls(context)):
        # The compiler has code of its own for some calls, which no release lists as operators.
        is_an_operator = not operator.startswith("aten::") or operator in newest_profile("desktop").overloads
        if is_an_operator and operator not in context.profile.overloads:
            yield explain_missing(context, operator, method)


def check_source_libraries(context: CheckContext) -> Iterator[Finding]:
    """Where there is bytecode too, the other rules can tell whether the call is made."""
    if not isinstance(context.model, FullModel):
        return
    profile = context.profile
    for operator in sorted(context.model.operators):
        library = library_by_name(operator)
        if library and not profile.has(library) and "_fp16" not in operator:
            yield context.finding(
                Code.MISSING_FEATURE,
                f"{operator} needs {FEATURES[library]}, which {profile.name} is built without. "
                "The source does not show whether the call is ever made.",
                "Try the model with `assetgen run --device android-sim`, or do that step in the app.",
                severity=Severity.WARNING,
                operator=operator,
            )


def check_source_arguments(context: CheckContext) -> Iterator[Finding]:
    """The compiler refuses a call that suits no overload, even in a branch that is never taken."""
    name = context.profile.name
    for call, method in _calls(context):
        own = _overloads(context.profile, call.operator)
        if not own or any(schema.is_variadic for schema in own.values()):
            continue
        if upgrader_arguments(call.operator, context.model.operator_version, context.profile) is not None:
            continue  # the compiler gives an old file the overload that it had
        # The overloads that the exporting torch may have meant, and those of them that are here too.
        newest = _overloads(newest_profile("desktop"), call.operator)
        meant = _best_named({key: schema for key, schema in newest.items() if _takes(schema, call)}, call)
        suited = [key for key in meant if key in own and _takes(own[key], call)]
        given = f"{call.operator} is called with {call.argument_count} arguments"
        if not any(_takes(schema, call) for schema in own.values()) or (meant and not suited):
            message = f"{given}, which no overload of {name} takes, so the file will not load."
            yield context.finding(Code.ARGUMENT_COUNT, message, _FREEZE, method, operator=call.operator)
        elif any(call.argument_count > len(own[key].arguments) for key in meant.keys() & own.keys()):
            message = f"{given}, more than {name} takes in one of the overloads that this may be."
            yield context.finding(
                Code.ARGUMENT_COUNT,
                message,
                _FREEZE,
                method,
                severity=Severity.WARNING,
                operator=call.operator,
            )


def check_vulkan_contexts(context: CheckContext) -> Iterator[Finding]:
    """Where the exporting torch had no Vulkan, a tensor may have stood in for the packed weights."""
    parts = context.source.code.parts if context.source and context.profile.has("vulkan") else []
    heads = {part.owner: part.text for part in parts if part.method is None}
    for part in parts:
        if any(f"  {name} : Tensor\n" in heads[part.owner] for _, name in _VULKAN_CONTEXT.findall(part.text)):
            yield context.finding(
                Code.UNPARSABLE_TYPE,
                "Its source keeps packed Vulkan weights in a Tensor, which the compiler refuses.",
                "If it is an asset, generate it again. Otherwise export it with a torch that has Vulkan.",
            )


def _calls(context: CheckContext) -> Iterator[tuple[SourceCall, Method | None]]:
    """The source's calls, less those whose fault the bytecode shows too, and with more detail."""
    if not (context.source and context.profile.is_complete):
        return
    shown = set()
    for method in context.model.methods:
        for entry in method.operator_table:
            schema = context.profile.schema(str(entry))
            if schema is None or (
                not schema.is_variadic and (entry.argument_count or 0) > len(schema.arguments)
            ):
                shown |= {(entry.name, method.name), (entry.name, None)}
    for call in dict.fromkeys(context.source.calls):
        if (call.operator, call.method) not in shown:
            yield call, context.model.method(call.method) if call.method else None


def _overloads(profile: Profile, name: str) -> dict[str, Schema]:
    return {key: schema for key in profile.overloads.get(name, ()) if (schema := profile.schema(key))}


def _takes(schema: Schema, call: SourceCall) -> bool:
    keywords = {found[1] for argument in call.arguments if (found := _KEYWORD.match(argument))}
    is_counted_right = schema.fewest_arguments <= call.argument_count <= len(schema.arguments)
    return is_counted_right and keywords <= set(schema.arguments)


def _best_named(schemas: dict[str, Schema], call: SourceCall) -> dict[str, Schema]:
    """The overloads that name their parameter as the call names its last argument, or else all of them.

    torch's own functions pass their parameters on under the operator's names.
    """
    last = tuple(argument.rstrip(string.digits) for argument in call.arguments[-1:])  # a copy is numbered
    ends_alike = {
        key: schema for key, schema in schemas.items() if schema.arguments[: call.argument_count][-1:] == last
    }
    return ends_alike or schemas
