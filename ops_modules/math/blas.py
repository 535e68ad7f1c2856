"""Matrix and vector products. The asset's name is fixed by the test apps: phones have no LAPACK."""

import torch

from assetgen.cases import Asset, ExpectedFailure
from assetgen.ops_modules.inputs import complex_normal, distinct

asset = Asset("blas_lapack_ops")

COMPLEX_DOT_IS_ZERO = ExpectedFailure(
    "The library's dot product of complex vectors returns 0", on="android-1.13.1+full", outcome="wrong value"
)

asset.table(
    {
        "aten::dot": lambda x, y: torch.dot(x, y),
        "aten::vdot": lambda x, y: torch.vdot(x, y),
        "aten::inner": lambda x, y: torch.inner(x, y),
        "aten::outer": lambda x, y: torch.outer(x, y),
        "aten::linalg_vecdot": lambda x, y: torch.linalg.vecdot(x, y),
    },
    inputs=lambda: [torch.randn(9), torch.randn(9)],
)

asset.table(
    {
        "aten::mm": lambda x, y: torch.mm(x, y),
        "aten::matmul": lambda x, y: torch.matmul(x, y),
        "aten::mv": lambda x, y: torch.mv(x, y[:, 0]),
        "aten::einsum": lambda x, y: torch.einsum("ij,jk->ki", [x, y]),
        "aten::tensordot": lambda x, y: torch.ops.aten.tensordot(x, y, [1], [0]),
        "aten::linalg_multi_dot": lambda x, y: torch.linalg.multi_dot([x, y, y.t()]),
        "aten::linalg_matrix_power": lambda x, y: torch.linalg.matrix_power(x[:, :3] + y[:3, :3], 3),
    },
    inputs=lambda: [distinct(3, 5), distinct(5, 4)],
)

asset.table(
    {
        "aten::addmm": lambda c, x, y: torch.addmm(c, x, y, beta=0.5, alpha=2),
        "aten::addmm_": lambda c, x, y: c.addmm_(x, y),
        "aten::addmv": lambda c, x, y: torch.addmv(c[:, 0], x, y[:, 0], alpha=-1),
        "aten::addr": lambda c, x, y: torch.addr(c, x[:, 0], y[0], beta=2),
        "aten::mm.out": lambda out, x, y: torch.mm(x, y, out=out),
    },
    inputs=lambda: [torch.randn(3, 4), torch.randn(3, 5), torch.randn(5, 4)],
)

asset.table(
    {
        "aten::baddbmm": lambda c, x, y: torch.baddbmm(c, x, y, beta=0.5, alpha=2),
        "aten::addbmm": lambda c, x, y: torch.addbmm(c[0], x, y),
        "aten::bmm.out": lambda out, x, y: torch.bmm(x, y, out=out),
    },
    inputs=lambda: [torch.randn(2, 3, 4), torch.randn(2, 3, 5), torch.randn(2, 5, 4)],
)

# Large enough to reach the BLAS library, which torch bypasses for small batches.
asset.table(
    {
        "aten::bmm": lambda x, y: torch.bmm(x, y),
        "aten::matmul": lambda x, y: x[:, None] @ y,
        "aten::einsum": lambda x, y: torch.einsum("bqd,bdk->bqk", [x, y]),
    },
    suffix="batched",
    inputs=lambda: [torch.randn(2, 9, 10), torch.randn(2, 10, 7)],
)

asset.table(
    {"aten::mm": lambda x, y: torch.mm(x.t(), y.t())},
    suffix="transposed_float64",
    inputs=lambda: [torch.randn(5, 3, dtype=torch.float64), torch.randn(4, 5, dtype=torch.float64)],
)
asset.table(
    {"aten::mm": lambda x, y: torch.mm(x, y)},
    suffix="int",
    inputs=lambda: [torch.randint(-9, 10, (3, 5)), torch.randint(-9, 10, (5, 4))],
)
asset.table(
    {"aten::mm": lambda x, y: torch.mm(x, y)},
    suffix="complex",
    inputs=lambda: [complex_normal(3, 5), complex_normal(5, 4)],
)
asset.table(
    {"aten::vdot": lambda x, y: torch.vdot(x[0], y[:, 0])},
    suffix="complex",
    inputs=lambda: [complex_normal(3, 5), complex_normal(5, 4)],
    expected_failure=COMPLEX_DOT_IS_ZERO,
)
