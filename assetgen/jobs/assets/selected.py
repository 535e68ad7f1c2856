"""Says which operators of a selective build got no case, and why."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from assetgen.asset.file import AssetFile
from assetgen.build.messages import Built, LeftOut
from assetgen.compatibility.profile import Profile
from assetgen.ptl.model import Model

NO_CASE = "no case targets it"


@dataclass(frozen=True)
class Untested:
    operator: str  # as the list names it
    reason: str


@dataclass(frozen=True)
class SelectionSummary:
    file: str
    operators: int  # a name that keeps all its overloads counts once
    untested: tuple[Untested, ...]


def summarize_selection(file: str, profiles: Sequence[Profile], builds: Iterable[Built]) -> SelectionSummary:
    checked: set[str] = set()
    excuses: dict[str, str] = {}
    for built in builds:
        for left_out in built.left_out:
            for target in left_out.targets:
                excuses.setdefault(target, _excuse(built.name, left_out))
        asset = AssetFile.of(Model(built.content.read())) if built.content else None
        for case in asset.description.cases if asset else ():
            checked.update(set(case.targets) - set(case.unchecked))
            for target in case.unchecked:
                excuses[target] = f"{built.name}::{case.name} would pass with a wrong kernel"

    entries = sorted(profiles[0].selection or ())
    untested = []
    for entry in entries:
        if any(_is_kept_by(entry, operator) for operator in checked):
            continue
        reasons = (reason for operator, reason in excuses.items() if _is_kept_by(entry, operator))
        untested.append(Untested(entry.removesuffix(".*"), next(reasons, None) or _why_none(entry, profiles)))
    return SelectionSummary(file, len(entries), tuple(untested))


def _is_kept_by(entry: str, operator: str) -> bool:
    return entry in (operator, f"{operator.partition('.')[0]}.*")


def _excuse(asset: str, left_out: LeftOut) -> str:
    return f"{asset}::{left_out.case} is left out. {left_out.detail or left_out.reason}"


def _why_none(entry: str, profiles: Sequence[Profile]) -> str:
    name = entry.partition(".")[0]
    is_torchs = name.startswith(("aten::", "prim::"))
    for profile in profiles:
        if is_torchs and not any(_is_kept_by(entry, each) for each in profile.overloads.get(name, ())):
            return f"{profile.name} has no such operator"
    return NO_CASE
