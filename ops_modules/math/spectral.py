"""Fourier transforms and window functions."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import complex_normal

asset = Asset("spectral_ops")

asset.table(
    {
        "aten::fft_rfft": lambda x: torch.fft.rfft(x),
        "aten::fft_rfft2": lambda x: torch.fft.rfft2(x),
        "aten::fft_fftshift": lambda x: torch.fft.fftshift(x),
        "aten::fft_ifftshift": lambda x: torch.fft.ifftshift(x),
        "aten::fft_rfftn": lambda x: torch.fft.rfftn(x, dim=[0, 2], norm="ortho"),
    },
    inputs=lambda: [torch.randn(3, 4, 10)],
)

asset.table(
    {
        "aten::fft_ifft": lambda x: torch.fft.ifft(x),
        "aten::fft_fft2": lambda x: torch.fft.fft2(x),
        "aten::fft_ifft2": lambda x: torch.fft.ifft2(x),
        "aten::fft_ifftn": lambda x: torch.fft.ifftn(x),
        "aten::fft_fft": lambda x: torch.fft.fft(x, n=7, dim=1),
        "aten::fft_fftn": lambda x: torch.fft.fftn(x, norm="forward"),
    },
    inputs=lambda: [complex_normal(3, 4, 5)],
)

# Spectra of real signals: FFT libraries need not agree on input that is not Hermitian.
asset.table(
    {"aten::fft_irfft": lambda x: torch.fft.irfft(x)},
    inputs=lambda: [torch.fft.rfft(torch.randn(3, 8))],
)
asset.table(
    {
        "aten::fft_irfft2": lambda x: torch.fft.irfft2(x),
        "aten::fft_irfftn": lambda x: torch.fft.irfftn(x, s=[4, 6]),
    },
    inputs=lambda: [torch.fft.rfft2(torch.randn(3, 4, 6))],
)

asset.table(
    {
        "aten::fft_fftfreq": lambda n: torch.fft.fftfreq(n, 0.5),
        "aten::fft_rfftfreq": lambda n: torch.fft.rfftfreq(n),
        "aten::hann_window": lambda n: torch.hann_window(n),
        "aten::hann_window.periodic": lambda n: torch.hann_window(n, False),
        "aten::hamming_window": lambda n: torch.hamming_window(n),
        "aten::hamming_window.periodic_alpha_beta": lambda n: torch.hamming_window(n, True, 0.6, 0.4),
        "aten::bartlett_window": lambda n: torch.bartlett_window(n),
        "aten::blackman_window": lambda n: torch.blackman_window(n),
        "aten::kaiser_window": lambda n: torch.kaiser_window(n),
        "aten::kaiser_window.beta": lambda n: torch.kaiser_window(n, False, 4.0),
    },
    inputs=lambda: [12],
)

# `torch.stft` passes on an argument that mobile runtimes do not know. Called directly, the operator
# leaves that trailing default out of the bytecode.
asset.table(
    {
        "aten::stft": lambda x, window: torch.ops.aten.stft(x, 16, 4, 16, window, False, True, True),
        "aten::stft.center": lambda x, window: torch.ops.aten.stft(
            x, 16, 8, 16, window, True, "reflect", True, True, True
        ),
    },
    inputs=lambda: [torch.randn(2, 48), torch.hann_window(16)],
)


def _spectrogram() -> list[Tensor]:
    window = torch.hann_window(16)
    return [torch.stft(torch.randn(2, 48), 16, 4, window=window, return_complex=True), window]


@asset.case("aten::istft", inputs=_spectrogram)
def istft(spectrogram: Tensor, window: Tensor) -> Tensor:
    return torch.istft(spectrogram, 16, 4, window=window)
