"""Losses for regression, classification, ranking and sequences."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.nn.samples import normal

asset = Asset("loss_function_ops")

PAIRS = normal((4, 5), (4, 5))


def signs(*shape: int) -> Tensor:
    return torch.tensor([1.0, -1.0]).repeat(torch.Size(shape).numel() // 2).reshape(shape)


def probabilities() -> list[Tensor]:
    return [torch.randn(4, 5).softmax(1), torch.randn(4, 5).softmax(1)]


def scores_and_classes() -> list[Tensor]:
    return [torch.randn(6, 5), torch.tensor([3, 0, 4, 1, 1, 2])]


def class_weights() -> Tensor:
    return torch.rand(5) + 0.5


asset.table(
    {
        "aten::l1_loss": lambda: nn.L1Loss(),
        "aten::mse_loss": lambda: nn.MSELoss(),
        "aten::smooth_l1_loss": lambda: nn.SmoothL1Loss(reduction="sum", beta=0.5),
        "aten::huber_loss": lambda: nn.HuberLoss(delta=1.5),
    },
    inputs=PAIRS,
)
asset.table(
    {
        "aten::l1_loss": lambda x, y: F.l1_loss(x, y, reduction="none"),
        "aten::mse_loss": lambda x, y: F.mse_loss(x, y, reduction="none"),
        "aten::smooth_l1_loss": lambda x, y: F.smooth_l1_loss(x, y, reduction="none"),
        "aten::huber_loss": lambda x, y: F.huber_loss(x, y, reduction="none", delta=0.7),
    },
    suffix="unreduced",
    inputs=PAIRS,
)
asset.table(
    {"aten::poisson_nll_loss": lambda: nn.PoissonNLLLoss(full=True, reduction="none")},
    inputs=lambda: [torch.randn(4, 5), torch.randint(6, (4, 5)).float()],
)

asset.table(
    {
        "aten::binary_cross_entropy": lambda: nn.BCELoss(class_weights()),
        "aten::binary_cross_entropy_with_logits": lambda: nn.BCEWithLogitsLoss(pos_weight=class_weights()),
        "aten::log_sigmoid": lambda: nn.MultiLabelSoftMarginLoss(class_weights()),
    },
    inputs=probabilities,
)
asset.table(
    {
        "aten::kl_div": lambda p, q: F.kl_div(p.log(), q, reduction="sum"),
        "aten::cross_entropy_loss": lambda p, q: F.cross_entropy(p.log(), q),
    },
    inputs=probabilities,
)
asset.table(
    {
        "aten::binary_cross_entropy": lambda p, q: F.binary_cross_entropy(p, q, reduction="none"),
        "aten::binary_cross_entropy_with_logits": lambda p, q: F.binary_cross_entropy_with_logits(
            p.logit() * 30, q, reduction="none"
        ),
        "aten::kl_div": lambda p, q: F.kl_div(p.log(), q.log(), reduction="none", log_target=True),
    },
    suffix="unreduced",
    inputs=probabilities,
)

asset.table(
    {
        "aten::cross_entropy_loss": lambda: nn.CrossEntropyLoss(class_weights(), label_smoothing=0.1),
        "aten::nll_loss_nd": lambda: nn.NLLLoss(class_weights(), ignore_index=1),
        "aten::multi_margin_loss": lambda: nn.MultiMarginLoss(p=2, margin=0.8, weight=class_weights()),
    },
    suffix="classes",
    inputs=scores_and_classes,
)
asset.table(
    {"aten::nll_loss": lambda x, classes: torch.ops.aten.nll_loss(x, classes, None, 2, 4)},
    suffix="classes",
    inputs=scores_and_classes,
)
asset.table(
    {
        "aten::cross_entropy_loss": lambda x, classes: F.cross_entropy(x, classes, ignore_index=0),
        "aten::nll_loss_nd": lambda x, classes: F.nll_loss(x, classes, reduction="none"),
        "aten::nll_loss2d": lambda x, classes: torch.ops.aten.nll_loss2d(x.log_softmax(1), classes),
    },
    suffix="pixels",
    inputs=lambda: [torch.randn(2, 5, 3, 4), torch.randint(5, (2, 3, 4))],
)
asset.table(
    {"aten::multilabel_margin_loss": lambda: nn.MultiLabelMarginLoss(reduction="none")},
    inputs=lambda: [torch.randn(2, 4), torch.tensor([[3, 0, -1, 1], [2, -1, 0, 0]])],
)

asset.table(
    {
        "aten::hinge_embedding_loss": lambda: nn.HingeEmbeddingLoss(margin=0.5, reduction="none"),
        "aten::soft_margin_loss": lambda: nn.SoftMarginLoss(),
    },
    inputs=lambda: [torch.randn(4, 5), signs(4, 5)],
)
asset.table(
    {"aten::margin_ranking_loss": lambda: nn.MarginRankingLoss(margin=0.3, reduction="sum")},
    inputs=lambda: [torch.randn(8), torch.randn(8), signs(8)],
)
asset.table(
    {"aten::cosine_embedding_loss": lambda: nn.CosineEmbeddingLoss(margin=-0.2, reduction="none")},
    inputs=lambda: [*PAIRS(), signs(4)],
)
asset.table(
    {"aten::triplet_margin_loss": lambda: nn.TripletMarginLoss(margin=2.0, p=1.0, swap=True)},
    inputs=normal((6, 5), (6, 5), (6, 5)),
)


def frames_and_labels() -> list[Tensor]:
    return [torch.randn(9, 2, 5).log_softmax(2), torch.tensor([[1, 3, 3, 2], [4, 2, 0, 0]])]


asset.table(
    {"aten::ctc_loss.Tensor": lambda: nn.CTCLoss()},
    inputs=lambda: [*frames_and_labels(), torch.tensor([9, 7]), torch.tensor([4, 2])],
)
asset.table(
    # The second sequence is shorter than its labels, so its loss is infinite until it is zeroed.
    {"aten::ctc_loss.IntList": lambda x, labels: torch.ctc_loss(x, labels, [9, 1], [4, 2], 0, 0, True)},
    inputs=frames_and_labels,
)
