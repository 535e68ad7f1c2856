"""Making, altering and loading models."""

import io

import torch
from torch.jit import _recursive
from torch.jit.mobile import _load_for_lite_interpreter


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


def save_classifier(path, nudge=0.0, inputs=4, classes=6):
    """The same weights each time, but for `nudge` on one of them."""
    torch.manual_seed(0)
    module = torch.nn.Linear(inputs, classes)
    module.weight.data[0, 0] += nudge
    save(module, path)
    return module
