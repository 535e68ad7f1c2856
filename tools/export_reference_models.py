"""Exports real architectures for mobile, as app teams do. The default production list is a scan of them.

Weights are seeded and widths are cut down, since neither changes which operators a model uses.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import torch
from reference_architectures import (
    BoxPredictor,
    KeywordSpotter,
    Recommender,
    SequenceTagger,
    SpeechRecognizer,
    TextClassifier,
    Upscaler,
)
from torch import Tensor, nn
from torch.ao import quantization
from torch.jit.mobile import _load_for_lite_interpreter
from torch.utils.mobile_optimizer import optimize_for_mobile
from torchvision import models
from torchvision.models.convnext import CNBlockConfig

from assetgen.asset.layout import cases_file
from assetgen.asset.model_cases import ModelCase, dump_model_cases

ENGINE = "qnnpack"
IMAGE_SIZE = 64


def image() -> tuple[Tensor, ...]:
    return (torch.randn(1, 3, IMAGE_SIZE, IMAGE_SIZE),)


def waveform() -> tuple[Tensor, ...]:
    return (torch.randn(1, 4000),)


def tokens() -> tuple[Tensor, ...]:
    return (torch.randint(1, 100, (2, 12)),)


def tokens_and_lengths() -> tuple[Tensor, ...]:
    return *tokens(), torch.tensor([7, 12])


def user_history() -> tuple[Tensor, ...]:
    return torch.randint(100, (9,)), torch.tensor([0, 4]), torch.randint(100, (20,))


@dataclass(frozen=True)
class Recipe:
    make: Callable[[], nn.Module]
    capture: Literal["script", "trace"]
    inputs: Callable[[], tuple[Tensor, ...]] = image
    optimize: bool = True


def statically_quantized(make: Callable[..., Any]) -> nn.Module:
    quantizable = make(quantize=False).eval()
    model: nn.Module = quantizable
    quantizable.fuse_model(is_qat=False)
    quantizable.qconfig = quantization.get_default_qconfig(ENGINE)
    quantization.prepare(model, inplace=True)
    model(*image())
    quantization.convert(model, inplace=True)
    return model


def dynamically_quantized(make: Callable[[], nn.Module]) -> nn.Module:
    model: nn.Module = quantization.quantize_dynamic(make().eval(), {nn.Linear, nn.LSTM, nn.GRU})
    return model


def convnext() -> nn.Module:
    model: nn.Module = models.ConvNeXt([CNBlockConfig(24, 48, 2), CNBlockConfig(48, None, 2)])
    return model


def vision_transformer() -> nn.Module:
    model: nn.Module = models.VisionTransformer(
        IMAGE_SIZE, patch_size=16, num_layers=2, num_heads=2, hidden_dim=32, mlp_dim=64
    )
    return model


def swin_transformer() -> nn.Module:
    model: nn.Module = models.SwinTransformer(
        patch_size=[4, 4], embed_dim=24, depths=[2, 2], num_heads=[2, 4], window_size=[7, 7]
    )
    return model


RECIPES = {
    "mobilenet_v2": Recipe(models.mobilenet_v2, "trace"),
    "mobilenet_v3_small": Recipe(models.mobilenet_v3_small, "script"),
    "resnet18": Recipe(models.resnet18, "trace", optimize=False),
    "squeezenet1_1": Recipe(models.squeezenet1_1, "script"),
    "shufflenet_v2": Recipe(models.shufflenet_v2_x0_5, "script"),
    "mnasnet": Recipe(models.mnasnet0_5, "script", optimize=False),
    "efficientnet_b0": Recipe(models.efficientnet_b0, "trace"),
    "convnext": Recipe(convnext, "script"),
    "vision_transformer": Recipe(vision_transformer, "trace"),
    "swin_transformer": Recipe(swin_transformer, "trace"),
    "lraspp": Recipe(partial(models.segmentation.lraspp_mobilenet_v3_large, weights_backbone=None), "script"),
    "deeplabv3": Recipe(
        partial(models.segmentation.deeplabv3_mobilenet_v3_large, weights_backbone=None), "script"
    ),
    "ssdlite": Recipe(BoxPredictor, "trace"),
    "espcn": Recipe(Upscaler, "script"),
    "mobilenet_v2_int8": Recipe(partial(statically_quantized, models.quantization.mobilenet_v2), "script"),
    "mobilenet_v3_large_int8": Recipe(
        partial(statically_quantized, models.quantization.mobilenet_v3_large), "trace"
    ),
    "shufflenet_v2_int8": Recipe(
        partial(statically_quantized, models.quantization.shufflenet_v2_x0_5), "trace"
    ),
    "lstm_tagger": Recipe(SequenceTagger, "script", tokens_and_lengths),
    "lstm_tagger_int8": Recipe(partial(dynamically_quantized, SequenceTagger), "script", tokens_and_lengths),
    "transformer_classifier": Recipe(TextClassifier, "trace", tokens),
    "keyword_spotter": Recipe(KeywordSpotter, "script", waveform),
    "speech_recognizer_int8": Recipe(partial(dynamically_quantized, SpeechRecognizer), "trace", waveform),
    "recommender": Recipe(Recommender, "script", user_history),
}


def export(recipe: Recipe, file: Path) -> None:
    torch.manual_seed(0)
    model, inputs = recipe.make().eval(), recipe.inputs()
    module: Any
    if recipe.capture == "script":
        module = torch.jit.script(model)
    else:
        module = torch.jit.trace(model, inputs, check_trace=False)
    if recipe.optimize:
        module = optimize_for_mobile(module)
    module._save_for_lite_interpreter(str(file))
    _load_for_lite_interpreter(str(file))(*inputs)
    # With its inputs beside it, a scan can run it and see its dtypes.
    case = ModelCase("forward", "forward", [tensor.numpy() for tensor in inputs])
    cases_file(file).write_bytes(dump_model_cases([case]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the .ptl files")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    warnings.simplefilter("ignore")  # nearly all say that TorchScript is deprecated
    torch.set_num_threads(1)
    torch.backends.quantized.engine = ENGINE
    for name, recipe in RECIPES.items():
        file = folder / f"{name}.ptl"
        export(recipe, file)
        print(file, flush=True)


if __name__ == "__main__":
    main()
