"""Calls that pass more or fewer arguments than the runtime's operator takes. They load, then assert."""

from collections.abc import Iterator

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.dataflow import Imbalance, TracedValue, upgrader_arguments
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.runtimes import newest_profile, platform_profiles
from assetgen.documents.text import counted
from assetgen.ptl.bytecode import FIRST_WITH_ARGUMENT_COUNTS, Method


def check_recorded_counts(context: CheckContext) -> Iterator[Finding]:
    for method, flow in context.flows:
        calls_by_entry: dict[int, list[TracedValue]] = {}
        for call in flow.calls:
            if call.kind == "OP":
                calls_by_entry.setdefault(method.instructions[call.position].x, []).append(call)
        for entry, calls in calls_by_entry.items():
            count = method.operator_table[entry].argument_count
            if count is not None and count >= 0 and (fault := _fault(context, calls[0], count)):
                if context.profile.is_full:  # its compiler refuses the file, even for a call in a branch
                    yield context.finding(Code.ARGUMENT_COUNT, *fault, method, calls[0].position)
                else:
                    yield context.failure_when_run(Code.ARGUMENT_COUNT, *fault, method, calls)


def check_unrecorded_counts(context: CheckContext) -> Iterator[Finding]:
    """Bytecode 4 and 5 pass every argument that the exporting torch knew, and do not say how many."""
    if context.profile.is_full:
        return
    for method, flow in context.flows:
        for imbalance in flow.imbalances:
            if imbalance.suspects:
                yield from _explain_imbalance(context, method, imbalance)


def _fault(context: CheckContext, call: TracedValue, count: int) -> tuple[str, str] | None:
    schema, name, version = call.schema, context.profile.name, context.model.operator_version
    if schema is None or schema.is_variadic:
        return None
    given = f"{call.operator} is called with {counted(count, 'argument')}"
    if (upgraded := upgrader_arguments(call.operator, version, context.profile)) is not None:
        if count == upgraded or context.profile.is_full:
            return None
        return (
            f"{given}, and {name} replaces it, in files of operator version {version}, "
            f"with code that takes exactly {upgraded}.",
            "Export the model again.",
        )
    if count > len(schema.arguments):
        extra = _extra_names(call, count - len(schema.arguments))
        return (
            f"{given}, and {name} takes {len(schema.arguments)}{extra and f': it has no {extra}'}.",
            f"Leave {extra or 'the newer arguments'} at the default. If the code does, freezing "
            "(`torch.jit.freeze`) or tracing drops it from the call.",
        )
    if count < schema.fewest_arguments and not context.profile.is_full:  # its compiler tries other overloads
        return (
            f"{given}, and {name} needs at least {schema.fewest_arguments} of {', '.join(schema.arguments)}.",
            "Export with the runtime's own release of torch, or use a newer runtime.",
        )
    return None


def _extra_names(call: TracedValue, how_many: int) -> str:
    newest = newest_profile("desktop").schema(call.operator)
    known = call.schema.arguments if call.schema else ()
    names = [f"`{name}`" for name in (newest.arguments if newest else ()) if name not in known]
    return " or ".join(names[:how_many])


def _explain_imbalance(context: CheckContext, method: Method, imbalance: Imbalance) -> Iterator[Finding]:
    surplus = imbalance.surplus
    calls = _likeliest(imbalance)
    if not calls:
        return
    operators = " or ".join(dict.fromkeys(call.operator for call in calls))
    extra = _extra_names(calls[0], surplus) if surplus > 0 else ""
    difference = f"{counted(abs(surplus), 'argument')} {'more' if surplus > 0 else 'fewer'}"
    message = (
        f"{operators} is passed {difference} than "
        f"{context.profile.name} takes{extra and f' ({extra})'}, because bytecode before "
        f"{FIRST_WITH_ARGUMENT_COUNTS} passes all that the exporting torch had."
    )
    remedy = f"Do not backport below bytecode {FIRST_WITH_ARGUMENT_COUNTS}, though torch reports success."
    yield context.failure_when_run(Code.ARGUMENT_COUNT, message, remedy, method, calls)


def _likeliest(imbalance: Imbalance) -> list[TracedValue]:
    """The calls whose operators have grown or shrunk, in the right direction, between known releases."""
    other = newest_profile("desktop") if imbalance.surplus > 0 else next(platform_profiles("desktop"))

    def has_changed(call: TracedValue) -> bool:
        theirs, ours = other.schema(call.operator), call.schema
        return bool(theirs and ours and (len(theirs.arguments) - len(ours.arguments)) * imbalance.surplus > 0)

    def has_defaults(call: TracedValue) -> bool:
        return bool(call.schema and call.schema.fewest_arguments < len(call.schema.arguments))

    # Failing that, an operator can only have gained arguments that have defaults.
    return list(filter(has_changed, imbalance.suspects)) or list(filter(has_defaults, imbalance.suspects))
