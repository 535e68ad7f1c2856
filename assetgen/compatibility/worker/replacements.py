"""What takes the place of each operator in `assetgen.compatibility.rewrites`.

These are compiled by TorchScript and inlined into a model. Each takes its operator's arguments in order,
computes what today's torch does, and calls only operators that old runtimes have.
"""

import math
from typing import Optional

import torch
from torch import Tensor

# The TorchScript of torch 2.1 does not know `| None`.
_MaybeTensor = Optional[Tensor]  # noqa: UP045
_MaybeFloat = Optional[float]  # noqa: UP045
_MaybeInt = Optional[int]  # noqa: UP045
_MaybeAxes = Optional[list[int]]  # noqa: UP045


def widened(x: Tensor) -> Tensor:
    """torch's own kernels compute in float32 too."""
    return x.float() if x.dtype == torch.float16 or x.dtype == torch.bfloat16 else x


def narrowed(result: Tensor, like: Tensor) -> Tensor:
    return result.to(like.dtype) if result.is_floating_point() and like.is_floating_point() else result


def safe_softmax(x: Tensor, axis: int, dtype: _MaybeInt = None) -> Tensor:
    """A row that is masked all over gives zeros, and not NaN."""
    result = torch.softmax(x, axis, dtype)  # type: ignore[arg-type]
    return result.masked_fill((x == -math.inf).all(axis, True), 0.0)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: _MaybeTensor,
    dropout: float,
    is_causal: bool,
    scale: _MaybeFloat = None,
    is_grouped: bool = False,
) -> Tensor:
    if is_grouped:
        key = key.repeat_interleave(query.size(-3) // key.size(-3), -3)
        value = value.repeat_interleave(query.size(-3) // value.size(-3), -3)
    factor = 1.0 / math.sqrt(float(query.size(-1))) if scale is None else scale
    scores = torch.matmul(widened(query) * factor, widened(key).transpose(-2, -1))
    if is_causal:
        later = torch.arange(key.size(-2)) > torch.arange(query.size(-2)).unsqueeze(1)
        scores = scores.masked_fill(later, -math.inf)
    if mask is None:
        weights = scores.softmax(-1)
    elif mask.dtype == torch.bool:
        weights = safe_softmax(scores.masked_fill(mask.logical_not(), -math.inf), -1)
    else:
        weights = safe_softmax(scores + widened(mask), -1)
    if dropout > 0.0:
        weights = torch.dropout(weights, dropout, dropout > 0.0)  # `check` warns of a plain True
    return torch.matmul(weights, widened(value)).to(query.dtype)


def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.nn.functional.linear(x, weight, bias)


def _heads(x: Tensor, weight: Tensor, bias: Tensor, part: int, width: int, heads: int) -> Tensor:
    projected = _linear(x, weight.narrow(0, part * width, width), bias.narrow(0, part * width, width))
    return projected.reshape(x.size(0), x.size(1), heads, width // heads).transpose(1, 2)


def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: _MaybeTensor,
    gives_weights: bool,
    averages_weights: bool,
    mask_type: _MaybeInt,
) -> tuple[Tensor, Tensor]:
    """The fused kernel hides each place where the mask is not zero, even if that is a float."""
    queries = _heads(query, in_weight, in_bias, 0, width, heads) / math.sqrt(float(width // heads))
    scores = torch.matmul(queries, _heads(key, in_weight, in_bias, 1, width, heads).transpose(2, 3))
    if mask is not None:
        hidden = mask != 0
        if hidden.dim() == 2 and (mask_type is None or mask_type == 1):  # the padding of each sequence
            hidden = hidden.unsqueeze(1).unsqueeze(1)
        scores = scores.masked_fill(hidden, -math.inf)
    weights = scores.softmax(-1)
    mixed = torch.matmul(weights, _heads(value, in_weight, in_bias, 2, width, heads))
    result = _linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias)
    if not gives_weights:
        weights = result.new_empty([0])
    elif averages_weights:
        weights = weights.mean(1)
    return result, weights


def encoder_layer(
    x: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    uses_gelu: bool,
    norms_first: bool,
    epsilon: float,
    gain_1: Tensor,
    shift_1: Tensor,
    gain_2: Tensor,
    shift_2: Tensor,
    weight_1: Tensor,
    bias_1: Tensor,
    weight_2: Tensor,
    bias_2: Tensor,
    mask: _MaybeTensor,
    mask_type: _MaybeInt,
    padding: _MaybeTensor = None,
) -> Tensor:
    if padding is not None:
        mask, mask_type = padding, 1
    y = torch.layer_norm(x, [width], gain_1, shift_1, epsilon) if norms_first else x
    y, _ = multi_head_attention(
        y, y, y, width, heads, in_weight, in_bias, out_weight, out_bias, mask, False, False, mask_type
    )
    x = x + y if norms_first else torch.layer_norm(x + y, [width], gain_1, shift_1, epsilon)
    y = torch.layer_norm(x, [width], gain_2, shift_2, epsilon) if norms_first else x
    y = _linear(y, weight_1, bias_1)
    y = _linear(gelu(y) if uses_gelu else y.relu(), weight_2, bias_2)
    return x + y if norms_first else torch.layer_norm(x + y, [width], gain_2, shift_2, epsilon)


# A nested tensor becomes the padded batch that it was made from. The `padding` goes along beside it.


def padded_batch(batch: Tensor, is_used: Tensor, checks: bool = True) -> Tensor:
    return batch.masked_fill(padding_of(is_used).unsqueeze(2), 0.0)


def padding_of(is_used: Tensor) -> Tensor:
    """torch goes by the length of the run that each row starts with."""
    return is_used.logical_not().cumsum(1) > 0


def is_left_aligned(batch: Tensor, is_used: Tensor) -> bool:
    return bool((padding_of(is_used) != is_used).all())


def has_padding(batch: Tensor, padding: _MaybeTensor = None) -> bool:
    return padding is not None


def with_padding(batch: Tensor, fill: float, size: _MaybeAxes, padding: _MaybeTensor = None) -> Tensor:
    if padding is None:
        return batch
    filled = batch.masked_fill(padding.unsqueeze(2), fill)
    return filled.narrow(1, 0, int(padding.logical_not().sum(1).max())) if size is None else filled


def rms_norm(x: Tensor, shape: list[int], weight: _MaybeTensor, epsilon: _MaybeFloat) -> Tensor:
    wide = widened(x)
    if epsilon is None:
        epsilon = 2.0**-52 if x.dtype == torch.float64 else 2.0**-23
    power = (wide * wide).flatten(-len(shape)).mean(-1)
    result = wide * torch.rsqrt(power + epsilon).reshape(list(power.shape) + [1] * len(shape))
    return (result if weight is None else result * widened(weight)).to(x.dtype)


def _last_first(axes: _MaybeAxes, rank: int) -> list[int]:
    """In this order, removing one axis does not move the next."""
    chosen: list[int] = []
    for step in range(rank):
        axis = rank - 1 - step
        if axes is None or axis in axes or axis - rank in axes:
            chosen.append(axis)
    return chosen


def all_over(x: Tensor, axes: _MaybeAxes, keeps_axes: bool) -> Tensor:
    result = x.unsqueeze(-1).all(-1)
    for axis in _last_first(axes, x.dim()):
        result = result.all(axis, keeps_axes)
    return result


def any_over(x: Tensor, axes: _MaybeAxes, keeps_axes: bool) -> Tensor:
    result = x.unsqueeze(-1).any(-1)
    for axis in _last_first(axes, x.dim()):
        result = result.any(axis, keeps_axes)
    return result


def squeeze_over(x: Tensor, axes: list[int]) -> Tensor:
    for axis in _last_first(axes, x.dim()):
        x = x.squeeze(axis)
    return x


def nms(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """One step for each box that is kept, so that memory grows only with the number of boxes."""
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    left = torch.sort(scores, stable=True, dim=0, descending=True)[1]
    kept = [left[:0]]
    while left.numel() > 0:
        best, left = left[:1], left[1:]
        kept.append(best)
        one, others = boxes.index_select(0, best), boxes.index_select(0, left)
        sides = (torch.minimum(one[:, 2:], others[:, 2:]) - torch.maximum(one[:, :2], others[:, :2])).relu()
        shared = sides[:, 0] * sides[:, 1]
        overlap = shared / (areas.index_select(0, best) + areas.index_select(0, left) - shared)
        left = left.masked_select((overlap.double() > threshold).logical_not())
    return torch.cat(kept)


# These two replace an argument, and not the call.


def long_index(index: Tensor) -> Tensor:
    return index.long() if index.dtype == torch.int32 else index


def long_indices(indices: list[_MaybeTensor]) -> list[_MaybeTensor]:
    result: list[_MaybeTensor] = []
    for index in indices:
        if index is None:
            result.append(None)
        else:
            result.append(long_index(index))
    return result


def dot(left: Tensor, right: Tensor) -> Tensor:
    return (widened(left) * widened(right)).sum().to(left.dtype)


def vdot(left: Tensor, right: Tensor) -> Tensor:
    return dot(torch.conj_physical(left), right)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Only two vectors reach the faulty routine."""
    is_vector = left.dim() == 1 and right.dim() == 1
    product = torch.matmul(left.unsqueeze(0) if is_vector else left, right)
    return product.squeeze(0) if is_vector else product


def var_mean(x: Tensor, axes: _MaybeAxes, correction: _MaybeFloat, keeps_axes: bool) -> tuple[Tensor, Tensor]:
    every = axes is None or len(axes) == 0
    chosen = _last_first(None if every else axes, x.dim())
    variance, mean = torch.var_mean(x, chosen, False, keeps_axes)
    count = torch.ones([], dtype=variance.dtype) * (x.numel() // max(variance.numel(), 1))
    freedom = count - 1 if correction is None else count - correction
    return variance * (count / freedom.clamp(0)), mean


def std_mean(x: Tensor, axes: _MaybeAxes, correction: _MaybeFloat, keeps_axes: bool) -> tuple[Tensor, Tensor]:
    variance, mean = var_mean(x, axes, correction, keeps_axes)
    return variance.sqrt(), mean


def var(x: Tensor, axes: _MaybeAxes, correction: _MaybeFloat, keeps_axes: bool) -> Tensor:
    return var_mean(x, axes, correction, keeps_axes)[0]


def std(x: Tensor, axes: _MaybeAxes, correction: _MaybeFloat, keeps_axes: bool) -> Tensor:
    return std_mean(x, axes, correction, keeps_axes)[0]


def gelu(x: Tensor, approximation: str = "none") -> Tensor:
    wide = widened(x)
    if approximation == "tanh":
        curve = torch.tanh((wide + wide * wide * wide * 0.044715) * math.sqrt(2.0 / math.pi))
    else:
        curve = torch.erf(wide * math.sqrt(0.5))
    return (wide * 0.5 * (curve + 1.0)).to(x.dtype)


def pad(x: Tensor, sizes: list[int], mode: str, value: _MaybeFloat) -> Tensor:
    if mode == "constant":
        return torch.constant_pad_nd(x, sizes, 0.0 if value is None else value)
    for pair in range(len(sizes) // 2):
        before, after = sizes[2 * pair], sizes[2 * pair + 1]
        if mode == "circular":  # only this mode crops first
            x = x.narrow(-1 - pair, max(-before, 0), x.size(-1 - pair) + min(before, 0) + min(after, 0))
            before, after = max(before, 0), max(after, 0)
        last = x.size(-1 - pair) - 1
        places = torch.arange(-before, last + 1 + after)
        if mode == "reflect":
            places = last - (last - places.abs()).abs()
        elif mode == "replicate":
            places = places.clamp(0, last)
        else:
            places = places.remainder(last + 1)
        x = x.index_select(-1 - pair, places)
    return x
