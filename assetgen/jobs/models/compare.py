"""`assetgen compare`: runs two models on the same inputs, and compares what they return."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.asset.file import AssetFile
from assetgen.asset.model_cases import ModelCase, read_model_cases
from assetgen.compatibility.state import may_keep_state
from assetgen.devices.protocol import Device
from assetgen.devices.registry import open_devices
from assetgen.documents.text import first_line
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_targets, open_project, require_timeout
from assetgen.jobs.call_options import ModelCheck, read_given
from assetgen.jobs.models.calls import as_lite, call_cases, default_arguments, stateful_sequence
from assetgen.jobs.report import Report
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT
from assetgen.jobs.selection import select_one_file
from assetgen.ptl.model import Model, open_model
from assetgen.runs.arguments import spread
from assetgen.runs.execution import execute
from assetgen.runs.plan import CallOptions, find_method, plan_files
from assetgen.runs.results import Outcome, Result
from assetgen.storage.contents import cases_of
from assetgen.storage.equivalence import Equivalence
from assetgen.system.processes import scratch_folder

SAME, DIFFERENT, NOT_COMPARED = "same", "different", "not compared"
_LOST = "the second model has lost this method"


@dataclass(frozen=True)
class CaseComparison:
    case: str
    verdict: str
    message: str = ""
    worst_error: float | None = None

    @property
    def can_be_traced(self) -> bool:
        return self.message != _LOST


@dataclass(frozen=True)
class CompareReport(Report):
    files: tuple[Path, Path]
    device: str
    cases: tuple[CaseComparison, ...]

    @property
    def exit_status(self) -> int:
        return int(any(case.verdict != SAME for case in self.cases))

    def to_dict(self) -> dict[str, Any]:
        return {
            "files": list(map(str, self.files)),
            "device": self.device,
            "cases": list(map(asdict, self.cases)),
        }


def compare(
    first: AnyPath,
    second: AnyPath,
    *,
    inputs: Paths = (),
    method: str | None = None,
    calls: Texts = (),
    check: ModelCheck | str | None = None,
    device: str = "host",
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> CompareReport:
    """Run two models on the same inputs, and compare their outputs.

    `first` and `second` are files, stored assets, or revisions such as "classifier@1". A full TorchScript
    file is first converted for the lite interpreter, in a temporary copy.

    Returns a `CompareReport`, whose `cases` each have the verdict "same", "different" or "not compared". The
    report is `ok` only if every verdict is "same". Unless `method` is given, each exported method that the
    second model has lost is listed as "different". If either model may keep state, a single call is made
    several times in a row, and again after each method like `reset`.

    - `inputs` has one .npy, .npz or JSON file for each argument of `method`. Without it, the inputs come from
      the first model's cases, or else from the second's, or else from the first model's bundled input.
    - `calls` is a sequence of calls on one loaded model, in place of `method` and `inputs`. Each is a method
      and its inputs, quoted as for a shell: `["forward first.npy", "reset", "forward second.npy"]`.
    - `check` says how floating-point outputs are compared, such as `TopK(5)` or "top-k=5". It is refused
      when two generated assets are compared on their own cases, since each case has its own check.
    - `timeout` is the limit for each case, in seconds.
    """
    project, given = open_project(workspace), read_given(inputs, (), method, check, calls)
    old, new = (select_one_file(target, project.workspace) for target in as_targets([first, second]))
    with open_devices([device]) as [opened, *_]:
        cases = compare_files(old, new, opened, given, require_timeout(timeout))
    return CompareReport((old, new), opened.id, tuple(cases))


def compare_files(
    first: Path, second: Path, device: Device, given: CallOptions, timeout: float
) -> list[CaseComparison]:
    """Without given inputs, those of the first model serve: its cases, or else its bundled input."""
    with scratch_folder("compare") as folder:
        old, new = (as_lite(file, folder / side / file.name) for side, file in (("a", first), ("b", second)))
        with open_model(old) as old_model, open_model(new) as new_model:
            are_assets = AssetFile.of(old_model) and AssetFile.of(new_model)
        if are_assets and not (given.inputs or given.method):
            if given.rule:
                raise InputError(
                    "Two assets are compared by their cases' own checks, so --check needs --input."
                )
            return list(_compare_assets((old, new), (old_model, new_model), device, timeout, folder))

        cases = _cases_to_compare((first, second), old, old_model, device, given, timeout)
        if may_keep_state(old_model) or may_keep_state(new_model):
            cases = [
                case
                if case.later_calls
                else case.with_calls(stateful_sequence(case.calls[0], old_model, new_model))
                for case in cases
            ]
        results = zip(cases, *(call_cases(file, cases, device, timeout) for file in (old, new)), strict=True)
        compared = [_compare(replace(case, rule=given.rule or case.rule), *pair) for case, *pair in results]
        return compared if given.method else [*compared, *_lost_methods(old_model, new_model, cases)]


def _cases_to_compare(
    files: Sequence[Path], lite_file: Path, model: Model, device: Device, given: CallOptions, timeout: float
) -> list[ModelCase]:
    """`model` is that of the first file, as `lite_file` holds it."""
    stored = (
        [] if given.inputs or given.later_calls else read_model_cases(files[0]) or read_model_cases(files[1])
    )
    if cases := [case for case in stored if given.method in (None, *(call.method for call in case.calls))]:
        return [replace(case, outputs=None) for case in cases]
    method = find_method(model, given.method or "forward")
    arguments = spread(given.inputs, method) or default_arguments(lite_file, model, method, device, timeout)
    return [given.case_for(model, method.name, method, arguments)]


def _lost_methods(old: Model, new: Model, cases: Sequence[ModelCase]) -> Iterator[CaseComparison]:
    """A method that one of `cases` calls has its verdict already."""
    called = {call.method for case in cases for call in case.calls}
    for name in () if AssetFile.of(old) else old.exported_methods:
        if name not in called and name not in new.exported_methods:
            yield CaseComparison(name, DIFFERENT, _LOST)


def _compare(case: ModelCase, old: Result, new: Result) -> CaseComparison:
    for side, result in (("first", old), ("second", new)):
        if result.outcome is not Outcome.RAN:
            reason = f"the {side} model: {result.outcome.value}: {first_line(result.message)}"
            return CaseComparison(case.name, NOT_COMPARED, reason)
    recorded = replace(case, outputs=old.value, recorded_on=old.runtime)
    problem, found = recorded.why_it_proves_nothing(), recorded.compare(new.value)
    if problem or found is None:
        return CaseComparison(case.name, NOT_COMPARED, problem or "")
    if found.mismatch:
        return CaseComparison(case.name, DIFFERENT, found.mismatch, found.worst_error)
    extent = f"in each of {len(case.calls)} calls in a row" if case.later_calls else ""
    return CaseComparison(case.name, SAME, extent, found.worst_error)


def _compare_assets(
    files: tuple[Path, Path], models: tuple[Model, Model], device: Device, timeout: float, scratch: Path
) -> Iterator[CaseComparison]:
    """Assets hold their inputs. Where both have the same, the second runs against the first's outputs."""
    old_cases, new_cases = map(cases_of, models)
    equivalence = Equivalence(*models)
    shared = {
        name
        for name in old_cases
        if name in new_cases and equivalence.holds(old_cases[name].inputs, new_cases[name].inputs)
    }
    [old_plan], [new_plan] = (plan_files([file], "", [], scratch) for file in files)
    references = {planned.name: planned for planned in old_plan.planned_calls}
    planned_calls = tuple(
        replace(
            planned,
            expected=references[planned.name].expected,
            expected_error=references[planned.name].expected_error,
            expected_failure=None,
        )
        for planned in new_plan.planned_calls
        if planned.name in shared
    )
    held = {result.case: result for result in execute([old_plan], device, timeout, scratch)}
    found = {
        result.case: result
        for result in execute([replace(new_plan, planned_calls=planned_calls)], device, timeout, scratch)
    }
    for name in {**old_cases, **new_cases}:
        if name not in found:
            reason = (
                "its inputs differ" if name in old_cases and name in new_cases else "only one of them has it"
            )
            yield CaseComparison(name, NOT_COMPARED, reason)
        elif held[name].outcome is not Outcome.PASSED:
            yield CaseComparison(name, NOT_COMPARED, f"the first model: {held[name].outcome.value}")
        else:
            verdict = {Outcome.PASSED: SAME, Outcome.WRONG_VALUE: DIFFERENT}.get(
                found[name].outcome, NOT_COMPARED
            )
            yield CaseComparison(name, verdict, first_line(found[name].message), found[name].worst_error)
