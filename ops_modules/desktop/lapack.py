"""Factorizations and solvers. Factors whose signs are LAPACK's own choice are multiplied back."""

import torch
from torch import Tensor

from assetgen.cases import Asset

asset = Asset("lapack_ops", platforms=["desktop"], needs=["lapack"])


def well_conditioned() -> Tensor:
    return torch.randn(4, 4, dtype=torch.float64) + 4 * torch.eye(4)


def positive_definite() -> Tensor:
    root = well_conditioned()
    return root @ root.T


def right_hand_side() -> Tensor:
    return torch.randn(4, 2, dtype=torch.float64)


asset.table(
    {
        "aten::linalg_det": lambda a: torch.linalg.det(a),
        "aten::logdet": lambda a: torch.logdet(a @ a.t()),
        "aten::pinverse": lambda a: torch.pinverse(a[:3]),
        "aten::linalg_inv": lambda a: torch.linalg.inv(a),
        "aten::linalg_slogdet": lambda a: torch.linalg.slogdet(a),
        "aten::linalg_svdvals": lambda a: torch.linalg.svdvals(a),
        "aten::linalg_cond": lambda a: torch.linalg.cond(a),
        "aten::linalg_matrix_power": lambda a: torch.linalg.matrix_power(a, -2),
        "aten::linalg_eigvals": lambda a: torch.linalg.eigvals(a).abs().sort().values,
        "aten::linalg_lu": lambda a: torch.linalg.lu(a),
    },
    inputs=lambda: [well_conditioned()],
)
asset.table(
    {
        "aten::linalg_cholesky": lambda a: torch.linalg.cholesky(a),
        "aten::cholesky_inverse": lambda a: torch.cholesky_inverse(torch.linalg.cholesky(a)),
        "aten::linalg_eigvalsh": lambda a: torch.linalg.eigvalsh(a),
    },
    inputs=lambda: [positive_definite()],
)
asset.table(
    {
        "aten::linalg_solve": lambda a, b: torch.linalg.solve(a, b),
        "aten::linalg_solve_triangular": lambda a, b: torch.linalg.solve_triangular(a.triu(), b, upper=True),
        "aten::linalg_lstsq": lambda a, b: torch.linalg.lstsq(a[:, :3], b, driver="gels")[0],
        "aten::cholesky_solve": lambda a, b: torch.cholesky_solve(b, a.tril()),
    },
    inputs=lambda: [well_conditioned(), right_hand_side()],
)


@asset.case("aten::linalg_qr", inputs=lambda: [well_conditioned()])
def qr(a: Tensor) -> tuple[Tensor, Tensor]:
    q, r = torch.linalg.qr(a)
    return q @ r, r.abs()


@asset.case("aten::linalg_svd", inputs=lambda: [well_conditioned()])
def svd(a: Tensor) -> tuple[Tensor, Tensor]:
    u, s, vh = torch.linalg.svd(a)
    return u * s @ vh, s


@asset.case("aten::linalg_eigh", inputs=lambda: [positive_definite()])
def eigh(a: Tensor) -> tuple[Tensor, Tensor]:
    values, vectors = torch.linalg.eigh(a)
    return vectors * values @ vectors.t(), values
