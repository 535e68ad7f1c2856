"""Optimizes a model and tries the result. If that fails, it finds what to leave out."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from assetgen.asset.model_cases import ModelCase
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.messages import Compare, Compared, Failed, NotCompared
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.repair import Ask, export_request, repair_for_each
from assetgen.devices.protocol import Device
from assetgen.diagnosis.results import SAME, LayerResult
from assetgen.errors import InputError, UnavailableError
from assetgen.jobs.arguments import Paths
from assetgen.jobs.call_options import ModelCheck
from assetgen.jobs.models.fix import findings_left
from assetgen.jobs.models.layers import layers
from assetgen.jobs.models.proving import DeviceProof, prove_on, record_cases
from assetgen.optimizing.records import OPTIONAL_PASSES, VULKAN, Optimize, PassChoices, PassResults, Placement
from assetgen.ptl.model import Model
from assetgen.runs.results import Outcome

_MOST_MOVES = 6  # of layers back to the CPU; each takes a search of the layers on the device
MOVING = "moving to Vulkan"
_NOT_YET = NotCompared("errors remain")


@dataclass(frozen=True)
class Retreat:
    """A pass that was left out, for the whole model or for some calls."""

    left_out: str
    layer: str | None  # the first that was wrong with it
    failure: str
    calls: int | None = None


@dataclass(frozen=True)
class Attempt:
    choices: PassChoices
    file: Path
    data: bytes = b""
    results: PassResults | None = None
    findings: Sequence[Finding] = ()
    comparison: Compared | NotCompared | Failed = _NOT_YET
    proofs: Sequence[DeviceProof] = ()
    failure: str | None = None


class PassSearch:
    def __init__(
        self,
        request: Compare,
        start: bytes,
        profiles: Sequence[Profile],
        devices: Sequence[Device],
        ask: Ask,
        scratch: Path,
        inputs: Paths,
        check: ModelCheck | str | None,
    ) -> None:
        """`request` compares the original with its repair. The passes begin with the model `start`."""
        self._start = start
        self._request, self._profiles, self._devices, self._ask = request, profiles, devices, ask
        self._scratch, self._inputs, self._check = scratch, inputs, check
        self._numbers = itertools.count()
        self.retreats: list[Retreat] = []

    @cached_property
    def cases(self) -> list[ModelCase]:
        return record_cases(self._request, self._ask)

    @cached_property
    def unoptimized(self) -> Path:
        file = self._scratch / "original.ptl"
        file.write_bytes(self._request.fixed)
        return file

    def run(self, backend: str) -> Attempt:
        """The first attempt that is sound, or else a failure that names its layer."""
        attempt, moved = self._try(PassChoices(backend)), set[str]()
        while attempt.failure and self._can_blame_a_pass(attempt):
            layer = self._first_wrong(attempt)
            name, calls = self._name(attempt, layer), self._calls_to_move(attempt, layer, moved)
            if not calls or len(self.retreats) == _MOST_MOVES:
                return self._without_a_pass(attempt, name)
            self.retreats.append(Retreat(MOVING, name, attempt.failure, len(calls)))
            moved.add(calls[0].operator)
            kept = attempt.choices.kept_on_cpu | {call.number for call in calls}
            attempt = self._try(replace(attempt.choices, kept_on_cpu=kept))
            if attempt.results and not attempt.results.packed_layers:
                return replace(attempt, failure=f"{attempt.failure}, once {name} is kept on the CPU")
        return attempt

    def _without_a_pass(self, failed: Attempt, layer: str | None) -> Attempt:
        """Each pass by itself, and then ever more of them. Moving a failed call comes before this."""
        assert failed.failure
        names = OPTIONAL_PASSES[failed.choices.backend]
        for count in range(1, len(names) + 1):
            for without in itertools.combinations(names, count):
                attempt = self._try(replace(failed.choices, without=frozenset(without)))
                if not attempt.failure:
                    self.retreats += [Retreat(name, layer, failed.failure) for name in without]
                    return attempt
        return replace(
            failed, failure=failed.failure + (f"; the first wrong layer is {layer}" if layer else "")
        )

    def _try(self, choices: PassChoices) -> Attempt:
        attempt = Attempt(choices, self._scratch / f"optimized-{next(self._numbers)}.ptl")
        optimized = self._ask(Optimize(export_request(self._start), choices, self._request))
        if isinstance(optimized, Failed):
            return replace(attempt, failure=f"torch raised an error: {optimized.reason}")
        model = repair_for_each(self._profiles, optimized.model, self._ask).model  # such as by a backport
        findings = findings_left(model, self._profiles)
        attempt = replace(attempt, data=model.data, results=optimized.results, findings=findings)
        attempt.file.write_bytes(model.data)
        if error := next((finding for finding in findings if finding.is_error), None):
            return replace(attempt, failure=error.message.rstrip("."))
        if choices.backend == VULKAN and not optimized.results.packed_layers:
            return replace(attempt, failure="Vulkan can run none of its convolutions and linear layers")
        comparison = self._ask(replace(self._request, fixed=optimized.rehearsal or model.data))
        attempt = replace(attempt, comparison=comparison)
        if not isinstance(comparison, Compared):
            return replace(attempt, failure=comparison.reason if isinstance(comparison, Failed) else None)
        proofs = [prove_on(device, attempt.file, self.cases) for device in self._devices]
        for proof in proofs:
            if proof.outcome == Outcome.UNSUPPORTED.value:
                raise UnavailableError(f"{proof.device} cannot run the optimized model: {proof.message}")
        failure = next((proof.failure for proof in proofs if not proof.has_passed), None)
        return replace(attempt, proofs=proofs, failure=failure)

    def _can_blame_a_pass(self, attempt: Attempt) -> bool:
        """Not if the model failed `check` before the passes, or has nothing that Vulkan can run."""
        if attempt.choices.backend == VULKAN and attempt.results and not attempt.results.packed_layers:
            return False
        if not any(finding.is_error for finding in attempt.findings):
            return True
        return not any(
            finding.is_error for finding in findings_left(Model(self._request.fixed), self._profiles)
        )

    def _first_wrong(self, attempt: Attempt) -> LayerResult | None:
        failed_on = [proof.device for proof in attempt.proofs if not proof.has_passed][:1]
        if not (failed_on or isinstance(attempt.comparison, Failed)):
            return None
        against = None if failed_on else self.unoptimized
        try:
            found = layers(
                attempt.file, against=against, devices=failed_on, inputs=self._inputs, check=self._check
            )
        except InputError:  # the failure itself is still reported
            return None
        # If all the other layers agree, the fault is in the one that has no counterpart.
        others = [layer for layer in found.layers if layer.verdict != SAME]
        return found.first_wrong or (others[0] if against and len(others) == 1 else None)

    def _name(self, attempt: Attempt, layer: LayerResult | None) -> str | None:
        if layer is None:
            return None
        placement = _placement_of(layer, attempt)
        module = placement.module if placement and placement.module else layer.module
        return layer.operator + (f" in {module}" if module else f" (layer {layer.index})")

    def _calls_to_move(self, attempt: Attempt, layer: LayerResult | None, moved: set[str]) -> list[Placement]:
        """A kernel that fails a second time is trusted with no call."""
        placement = _placement_of(layer, attempt) if layer and attempt.proofs else None
        if not (attempt.results and placement and placement.backend == VULKAN):
            return []
        is_a_layer = placement.operator.startswith("vulkan_prepack::")
        if is_a_layer or placement.operator not in moved:
            return [placement]
        placements = attempt.results.placements
        return [each for each in placements if (each.operator, each.backend) == (placement.operator, VULKAN)]


def _placement_of(layer: LayerResult, attempt: Attempt) -> Placement | None:
    """Bytecode has the calls of an operator in the order of the graph."""
    method = Model(attempt.data).method(layer.method)
    if method is None or attempt.results is None:
        return None
    earlier = sum(method.operator_at(position) == layer.operator for position in range(layer.position))
    alike = (
        each
        for each in attempt.results.placements
        if (each.method, each.operator) == (method.name, layer.operator)
    )
    return next(itertools.islice(alike, earlier, None), None)
