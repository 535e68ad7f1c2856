"""Operators for which a result that looks like no work is the right one. Each has its reason."""


def _each(reason: str, names: str) -> dict[str, str]:
    return {name if "::" in name else f"aten::{name}": reason for name in names.split()}


MAY_RETURN_ITS_INPUT = {
    **_each("It copies or aliases", "alias clone copy detach detach_ list prim::data"),
    **_each(
        "It changes how the values are stored", "coalesce contiguous cpu resolve_conj resolve_neg to to_dense"
    ),
    **_each("It changes only a flag or a static type", "requires_grad_ prim::unchecked_cast"),
    **_each("A phone can run it only on real tensors", "conj"),
    **_each(
        "It does nothing in eval mode, which is how models ship",
        "alpha_dropout alpha_dropout_ dropout dropout_ feature_alpha_dropout feature_alpha_dropout_ "
        "feature_dropout feature_dropout_",
    ),
}
RETURNS_ZEROS = _each("It makes zeros", "new_zeros sparse_resize_and_clear_ zero_ zeros zeros_like")
RETURNS_NO_VALUE = {
    **_each(
        "Its values are uninitialised memory",
        "empty empty_like empty_permuted empty_strided new_empty new_empty_strided",
    ),
    **_each("It has no result to compare", "prim::Print prim::Uninitialized"),
}
