"""Attention and transformer layers."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal, trained

asset = Asset("transformer_ops")

WIDTH = 8
HEADS = 2
ATTENTION = "aten::scaled_dot_product_attention"
TOKENS = normal((5, 2, WIDTH))
TWO_SEQUENCES = normal((5, 2, WIDTH), (4, 2, WIDTH))

for variant, function in {
    "plain": lambda q, k, v: F.scaled_dot_product_attention(q, k, v),
    "causal": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
    "additive_mask": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, q[0, 0, :, :5]),
    "boolean_mask": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, torch.eye(5) == 0),
    "unbatched": lambda q, k, v: F.scaled_dot_product_attention(q[0, 0, :3], k[0, 0], v[0, 0]),
}.items():
    asset.table({ATTENTION: function}, suffix=variant, inputs=normal(*[(2, HEADS, 5, 6)] * 3))


def encoder_layer(*, norm_first: bool = False, activation: str = "relu") -> nn.TransformerEncoderLayer:
    return nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, activation=activation, norm_first=norm_first)


@asset.case(ATTENTION, "aten::layer_norm", inputs=TOKENS)
def scripted_encoder_layer() -> nn.Module:
    return trained(encoder_layer())


# The other layers are traced: a script carries every branch of the attention code, and is far larger.
@asset.case(
    "aten::bmm", "aten::softmax.int", inputs=normal((5, 2, WIDTH), (4, 2, 6), (4, 2, 3)), form="trace"
)
def cross_attention_with_weights() -> nn.Module:
    return trained(nn.MultiheadAttention(WIDTH, HEADS, add_bias_kv=True, kdim=6, vdim=3))


@asset.case(
    "aten::baddbmm",
    inputs=lambda: [torch.randn(5, 2, WIDTH), torch.arange(5) >= torch.tensor([[5], [3]])],
    form="trace",
)
class SelfAttentionOverPadding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = trained(nn.MultiheadAttention(WIDTH, HEADS))

    def forward(self, x: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        output, weights = self.attention(x, x, x, key_padding_mask=padding, average_attn_weights=False)
        return output, weights


@asset.case(ATTENTION, "aten::layer_norm", "aten::linear", inputs=TOKENS, form="trace")
def post_norm_encoder_layer() -> nn.Module:
    return trained(encoder_layer())


@asset.case(ATTENTION, "aten::gelu", inputs=TOKENS, form="trace")
def pre_norm_encoder() -> nn.Module:
    layer = encoder_layer(norm_first=True, activation="gelu")
    return trained(nn.TransformerEncoder(layer, 2, nn.LayerNorm(WIDTH), enable_nested_tensor=False))


@asset.case(
    ATTENTION,
    inputs=lambda: [*TWO_SEQUENCES(), nn.Transformer.generate_square_subsequent_mask(5)],
    form="trace",
)
def causal_decoder_layer() -> nn.Module:
    return trained(nn.TransformerDecoderLayer(WIDTH, HEADS, 2 * WIDTH))


@asset.case(ATTENTION, inputs=TWO_SEQUENCES, form="trace")
def encoder_and_decoder() -> nn.Module:
    return trained(nn.Transformer(WIDTH, HEADS, 1, 1, 2 * WIDTH))


# The fused kernels that a batch-first layer calls when no gradient is needed.
@asset.case("aten::_native_multi_head_attention", inputs=normal((2, 5, WIDTH)), form="trace")
class FusedSelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = trained(nn.MultiheadAttention(WIDTH, HEADS, batch_first=True))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        output, weights = self.attention(x, x, x)
        return output, weights


@asset.case("aten::_transformer_encoder_layer_fwd", inputs=normal((2, 5, WIDTH)), form="trace")
def fused_encoder_layer() -> nn.Module:
    return trained(nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, batch_first=True))
