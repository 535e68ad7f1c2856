"""`torch.nn.utils`: packing sequences, and reparametrized or pruned weights."""

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrizations, prune, rnn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("nn_utils_ops")

FEATURES = normal((3, 6))


def sequences() -> list[list[Tensor]]:
    return [[torch.randn(length, 2) for length in (2, 5, 3)]]


asset.table(
    {
        "aten::pad_sequence": lambda rows: torch.ops.aten.pad_sequence(rows, True, -1.0),
        "aten::flatten_dense_tensors": lambda rows: torch.ops.aten.flatten_dense_tensors(rows),
    },
    inputs=sequences,
)
asset.table(
    {"aten::unflatten_dense_tensors": lambda flat, like: torch.ops.aten.unflatten_dense_tensors(flat, like)},
    inputs=lambda: [torch.randn(20), *sequences()],
)


# Freezing removes the type `PackedSequence`, whose name the lite interpreter cannot parse.
@asset.case(
    "aten::_pack_padded_sequence",
    inputs=lambda: [torch.randn(5, 3, 2), torch.tensor([5, 3, 2])],
    form="freeze",
)
def pack_sorted(padded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    packed = rnn.pack_padded_sequence(padded, lengths)
    return packed.data, packed.batch_sizes


@asset.case(
    "aten::_pad_packed_sequence",
    inputs=lambda: [torch.randn(7, 2), torch.tensor([3, 2, 1, 1])],
    form="freeze",
)
def unpack(data: Tensor, batch_sizes: Tensor) -> tuple[Tensor, Tensor]:
    return rnn.pad_packed_sequence(rnn.PackedSequence(data, batch_sizes, None, None), padding_value=9.0)


@asset.case(
    "aten::_pack_padded_sequence",
    "aten::_pad_packed_sequence",
    inputs=lambda: [torch.randn(3, 5, 2), torch.tensor([2, 4, 3])],
    form="freeze",
)
def pack_and_unpack_unsorted(padded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    packed = rnn.pack_padded_sequence(padded, lengths, batch_first=True, enforce_sorted=False)
    return rnn.pad_packed_sequence(packed, batch_first=True, total_length=6)


asset.table(
    {
        "aten::_weight_norm": lambda direction, length: torch._weight_norm(direction, length, 0),
        "aten::norm_except_dim": lambda direction, length: torch.norm_except_dim(direction * length, 2, 1),
    },
    inputs=normal((4, 3, 2), (4, 1, 1)),
)


# These recompute the weight in Python at each call, which only the tracer can follow.
@asset.case("aten::_weight_norm", inputs=normal((1, 3, 7)), form="trace")
def weight_normalized_convolution() -> nn.Module:
    layer: nn.Module = parametrizations.weight_norm(nn.Conv1d(3, 4, 3))
    for parameter in layer.parameters():
        nn.init.normal_(parameter)  # the initial lengths make the normalization change nothing
    return layer


@asset.case("aten::mv", "aten::div.Tensor", inputs=FEATURES, form="trace")
def spectrally_normalized_linear() -> nn.Module:
    layer: nn.Module = parametrizations.spectral_norm(nn.Linear(6, 4))
    return layer


@asset.case("aten::mul.Tensor", "aten::linear", inputs=FEATURES, form="trace")
def pruned_linear() -> nn.Module:
    layer = nn.Linear(6, 4)
    prune.l1_unstructured(layer, "weight", amount=0.5)
    return layer
