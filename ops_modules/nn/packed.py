"""Recurrent layers over packed sequences, behind inputs and outputs that are plain tensors."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence


def uneven_sequences() -> list[Tensor]:
    return [torch.randn(5, 3, 4), torch.tensor([2, 5, 3])]


class Packed(nn.Module):
    """Runs an RNN or a GRU over sequences of different lengths."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        output, hidden = self.layer(pack_padded_sequence(x, lengths, enforce_sorted=False))
        return output.data, hidden


class PackedLstm(Packed):
    """An LSTM's state is a pair, which TorchScript must be told."""

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        output, (hidden, cell) = self.layer(pack_padded_sequence(x, lengths, enforce_sorted=False))
        return output.data, torch.stack([hidden, cell])
