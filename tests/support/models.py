"""Making, altering and loading models."""

import io
from dataclasses import replace

import torch
from torch.jit import _recursive
from torch.jit.mobile import _load_for_lite_interpreter

from assetgen.ptl.inert import untagged
from assetgen.ptl.model import Model
from assetgen.ptl.writer import Writer


def save(module, path, **options):
    """Export a module the way that an app team would."""
    scripted = module if isinstance(module, torch.jit.ScriptModule) else torch.jit.script(module.eval())
    scripted._save_for_lite_interpreter(str(path), **options)
    return path


def script_alone(module):
    """torch shares one type between equal modules, and bundling inputs would change it for later tests."""
    return _recursive.create_script_module(module, _recursive.infer_methods_to_compile, share_types=False)


def load_lite(data):
    torch.backends.quantized.engine = "qnnpack"
    return _load_for_lite_interpreter(io.BytesIO(data))


def with_operator(data, case, old, new):
    """The asset with one operator renamed in one case's bytecode."""
    model = Model(data)

    def rename(method):
        assert old in [entry.name for entry in method.operator_table]
        table = [entry._replace(name=new) if entry.name == old else entry for entry in method.operator_table]
        return replace(method, operator_table=tuple(table))

    writer = Writer(model)
    writer.set_methods(rename(m) if m.name == f"case_{case}" else m for m in model.methods)
    return writer.to_bytes()


def with_last_input(data, case, value):
    model = Model(data)
    writer = Writer(model)
    writer.set_attributes({f"inputs_{case}": (*model.attributes[f"inputs_{case}"][:-1], value)})
    return writer.to_bytes()


def with_first_expected_value(data, case, value):
    """The asset with the first number of a case's first expected tensor overwritten by a NumPy scalar."""
    model = Model(data)
    storage = untagged(model.attributes[f"expected_{case}"][1])[0].arguments[0]
    writer = Writer(model)
    name = f"data/{storage.key}"
    writer.records[name] = value.tobytes() + writer.records[name][value.nbytes :]
    return writer.to_bytes()
