"""Models with one fault each, and sound ones that resemble them, exported the way that an app team would."""

import enum
import functools
import io
from collections import OrderedDict
from typing import NamedTuple

import pytest
import torch
import torch.nn.functional as F
import torchvision  # noqa: F401  (it registers its operators)
from torch import Tensor, nn
from torch.backends._nnapi.prepare import convert_model_to_nnapi
from torch.jit.mobile import _backport_for_mobile_to_buffer
from torch.utils.bundled_inputs import augment_model_with_bundled_inputs
from torch.utils.mobile_optimizer import optimize_for_mobile

from assetgen.ptl import pickler, unpickler
from assetgen.ptl.archive import Archive, pack
from assetgen.ptl.inert import Storage, walk
from assetgen.ptl.source_paths import rename_sources
from support.models import script_alone

# Every model here takes this.
INPUT = (torch.eye(4) * 2 + torch.arange(16).reshape(4, 4) / 20).reshape(1, 1, 4, 4)


class Pair(NamedTuple):
    first: Tensor
    second: int


class Mode(enum.Enum):
    DOUBLE = 2


# These are modules because torch optimizes a scripted function, and so would remove their faults.
class Interpolate(nn.Module):
    def forward(self, x):
        return F.interpolate(x, scale_factor=2.0)


class InterpolateAndDrop(nn.Module):
    def forward(self, x):
        return F.dropout(F.interpolate(x, scale_factor=2.0), 0.5, self.training)


class Stft(nn.Module):
    def forward(self, x):
        return torch.stft(x.flatten(), 8, return_complex=True).abs()


class StftInBranch(nn.Module):
    def forward(self, x):
        return torch.stft(x.flatten(), 8, return_complex=True).abs() if x.dim() == 1 else x


def attention(x):
    return F.scaled_dot_product_attention(x, x, x).relu()


def newer_operator(x):
    return torch.rms_norm(x, [4])


def attention_in_branch(x):
    return x + (F.scaled_dot_product_attention(x, x, x) if x.dim() == 2 else x)


def newer_dtype(x):
    return x.to(torch.uint16).float()


def inverse(x):
    return torch.linalg.inv(x)


def inverse_in_branch(x):
    return torch.linalg.inv(x) if x.dim() == 2 else x


def inverse_or_raise(x):
    if x.dim() == 4:
        return torch.linalg.pinv(x)
    raise ValueError("needs a batch")


def spectral_norm(x):
    return torch.linalg.matrix_norm(x, 2)


def frobenius_norm(x):
    return torch.linalg.matrix_norm(x, "fro")


def sort_tuples(x):
    return x * sorted([(x.size(0), 1), (x.size(2), 2)])[0][1]


def nms(x):
    return torch.ops.torchvision.nms(x[0, 0], x[0, 0, 0], 0.5)


def on_cuda(x):
    return x + torch.ones(4, device="cuda:0")


def vulkan_log(x):
    return x.to("vulkan").relu().log().cpu()


def vulkan_then_log(x):
    y = x.to("vulkan")
    return torch.cat([y, y.relu() * y.size(0)], 1).cpu().log() + x.neg().sum()


def vulkan_gelu(x):
    return F.gelu(x.to("vulkan"), approximate="tanh").cpu()


def sparse(x):
    return x.to_sparse().to_dense()


def sparse_by_layout(x):
    return torch.zeros(x.size(), layout=torch.sparse_coo).to_dense()


def no_kernel(x):
    packed = torch.ops.quantized.conv2d_prepack(
        torch.quantize_per_tensor(x, 0.1, 0, torch.qint8), None, [1, 1], [0, 0], [1, 1], 1
    )
    return torch.ops.quantized.conv2d_unpack(packed)[0].dequantize()


def conjugate(x):
    spectrum = torch.fft.rfft(x)[0] * 2
    return (spectrum * spectrum.conj()).abs()


def conjugate_in_list(x):
    z = torch.complex(x, x)
    return torch.cat([z, z.adjoint()]).abs()


def conjugate_of_real(x):
    return torch.fft.rfft(x).abs().conj() + x.mH.sum()


def conjugate_unused(x):
    return x * torch.complex(x, x).conj().dim()


def conjugate_physically(x):
    return torch.conj_physical(torch.fft.rfft(x)).abs()


def hermitian_transform(x):
    return torch.fft.hfft(x)


def inverse_hermitian_transform(x):
    return torch.fft.ihfft(x).abs()


def hermitian_transform_2d(x):
    return torch.fft.hfft2(x)


def inverse_hermitian_transform_2d(x):
    return torch.fft.ihfft2(x).abs()


def inverse_transform_of_real_2d(x):
    return torch.fft.ifft2(x.abs()).abs()


def correlation(x):
    return torch.corrcoef(torch.complex(x, x)[0, 0]).abs()


def dot_products(x):
    return torch.linalg.vecdot(torch.complex(x, x), torch.complex(x, x)).abs()


def vulkan_log_softmax(x):
    return x.to("vulkan").log_softmax(2).cpu()


def inverse_transform_of_real(x):
    return torch.fft.ifft(x.abs()).abs()


def inverse_transform(x):
    return torch.fft.ifft(torch.fft.fft(x)).abs()


def covariance(x):
    return torch.cov(torch.complex(x, x)[0, 0]).abs()


def vulkan_select(x):
    return x[0].to("vulkan").select(1, 0).cpu()


def vulkan_softmax(x):
    return x.to("vulkan").softmax(2).cpu()


def mask(x):
    return x, (x > 1).flatten()


def half(x):
    return x.to(torch.float16)


def mask_as_bytes(x):
    return (x > 1).to(torch.uint8)


def keyed_by_float(x):
    return {0.5: x}


def named_tuple(x):
    return Pair(x, 1)


def named_tuple_in_list(x):
    return [Pair(x, 1)]


def empty_tuple(x):
    return x, ()


def union_in_list(x):
    items: list[int | str] = [x.dim(), "axes"]
    return items


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = torch.jit.script(function)

    def forward(self, x):
        return self.function(x)


class WrappedLstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 4)

    def forward(self, x):
        return self.lstm(x[0])[0]


class WithEnum(nn.Module):
    def __init__(self):
        super().__init__()
        self.mode = Mode.DOUBLE

    def forward(self, x):
        return x * self.mode.value


class WithUint16(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("codes", torch.ones(2).to(torch.uint16))

    def forward(self, x):
        return x


class Stores(nn.Module):
    def __init__(self, tensor):
        super().__init__()
        self.register_buffer("stored", tensor)

    def forward(self, x):
        return x * self.stored.conj().abs().sum()


class AlwaysDrops(nn.Module):
    def forward(self, x):
        return F.dropout(x, 0.5)


class WithoutGradients(nn.Module):
    def forward(self, x):
        with torch.no_grad():
            return x.relu()


class EmbedsWithoutGradients(nn.Module):
    def forward(self, x):
        return x.tanh()

    @torch.jit.export
    def embed(self, x):
        with torch.no_grad():
            return x.relu()

    @torch.jit.export
    def score(self, x):
        return x.sum()


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.features, self.head = nn.Conv2d(1, 2, 3), nn.Linear(8, 5)

    def forward(self, image):
        scores = self.head(self.features(image / 255).relu().flatten(1)).softmax(-1)
        return scores, scores.argmax(), scores > 0.5


def vulkan_integers(x):
    return x.long().to("vulkan").cpu()


class FixedSize(nn.Module):
    def forward(self, x):
        return x.relu().view(2, 8)


def gather_by_int32(x):
    return x.gather(3, torch.zeros_like(x).to(torch.int32))


def writes_into_temporaries(x):
    return (
        torch.frexp(x, mantissa=torch.empty_like(x), exponent=torch.empty_like(x, dtype=torch.int32))[0] + 1
    )


def half_pooling(x):
    return F.avg_pool2d(x.half(), 2).float()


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


def dynamic_half():
    torch.backends.quantized.engine = "fbgemm"
    return torch.ao.quantization.quantize_dynamic(
        nn.Sequential(OrderedDict(head=linear())), dtype=torch.float16
    )


def traced_while_training(module):
    return optimize_for_mobile(torch.jit.trace(module.train(), INPUT, check_trace=False))


def script(subject, training=False):
    module = subject if isinstance(subject, nn.Module) else Calls(subject)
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
    attention, newer_operator, newer_dtype, inverse,
    inverse_in_branch, inverse_or_raise, spectral_norm, frobenius_norm, sort_tuples, nms, on_cuda, vulkan_log,
    vulkan_then_log, vulkan_gelu, mask, half, mask_as_bytes, keyed_by_float, named_tuple, named_tuple_in_list,
    empty_tuple, union_in_list, sparse, sparse_by_layout, no_kernel, conjugate, conjugate_in_list,
    conjugate_of_real, conjugate_unused, conjugate_physically, hermitian_transform, hermitian_transform_2d,
    inverse_hermitian_transform, inverse_hermitian_transform_2d, inverse_transform_of_real,
    inverse_transform_of_real_2d, inverse_transform, covariance, correlation, dot_products, vulkan_select,
    vulkan_softmax, vulkan_log_softmax, vulkan_integers,
]  # fmt: skip
RECIPES = {
    **{function.__name__: functools.partial(export, function) for function in FUNCTIONS},
    "interpolate": lambda: export(Interpolate()),
    "stft": lambda: export(Stft()),
    "stft_in_branch": lambda: export(StftInBranch()),
    "attention_in_branch_5": lambda: backport(export(attention_in_branch), 5),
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
    "attention_5": lambda: backport(export(attention), 5),
    "attention_6": lambda: backport(export(attention), 6),
    "interpolate_bundled": lambda: export(
        with_bundled_input(script(Interpolate())), _extra_files={"a": b"\xff"}
    ),
    "interpolate_flat": lambda: export(Interpolate(), _use_flatbuffer=True),
    "interpolate_frozen": lambda: export(torch.jit.freeze(script(Interpolate()))),
    "interpolate_traced": lambda: export(torch.jit.trace(Interpolate().eval(), INPUT)),
    "interpolate_dropout": lambda: export(script(InterpolateAndDrop(), training=True)),
    "stft_frozen": lambda: export(torch.jit.freeze(script(Stft()))),
    "lstm": lambda: export(nn.LSTM(4, 4)),
    "lstm_wrapped": lambda: export(WrappedLstm()),
    "enum": lambda: export(WithEnum()),
    "stores_complex": lambda: export(Stores(torch.ones(2, dtype=torch.complex64))),
    "stores_real": lambda: export(Stores(torch.ones(2))),
    "stores_sparse": lambda: export(Stores(torch.ones(2).to_sparse())),
    "uint16": lambda: export(WithUint16()),
    "training": lambda: export(script(nn.Dropout(), training=True)),
    "from_linux_home": lambda: saved_in("/home/ada/app/", export(linear())),
    "from_mac_home": lambda: saved_in("/Users/ada/app/", export(linear())),
    "from_windows_home": lambda: saved_in("C:\\Users\\ada\\app\\", export(linear())),
    "full": lambda: full_torchscript(with_bundled_input(script(Stft())), _extra_files={"labels.txt": "cat"}),
    "half_convolution": lambda: export(nn.Sequential(OrderedDict(stem=nn.Conv2d(1, 2, 3))).half()),
    "double_for_xnnpack": lambda: export(optimize_for_mobile(script(nn.Conv2d(1, 2, 3).double()))),
    "mismatched_layers": lambda: export(nn.Sequential(nn.Conv2d(1, 2, 1), nn.Conv2d(3, 2, 1))),
    "quantized": lambda: export(optimize_for_mobile(script(static_quantized()))),
    "quantized_by_fbgemm": lambda: export(optimize_for_mobile(script(static_quantized("fbgemm")))),
    "float_between_stubs": lambda: export(static_quantized(floats=True)),
    "no_quant_stub": lambda: export(static_quantized(stub=False)),
    "dynamic_half": lambda: export(dynamic_half()),
    "always_drops": lambda: export(AlwaysDrops()),
    "dropout_traced": lambda: export(traced_while_training(nn.Sequential(linear(), nn.Dropout()))),
    "mode_without_effect": lambda: export(script(linear(), training=True)),
    "classifier": lambda: export(Classifier()),
    "fixed_size": lambda: export(torch.jit.trace(FixedSize(), INPUT)),
    "from_server": lambda: saved_in("/srv/build/", export(linear())),
}


# Models that cannot be called as those above are, or whose faults are only warnings.
OTHERS = {
    "no_forward": lambda: export(torch.jit.script(nn.ModuleList([linear()]).eval())),
    "gather_by_int32": lambda: export(gather_by_int32),
    "writes_into_temporaries": lambda: export(writes_into_temporaries),
    "half_pooling": lambda: export(half_pooling),
    "nnapi": lambda: export(
        convert_model_to_nnapi(torch.jit.trace(linear().eval(), INPUT[0, 0]), INPUT[0, 0])
    ),
    "full_classifier": lambda: full_torchscript(script(Classifier())),
    "full_newer_operator": lambda: full_torchscript(script(newer_operator)),
    "full_sort": lambda: full_torchscript(script(sort_tuples)),
    "full_interpolate": lambda: full_torchscript(script(Interpolate())),
    "full_nms": lambda: full_torchscript(script(nms)),
    "full_no_grad": lambda: full_torchscript(script(WithoutGradients())),
    "full_other_no_grad": lambda: full_torchscript(script(EmbedsWithoutGradients())),
}


class Zoo:
    """Makes each model when it is first asked for."""

    names = tuple(RECIPES)
    input = INPUT.numpy()

    def __init__(self, folder):
        self._folder = folder

    def __getitem__(self, name):
        file = self._folder / f"{name}.ptl"
        if not file.exists():
            file.write_bytes((RECIPES | OTHERS)[name]())
        return file


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("zoo"))
