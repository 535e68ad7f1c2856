"""Works out which cases a selective build can run, before they are compiled and after."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from assetgen.build.messages import BuildRequest, LeftOut
from assetgen.build.worker.compiler import CompiledCase
from assetgen.build.worker.reference import dtype_name
from assetgen.cases import Case
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.rules.selective import has_kernel_for
from assetgen.compatibility.runtimes import find_profile
from assetgen.compatibility.selective_build import narrow

UNSELECTED = "the list lacks its operators"


def profiles_of(request: BuildRequest) -> list[Profile]:
    profiles = [find_profile(runtime) for runtime in request.runtimes]
    if request.selected_ops is None:
        return profiles
    return [narrow(profile, Path(request.selected_ops), exactly=True) for profile in profiles]


def unselected(case: Case, profiles: Sequence[Profile]) -> LeftOut | None:
    """Most cases go for their targets alone, which saves compiling them."""
    lacking = [target for target in case.targets if not all(each.selects(target) for each in profiles)]
    return LeftOut(case.name, UNSELECTED, f"It needs {', '.join(lacking)}.") if lacking else None


def untraced(case: CompiledCase, profiles: Sequence[Profile]) -> LeftOut | None:
    """`check` goes by the dtypes of results. A case's first input shows that of a comparison too."""
    first = next((value for value in case.inputs if isinstance(value, Tensor)), None)
    traced = [profile.selected_dtypes for profile in profiles if profile.selected_dtypes]
    if first is None or not traced:
        return None
    dtype = dtype_name(first.dtype)
    for target in case.case.targets:
        if target.startswith("aten::") and not has_kernel_for(traced[0], target, dtype):
            detail = f"The selective build has no {dtype} kernel for {target}."
            return LeftOut(case.case.name, "the list lacks its dtypes", detail)
    return None


def can_call(profiles: Sequence[Profile], operator: str) -> bool:
    """For a conversion. A traced build may have `aten::to` without the dtypes that it would be given here."""
    is_doubtful = operator.startswith("aten::to.") and any(each.selected_dtypes for each in profiles)
    return not is_doubtful and all(each.selects(operator) for each in profiles)
