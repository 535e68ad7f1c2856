"""Calls an asset's cases from inside the model, for runners that cannot hold their values.

Java has no quantized, bool or complex tensors, and it can carry several other types neither in nor out.
"""

import uuid
from dataclasses import replace
from pathlib import Path

from assetgen.asset.description import CaseDescription
from assetgen.asset.file import AssetFile
from assetgen.devices.protocol import Call
from assetgen.ptl.bytecode import Argument, Instruction, Method, Operator, Signature
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer
from assetgen.runs.plan import Plan, reopen_model


def with_values_kept_inside(plan: Plan, scratch: Path) -> Plan:
    """A plan for a copy of the asset, in which each bare call takes and returns nothing."""
    with reopen_model(plan.file, plan.sha256) as original:
        asset = AssetFile.of(original)
        assert asset is not None
        model = Model(asset.cut([trial.name for trial in plan.trials]))
    cases = {case.name: case for case in asset.description.cases}
    callers = {trial.name: _caller(model, cases[trial.name]) for trial in plan.trials}
    writer = Writer(model)
    writer.set_methods([*model.methods, *callers.values()])
    file = scratch / f"{uuid.uuid4().hex}.ptl"
    file.write_bytes(writer.to_bytes())
    trials = tuple(replace(trial, bare_call=Call(callers[trial.name].name)) for trial in plan.trials)
    return replace(plan, trials=trials, can_be_cut=False, cut_file=file)


def _caller(model: Model, case: CaseDescription) -> Method:
    """The bytecode of `self.METHOD(*self.INPUTS)`, followed by `return None`."""
    slot, count = (
        list(model.attributes).index(case.inputs_attribute),
        len(model.attributes[case.inputs_attribute]),
    )
    steps = [("STORE", 1, 0), ("LOAD", 1, 0)]
    for index in range(count):
        steps += [("LOAD", 1, 0), ("GET_ATTR", slot, 0), ("LOADC", 2 + index, 0), ("OP", 0, 0)]
    steps += [("INTERFACE_CALL", 1, 1 + count), ("DROP", 0, 0), ("LOADC", 0, 0), ("RET", 0, 0)]
    owner = str(model.root.cls)
    return Method(
        qualified_name=f"{owner}.timed_{case.name}",
        instructions=tuple(Instruction(*step) for step in steps),
        operator_table=(Operator("prim::TupleIndex", "", 2 if model.bytecode_version >= 6 else None),),
        constants=(None, case.method, *range(count)),
        types=(),
        register_count=1,
        signature=Signature((Argument("self", owner, None),), (Argument("", "NoneType", None),)),
    )
