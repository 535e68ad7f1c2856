import io

import numpy as np
import pytest
import torch
from torch.jit.mobile import (
    _backport_for_mobile_to_buffer,
    _get_model_bytecode_version,
    _get_model_ops_and_info,
)

from assetgen.asset.file import AssetFile
from assetgen.ptl.contents import as_tensor, stored_values
from assetgen.ptl.inert import EnumMember, Instance, PickledCall, Storage, untagged
from assetgen.ptl.model import Model
from assetgen.ptl.source_lines import SourceLine, SourceLines
from assetgen.ptl.tensors import to_array
from support.models import load_lite


def torchs_view(file):
    """Bytecode version, operator version and each operator's argument count, as torch reads them."""
    if file.suffix == ".ff":
        info = torch.jit._serialization.get_flatbuffer_module_info(str(file))
        counts = {name: None if count < 0 else count for name, count in info["opname_to_num_args"].items()}
        return info["bytecode_version"], info["operator_version"], counts
    reader = torch._C.PyTorchFileReader(str(file))
    version = reader.get_record(".data/version" if reader.has_record(".data/version") else "version")
    counts = {name: info.num_schema_args for name, info in _get_model_ops_and_info(str(file)).items()}
    return _get_model_bytecode_version(str(file)), int(version), counts


def test_versions_and_operators_equal_torchs_own_on_real_files(real_files):
    files = [*real_files.rglob("*.ptl"), *real_files.rglob("*.ff")]
    unreadable = []
    for file in files:
        model = Model(file.read_bytes())
        try:
            bytecode_version, operator_version, counts = torchs_view(file)
        except RuntimeError:
            unreadable.append(file.name)
            continue
        entries = {(str(entry), entry.argument_count) for m in model.methods for entry in m.operator_table}
        assert (model.bytecode_version, model.operator_version) == (bytecode_version, operator_version), file
        assert {name for name, _ in entries} == counts.keys(), file
        assert entries >= counts.items(), file  # torch keeps one count for each name
    assert set(unreadable) <= {"delegate_test.ptl", "script_module_v5.ptl"}
    assert len(files) > 40


def plain(value, model):
    """A value with what depends on the container taken out."""
    value = untagged(value)
    if isinstance(value, Storage):
        return str(value.kind), value.elements, model.records[f"data/{value.key}"]
    if isinstance(value, PickledCall | Instance | EnumMember):
        return [plain(part, model) for part in vars(value).values()]
    if isinstance(value, dict):
        return {key: plain(part, model) for key, part in value.items()}
    return [plain(part, model) for part in value] if isinstance(value, tuple | list) else value


def test_a_flatbuffer_reads_as_its_zip_does(twins):
    zipped, flat = map(Model, twins)

    assert (zipped.bytecode_version, flat.bytecode_version) == (8, 9)
    assert flat.operators == zipped.operators
    assert [(m.qualified_name, m.instructions, m.operator_table, m.signature) for m in flat.methods] == [
        (m.qualified_name, m.instructions, m.operator_table, m.signature) for m in zipped.methods
    ]
    assert plain(flat.root, flat) == plain(zipped.root, zipped)
    assert flat.extra_file("labels.txt") == zipped.extra_file("labels.txt") == b"cat\n\xff"


@pytest.mark.parametrize("container", [0, 1], ids=["zip", "flatbuffer"])
def test_tensors_keep_their_layout_and_names(twins, container):
    model = Model(twins[container])
    tensors = {t.place: (t.dtype, t.shape, t.size) for t in map(as_tensor, stored_values(model)) if t}

    np.testing.assert_array_equal(to_array(model.attributes["window"], model.records), [[4, 6], [8, 10]])
    assert tensors["linear.weight"] == ("float32", (2, 3), 24)
    assert tensors["per_channel"] == ("qint8", (2,), 2)


def test_an_asset_works_as_a_flatbuffer(samples):
    zipped = AssetFile.of(Model((samples / "kinds.ptl").read_bytes()))
    extra_files = {name: zipped.model.extra_file(name) for name in zipped.model.extra_file_names}
    flat = AssetFile.of(
        Model(torch._C._save_mobile_module_to_bytes(load_lite(zipped.model.data)._c, extra_files))
    )

    for case in flat.description.cases:
        np.testing.assert_equal(vars(flat.expected(case)), vars(zipped.expected(case)))
    assert load_lite(flat.cut([flat.description.cases[0].name])).run_method("self_check") == 1


class TwoLines(torch.nn.Module):
    def forward(self, x):
        y = torch.sin(x)
        return torch.cos(y)


SIN = SourceLine(__file__, TwoLines.forward.__code__.co_firstlineno + 1)
COS = SIN._replace(line=SIN.line + 1)


@pytest.mark.parametrize("version", [4, 5, 6, 7])
def test_older_bytecode_has_the_same_operators(version):
    newest = torch.jit.script(TwoLines())._save_to_buffer_for_lite_interpreter()
    model = Model(_backport_for_mobile_to_buffer(io.BytesIO(newest), version))

    assert (model.bytecode_version, model.operators) == (version, {"aten::sin", "aten::cos"})


@pytest.mark.parametrize(
    "compile_", [torch.jit.script, lambda module: torch.jit.trace(module, torch.ones(1))]
)
def test_instructions_know_their_source_lines(compile_):
    module = compile_(TwoLines())
    with_handles = Model(module._save_to_buffer_for_lite_interpreter(_save_mobile_debug_info=True))
    forward, lines = with_handles.method("forward"), SourceLines(with_handles)
    calls = [position for position, step in enumerate(forward.instructions) if step.opcode == "OP"]
    without = SourceLines(Model(module._save_to_buffer_for_lite_interpreter()))

    assert [lines.of(forward, position) for position in calls] == [SIN, COS]
    assert without.of(forward, calls[0]) is None
    assert (without.of_operator("aten::cos"), without.of_operator("aten::tan")) == (COS, None)
