"""RNN, LSTM and GRU layers, over padded and packed sequences, and their cells."""

import torch
from torch import nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.packed import Packed, PackedLstm, uneven_sequences
from assetgen.ops_modules.nn.samples import normal

asset = Asset("recurrent_ops")

SEQUENCES = normal((5, 3, 4))

asset.table(
    {
        "aten::rnn_tanh.input": lambda: nn.RNN(4, 6, num_layers=2),
        "aten::rnn_relu.input": lambda: nn.RNN(4, 6, nonlinearity="relu", bidirectional=True),
        "aten::gru.input": lambda: nn.GRU(4, 6),
        "aten::lstm.input": lambda: nn.LSTM(4, 6),
    },
    inputs=SEQUENCES,
)
asset.table(
    {
        "aten::gru.input": lambda: nn.GRU(4, 3, 2, batch_first=True, dropout=0.5, bidirectional=True),
        "aten::lstm.input": lambda: nn.LSTM(4, 3, 2, batch_first=True, dropout=0.5, bidirectional=True),
    },
    suffix="stacked_bidirectional",
    inputs=SEQUENCES,
)
asset.table(
    {"aten::lstm.input": lambda: nn.LSTM(4, 6, bias=False, proj_size=2)}, suffix="projected", inputs=SEQUENCES
)
asset.table(
    {"aten::gru.input": lambda: nn.GRU(4, 6)}, suffix="from_state", inputs=normal((5, 3, 4), (1, 3, 6))
)
asset.table(
    {"aten::lstm.input": lambda: nn.LSTM(4, 6)},
    suffix="from_state",
    inputs=lambda: [torch.randn(5, 3, 4), (torch.randn(1, 3, 6), torch.randn(1, 3, 6))],
)
asset.table(
    {
        "aten::rnn_tanh.data": lambda: Packed(nn.RNN(4, 6, bidirectional=True)),
        "aten::rnn_relu.data": lambda: Packed(nn.RNN(4, 6, nonlinearity="relu")),
        "aten::gru.data": lambda: Packed(nn.GRU(4, 6, num_layers=2)),
        "aten::lstm.data": lambda: PackedLstm(nn.LSTM(4, 6, bidirectional=True)),
    },
    inputs=uneven_sequences,
    form="freeze",  # removes the type `PackedSequence`, whose name the lite interpreter cannot parse
)
asset.table(
    {
        "aten::rnn_tanh_cell": lambda: nn.RNNCell(4, 6),
        "aten::rnn_relu_cell": lambda: nn.RNNCell(4, 6, bias=False, nonlinearity="relu"),
        "aten::gru_cell": lambda: nn.GRUCell(4, 6),
    },
    inputs=normal((3, 4), (3, 6)),
)
asset.table(
    {"aten::lstm_cell": lambda: nn.LSTMCell(4, 6)},
    inputs=lambda: [torch.randn(3, 4), (torch.randn(3, 6), torch.randn(3, 6))],
)
