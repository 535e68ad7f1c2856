"""Quantized tensors: making them, reading them, and the operators that take them without weights."""

import torch
import torch.nn.functional as F
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal
from assetgen.ops_modules.quantization.samples import quantized_normal

asset = Asset("general_quant_ops")

FLOATS = normal((3, 11))
IMAGES = quantized_normal((1, 4, 5, 6))
PAIRS = quantized_normal((3, 11), (3, 11))


def values_and_row_parameters() -> list[Tensor]:
    return [torch.randn(3, 11), torch.tensor([0.021, 0.033, 0.047]), torch.tensor([130, 90, 111])]


def quantized_by_row() -> list[Tensor]:
    values, scales, zero_points = values_and_row_parameters()
    return [torch.quantize_per_channel(values, scales, zero_points, 0, torch.quint8)]


asset.table(
    {
        "aten::quantize_per_tensor": lambda x: torch.quantize_per_tensor(x, 0.011, 100, torch.quint8),
        "aten::quantize_per_tensor_dynamic": lambda x: torch.quantize_per_tensor_dynamic(
            x, torch.quint8, False
        ),
        "aten::_choose_qparams_per_tensor": lambda x: torch._choose_qparams_per_tensor(x),
        "aten::fake_quantize_per_tensor_affine": lambda x: torch.fake_quantize_per_tensor_affine(
            x, 0.3, 4, 0, 9
        ),
    },
    inputs=FLOATS,
)
for variant, function in {
    "signed": lambda x: torch.quantize_per_tensor(x, 0.013, -7, torch.qint8),
    "wide": lambda x: torch.quantize_per_tensor(x, 0.001, 0, torch.qint32),
}.items():
    asset.table({"aten::quantize_per_tensor": function}, suffix=variant, inputs=FLOATS)

asset.table(
    {
        "aten::quantize_per_tensor.tensor_qparams": lambda x, scales, zeros: torch.quantize_per_tensor(
            x, scales[1], zeros[1], torch.quint8
        ),
        "aten::quantize_per_tensor.tensors": lambda x, scales, zeros: torch.quantize_per_tensor(
            x.unbind(), scales, zeros, torch.quint8
        ),
        "aten::quantize_per_channel": lambda x, scales, zeros: torch.quantize_per_channel(
            x, scales, zeros, 0, torch.quint8
        ),
        "aten::fake_quantize_per_channel_affine": lambda x, scales, zeros: (
            torch.fake_quantize_per_channel_affine(x, scales, zeros.int(), 0, 0, 255)
        ),
    },
    inputs=values_and_row_parameters,
)
asset.table(
    {
        "aten::_make_per_tensor_quantized_tensor": lambda codes: torch._make_per_tensor_quantized_tensor(
            codes, 0.05, 17
        ).dequantize(),
        "aten::_make_per_channel_quantized_tensor": lambda codes: torch._make_per_channel_quantized_tensor(
            codes, torch.tensor([0.05, 0.2]), torch.tensor([17, 200]), 0
        ).dequantize(),
    },
    inputs=lambda: [torch.randint(256, (2, 9), dtype=torch.uint8)],
)

asset.table(
    {
        "aten::dequantize.self": lambda q: q.dequantize(),
        "aten::int_repr": lambda q: q.int_repr(),
        "aten::q_scale": lambda q: q.q_scale(),
        "aten::q_zero_point": lambda q: q.q_zero_point(),
        "prim::is_quantized": lambda q: (q.is_quantized, q.dequantize().is_quantized),
    },
    inputs=IMAGES,
)
asset.table(
    {
        "aten::dequantize.self": lambda q: q.dequantize(),
        "aten::q_per_channel_scales": lambda q: q.q_per_channel_scales(),
        "aten::q_per_channel_zero_points": lambda q: q.q_per_channel_zero_points(),
        "aten::q_per_channel_axis": lambda q: q.q_per_channel_axis(),
    },
    suffix="by_row",
    inputs=quantized_by_row,
)

asset.table(
    {
        "aten::dequantize.tensors": lambda a, b: torch.dequantize([a, b]),
        "quantized::add": lambda a, b: torch.ops.quantized.add(a, b, 0.043, 125),
        "quantized::mul": lambda a, b: torch.ops.quantized.mul(a, b, 0.029, 131),
        "quantized::matmul": lambda a, b: torch.ops.quantized.matmul(a, b.transpose(0, 1), 0.083, 127),
        "quantized::cat": lambda a, b: torch.ops.quantized.cat([a, b], 1, 0.023, 128),
    },
    inputs=PAIRS,
)
asset.table(
    {
        "quantized::add.Scalar": lambda q: torch.ops.quantized.add(q, 1.3),
        "quantized::mul.Scalar": lambda q: torch.ops.quantized.mul(q, -2.5),
        "quantized::add_scalar": lambda q: torch.ops.quantized.add_scalar(q, -0.7),
        "quantized::mul_scalar": lambda q: torch.ops.quantized.mul_scalar(q, 1.5),
        "quantized::clamp": lambda q: torch.ops.quantized.clamp(q, -0.5, 1.1),
        "quantized::threshold": lambda q: torch.ops.quantized.threshold(q, 0.4, -1.0),
        "quantized::relu6": lambda q: torch.ops.quantized.relu6(torch.ops.quantized.mul(q, 5.0)),
        "quantized::celu": lambda q: torch.ops.quantized.celu(q, 0.017, 50, 0.7),
        "quantized::sigmoid": lambda q: torch.ops.quantized.sigmoid(q, 1 / 256, 0),
        "quantized::softmax": lambda q: torch.ops.quantized.softmax(q, 3, 1 / 256, 0),
        "quantized::max_pool2d": lambda q: torch.ops.quantized.max_pool2d(
            q, [2, 3], [2, 1], [0, 1], [1, 1], False
        ),
    },
    inputs=IMAGES,
)

# Float operators that have a quantized kernel too.
asset.table(
    {
        "aten::relu": lambda q: F.relu(q),
        "aten::relu_": lambda q: F.relu(q, inplace=True),
        "aten::hardtanh": lambda q: F.hardtanh(q, -0.6, 0.9),
        "aten::hardsigmoid": lambda q: F.hardsigmoid(q),
        "aten::sigmoid": lambda q: torch.sigmoid(q),
        "aten::tanh": lambda q: torch.tanh(q),
        "aten::gelu": lambda q: F.gelu(q),
        "aten::mean.dim": lambda q: q.mean([2, 3]),
        "aten::max_pool2d": lambda q: F.max_pool2d(q, 3, 2, 1),
        "aten::avg_pool2d": lambda q: F.avg_pool2d(q, 3, 2),
        "aten::adaptive_avg_pool2d": lambda q: F.adaptive_avg_pool2d(q, (2, 4)),
        "aten::upsample_nearest2d.vec": lambda q: F.interpolate(q, scale_factor=2.0),
        "aten::upsample_bilinear2d.vec": lambda q: F.interpolate(q, [7, 8], mode="bilinear"),
        "aten::channel_shuffle": lambda q: F.channel_shuffle(q, 2),
        "aten::pad": lambda q: F.pad(q, [1, 2, 2, 0], mode="reflect"),
        "aten::flatten.using_ints": lambda q: q.permute(0, 2, 3, 1).flatten(1),
        "aten::quantized_max_pool1d": lambda q: torch.quantized_max_pool1d(q[0], [3], [2]),
        "aten::quantized_max_pool2d": lambda q: torch.quantized_max_pool2d(q, [2, 2], [1, 2]),
    },
    suffix="quint8",
    inputs=IMAGES,
)


# Older models name these overloads, which the compiler no longer chooses.
@asset.case(
    "aten::dequantize.tensor",
    "aten::dequantize.list",
    inputs=lambda: [torch.randn(3, 4), torch.randn(5)],
    rename={
        "aten::dequantize.self": "aten::dequantize.tensor",
        "aten::dequantize.tensors": "aten::dequantize.list",
    },
)
def dequantize_as_older_models_do(x: Tensor, y: Tensor) -> tuple[Tensor, list[Tensor]]:
    first = torch.quantize_per_tensor(x, 0.05, 128, torch.quint8)
    second = torch.quantize_per_tensor(y, 0.03, 0, torch.qint8)
    return first.dequantize(), list(torch.dequantize([first, second]))
