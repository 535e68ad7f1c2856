"""Models with one fault each, and sound ones that resemble them, exported the way that an app team would."""

import functools
import io
from collections import OrderedDict

import torch
from torch import nn
from torch.backends._nnapi.prepare import convert_model_to_nnapi
from torch.jit.mobile import _backport_for_mobile_to_buffer
from torch.utils.bundled_inputs import augment_model_with_bundled_inputs
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.ptl import pickler, unpickler
from assetgen.ptl.archive import Archive, pack
from assetgen.ptl.inert import Storage, walk
from assetgen.ptl.source_paths import rename_sources
from support import zoo_models as models
from support.models import script_alone

# Every model here takes this.
INPUT = (torch.eye(4) * 2 + torch.arange(16).reshape(4, 4) / 20).reshape(1, 1, 4, 4)


def static_quantized(engine="qnnpack", *, stub=True, floats=False):
    """With `floats`, the convolution is left as it was."""
    torch.backends.quantized.engine, tools = engine, torch.ao.quantization
    layers = {"quantize": tools.QuantStub(), "stem": nn.Conv2d(1, 8, 3), "dequantize": tools.DeQuantStub()}
    model = nn.Sequential(OrderedDict(list(layers.items())[not stub :])).eval()
    model.qconfig = tools.get_default_qconfig(engine)
    model.stem.qconfig = None if floats else model.qconfig
    model = tools.prepare(model)
    model(INPUT)
    return tools.convert(model)


def dynamic_half(module):
    torch.backends.quantized.engine = "fbgemm"
    return torch.ao.quantization.quantize_dynamic(module, dtype=torch.float16)


def traced_while_training(module):
    return optimize_for_mobile(torch.jit.trace(module.train(), INPUT, check_trace=False))


def script(subject, training=False):
    module = subject if isinstance(subject, nn.Module) else models.Calls(subject)
    return script_alone(module.train(training))


def export(subject, **options):
    scripted = subject if isinstance(subject, torch.jit.ScriptModule) else script(subject)
    return scripted._save_to_buffer_for_lite_interpreter(**options)


def backport(data, version):
    return _backport_for_mobile_to_buffer(io.BytesIO(data), version)


def with_bundled_input(scripted):
    augment_model_with_bundled_inputs(scripted, [(INPUT,), (INPUT * 2,)])
    return scripted


def full_torchscript(scripted, **options):
    buffer = io.BytesIO()
    torch.jit.save(scripted, buffer, **options)
    return buffer.getvalue()


def saved_on_cuda(data):
    """The file as a machine with a GPU writes it: the same but for the device of each storage."""
    records = dict(Archive(data))
    root = unpickler.loads(records["data.pkl"])
    for value in walk(root):
        if isinstance(value, Storage):
            value.device = "cuda:0"
    return pack({**records, "data.pkl": pickler.dumps(root)})


def saved_in(folder, data):
    """The file as if its sources had been in `folder`. Where these tests are must not change a verdict."""
    records = dict(Archive(data))
    for name in [name for name in records if name.startswith("code/") and name.endswith("debug_pkl")]:
        records[name] = rename_sources(records[name], lambda path: folder + path.rpartition("/")[2])
    return pack(records)


def linear():
    torch.manual_seed(0)
    return nn.Linear(4, 3)


def quantized_linear():
    torch.backends.quantized.engine = "qnnpack"
    return torch.ao.quantization.quantize_dynamic(nn.Sequential(linear()), dtype=torch.qint8)


def marked_for(gpu, scripted):
    """As `optimize_for_mobile` leaves a model whose caller moves the inputs to the GPU."""
    scripted._c._register_attribute(f"optimized_for_{gpu}", torch._C.BoolType.get(), True)
    return scripted


FUNCTIONS = [
    models.attention, models.newer_operator, models.newer_dtype, models.inverse, models.inverse_in_branch,
    models.inverse_or_raise, models.spectral_norm, models.frobenius_norm, models.sort_tuples, models.nms,
    models.on_cuda, models.vulkan_log, models.vulkan_then_log, models.vulkan_gelu, models.mask, models.half,
    models.mask_as_bytes, models.keyed_by_float, models.named_tuple, models.named_tuple_in_list,
    models.empty_tuple, models.union_in_list, models.sparse, models.sparse_by_layout, models.no_kernel,
    models.conjugate, models.conjugate_in_list, models.conjugate_of_real, models.conjugate_unused,
    models.conjugate_physically, models.hermitian_transform, models.hermitian_transform_2d,
    models.inverse_hermitian_transform, models.inverse_hermitian_transform_2d,
    models.inverse_transform_of_real, models.inverse_transform_of_real_2d, models.inverse_transform,
    models.covariance, models.correlation, models.dot_products, models.vulkan_select, models.vulkan_softmax,
    models.vulkan_log_softmax, models.vulkan_integers,
]  # fmt: skip
RECIPES = {
    **{function.__name__: functools.partial(export, function) for function in FUNCTIONS},
    "interpolate": lambda: export(models.Interpolate()),
    "stft": lambda: export(models.Stft()),
    "stft_in_branch": lambda: export(models.StftInBranch()),
    "attention_in_branch_5": lambda: backport(export(models.attention_in_branch), 5),
    "linear": lambda: export(linear()),
    "linear_4": lambda: backport(export(linear()), 4),
    "linear_7": lambda: backport(export(linear()), 7),
    "linear_flat": lambda: export(linear(), _use_flatbuffer=True),
    "linear_on_cuda": lambda: saved_on_cuda(export(linear())),
    "linear_xnnpack": lambda: export(optimize_for_mobile(with_bundled_input(script(linear())))),
    "linear_int8": lambda: export(quantized_linear()),
    "gelu_for_metal": lambda: export(marked_for("metal", script(nn.GELU()))),
    "silu_for_vulkan": lambda: export(marked_for("vulkan", script(nn.SiLU()))),
    "gelu": lambda: export(nn.GELU()),
    "gelu_7": lambda: backport(export(nn.GELU()), 7),
    "attention_5": lambda: backport(export(models.attention), 5),
    "attention_6": lambda: backport(export(models.attention), 6),
    "interpolate_bundled": lambda: export(
        with_bundled_input(script(models.Interpolate())), _extra_files={"a": b"\xff"}
    ),
    "interpolate_flat": lambda: export(models.Interpolate(), _use_flatbuffer=True),
    "interpolate_frozen": lambda: export(torch.jit.freeze(script(models.Interpolate()))),
    "interpolate_traced": lambda: export(torch.jit.trace(models.Interpolate().eval(), INPUT)),
    "interpolate_dropout": lambda: export(script(models.InterpolateAndDrop(), training=True)),
    "stft_frozen": lambda: export(torch.jit.freeze(script(models.Stft()))),
    "lstm": lambda: export(nn.LSTM(4, 4)),
    "lstm_wrapped": lambda: export(models.WrappedLstm()),
    "enum": lambda: export(models.WithEnum()),
    "stores_complex": lambda: export(models.Stores(torch.ones(2, dtype=torch.complex64))),
    "stores_real": lambda: export(models.Stores(torch.ones(2))),
    "stores_sparse": lambda: export(models.Stores(torch.ones(2).to_sparse())),
    "uint16": lambda: export(models.WithUint16()),
    "training": lambda: export(script(nn.Dropout(), training=True)),
    "from_linux_home": lambda: saved_in("/home/ada/app/", export(linear())),
    "from_mac_home": lambda: saved_in("/Users/ada/app/", export(linear())),
    "from_windows_home": lambda: saved_in("C:\\Users\\ada\\app\\", export(linear())),
    "full": lambda: full_torchscript(
        with_bundled_input(script(models.Stft())), _extra_files={"labels.txt": "cat"}
    ),
    "half_convolution": lambda: export(nn.Sequential(OrderedDict(stem=nn.Conv2d(1, 2, 3))).half()),
    "double_for_xnnpack": lambda: export(optimize_for_mobile(script(nn.Conv2d(1, 2, 3).double()))),
    "mismatched_layers": lambda: export(nn.Sequential(nn.Conv2d(1, 2, 1), nn.Conv2d(3, 2, 1))),
    "quantized": lambda: export(optimize_for_mobile(script(static_quantized()))),
    "quantized_by_fbgemm": lambda: export(optimize_for_mobile(script(static_quantized("fbgemm")))),
    "float_between_stubs": lambda: export(static_quantized(floats=True)),
    "no_quant_stub": lambda: export(static_quantized(stub=False)),
    "dynamic_half": lambda: export(dynamic_half(nn.Sequential(OrderedDict(head=linear())))),
    "dynamic_half_lstm": lambda: export(dynamic_half(models.Recurrent(nn.LSTM))),
    "vulkan_unpacked": lambda: export(models.OnVulkan(nn.Conv2d(1, 4, 3))),
    "vulkan_unpacked_no_bias": lambda: export(models.OnVulkan(nn.Conv2d(1, 4, 3, bias=False))),
    "vulkan_unpacked_linear": lambda: export(models.OnVulkan(nn.Linear(16, 4))),
    "always_drops": lambda: export(models.AlwaysDrops()),
    "dropout_traced": lambda: export(traced_while_training(nn.Sequential(linear(), nn.Dropout()))),
    "mode_without_effect": lambda: export(script(linear(), training=True)),
    "classifier": lambda: export(models.Classifier()),
    "fixed_size": lambda: export(torch.jit.trace(models.FixedSize(), INPUT)),
    "from_server": lambda: saved_in("/srv/build/", export(linear())),
}


# Models that cannot be called as those above are, or whose faults are only warnings.
OTHERS = {
    "no_forward": lambda: export(torch.jit.script(nn.ModuleList([linear()]).eval())),
    "gather_by_int32": lambda: export(models.gather_by_int32),
    "index_by_int32": lambda: export(models.index_by_int32),
    "vulkan_large_logits": lambda: export(models.vulkan_large_logits),
    "writes_into_temporaries": lambda: export(models.writes_into_temporaries),
    "half_pooling": lambda: export(models.half_pooling),
    "nnapi": lambda: export(
        convert_model_to_nnapi(torch.jit.trace(linear().eval(), INPUT[0, 0]), INPUT[0, 0])
    ),
    "full_classifier": lambda: full_torchscript(script(models.Classifier())),
    "full_newer_operator": lambda: full_torchscript(script(models.newer_operator)),
    "full_sort": lambda: full_torchscript(script(models.sort_tuples)),
    "full_interpolate": lambda: full_torchscript(script(models.Interpolate())),
    "full_nms": lambda: full_torchscript(script(models.nms)),
    "full_no_grad": lambda: full_torchscript(script(models.WithoutGradients())),
    "full_other_no_grad": lambda: full_torchscript(script(models.EmbedsWithoutGradients())),
}


class Zoo:
    """Makes each model when it is first asked for."""

    names = tuple(RECIPES)
    other_names = tuple(OTHERS)
    input = INPUT.numpy()

    def __init__(self, folder):
        self._folder = folder

    def __getitem__(self, name):
        file = self._folder / f"{name}.ptl"
        if not file.exists():
            file.write_bytes((RECIPES | OTHERS)[name]())
        return file
