"""Gives a torchvision classifier its weights: seeded, pretrained, or from a file."""

import pickle

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.models import get_model

from assetgen.cases import PRETRAINED

_CALIBRATION_IMAGES = 8
_CALIBRATION_SIZE = 96


def image(count: int = 1, size: int = 224) -> Tensor:
    """Noise at several scales. White noise alone averages out, and all its images get the same logits."""
    layers = [F.interpolate(torch.randn(count, 3, cells, cells), size) for cells in (1, 4, 16, size)]
    return torch.stack(layers).sum(0) / 2


def classifier(architecture: str, weights: str | None) -> nn.Module:
    model: nn.Module = get_model(architecture, weights="DEFAULT" if weights == PRETRAINED else None)
    if weights is None:
        _calibrate(model)
    elif weights != PRETRAINED:
        _load(model, architecture, weights)
    return model


@torch.no_grad()
def _calibrate(model: nn.Module) -> None:
    """Make the logits of order 1. With its initial statistics, a deep network's signal dies out."""
    for norm in model.modules():
        if isinstance(norm, nn.BatchNorm2d):
            norm.momentum = 1.0
            # With half its units off, a random network is chaotic and amplifies rounding errors.
            norm.weight.uniform_(0.5, 1.0)
            norm.bias.uniform_(0.5, 1.5)
    logits = model.train()(image(_CALIBRATION_IMAGES, _CALIBRATION_SIZE))

    # Centring leaves only the part of the logits that depends on the image.
    head = [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1]
    spread = logits.std(0).mean()
    head.weight.div_(spread)
    head.bias.sub_(logits.mean(0)).div_(spread)


def _load(model: nn.Module, architecture: str, file: str) -> None:
    advice = "Save one with torch.save(model.state_dict(), FILE)."
    try:
        state = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, EOFError, LookupError, RuntimeError, ValueError) as error:
        raise ValueError(f"{file} is not a saved state dict. {advice}") from error
    if not (isinstance(state, dict) and all(isinstance(value, Tensor) for value in state.values())):
        raise ValueError(f"{file} holds something other than a state dict. {advice}")
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        # torch's message goes on to list every key.
        first_problem = str(error).splitlines()[1].strip().partition(", ")[0]
        raise ValueError(f"{file} does not fit torchvision's {architecture}. {first_problem}") from error
