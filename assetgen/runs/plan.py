"""Decides, without a runtime, what to call in a file and what the answer must be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.asset.description import MOBILE_ENGINE, ExpectedFailure
from assetgen.asset.expected import Expected
from assetgen.asset.file import AssetFile
from assetgen.devices.protocol import Call, Load, TensorFile
from assetgen.ptl.model import Model, open_model
from assetgen.runs.results import Outcome

_NEEDS_BY_NAMESPACE = {"prepacked": "xnnpack", "vulkan_prepack": "vulkan", "metal_prepack": "metal"}


@dataclass(frozen=True)
class Trial:
    """One case of an asset, or the `forward` of anyone else's model."""

    name: str
    call: Call
    expected: Expected | None = None
    expected_failure: ExpectedFailure | None = None
    source: str | None = None
    obstacle: tuple[Outcome, str] | None = None  # why no device can make the call


@dataclass(frozen=True)
class Plan:
    file: Path
    sha256: str
    engine: str
    needs: tuple[str, ...]
    trials: tuple[Trial, ...]
    can_be_cut: bool = False
    cut_file: Path | None = None  # loaded in place of `file`

    @property
    def backend(self) -> str:
        return next((need for need in ("vulkan", "metal", "xnnpack") if need in self.needs), "cpu")

    @property
    def load(self) -> Load:
        calls = tuple(trial.call for trial in self.trials if not trial.obstacle)
        return Load(self.cut_file or self.file, self.engine, self.needs, calls)


def plan_file(file: Path, inputs: Sequence[TensorFile], wanted: Callable[[str], bool]) -> Plan:
    """Plan the cases for whose `FILE::CASE` name `wanted` holds."""
    with open_model(file) as model:
        asset = AssetFile.of(model)
        if asset is None:
            trials = (_plan_forward(model, inputs),) if wanted(f"{file.stem}::forward") else ()
            return Plan(file, model.sha256, MOBILE_ENGINE, _infer_needs(model), trials)
        about = asset.description
        needs = tuple(dict.fromkeys([*about.needs, *_infer_needs(model)]))
        trials = tuple(
            Trial(
                case.name, Call(case.outputs_method), asset.expected(case), case.expected_failure, case.source
            )
            for case in about.cases
            if wanted(f"{file.stem}::{case.name}")
        )
        return Plan(file, model.sha256, about.engine, needs, trials, can_be_cut=len(about.cases) > 1)


def _infer_needs(model: Model) -> tuple[str, ...]:
    namespaces = {operator.partition("::")[0] for operator in model.operators}
    return tuple(need for namespace, need in _NEEDS_BY_NAMESPACE.items() if namespace in namespaces)


def _plan_forward(model: Model, inputs: Sequence[TensorFile]) -> Trial:
    forward = model.method("forward")
    if forward is None:
        names = ", ".join(method.name for method in model.methods) or "none"
        return _blocked(Outcome.ERROR, f"The model has no forward method. Its methods: {names}.")
    if model.method("get_all_bundled_inputs"):
        return Trial("forward", Call("forward", bundled=True))
    signature = forward.signature
    if signature and not signature.required:
        return Trial("forward", Call("forward"))
    if signature and not inputs:
        return _blocked(Outcome.UNSUPPORTED, f"forward{signature} needs inputs; bundle some or pass --input.")
    return Trial("forward", Call("forward", tensors=tuple(inputs)))


def _blocked(outcome: Outcome, message: str) -> Trial:
    return Trial("forward", Call("forward"), obstacle=(outcome, message))
