"""Sparse COO tensors. Lite builds have no kernel for them."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct

asset = Asset("sparse_tensor_ops", platforms=["desktop"])


def _entries() -> list[Tensor]:
    """The indices and values of a sparse matrix: unsorted, and with one position twice."""
    return [torch.tensor([[2, 0, 1, 0], [3, 1, 0, 1]]), distinct(4)]


asset.table(
    {
        "aten::sparse_coo_tensor.indices": lambda i, v: torch.sparse_coo_tensor(i, v),
        "aten::sparse_coo_tensor.indices_size": lambda i, v: torch.sparse_coo_tensor(i, v, [4, 5]),
        "aten::to_dense": lambda i, v: torch.sparse_coo_tensor(i, v).to_dense(),
        "aten::_nnz": lambda i, v: torch.sparse_coo_tensor(i, v)._nnz(),
        "aten::sparse_dim": lambda i, v: torch.sparse_coo_tensor(i, v).sparse_dim(),
        "prim::is_sparse": lambda i, v: (torch.sparse_coo_tensor(i, v).is_sparse, v.is_sparse),
    },
    inputs=_entries,
)
asset.table({"aten::to_sparse": lambda x: x.to_sparse()}, inputs=lambda: [distinct(3, 4).relu()])


@asset.case("aten::coalesce", "aten::is_coalesced", "aten::indices", "aten::values", inputs=_entries)
def coalesce(indices: Tensor, values: Tensor) -> tuple[bool, bool, Tensor, Tensor]:
    raw = torch.sparse_coo_tensor(indices, values)
    merged = raw.coalesce()
    return raw.is_coalesced(), merged.is_coalesced(), merged.indices(), merged.values()


@asset.case("aten::sparse_resize_and_clear_", inputs=_entries)
def sparse_resize_and_clear_(indices: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(indices, values).sparse_resize_and_clear_([2, 6], 2, 0)


@asset.case("aten::_nnz", "aten::sparse_dim", inputs=lambda: [torch.tensor([[2, 0, 1]]), distinct(3, 2)])
def with_a_dense_dimension(indices: Tensor, values: Tensor) -> tuple[int, int]:
    hybrid = torch.sparse_coo_tensor(indices, values)
    return hybrid._nnz(), hybrid.sparse_dim()
