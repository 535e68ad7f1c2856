"""Layers whose weights are quantized, and whose inputs and outputs are floats."""

import torch
from torch import Tensor, nn
from torch.ao import quantization
from torch.ao.nn import intrinsic

from assetgen.cases import Asset, Tolerance
from assetgen.ops_modules.nn.packed import Packed, PackedLstm, uneven_sequences
from assetgen.ops_modules.nn.samples import normal

asset = Asset("dynamic_quant_ops")

# A last-bit difference in a hidden state can move its quantized value by a step, about 1/255 of its range.
RECURRENT = Tolerance(atol=5e-3)
SEQUENCES = normal((5, 3, 4))


def dynamic(
    layer: nn.Module, qconfig: quantization.QConfig = quantization.default_dynamic_qconfig
) -> nn.Module:
    holder = nn.Sequential(layer).eval()  # only children are replaced
    converted: nn.Module = quantization.quantize_dynamic(holder, {"0": qconfig})[0]
    return converted


def in_bytes(table: nn.Module) -> nn.Module:
    return dynamic(table, quantization.float_qparams_weight_only_qconfig)


asset.table(
    {
        "quantized::linear_dynamic": lambda: dynamic(nn.Linear(11, 7)),
        "quantized::linear_relu_dynamic": lambda: dynamic(intrinsic.LinearReLU(nn.Linear(11, 7), nn.ReLU())),
    },
    inputs=normal((5, 11)),
)
asset.table(
    {
        "quantized::linear_dynamic": lambda: dynamic(
            nn.Linear(11, 7), quantization.per_channel_dynamic_qconfig
        )
    },
    suffix="per_channel",
    inputs=normal((2, 3, 11)),
)

asset.table(
    {
        "aten::quantized_lstm.input": lambda: dynamic(nn.LSTM(4, 6)),
        "aten::quantized_gru.input": lambda: dynamic(nn.GRU(4, 6)),
    },
    inputs=SEQUENCES,
    check=RECURRENT,
)
asset.table(
    {
        "aten::quantized_lstm.input": lambda: dynamic(nn.LSTM(4, 5, 2, batch_first=True, bidirectional=True)),
        "aten::quantized_gru.input": lambda: dynamic(nn.GRU(4, 5, 2, batch_first=True, bidirectional=True)),
    },
    suffix="stacked_bidirectional",
    inputs=SEQUENCES,
    check=RECURRENT,
)
asset.table(
    {
        "aten::quantized_lstm.data": lambda: PackedLstm(dynamic(nn.LSTM(4, 6))),
        "aten::quantized_gru.data": lambda: Packed(dynamic(nn.GRU(4, 6))),
    },
    inputs=uneven_sequences,
    check=RECURRENT,
    form="freeze",  # removes the type `PackedSequence`, whose name the lite interpreter cannot parse
)
asset.table(
    {
        "quantized::quantized_rnn_tanh_cell_dynamic": lambda: dynamic(nn.RNNCell(4, 6)),
        "quantized::quantized_rnn_relu_cell_dynamic": lambda: dynamic(nn.RNNCell(4, 6, nonlinearity="relu")),
        "quantized::quantized_gru_cell_dynamic": lambda: dynamic(nn.GRUCell(4, 6)),
    },
    inputs=normal((3, 4), (3, 6)),
)
asset.table(
    {"quantized::quantized_lstm_cell_dynamic": lambda: dynamic(nn.LSTMCell(4, 6))},
    inputs=lambda: [torch.randn(3, 4), (torch.randn(3, 6), torch.randn(3, 6))],
)


def summed_bags() -> nn.Module:
    return nn.EmbeddingBag(10, 8, mode="sum", include_last_offset=True)


def bags() -> list[Tensor]:
    return [torch.randint(10, (9,)), torch.tensor([0, 3, 4, 9])]


asset.table(
    {
        "quantized::embedding_byte": lambda: in_bytes(nn.Embedding(10, 8)),
    },
    inputs=lambda: [torch.randint(10, (7,))],
    form="trace",
)
asset.table(
    {
        "quantized::embedding_bag_byte": lambda: in_bytes(summed_bags()),
    },
    inputs=bags,
    form="trace",
)


# Quantized at run time, because torch 2.14 cannot load a stored 4-bit tensor.
@asset.case(
    "quantized::embedding_4bit",
    "quantized::embedding_bag_4bit",
    "quantized::embedding_bag_prepack",
    inputs=lambda: [torch.randint(16, (10, 8)).float(), torch.rand(10) + 0.5, *bags()],
)
def embeddings_in_four_bits(
    levels: Tensor, scales: Tensor, indices: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor]:
    table = torch.quantize_per_channel(
        (levels - 8) * scales[:, None], scales, torch.full([10], 8.0), 0, torch.quint4x2
    )
    packed = torch.ops.quantized.embedding_bag_prepack(table)
    rows = torch.ops.quantized.embedding_4bit(packed, indices)
    return rows, torch.ops.quantized.embedding_bag_4bit(packed, indices, offsets[:-1])


@asset.case(
    "quantized::embedding_bag_byte_prepack",
    "quantized::embedding_bag_byte_unpack",
    "quantized::embedding_bag_byte_rowwise_offsets",
    inputs=lambda: [torch.randn(10, 8), *bags()],
)
def embedding_bag_packed_at_run_time(
    table: Tensor, indices: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor]:
    packed = torch.ops.quantized.embedding_bag_byte_prepack(table)
    sums = torch.ops.quantized.embedding_bag_byte_rowwise_offsets(packed, indices, offsets[:-1])
    return sums, torch.ops.quantized.embedding_bag_byte_unpack(packed)
