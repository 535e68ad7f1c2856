"""Takes torch's export to the finished file: its bytecode version, no trace of this machine, its seal."""

import io
from dataclasses import replace
from typing import Any

import torch
from torch.jit.mobile import _backport_for_mobile_to_buffer, _load_for_lite_interpreter

from assetgen.asset.description import EXTRA_FILE, AssetDescription
from assetgen.asset.file import AssetFile, digest, seal
from assetgen.build.messages import BuildRequest
from assetgen.build.worker.bare import BareCode
from assetgen.build.worker.checking_code import CheckingCode
from assetgen.build.worker.source_operators import with_source_differences
from assetgen.build.worker.sources import portable_name
from assetgen.build.worker.steps import Refusal
from assetgen.optimizing.worker.contexts import declare_real_contexts
from assetgen.ptl import pickler, unpickler
from assetgen.ptl.archive import pack
from assetgen.ptl.bytecode import Method
from assetgen.ptl.model import Model
from assetgen.ptl.source_paths import may_name_a_machine
from assetgen.ptl.writer import Writer

_HANDLES = "callstack_debug_map.pkl"
_NO_SOURCE = b"J\xff\xff\xff\xff"  # -1, pickled

# For a method's name: the operators to rename in it.
Renames = dict[str, dict[str, str]]


def finish(
    exported: bytes,
    checking: CheckingCode | BareCode,
    description: AssetDescription,
    request: BuildRequest,
    renames: Renames,
) -> AssetFile:
    """The finished asset as a zip, which holds its source as well as its bytecode."""
    model = Model(exported)
    if request.bytecode < model.bytecode_version:
        model = _backport(model, request.bytecode)
    description = with_source_differences(description, model)
    writer = Writer(model)
    if not request.with_debug_records:
        writer.drop_debug_records()
    writer.normalise(portable_name, only=may_name_a_machine)  # what torch compiled has portable names already
    _drop_dangling_handles(writer)
    methods = (with_renamed_operators(method, renames.get(method.name, {})) for method in model.methods)
    writer.revise_methods(methods, list(checking.short_methods(model)))
    # A submodule's methods are inlined by now, and a branch that was dropped may name a newer operator.
    writer.prune_source()
    if "vulkan" in description.needs:
        with writer.editing_source() as source:
            declare_real_contexts(source)
    return AssetFile(writer.reopen(seal(writer, description)), description)


def load_lite(data: bytes) -> Any:
    return _load_for_lite_interpreter(io.BytesIO(data))


def _backport(model: Model, version: int) -> Model:
    # With debug records, torch's time and output grow with the square of the number of cases.
    records = {
        name: record for name, record in model.records.items() if "debug" not in name.rpartition("/")[2]
    }
    data = _backport_for_mobile_to_buffer(io.BytesIO(pack(records)), version)
    if not data:
        raise Refusal(f"torch cannot express this in bytecode {version}.")
    return Model(data)


def to_flatbuffer(data: bytes, description: AssetDescription) -> bytes:
    if "vulkan" in description.needs:
        raise Refusal("A flatbuffer is written from the loaded model, and this torch cannot load Vulkan's.")
    module, save = load_lite(data)._c, vars(torch._C)["_save_mobile_module_to_bytes"]
    sealed = replace(description, seal=digest(Model(save(module, {})).records))
    return bytes(save(module, {EXTRA_FILE: sealed.to_json().decode()}))


def with_renamed_operators(method: Method, new_names: dict[str, str]) -> Method:
    table = []
    for entry in method.operator_table:
        name, _, overload = new_names.get(str(entry), str(entry)).partition(".")
        table.append(entry._replace(name=name, overload=overload))
    return replace(method, operator_table=tuple(table))


def _drop_dangling_handles(writer: Writer) -> None:
    """torch tags a node whose source it did not save with -1, and then refuses to load its own file."""
    if _NO_SOURCE in writer.records.get(_HANDLES, b""):
        handles = unpickler.loads(writer.records[_HANDLES])
        writer.records[_HANDLES] = pickler.dumps(tuple(entry for entry in handles if entry[1] != -1))
