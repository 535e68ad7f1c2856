"""Complex tensors that are only marked as conjugated or negated. No operator of a lite build takes one."""

import torch

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import complex_normal

asset = Asset("conjugation_ops", platforms=["desktop"])

asset.table(
    {
        "aten::conj": lambda z: torch.conj(z),
        "aten::resolve_conj": lambda z: z.conj().resolve_conj(),
        "aten::resolve_neg": lambda z: torch.imag(z.conj()).resolve_neg(),
        "aten::mH": lambda z: z.adjoint(),
    },
    inputs=lambda: [complex_normal(2, 1, 3)],
)
asset.table({"aten::fft_ihfft": lambda x: torch.fft.ihfft(x)}, inputs=lambda: [torch.randn(3, 4, 10)])
# The spectrum of a real signal: FFT libraries need not agree on input that is not Hermitian.
asset.table(
    {"aten::fft_hfft": lambda z: torch.fft.hfft(z)}, inputs=lambda: [torch.fft.rfft(torch.randn(3, 8))]
)
