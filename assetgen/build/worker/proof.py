"""Proves, on the lite interpreter, that a case passes and that it really executes its targets.

Two kinds of asset can only be rehearsed: Vulkan's on the CPU, and autograd's on TorchScript's full
interpreter, which releases Python's lock. That finds faults of the build, and none of the runtime.
"""

import functools
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from assetgen.asset.description import MODEL_METHOD, CaseDescription
from assetgen.asset.file import AssetFile
from assetgen.build.messages import DEFAULT_BYTECODE
from assetgen.build.worker.bare import as_received
from assetgen.build.worker.dependence import find_weakness, with_spoiled
from assetgen.build.worker.finishing import load_lite
from assetgen.build.worker.reference import unmet_error
from assetgen.build.worker.steps import Refusal
from assetgen.optimizing.worker.contexts import on_cpu
from assetgen.ptl.bytecode import Instruction, Method
from assetgen.ptl.writer import Writer

TORCH_VERSION = torch.__version__.partition("+")[0]
_RUNTIME = f"torch-{TORCH_VERSION}"
TRAP_MESSAGE = "assetgen: the target was reached"
_TARGET_HINT = "Literal operands and unused results are compiled away; argument types choose the overload."
_BACKPORT_HINT = "torch writes older bytecode by compiling the case again, which can change its operators."


class Variant(NamedTuple):
    """A changed copy of a case's method."""

    case: CaseDescription
    label: str
    method: Method


class Prover:
    def __init__(self, asset: AssetFile, with_source: bytes, further: Iterable[Variant] = ()) -> None:
        """`with_source` is the asset as a zip, which only autograd needs.

        `further` are variants for `passes` to try, beside those that a proof makes for itself.
        """
        self.asset = asset
        self._expected = functools.cache(asset.expected)
        needs = asset.description.needs
        # Only Vulkan's rehearsal runs the cases from this copy. Writing and loading them again takes time.
        cases = () if "vulkan" in needs else asset.description.cases
        unused = {name for case in cases for name in (case.method, case.outputs_method)}
        shared = (method for method in asset.model.methods if method.name not in unused)
        methods = [*shared, *self._methods_of([*self._trapped(), *further])]
        writer = Writer(asset.model)
        writer.set_methods(map(on_cpu, methods) if "vulkan" in needs else methods)
        self._call_trapped = self._caller(writer.to_bytes())
        self._call = self._call_trapped if "vulkan" in needs else self._caller(asset.model.data)
        # Runners use inference mode, and plain torch does not.
        self._second_mode = torch.enable_grad if "autograd" in needs else torch.inference_mode
        if "autograd" in needs:
            full_module = torch.jit.load(io.BytesIO(with_source))
            self._call = lambda method: getattr(full_module, method)()

    def _caller(self, data: bytes) -> Callable[[str], Any]:
        """Without checking code nothing copies the inputs, so a case that changes them gets a fresh load."""
        about, module = self.asset.description, load_lite(data)
        is_rehearsed = "vulkan" in about.needs  # on the CPU, what would change a copy changes the input
        spending = tuple(
            case.outputs_method
            for case in about.cases
            if not about.checks_itself and (case.changes_inputs or is_rehearsed)
        )
        return lambda method: (load_lite(data) if method.endswith(spending) else module).run_method(method)

    def returned_by(self, case: CaseDescription) -> Any:
        return self._call(case.outputs_method)

    def prove(self, case: CaseDescription) -> None:
        present = self.asset.method_of(case).operators
        if absent := [target for target in case.targets if target not in present]:
            raise Refusal(
                f"The bytecode has no {', '.join(absent)}. It has: {', '.join(sorted(present)) or 'none'}.\n"
                + (_BACKPORT_HINT if self.asset.model.bytecode_version < DEFAULT_BYTECODE else _TARGET_HINT)
            )
        if case.is_expected_to_fail(_RUNTIME):
            self._require_failure(case)
            return
        if mismatch := self._mismatch(case):
            raise Refusal(f"The lite interpreter disagrees with eager torch: {mismatch}.")
        with self._second_mode():
            if mismatch := self._mismatch(case):
                raise Refusal(f"A second run, in inference mode, gives another result: {mismatch}.")
        for index, target in enumerate(case.targets):
            if not self._reaches(case, index):
                raise Refusal(f"{target} is in a branch that the case's inputs never take.")

    def weaknesses(self, case: CaseDescription) -> dict[str, str]:
        """For each target of a proven case whose wrong kernel would pass, the reason."""
        if case.is_expected_to_fail(_RUNTIME) or "autograd" in self.asset.description.needs:
            return {}
        if case.raises:
            return {
                target: "the case only raises" for target in case.targets if target != "prim::RaiseException"
            }
        found = {
            target: find_weakness(target, functools.partial(self.passes, case, f"spoil{index}"))
            for index, target in enumerate(case.targets)
        }
        return {target: weakness for target, weakness in found.items() if weakness}

    def passes(self, case: CaseDescription, label: str) -> bool:
        try:
            return not self._compare(case, self._call_trapped(f"{label}_{case.outputs_method}"))
        except Exception:  # torch raises several unrelated types
            return False

    def run_self_check(self) -> None:
        """Through `forward`, as an app would, unless that is a model's."""
        is_a_model = any(case.method == MODEL_METHOD for case in self.asset.description.cases)
        self._call("self_check" if is_a_model else "forward")

    def _mismatch(self, case: CaseDescription) -> str | None:
        if case.raises:
            return unmet_error(case.raises, lambda: self._call(case.outputs_method))
        return self._compare(case, self._call(case.outputs_method))

    def _compare(self, case: CaseDescription, returned: Any) -> str | None:
        expected = self._expected(case)
        outputs = expected.outputs_in(as_received(returned))
        assert outputs is not None
        return expected.compare(outputs).mismatch

    def _require_failure(self, case: CaseDescription) -> None:
        try:
            if self._mismatch(case):
                return
        except Exception:  # torch raises several unrelated types
            return
        raise Refusal(f"The case is declared to fail on {_RUNTIME}, but passes.")

    def _reaches(self, case: CaseDescription, target_index: int) -> bool:
        try:
            self._call_trapped(f"trap{target_index}_{case.outputs_method}")
        except torch.jit.Error as error:
            return TRAP_MESSAGE in str(error)
        return False

    def _trapped(self) -> Iterator[Variant]:
        """For each target, a copy of the case in which it raises, and one in which it is wrong."""
        for case in self.asset.description.cases:
            method = self.asset.method_of(case)
            for index, target in enumerate(case.targets):
                yield Variant(case, f"trap{index}", with_trap(method, target))
                yield Variant(case, f"spoil{index}", with_spoiled(method, target))

    def _methods_of(self, variants: Iterable[Variant]) -> Iterator[Method]:
        """Each variant under a name of its own, and a method that calls it on the case's inputs."""
        for case, label, method in variants:
            name, caller = f"{label}_case_{case.name}", self.asset.model.method(case.outputs_method)
            assert caller is not None
            yield replace(method, qualified_name=f"{method.owner}.{name}")
            yield replace(
                caller,
                qualified_name=f"{method.owner}.{label}_{case.outputs_method}",
                constants=tuple(name if value == case.method else value for value in caller.constants),
            )


def with_trap(method: Method, operator: str) -> Method:
    """Replace each use of `operator` with a jump to a raise at the end, which moves no other jump."""
    trap, message = len(method.instructions), len(method.constants)
    instructions = [
        Instruction("JMP", trap - position, 0) if method.operator_at(position) == operator else step
        for position, step in enumerate(method.instructions)
    ]
    instructions += [Instruction("LOADC", message, 0), Instruction("LOADC", message + 1, 0)]
    instructions += [Instruction("RAISE_EXCEPTION", 0, 0), Instruction("RET", 0, 0)]
    return replace(
        method, instructions=tuple(instructions), constants=(*method.constants, TRAP_MESSAGE, None)
    )
