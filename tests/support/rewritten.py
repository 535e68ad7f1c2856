"""For each rewrite of `fix`, small models that need it, and random arguments for them."""

import math
import random
from typing import List, Optional  # noqa: UP035 (TorchScript)

import torch
import torch.nn.functional as F
from torch import Tensor, nn

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
Axes = Optional[List[int]]  # noqa: UP006, UP045
Mask = Optional[Tensor]  # noqa: UP045
Number = Optional[float]  # noqa: UP045


def sizes(count, least=1, most=4):
    return [random.randint(least, most) for _ in range(count)]


def some_axes(rank):
    return [axis - random.choice([0, rank]) for axis in random.sample(range(rank), random.randint(0, rank))]


class Attention(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Mask, causal: bool, scale: Number, groups: bool):
        return F.scaled_dot_product_attention(q, k, v, mask, 0.0, causal, scale=scale, enable_gqa=groups)

    def sample(self):
        batch, heads, share, queries, keys, width, out = sizes(7)
        dtype, kind = random.choice(FLOATS), random.choice(["none", "causal", "bool", "float"])
        shapes = (heads * share, queries, width), (heads, keys, width), (heads, keys, out)
        mask = torch.rand(*random.choice([(), (batch, 1)]), queries, keys) > 0.4
        mask[..., 0, :] = False
        added = torch.randn(mask.shape).masked_fill(~mask, -math.inf).to(dtype)
        tensors = (torch.randn(batch, *shape).to(dtype) for shape in shapes)
        masks = {"bool": mask, "float": added}
        return *tensors, masks.get(kind), kind == "causal", random.choice([None, 0.3]), share > 1


class SelfAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.MultiheadAttention(8, 2, batch_first=True)
        nn.init.normal_(self.layer.in_proj_bias)

    def forward(self, x: Tensor, padding: Mask, mask: Mask, averages: bool):
        return self.layer(x, x, x, padding, True, mask, averages)

    def sample(self):
        batch, length = sizes(2, 2)
        padding, mask = torch.rand(batch, length) > 0.6, torch.rand(length, length) > 0.6
        padding[:, 0] = mask[:, 0] = False
        masks = (random.choice([None, each]) for each in (padding, mask))
        return (
            torch.randn(batch, length, 8, dtype=self.layer.in_proj_bias.dtype),
            *masks,
            random.random() > 0.5,
        )


class Encoder(nn.Module):
    def __init__(self, **options):
        super().__init__()
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, **options)
        self.encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=not options)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.4)

    def forward(self, x: Tensor, padding: Mask, mask: Mask):
        return self.encoder(x, mask, padding)

    def sample(self):
        batch, length = sizes(2, 2)
        at_the_end = torch.arange(length) >= torch.randint(1, length + 1, (batch, 1))
        anywhere, mask = torch.rand(batch, length) > 0.6, torch.rand(length, length) > 0.6
        anywhere[:, 0] = mask[:, 0] = False
        x = torch.randn(batch, length, 8, dtype=next(self.parameters()).dtype)
        return x, random.choice([None, at_the_end, at_the_end, anywhere]), random.choice([None, None, mask])


class SafeSoftmax(nn.Module):
    def forward(self, x: Tensor, axis: int):
        return torch._safe_softmax(x, axis)

    def sample(self):
        x = torch.randn(sizes(3)).to(random.choice(FLOATS))
        return x.masked_fill(x > 0, -math.inf), random.randint(-3, 2)


class RmsNorm(nn.Module):
    def forward(self, x: Tensor, shape: list[int], weight: Mask, epsilon: Number):
        return torch.rms_norm(x, shape, weight, epsilon)

    def sample(self):
        shape, dtype = sizes(random.randint(1, 2)), random.choice(FLOATS)
        x = torch.randn(sizes(random.randint(0, 2)) + shape) * random.choice([1e-3, 1, 300])
        weight = random.choice([None, torch.randn(shape).to(dtype)])
        return x.to(dtype), shape, weight, random.choice([None, 1e-5])


class All(nn.Module):
    def forward(self, x: Tensor, axes: Axes, keeps: bool):
        return torch.all(x, axes, keeps)

    def sample(self):
        rank, dtype = random.randint(0, 4), random.choice([torch.bool, torch.uint8, torch.int64, *FLOATS])
        x = (torch.rand(sizes(rank, 0, 3)) > random.choice([0.2, 0.8])).to(dtype)
        return x, random.choice([None, some_axes(rank), some_axes(rank)]), random.random() > 0.5


class Any(All):
    def forward(self, x: Tensor, axes: Axes, keeps: bool):
        return torch.any(x, axes, keeps)


class Squeeze(nn.Module):
    def forward(self, x: Tensor, axes: list[int]):
        return x.squeeze(axes)

    def sample(self):
        rank = random.randint(0, 5)
        return torch.randn(sizes(rank, 1, 2)).to(random.choice([torch.int32, *FLOATS])), some_axes(rank)


class Suppression(nn.Module):
    def forward(self, boxes: Tensor, scores: Tensor, threshold: float):
        return torch.ops.torchvision.nms(boxes, scores, threshold)

    def sample(self):
        count, dtype = random.choice([0, 1, 30]), random.choice(FLOATS[:2])
        corners = torch.randint(6, (count, 2))  # on a grid, so that scores and overlaps tie
        boxes = torch.cat([corners, corners + torch.randint(5, (count, 2))], 1)
        return boxes.to(dtype), torch.randint(9, (count,)).to(dtype), random.choice([0.0, 0.25, 0.5, 0.7])


class Indices(nn.Module):
    def forward(self, x: Tensor, rows: Tensor):
        index = rows.unsqueeze(1).repeat(1, x.size(1))  # torch 2.12 misreads an expanded int32 index
        picked = x.gather(0, index)
        changed = x.clone()
        changed[rows] = picked * 2
        scattered = x.scatter(0, index, picked * 3) + x.scatter(0, index, 5) + x.scatter_add(0, index, picked)
        return x[rows], x.t()[:, rows], x[x > 0], changed, scattered

    def sample(self):
        x = (torch.randn(sizes(2, 2)) * 5).to(random.choice([torch.int64, *FLOATS]))
        return x, torch.randperm(len(x))[1:].to(random.choice([torch.int32, torch.int64]))


class Dots(nn.Module):
    def forward(self, x: Tensor, y: Tensor):
        return torch.dot(x, y), torch.vdot(x, y), x @ y, x @ torch.stack([y, x], 1), torch.stack([x, y]) @ y

    def sample(self):
        dtype = random.choice([torch.complex64, torch.complex128, torch.float32, torch.float64])
        return tuple(torch.randn(2, random.randint(0, 9), dtype=dtype))


class Spread(nn.Module):
    def forward(self, x: Tensor, axes: list[int], keeps: bool):
        variance = torch.var(x, axes, correction=0.5, keepdim=keeps)
        whole = torch.std(x, axes, correction=1, keepdim=keeps)
        return variance, whole, torch.var_mean(x, correction=1.5), torch.std_mean(x, axes, correction=0.25)

    def sample(self):
        rank = random.randint(1, 3)
        return (
            torch.randn(sizes(rank, 2)).to(random.choice(FLOATS[:2])),
            some_axes(rank),
            random.random() > 0.5,
        )


class Halves(nn.Module):
    def forward(self, x: Tensor, weight: Tensor):
        return x.tanh(), F.linear(x, weight), torch.topk(x, 1)

    def sample(self):
        (rows, width), dtype = sizes(2), random.choice(FLOATS)
        return torch.randn(rows, width).to(dtype), torch.randn(3, width).to(dtype)


class Gelu(nn.Module):
    def forward(self, x: Tensor):
        return F.gelu(x), F.gelu(x, approximate="tanh")

    def sample(self):
        return ((torch.randn(sizes(random.randint(0, 3))) * 3).to(random.choice(FLOATS)),)


class Pad(nn.Module):
    def forward(self, x: Tensor, amounts: list[int], mode: str, value: Number):
        return torch._C._nn.pad(x, amounts, mode, value)

    def sample(self):
        axes, mode = random.randint(1, 3), random.choice(["constant", "reflect", "replicate", "circular"])
        x = torch.randn(sizes(2) + sizes(axes, 3, 5)).to(random.choice(FLOATS[:2]))
        return x, sizes(2 * axes, -1, 2), mode, random.choice([None, 1.5]) if mode == "constant" else None


SAMPLED = {
    "attention": [Attention],
    "fused attention": [
        SelfAttention,
        lambda: SelfAttention().double(),
        Encoder,
        lambda: Encoder(norm_first=True, activation="gelu").double(),
    ],
    "safe softmax": [SafeSoftmax],
    "RMS norm": [RmsNorm],
    "all over several axes": [All],
    "any over several axes": [Any],
    "squeeze over several axes": [Squeeze],
    "non-maximum suppression": [Suppression],
    "int32 indices": [Indices],
    "complex dot": [Dots],
    "fractional correction": [Spread],
    "float16 in float32": [Halves],
    "GELU": [Gelu],
    "pad": [Pad],
}


class Calling(nn.Module):
    """Gives a model the arguments that `prepare` makes of a float tensor, which any device can pass."""

    def __init__(self, model, prepare, finish=lambda result: result):
        super().__init__()
        self.model, self.prepare, self.finish = model, prepare, finish

    def forward(self, x):
        return self.finish(self.model(*self.prepare(x)))


def _grouped(x):
    heads = x.reshape(1, 2, 4, 8)
    mask = torch.ones(4, 4).tril(-1) > 0  # its first row hides everything
    return heads, heads[:, :1], heads[:, 1:], mask, False, 0.3, True


def _padded(x):
    return x, torch.tensor([[0, 0, 0, 1], [0, 0, 1, 1]]) > 0, None


def _boxes(x):
    corners = x.reshape(16, 4).abs()
    return torch.cat([corners[:, :2], corners[:, :2] + corners[:, 2:]], 1), corners.sum(1), 0.2


def _as_real(results):
    return tuple(torch.view_as_real(result) for result in results)


# Each is traced, and fails on every runtime that needs its rewrite.
FAILING = {
    "attention": lambda: Calling(Attention(), _grouped),
    "fused attention": lambda: Calling(Encoder(), _padded),
    "safe softmax": lambda: Calling(SafeSoftmax(), lambda x: (x.masked_fill(x > -1, -math.inf), 1)),
    "RMS norm": lambda: nn.RMSNorm(8),
    "all over several axes": lambda: Calling(All(), lambda x: (x > -1.5, [0, 1], False), Tensor.float),
    "any over several axes": lambda: Calling(Any(), lambda x: (x > 1.5, [0, -2], True), Tensor.float),
    "squeeze over several axes": lambda: Calling(Squeeze(), lambda x: (x[:1, :1], [0, 1])),
    "non-maximum suppression": lambda: Calling(Suppression(), _boxes),
    "int32 indices": lambda: Calling(Indices(), lambda x: (x[0], torch.tensor([2, 0], dtype=torch.int32))),
    "complex dot": lambda: Calling(
        Dots(), lambda x: (x[0, 0].to(torch.complex64) * (1 + 2j), x[1, 1].to(torch.complex64)), _as_real
    ),
    "fractional correction": lambda: Calling(Spread(), lambda x: (x, [1], False)),
    "float16 in float32": lambda: Calling(nn.Tanh(), lambda x: (x.to(torch.float16),), Tensor.float),
    "GELU": Gelu,
    "pad": lambda: Calling(Pad(), lambda x: (x, [1, 2], "reflect", None)),
}
