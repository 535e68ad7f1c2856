"""Functions and modules that each meet one limit of the mobile runtimes, or come close to it."""

import enum
from typing import NamedTuple

import torch
import torch.nn.functional as F
import torchvision  # noqa: F401  (it registers its operators)
from torch import Tensor, nn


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


def index_by_int32(x):
    return x[:, torch.zeros(2, dtype=torch.int32)]


def masked_attention(x):
    return F.scaled_dot_product_attention(x, x, x, attn_mask=x[0, 0] > 1000)


def vulkan_large_logits(x):
    return (x + 100).to("vulkan").softmax(1).cpu()


class OnVulkan(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer, self.flattens = layer, isinstance(layer, torch.nn.Linear)

    def forward(self, x):
        return self.layer((x.flatten(1) if self.flattens else x).to("vulkan")).cpu()


class Recurrent(torch.nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.cells = kind(4, 4)

    def forward(self, x):
        return self.cells(x[0])[0]
