"""Full TorchScript, and the full library, which compiles a model's source when it loads."""

import math
from collections.abc import Iterator

from assetgen.compatibility.context import CheckContext
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import FEATURES
from assetgen.compatibility.rules.features import library_by_name
from assetgen.compatibility.rules.operators import explain_missing
from assetgen.compatibility.runtimes import FULL, newest_profile
from assetgen.ptl.full import FullModel, has_source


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
            f"Convert it with `assetgen fix`. If the app has the full library, check it for {name}{FULL}.",
        )


def check_source_operators(context: CheckContext) -> Iterator[Finding]:
    profile = context.profile
    if not (isinstance(context.model, FullModel) and profile.is_complete):
        return
    known = {operator.partition(".")[0] for operator in profile.operators}
    newest = {operator.partition(".")[0] for operator in newest_profile("desktop").operators}
    for operator in sorted(context.model.operators):
        # The compiler has code of its own for some calls, which no release lists as operators.
        if operator not in known and (not operator.startswith("aten::") or operator in newest):
            yield explain_missing(context, operator)
        elif (library := library_by_name(operator)) and not profile.has(library) and "_fp16" not in operator:
            yield context.finding(
                Code.MISSING_FEATURE,
                f"{operator} needs {FEATURES[library]}, which {profile.name} is built without. "
                "The source does not show whether the call is ever made.",
                "Try the model on a phone, or do that step in the app.",
                severity=Severity.WARNING,
            )


def check_source_arguments(context: CheckContext) -> Iterator[Finding]:
    """The compiler refuses a call that suits no overload, even in a branch that is never taken."""
    if not isinstance(context.model, FullModel):
        return
    profile, newest = context.profile, newest_profile("desktop")
    overloads: dict[
        str, list[tuple[float, int]]
    ] = {}  # how many arguments each takes here, and in the newest
    for operator in profile.operators:
        name = operator.partition(".")[0]
        if name in context.model.operators and (schema := profile.schema(operator)):
            most = math.inf if schema.is_variadic else len(schema.arguments)
            overloads.setdefault(name, []).append((most, len((newest.schema(operator) or schema).arguments)))
    for name, count in dict.fromkeys(context.model.calls):
        is_certain = name in overloads and all(count > here for here, _ in overloads[name])
        if is_certain or any(here < count <= later for here, later in overloads.get(name, ())):
            yield context.finding(
                Code.ARGUMENT_COUNT,
                f"{name} is called with {count} arguments, more than {profile.name} takes"
                + (
                    ", so the file will not load."
                    if is_certain
                    else " in the overload that this seems to be."
                ),
                "Freeze or trace the model, which drops arguments that are at their defaults.",
                severity=Severity.ERROR if is_certain else Severity.WARNING,
            )
