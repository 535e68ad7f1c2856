"""Works out which one case of which model a user means, for the jobs that look inside a single run."""

import os
import uuid
from dataclasses import replace
from pathlib import Path

from assetgen.asset.layout import cases_file, has_cases_file
from assetgen.compatibility.state import may_keep_state
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, as_targets
from assetgen.jobs.models.calls import as_lite, stateful_sequence
from assetgen.jobs.selection import select_one_file
from assetgen.project.workspace import Workspace
from assetgen.ptl.bytecode import Method
from assetgen.ptl.inert import without_mangling
from assetgen.ptl.model import open_model
from assetgen.runs.plan import CallOptions, Plan, cut_plans, plan_files, plan_model
from assetgen.system.files import read_bytes

_NAMES_SHOWN = 8


def split_off_case(target: str, default: str | None = None) -> tuple[str, str | None]:
    """The model and the case in `MODEL::CASE`, unless a file has that whole name."""
    if "::" not in target or os.path.exists(target):  # noqa: PTH110 (it never raises)
        return target, default
    model, _, case = target.rpartition("::")
    return model, case


def plan_one_case(
    target: AnyPath, case: str | None, given: CallOptions, workspace: Workspace, scratch: Path
) -> tuple[Path, Plan]:
    """The file that `target` means, and a plan for its case. That of full TorchScript loads a lite copy."""
    [name] = as_targets([target])
    name, case = split_off_case(name, case)
    file = select_one_file(name, workspace)
    [plan] = plan_files([_lite_file(file, scratch)], "", (), scratch, given)
    names = [planned.name for planned in plan.planned_calls]
    if (case is None and len(names) > 1) or (case is not None and case not in names):
        listed = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
        problem = f"has no case {case}" if case else f"has {len(names):,} cases"
        raise InputError(f"{file.name} {problem}; choose one with --case: {listed}")
    planned = plan.planned_calls[names.index(case) if case else 0]
    if planned.obstacle:
        raise InputError(f"Cannot run {file}: {planned.obstacle[1]}")
    if plan.can_be_cut:  # another case may keep the whole file from loading
        [plan] = cut_plans(plan, [(planned,)], scratch)
    return file, replace(plan, planned_calls=(planned,))


def with_state_shown(plan: Plan, scratch: Path) -> Plan:
    """A single call of a model that keeps state becomes the sequence that `compare` makes."""
    case = plan.planned_calls[0].model_case
    with open_model(plan.file) as model:
        if case is None or case.later_calls or not may_keep_state(model):
            return plan
        sequence = replace(case, outputs=None).with_calls(stateful_sequence(case.calls[0], model))
        return plan_model(plan.file, model, [sequence], scratch)


def plan_like(plan: Plan, target: AnyPath, workspace: Workspace, scratch: Path) -> Plan:
    """A plan that makes the same calls on another model."""
    planned = plan.planned_calls[0]
    if planned.model_case is None:
        return plan_one_case(target, planned.name, CallOptions(), workspace, scratch)[1]
    file = _lite_file(select_one_file(as_targets([target])[0], workspace), scratch)
    with open_model(plan.file) as model, open_model(file) as other:
        for call in planned.calls:
            ours, theirs = (_signature(each.method(call.method)) for each in (model, other))
            if ours != theirs:
                raise InputError(
                    f"The two models cannot be called alike: {call.method} is {ours} in {plan.file.name}, "
                    f"and {theirs} in {file.name}."
                )
        found = plan_model(file, other, [planned.model_case], scratch)
    if obstacle := found.planned_calls[0].obstacle:
        raise InputError(f"Cannot run {file}: {obstacle[1]}")
    return found


def _signature(method: Method | None) -> str:
    """Without the names of its parameters, which tracing and freezing change."""
    if method is None or method.signature is None:
        return "missing" if method is None else "of an unknown type"
    arguments, results = (
        ", ".join(each.type for each in part)
        for part in (method.signature.required, method.signature.returns)
    )
    return without_mangling(f"({arguments}) -> {results}")


def _lite_file(file: Path, scratch: Path) -> Path:
    lite = as_lite(file, scratch / uuid.uuid4().hex / file.name)
    if lite != file and has_cases_file(file):
        cases_file(lite).write_bytes(read_bytes(cases_file(file)))
    return lite
