"""Whole models, declared as a team that ships them would."""

import torch
from torch import Tensor, nn

from assetgen.cases import Asset, Cosine, SignalToNoise, TopK


class Codec(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.up = nn.Linear(4, 2), nn.Linear(2, 4)

    def forward(self, x: Tensor, gain: float = 2.0) -> Tensor:
        return self.up(self.encode(x)) * gain

    def encode(self, x: Tensor) -> Tensor:
        return self.down(x)

    @torch.jit.export
    def decode(self, code: Tensor, shift: int = 0) -> Tensor:
        return self.up(code) + shift

    @torch.jit.export
    def compare(self) -> int:
        return 1


class Averaging(nn.Module):
    def forward(self, x):
        return x.sum(0) / len(x)


def row():
    return [torch.randn(1, 4)]


scripted = Asset("scripted")
scripted.case(name="plain", method="forward", inputs=row)(Codec)
scripted.case(name="louder", method="forward", inputs=lambda: [torch.randn(3, 4), 5.0])(Codec)
scripted.case(name="encoding", method="encode", inputs=row)(Codec)

frozen = Asset("frozen")
frozen.case(method="forward", inputs=row, form="freeze")(Codec)

optimized = Asset("optimized", needs=["xnnpack"])
optimized.case(method="forward", inputs=row, form="xnnpack")(Codec)

traced = Asset("traced")
traced.case(method="forward", inputs=row, form="trace")(Codec)
traced.case(inputs=lambda: [torch.randn(3, 4)], form="trace")(Averaging)

ready_made = Asset("ready_made")
ready_made.case(method="forward", inputs=row)(torch.jit.script(Codec()))


@ready_made.case(inputs=row, reference=torch.relu)
def factory():
    return nn.ReLU()


def roughly(x: Tensor) -> Tensor:
    return (x * 64).round() / 64


resembling = Asset("resembling")
for name, check in {"ranks": TopK(2), "angle": Cosine(0.999), "noise": SignalToNoise(30)}.items():
    resembling.case(name=name, inputs=lambda: [torch.randn(2, 6)], reference=torch.clone, check=check)(
        roughly
    )

too_rough = Asset("too_rough")
too_rough.case(inputs=lambda: [torch.randn(2, 6)], reference=torch.clone, check=SignalToNoise(80))(roughly)
