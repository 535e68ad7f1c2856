"""What one file adds to each level of coverage."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from assetgen.asset.description import MOBILE_PLATFORMS
from assetgen.asset.file import AssetFile
from assetgen.ptl.model import Model, open_model

# From a case's name to operators. A method stands in for a case in anyone else's model.
OperatorsByCase = Mapping[str, frozenset[str]]
# For each device, the file digests and case names whose latest result is a pass.
Passes = Mapping[str, Collection[tuple[str, str]]]

_RUNS_AT_LOAD = "__setstate__"


@dataclass(frozen=True)
class Contribution:
    file: Path
    platforms: frozenset[str]
    present: OperatorsByCase
    checked: OperatorsByCase = field(default_factory=dict)
    passed: Mapping[str, OperatorsByCase] = field(default_factory=dict)  # by device
    is_altered: bool = False  # an asset that changed after its build, so that it proves nothing

    @property
    def is_for_phones(self) -> bool:
        return not self.platforms.isdisjoint(MOBILE_PLATFORMS)


def read_contribution(file: Path, passes: Passes) -> Contribution:
    with open_model(file) as model:
        asset = AssetFile.of(model)
        if asset is None:
            return Contribution(file, frozenset(MOBILE_PLATFORMS), _operators_by_method(model))
        return _of_asset(file, asset, passes)


def _of_asset(file: Path, asset: AssetFile, passes: Passes) -> Contribution:
    about, platforms = asset.description, frozenset(asset.description.platforms)
    # Only the cases' own methods are read, which leaves out the checking code.
    present = {case.name: asset.method_of(case).operators for case in about.cases}
    if at_load := _operators_by_method(asset.model).get(_RUNS_AT_LOAD):
        present[_RUNS_AT_LOAD] = at_load
    if not asset.is_sealed:
        return Contribution(file, platforms, present, is_altered=True)

    # The seal does not cover the description, so a target counts only if the bytecode has it.
    targets = {case.name: present[case.name].intersection(case.targets) for case in about.cases}
    passed = {
        device: {name: targets[name] for name in targets if (asset.model.sha256, name) in cases}
        for device, cases in passes.items()
    }
    # What the build could only rehearse, a device has to prove.
    proven = {case.name for case in about.proven_cases} or set().union(*passed.values())
    checked = {name: operators for name, operators in targets.items() if name in proven}
    return Contribution(file, platforms, present, checked, passed)


def _operators_by_method(model: Model) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for method in model.methods:  # several classes may have a method of one name
        found[method.name] = found.get(method.name, frozenset()) | method.operators
    return found
