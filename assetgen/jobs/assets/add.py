"""`assetgen add`: stores a finished model as an asset, with its bytes untouched and its cases beside it."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.asset.description import PLATFORMS
from assetgen.asset.file import AssetFile
from assetgen.asset.layout import cases_file
from assetgen.asset.model_cases import (
    ModelCall,
    ModelCase,
    dump_model_cases,
    load_model_cases,
    read_model_cases,
)
from assetgen.compatibility.check import newest_runtime_for, platform_errors
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.state import may_keep_state
from assetgen.devices.protocol import Device
from assetgen.devices.registry import open_devices
from assetgen.documents.text import first_line
from assetgen.errors import AssetgenError, InputError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, open_project, require_platforms, require_timeout
from assetgen.jobs.call_options import ModelCheck, read_given
from assetgen.jobs.models.calls import call_cases, default_arguments, only_changes_state, stateful_sequence
from assetgen.jobs.report import Report
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT
from assetgen.project.catalogue import find_assets
from assetgen.project.workspace import SETS, TEMPORARY_SUFFIX, Workspace
from assetgen.ptl.full import read_either
from assetgen.ptl.model import Model, open_model
from assetgen.runs.agreement import compare_results
from assetgen.runs.arguments import spread
from assetgen.runs.plan import CallOptions, find_method
from assetgen.runs.record import result_document
from assetgen.runs.results import Outcome, Result
from assetgen.storage.joining import is_same_call, is_same_case, unused_name
from assetgen.storage.manifest import SAFE_NAME, Revision, StoredAsset
from assetgen.storage.store import Payload, Store, open_store
from assetgen.storage.update import Update, update
from assetgen.system.files import read_bytes, require_distinct_name, sha256_of

_CASE_NAME = re.compile(r"[\w.-]+")


@dataclass(frozen=True)
class AddedCase:
    result: Result  # against the outputs that were expected when the command began
    is_recorded: bool  # its expected outputs are now those of this run

    @property
    def holds(self) -> bool:
        return self.is_recorded or self.result.outcome is Outcome.PASSED


@dataclass(frozen=True)
class Addition:
    name: str
    update: Update
    files: tuple[Path, ...]
    cases: tuple[AddedCase, ...]
    findings: tuple[Finding, ...]  # what keeps it from running on its platforms


@dataclass(frozen=True)
class AddReport(Addition, Report):
    @property
    def exit_status(self) -> int:
        return int(bool(self.findings) or not all(case.holds for case in self.cases))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "state": self.update.state.value,
            **self.update.to_dict(),
            "files": [str(file) for file in self.files],
            "cases": [result_document(case.result) | {"recorded": case.is_recorded} for case in self.cases],
            "findings": [asdict(finding) for finding in self.findings],
        }


def add(
    file: AnyPath,
    *,
    name: str | None = None,
    inputs: Paths = (),
    expected: Paths = (),
    method: str | None = None,
    calls: Texts = (),
    case: str | None = None,
    check: ModelCheck | str | None = None,
    replace_expected: bool = False,
    platforms: Texts = (),
    device: str = "host",
    reason: str = "",
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> AddReport:
    """Store a finished `.ptl` file as an asset, unchanged, with a test case that calls it.

    Returns an `AddReport` with each case's result (`cases`), the stored `files`, and any `findings` that keep
    the model from running on its platforms. The model is stored even if there are such findings, or if its
    outputs no longer match the expected ones. The report is then not `ok`.

    - `name` is the asset's name. The default is the file's name without its suffix.
    - `inputs` has one .npy, .npz or JSON file for each argument of `method`, which is `forward` by default.
    - `expected` has the outputs, in the same forms. Without it, the outputs on `device` are recorded.
    - `calls` is a sequence of calls on one loaded model, in place of `method` and `inputs`. Each is a method
      and its inputs, quoted as for a shell: `["forward first.npy", "reset", "forward second.npy"]`.
    - `case` names the case to add or change. By default, a new case is named after its method.
    - `check` says how floating-point outputs are compared, such as `TopK(5)` or "top-k=5".
    - `replace_expected` records new outputs for the asset's earlier cases, which otherwise keep theirs.
    - `platforms` defaults to those that the asset already has, or else to android and ios.
    - `reason` is kept in the manifest with the new revision.
    - `timeout` is the limit for each case, in seconds.
    """
    project, path = open_project(workspace), Path(file)
    name = path.stem if name is None else name
    platforms = require_platforms(platforms)
    declared = find_assets(project.modules, builtin=project.builtin)
    if name in declared:
        raise InputError(f"A module declares an asset {name}, which would replace it; choose another --name.")
    require_distinct_name(name, declared)
    given = read_given(inputs, expected, method, check, calls)
    with open_devices([device]) as [opened, *_]:
        addition = add_model(
            path,
            name,
            project.workspace,
            opened,
            given,
            case_name=case,
            platforms=platforms,
            replace_expected=replace_expected,
            reason=reason,
            timeout=require_timeout(timeout),
        )
    return AddReport(**vars(addition))


def add_model(
    file: Path,
    name: str,
    workspace: Workspace,
    device: Device,
    given: CallOptions,
    *,
    case_name: str | None,
    platforms: Sequence[str],
    replace_expected: bool,
    reason: str,
    timeout: float,
) -> Addition:
    """Earlier cases stay. Their expected outputs stay too, unless `replace_expected` is set."""
    require_names(name, case_name)
    # Read at once, so that the bytes that are stored are those that were checked.
    with open_model(file, read_either, data=read_bytes(file)) as model:
        if AssetFile.of(model):
            raise InputError(
                f"{file} has its cases inside it already; adopt it with `assetgen storage import`."
            )
        with open_store(workspace) as store:
            platforms = platforms or list(store.assets.get(name, StoredAsset()).current) or PLATFORMS[:2]
            earlier = _earlier_revisions(store, name, platforms, model.data)
            stored = _stored_cases(store, name, earlier, replace_expected)
        cases = {case.name: case for case in stored or read_model_cases(file)}
        findings = platform_errors(model, *platforms)

    new = None
    if given.inputs or given.method or given.expected or case_name or not cases:
        new = _new_case(file, model, device, given, case_name, cases, timeout)
        cases[new.name] = new
    elif given.rule:
        cases = {key: replace(case, rule=given.rule) for key, case in cases.items()}

    added = []
    called = list(cases.values())
    for case, result in zip(called, call_cases(file, called, device, timeout), strict=True):
        is_recorded = case.outputs is None or (replace_expected and not (given.expected and case is new))
        if is_recorded:
            cases[case.name] = _recorded(file, case, result, device, timeout)
        added.append(AddedCase(result, is_recorded))

    payload = Payload(model.data, dump_model_cases(list(cases.values())))
    with open_store(workspace, create=True) as store:
        latest = _earlier_revisions(store, name, platforms, model.data)
        if [each.cases_sha256 for each in latest] != [each.cases_sha256 for each in earlier]:
            raise InputError(f"Another command changed {name} meanwhile; run this one again.")
        if replace_expected and not reason:  # accepting its outputs completes the change that stored a model
            reason = next((each.reason for each in earlier if each.sha256 == payload.sha256), "")
        change = update(store, name, payload, platforms, reason or "Added.", exactly=True)
        change.revision.runtimes = [
            newest_runtime_for(model, platform)
            for platform in store.asset(name).platforms_of(change.revision)
            if platform != "desktop"
        ]
        store.commit()
        files = [store.current_file(name, platform) for platform in platforms]
    return Addition(name, change, (*files, *map(cases_file, files)), tuple(added), tuple(findings))


def require_names(name: str, case_name: str | None) -> None:
    if not SAFE_NAME.fullmatch(name) or "@" in name or name in SETS or name.endswith(TEMPORARY_SUFFIX):
        raise InputError(f"An asset cannot be named {name!r}; choose another name with --name.")
    if case_name is not None and not _CASE_NAME.fullmatch(case_name):
        raise InputError(
            f"A case's name has only letters, digits, dots, dashes and underscores, unlike {case_name!r}."
        )


def _earlier_revisions(store: Store, name: str, platforms: Sequence[str], model: bytes) -> list[Revision]:
    """Those that the platforms have now. A new platform continues from another only with the same model."""
    asset = store.assets.get(name, StoredAsset())
    current = asset.current_revisions
    if current and current[0].source_digest:
        raise InputError(f"{name} is generated from a module; choose another name with --name.")
    if current and current[0].extraction:
        raise InputError(f"{name} is extracted from a model; choose another name with --name.")
    if own := [revision for revision in current if set(asset.platforms_of(revision)) & set(platforms)]:
        return own
    digest = Payload(model).sha256
    return [revision for revision in current if revision.sha256 == digest][:1]


def _stored_cases(
    store: Store, name: str, revisions: Sequence[Revision], replace_expected: bool
) -> list[ModelCase]:
    cases: dict[str, ModelCase] = {}
    for revision in revisions:
        for case in _cases_of(store, name, revision):
            first = cases.setdefault(case.name, case)
            can_be_recorded = replace_expected and is_same_call(first, case) and first.rule == case.rule
            if first is not case and not (can_be_recorded or is_same_case(first, case)):
                raise InputError(
                    f"The case {case.name} of {name} differs between platforms; "
                    "add the model for one --platform at a time."
                )
    return list(cases.values())


def _cases_of(store: Store, name: str, revision: Revision) -> list[ModelCase]:
    if not revision.cases_sha256:
        return []
    # Only the cases are needed, and they may be here although a large model is not.
    for file in map(cases_file, store.files_of(name, revision)):
        if file.is_file() and sha256_of(file) == revision.cases_sha256:
            return load_model_cases(read_bytes(file))
    raise InputError(store.explain_absence(name, revision))


def _new_case(
    file: Path,
    model: Model,
    device: Device,
    given: CallOptions,
    name: str | None,
    cases: dict[str, ModelCase],
    timeout: float,
) -> ModelCase:
    """Inputs equal to a stored case's choose that case, so the same command can add each new version."""
    named = cases.get(name or "")
    method = find_method(model, given.method or (named.method if named else "forward"))
    if given.inputs or given.later_calls:
        arguments = spread(given.inputs, method)
    else:
        arguments = (
            list(named.arguments) if named else default_arguments(file, model, method, device, timeout)
        )
    new = given.case_for(model, name or method.name, method, arguments)
    if named and not (given.inputs or given.method):
        new = new.with_calls(named.calls)
    elif only_changes_state(method) and not new.later_calls:
        new = new.with_calls(_calls_around(ModelCall(method.name, arguments), cases))

    def stored_like(case: ModelCase) -> ModelCase | None:
        candidates = (each for each in cases.values() if name in (None, each.name))
        return next((each for each in candidates if is_same_call(each, case)), None)

    if not (new.later_calls or given.expected or stored_like(new)) and may_keep_state(model):
        new = new.with_calls(stateful_sequence(new.calls[0], model))
    same = stored_like(new)
    if same:
        kept = replace(same, outputs=new.outputs, recorded_on=None) if given.expected else same
        new = replace(kept, rule=given.rule or same.rule)
    elif name is None:
        new = replace(new, name=unused_name(method.name, cases))
    if new.outputs is not None and (problem := new.why_it_proves_nothing()):
        raise InputError(f"The expected outputs cannot be used: {problem}.")
    return new


def _calls_around(call: ModelCall, cases: dict[str, ModelCase]) -> list[ModelCall]:
    """A call that returns nothing shows only in the calls after it."""
    if not cases:
        raise InputError(
            f"{call.method} returns nothing, so only a later call can show what it does. "
            f"Give a sequence, such as --call 'forward x.npy' --call {call.method} --call 'forward x.npy'."
        )
    other = next(iter(cases.values())).calls[0]
    return [other, call, other]


def _recorded(file: Path, case: ModelCase, result: Result, device: Device, timeout: float) -> ModelCase:
    if result.outcome not in (Outcome.RAN, Outcome.PASSED, Outcome.WRONG_VALUE):
        raise AssetgenError(
            f"Nothing was stored, since {case.name} gave no outputs to record on {device.id} "
            f"({result.outcome.value}: {first_line(result.message)})"
        )
    recorded = replace(case, outputs=result.value, recorded_on=result.runtime)
    problem = recorded.why_it_proves_nothing()
    first, second = call_cases(file, [case, case], device, timeout)
    if not problem and compare_results(first, second, case.rule).mismatch:
        problem = "each call gives other outputs, even on a freshly loaded model, as in training mode"
    if problem:
        raise AssetgenError(
            f"Nothing was stored, since the outputs of {case.name} cannot be recorded: {problem}."
        )
    return recorded
