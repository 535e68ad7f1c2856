"""The table of operators that `fix` can write with others, and which of them a model needs.

The function of each is in `worker/replacements.py`, under the name that the table gives.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.profile import KnownFault, Profile
from assetgen.ptl.full import FullModel
from assetgen.ptl.model import Model

_OF_AN_OPERATOR = (
    Code.ARGUMENT_COUNT,
    Code.EXTERNAL_OPERATOR,
    Code.KNOWN_FAULT,
    Code.NO_KERNEL,
    Code.UNKNOWN_OPERATOR,
    Code.UNSELECTED_OPERATOR,
)


@dataclass(frozen=True)
class Rewrite:
    name: str
    releases: str  # that need it, in words. A runtime's profile decides
    functions: Mapping[str, str] = field(default_factory=dict)  # for each operator, what takes its place
    # If it cures only the known faults with these traits. It is then for any operator that has such a fault.
    traits: tuple[str, ...] = ()
    operator_version: int = 0  # that the operator gives a file, if older runtimes refuse it for that

    def cures(self, finding: Finding) -> bool:
        if finding.trait in self.traits:
            return not self.functions or finding.operator in self.functions
        return not self.traits and finding.code in _OF_AN_OPERATOR and self._covers(finding.operator)

    def lowers_version(self, model: Model, profile: Profile) -> bool:
        is_too_new = profile.versions.newest_operators < self.operator_version <= model.operator_version
        return is_too_new and any(map(self._covers, model.operators))

    def _covers(self, operator: str | None) -> bool:
        """Source names an operator without its overload."""
        return any(operator in (own, own.partition(".")[0]) for own in self.functions)


def _all_with(function: str, *operators: str) -> dict[str, str]:
    return {f"aten::{operator}": function for operator in operators}


REWRITES = (
    Rewrite(
        "fused attention",
        "up to 2.1",
        {
            "aten::_native_multi_head_attention": "multi_head_attention",
            "aten::_transformer_encoder_layer_fwd": "encoder_layer",
            "aten::_nested_tensor_from_mask": "padded_batch",
            "aten::_nested_tensor_from_mask_left_aligned": "is_left_aligned",
            "aten::to_padded_tensor": "with_padding",
            "prim::is_nested": "has_padding",
        },
    ),
    Rewrite("attention", "up to 2.1", {"aten::scaled_dot_product_attention": "attention"}),
    Rewrite("safe softmax", "up to 2.1", {"aten::_safe_softmax": "safe_softmax"}),
    Rewrite("RMS norm", "up to 2.1", {"aten::rms_norm": "rms_norm"}),
    Rewrite("all over several axes", "up to 2.1", {"aten::all.dims": "all_over"}),
    Rewrite("any over several axes", "up to 2.1", {"aten::any.dims": "any_over"}),
    Rewrite("squeeze over several axes", "up to 1.13", {"aten::squeeze.dims": "squeeze_over"}),
    Rewrite("non-maximum suppression", "all", {"torchvision::nms": "nms"}),
    Rewrite(
        "int32 indices",
        "up to 2.1",
        _all_with("long_index", "gather", "scatter.src", "scatter.value", "scatter_add")
        | _all_with("long_indices", "index.Tensor", "index_put", "index_put_")
        | _all_with("long_indices", "index.Tensor_hacked_twin", "index_put.hacked_twin")
        | _all_with("long_indices", "index_put_.hacked_twin"),
        traits=("int32",),
    ),
    Rewrite(
        "complex dot",
        "Android 1.13",
        {"aten::dot": "dot", "aten::vdot": "vdot", "aten::matmul": "matmul"},
        traits=("complex64", "complex128", "complex64-vector", "complex128-vector"),
    ),
    Rewrite(
        "fractional correction",
        "up to 1.13",
        {f"aten::{name}.correction": name for name in ("var", "std", "var_mean", "std_mean")},
        traits=("fractional",),
    ),
    Rewrite("float16 in float32", "up to 2.1", traits=("float16",)),
    Rewrite("GELU", "up to 1.11", {"aten::gelu": "gelu"}, operator_version=10),
    Rewrite("pad", "up to 1.11", {"aten::pad": "pad"}),
)


def needed_rewrites(
    model: Model, profile: Profile, findings: Collection[Finding], met_dtypes: Collection[str]
) -> Iterator[tuple[Rewrite, set[str]]]:
    """Each with the operators to apply it to. `met_dtypes` are those that a run has shown."""
    for rewrite in REWRITES:
        named = {finding.operator for finding in findings if finding.operator and rewrite.cures(finding)}
        if rewrite.traits:
            if operators := named | _at_risk(rewrite, model, profile, met_dtypes):
                yield rewrite, operators
        elif named or rewrite.lowers_version(model, profile) or _may_lack_overload(rewrite, model, profile):
            yield rewrite, set(rewrite.functions)


def _at_risk(rewrite: Rewrite, model: Model, profile: Profile, met_dtypes: Collection[str]) -> set[str]:
    """The operators of the model that have a fault for a dtype that it meets."""
    traits = {trait for trait in rewrite.traits if trait.partition("-")[0] in met_dtypes}
    return {
        operator
        for operator in rewrite.functions or profile.sections["faults"]
        if _is_called(operator, model)
        and any(KnownFault.parse(word).trait in traits for word in profile.faults(operator))
    }


def _may_lack_overload(rewrite: Rewrite, model: Model, profile: Profile) -> bool:
    """Only torch can tell which overload a call in the source means."""
    if not (isinstance(model, FullModel) and profile.is_complete):
        return False
    return any(_is_called(own, model) and own not in profile.operators for own in rewrite.functions)


def _is_called(operator: str, model: Model) -> bool:
    return (operator.partition(".")[0] if isinstance(model, FullModel) else operator) in model.operators
