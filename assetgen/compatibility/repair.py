"""Chooses the repairs that a model's findings call for, and keeps those that help."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from assetgen.compatibility import edits
from assetgen.compatibility.check import find_faults
from assetgen.compatibility.cures import CURED_BY_EXPORT, CURED_BY_FREEZING
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.messages import ApplyRewrite, Backport, Export, Failed
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.rewrites import REWRITES, Rewrite, needed_rewrites
from assetgen.documents.text import counted
from assetgen.errors import FormatError
from assetgen.ptl.archive import Archive
from assetgen.ptl.full import FullModel, has_source, read_either
from assetgen.ptl.model import Model

Ask = Callable[[object], Any]


@dataclass(frozen=True)
class AppliedRewrite:
    rewrite: Rewrite
    calls: int
    before: bytes
    after: bytes


class Repair:
    """After `run`, `model` is the best that could be made, and `findings` are what is left of it."""

    def __init__(
        self,
        data: bytes,
        profile: Profile,
        ask: Ask,
        met_dtypes: Collection[str] = (),
        *,
        as_lite: bool = False,
    ) -> None:
        """`met_dtypes` are those that a run of the model has shown, if there was one."""
        self._profile = profile
        self._met_dtypes = met_dtypes
        self.rewrites: list[AppliedRewrite] = []
        self._ask = ask
        self.steps: list[str] = []
        self.setbacks: list[str] = []  # what was tried in vain
        self.is_converted = False
        self._unfrozen: bytes | None = None
        self.model = original = read_either(data)
        if isinstance(original, FullModel) and (as_lite or not profile.is_full):
            self.model = Model(convert(data, ask))
            self.steps.append("Converted it from full TorchScript.")
            self.is_converted = True
            public = [name for name in original.signatures if not name.startswith("__")]
            if lost := [name for name in public if not self.model.method(name)]:
                self.steps.append(
                    f"Left out {', '.join(lost)}, since bytecode cannot express a `with` block such as "
                    "`torch.no_grad()`. That took freezing the model in eval mode."
                )
        self.findings = find_faults(self.model, profile)

    @property
    def unfrozen(self) -> bytes:
        """The best model that still has the names of its modules, for whoever will freeze it anyway."""
        return self._unfrozen or self.model.data

    def run_for(self, profile: Profile) -> None:
        """Go on from the present model, for a further runtime."""
        self._profile, self.findings = profile, find_faults(self.model, profile)
        self.run()

    def run(self) -> None:
        versions = self._profile.versions
        can_lower = any(rewrite.lowers_version(self.model, self._profile) for rewrite in REWRITES)
        if self._errors([Code.OPERATOR_VERSION]) and not can_lower:
            return  # nothing cures it
        if self._has(Code.STRAY_ENTRY):
            self._adopt(edits.as_zip(self.model), "Removed what the zip held outside the model's folder.")
        if self._has(Code.DAMAGED_DEBUG):
            self._adopt(
                edits.drop_debug_records(self.model), "Removed its debug records, which were damaged."
            )
        if self._errors([Code.FLATBUFFER]):
            self._adopt(edits.as_zip(self.model), "Converted it from a flatbuffer to a zip.")
        if self._errors([Code.FOREIGN_DEVICE]):
            moved = edits.move_to_cpu(self.model, lambda device: not self._profile.has_device(device))
            self._adopt(moved, "Moved its tensors to the CPU.")
        if not self._profile.is_full and self.model.bytecode_version < versions.oldest_bytecode:
            self._export([Code.BYTECODE_VERSION], "Exported it again, in the present bytecode.", freeze=False)
        self._export(CURED_BY_EXPORT, "Exported it again from its TorchScript.", freeze=False)
        self._rewrite_as_needed()
        before_freezing = self.model
        mode = "Switched it to eval mode and froze" if self._has(Code.TRAINING_MODE) else "Froze"
        self._export(CURED_BY_FREEZING, f"{mode} it, which removes dead branches.", freeze=True)
        if self.model is not before_freezing:
            self._unfrozen = before_freezing.data
        if not self._profile.is_full and self.model.bytecode_version > versions.newest_bytecode:
            self._backport(versions.newest_bytecode)
        if self._has(Code.DEBUG_FORMAT):
            self._adopt(edits.drop_debug_records(self.model), "Removed its debug records.")
        if self._has(Code.HOME_PATH):
            self._adopt(edits.strip_folders(self.model), "Stripped the folders from its debug records.")

    def _has(self, code: Code) -> bool:
        return any(finding.code is code for finding in self.findings)

    def _errors(self, codes: Collection[Code]) -> int:
        return _count_errors(self.findings, codes)

    def _adopt(self, data: bytes, step: str) -> None:
        self.model = read_either(data)
        self.findings = find_faults(self.model, self._profile)
        self.steps.append(step)

    def _export(self, codes: Collection[Code], step: str, *, freeze: bool) -> None:
        if not self._errors(codes):
            return
        as_source = isinstance(self.model, FullModel)
        answer = self._ask_with_source(lambda data: export_request(data, freeze=freeze, as_source=as_source))
        if isinstance(answer, Failed):
            if freeze:
                self.setbacks.append(f"It cannot be frozen: {answer.reason}.")
        elif _count_errors(find_faults(read_either(answer), self._profile), codes) < self._errors(codes):
            self._adopt(answer, step)
        elif freeze:
            self.setbacks.append("Freezing it does not help.")

    def _rewrite_as_needed(self) -> None:
        for rewrite, operators in list(
            needed_rewrites(self.model, self._profile, self.findings, self._met_dtypes)
        ):
            if all(done.rewrite != rewrite for done in self.rewrites):
                self._rewrite(rewrite, frozenset(operators))

    def _rewrite(self, rewrite: Rewrite, operators: frozenset[str]) -> None:
        before, as_source = self.model.data, isinstance(self.model, FullModel)
        answer = self._ask_with_source(
            lambda data: ApplyRewrite(export_request(data, as_source=as_source), rewrite, operators)
        )
        if isinstance(answer, Failed):
            self.setbacks.append(f"The rewrite of {rewrite.name} failed: {answer.reason}.")
            return
        after, calls = answer
        if calls:
            self._adopt(after, f"Rewrote {rewrite.name} in {counted(calls, 'call')}.")
            self._unfrozen = None
            self.rewrites.append(AppliedRewrite(rewrite, calls, before, after))

    def _backport(self, version: int) -> None:
        answer = self._ask_with_source(lambda data: Backport(data, version))
        if isinstance(answer, Failed):
            self.setbacks.append(f"It cannot be backported: {answer.reason}.")
        else:
            self._adopt(answer, f"Backported it to bytecode {version}.")

    def _ask_with_source(self, request: Callable[[bytes], object]) -> Any:
        if not has_source(self.model):
            return Failed("the file holds no TorchScript source; export the model again as a zip")
        return self._ask(request(self.model.data))


def repair_for_each(
    profiles: Sequence[Profile],
    data: bytes,
    ask: Ask,
    met_dtypes: Collection[str] = (),
    *,
    as_lite: bool = False,
) -> Repair:
    # A lite runtime comes first, since only a model with bytecode as well as source can suit both kinds.
    first, *others = sorted(profiles, key=lambda candidate: candidate.is_full)
    repair = Repair(data, first, ask, met_dtypes, as_lite=as_lite)
    repair.run()
    for other in others:
        repair.run_for(other)
    return repair


def convert(full_torchscript: bytes, ask: Ask) -> bytes:
    answer = ask(export_request(full_torchscript))
    if isinstance(answer, Failed):
        raise FormatError(f"it is full TorchScript that torch cannot convert ({answer.reason})") from None
    return bytes(answer)


def _count_errors(findings: Collection[Finding], codes: Collection[Code]) -> int:
    return sum(finding.is_error and finding.code in codes for finding in findings)


def export_request(data: bytes, *, freeze: bool = False, as_source: bool = False) -> Export:
    records = Archive(data)
    extra_files = {
        name.removeprefix("extra/"): records[name] for name in records if name.startswith("extra/")
    }
    return Export(data, extra_files, freeze, "mobile_debug_handles.pkl" in records, as_source)
