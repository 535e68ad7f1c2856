"""Operators on the further dtypes that the reference models give them, as `coverage` lists those."""

from typing import Optional

import torch
from torch import Tensor, nn

from assetgen.cases import Asset, ShapeOnly
from assetgen.ops_modules.inputs import distinct, divisors, mask
from assetgen.ops_modules.quantization.dynamic import RECURRENT, dynamic

asset = Asset("used_dtype_ops")


def _integers(*shape: int) -> Tensor:
    return (distinct(*shape) * 16).long()


asset.table(
    {
        "aten::select.int": lambda x: x.select(1, -2),
        "aten::sort": lambda x: torch.sort(x, -1, True),
        "aten::pow.Tensor_Scalar": lambda x: torch.pow(x, 3),
        "aten::add_.Scalar": lambda x: x.add_(1 << 40),
        "aten::remainder.Scalar": lambda x: torch.remainder(x, 7),
        "aten::rsub.Scalar": lambda x: torch.rsub(x, 5, 3),
        "aten::to.dtype": lambda x: x.to(torch.float32),
    },
    suffix="int64",
    inputs=lambda: [_integers(5, 7)],
)
asset.table(
    {"aten::empty_like": lambda x: torch.empty_like(x)},
    suffix="int64",
    inputs=lambda: [_integers(2, 3)],
    check=ShapeOnly(),
)
asset.table(
    {
        "aten::add.Tensor": lambda x, y: torch.add(x, y, alpha=3),
        "aten::div.Tensor": lambda x, y: torch.div(x, y),
        "aten::to.dtype": lambda x, y: x.to(torch.float32),
    },
    suffix="float64",
    inputs=lambda: [torch.randn(5, 7, dtype=torch.float64), divisors(5, 7).double()],
)
asset.table(
    {
        "aten::eq.Scalar": lambda x: torch.eq(x, 0.3125),
        "aten::ne.Scalar": lambda x: torch.ne(x, 0.3125),
        "aten::new_zeros": lambda x: x.new_zeros([3, 2]),
    },
    suffix="float32",
    inputs=lambda: [distinct(5, 7)],
)
asset.table({"aten::zeros_like": lambda x: torch.zeros_like(x)}, suffix="bool", inputs=lambda: [mask(5, 7)])
asset.table(
    {
        "aten::transpose.int": lambda x: x.transpose(1, 2),
        "aten::view": lambda x: x.view(2, 2, 2, 15),
        "aten::contiguous": lambda x: x.transpose(1, 2).contiguous().view(-1),
        "aten::chunk": lambda x: x.chunk(2, 1),
    },
    suffix="quint8",
    inputs=lambda: [torch.quantize_per_tensor(distinct(2, 4, 3, 5), 0.25, 128, torch.quint8)],
)


@asset.case("aten::to.prim_Device", inputs=lambda: [_integers(5, 7), None])
def to_prim_device_int64(x: Tensor, device: Optional[torch.device]) -> Tensor:
    return x.to(device, torch.int32)


@asset.case(
    "aten::embedding_bag.padding_idx",
    inputs=lambda: [torch.randn(9, 4), torch.tensor([1, 2, 7, 2, 5, 8]), torch.tensor([0, 2, 5])],
)
def embedding_bag_with_int64_indices(weight: Tensor, indices: Tensor, offsets: Tensor) -> Tensor:
    return torch.embedding_bag(weight, indices, offsets, False, 1, False, None, False, 2)[0]


def _packed_sequences() -> list[Tensor]:
    """Three sequences of 3, 2 and 1 steps, and a state to start from."""
    return [torch.randn(6, 4), torch.tensor([3, 2, 1]), torch.randn(1, 3, 6), torch.randn(1, 3, 6)]


@asset.case("aten::lstm.data", inputs=lambda: [*_packed_sequences(), torch.randn(24, 4), torch.randn(24, 6)])
def lstm_on_packed_steps(
    steps: Tensor, batch_sizes: Tensor, hidden: Tensor, cell: Tensor, for_input: Tensor, for_state: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    return torch.lstm(steps, batch_sizes, [hidden, cell], [for_input, for_state], False, 1, 0.0, False, False)


class QuantizedSteps(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = dynamic(nn.LSTM(4, 6)).get_submodule("_all_weight_values.0")

    def forward(self, steps: Tensor, batch_sizes: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
        state, weights = [hidden, cell], [self.weights.param]
        outputs: Tensor = torch.quantized_lstm(
            steps,
            batch_sizes,
            state,
            weights,
            True,
            1,
            0.0,
            False,
            False,
            dtype=torch.qint8,
            use_dynamic=True,
        )[0]
        return outputs


asset.table(
    {"aten::quantized_lstm.data": QuantizedSteps},
    suffix="on_packed_steps",
    inputs=_packed_sequences,
    check=RECURRENT,
)
