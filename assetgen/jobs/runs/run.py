"""`assetgen run`: runs models on devices, and records the results."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.cases.checks import Cosine, SignalToNoise, TopK
from assetgen.devices.protocol import Device
from assetgen.devices.registry import names_a_device, open_devices
from assetgen.documents.text import counted
from assetgen.errors import AssetgenError, InputError, UnavailableError
from assetgen.jobs.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_targets,
    as_texts,
    as_values,
    open_project,
    require_timeout,
)
from assetgen.jobs.call_options import ModelCheck, read_given
from assetgen.jobs.report import Report, keeping_errors
from assetgen.jobs.runs.failed import FailedCases, find_failed
from assetgen.jobs.runs.repro import write_repro
from assetgen.jobs.runs.run_files import DEFAULT_TIMEOUT as DEFAULT_TIMEOUT
from assetgen.jobs.runs.run_files import Shard as Shard
from assetgen.jobs.runs.run_files import run_files as run_files
from assetgen.jobs.selection import select_with_absent
from assetgen.project.workspace import Workspace
from assetgen.runs.catalogue import LATEST, find_run
from assetgen.runs.history import prune_runs, seconds_per_case
from assetgen.runs.junit import to_junit
from assetgen.runs.plan import CaseFilter, is_wanted
from assetgen.runs.record import save_run, to_document
from assetgen.runs.results import Result, Run
from assetgen.system.files import refuse_to_overwrite, write_atomically
from assetgen.system.processes import run_tool

_MOST_REPEATS = 10_000
_GIT_TIMEOUT = 10.0
_CHECK_NAMES: dict[type, str] = {TopK: "top-k", Cosine: "cosine", SignalToNoise: "snr"}


@dataclass(frozen=True, kw_only=True)
class RunReport(Run, Report):
    record: Path | None  # where the workspace keeps it
    repro_folders: tuple[Path, ...]
    warnings: tuple[str, ...]
    # From writing a file or closing a device. They came after the results, which they leave whole.
    errors: tuple[AssetgenError, ...]

    @property
    def exit_status(self) -> int:
        return self.errors[0].exit_status if self.errors else super().exit_status

    def to_dict(self) -> dict[str, Any]:
        return to_document(self)


def run(
    *targets: Paths,
    devices: Texts = (),
    cases: Texts | Callable[[Path, str], bool] = (),
    inputs: Paths = (),
    expected: Paths = (),
    method: str | None = None,
    calls: Texts = (),
    check: ModelCheck | str | None = None,
    shard: tuple[int, int] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
    failed: bool | AnyPath = False,
    repeat: int = 1,
    pool: Texts = (),
    label: str | None = None,
    junit: AnyPath | None = None,
    repro_dir: AnyPath | None = None,
    workspace: AnyPath | None = None,
    on_devices: Callable[[Sequence[str]], None] = lambda device_ids: None,
    on_result: Callable[[Result, int], None] = lambda result, total: None,
) -> RunReport:
    """Run assets or other models on each device, check their outputs, and record the run in the workspace.

    Returns a `RunReport` with one of the `results` for each case on each device, the `failures` among them,
    and the path of the `record`. The report is not `ok` if a case fails or if every case is unsupported. If
    one of several devices does not start, the other devices' results are kept and the report is not `ok`.

    - `targets` are files, folders, or names of assets or sets. The default is the workspace's assets.
    - `cases` are globs, and only cases whose `ASSET::CASE` contains one of them run. It can also be a
      function that takes a file's path and a case's name, and returns True if the case should run.
    - `inputs` is for a finished model. It has one .npy, .npz or JSON file for each argument of `method`,
      which is `forward` by default.
    - `calls` is a sequence of calls on one loaded model, in place of `method` and `inputs`. Each is a method
      and its inputs, quoted as for a shell: `["forward first.npy", "reset", "forward second.npy"]`.
    - `expected` has that model's outputs, in the same forms. If a model has no expected outputs, each
      device's outputs are compared with the first device's.
    - `check` says how that model's floating-point outputs are compared, such as `TopK(5)` or "top-k=5". It is
      refused if only generated assets would run, since each of their cases has its own check.
    - `shard=(2, 4)` runs every fourth file, starting with the second.
    - `timeout` is the limit for each case, in seconds.
    - `strict` makes an unsupported case fail the run.
    - `failed=True` runs only what failed in the last run. Unless you give others, it uses that run's devices
      and options. In place of True, it can be any other run, as for `results_diff`.
    - `repeat` runs each case that many times. A case that passes only sometimes is "flaky".
    - `pool` are the ids of like devices that share the files between them, and count as one more device.
    - `label` names the run in its record.
    - `junit` is a file to write the results to, as JUnit XML.
    - `repro_dir` receives a folder for each case that failed on its device, which reproduces the failure.
    - `on_devices` is called with the devices' ids before any case runs.
    - `on_result` is called with each result and the total number of results to expect.
    """
    project = open_project(workspace, devices=devices)
    names, pool_ids = as_targets(targets), as_texts(pool)
    device_ids = as_texts(devices) if pool_ids else project.run_devices
    pattern: CaseFilter = cases if callable(cases) else as_texts(cases)
    resolve = functools.cache(Path.resolve)
    earlier, keeps_devices = None, bool(failed) and not (as_texts(devices) or pool_ids)
    if failed:
        last = find_run(LATEST if failed is True else str(failed), project.workspace)
        among = select_with_absent(names, project.workspace)[0] if names else None
        earlier = find_failed(last, project.workspace, among)
        names, strict = as_targets(earlier.files), strict or last.strict
        pattern = _among_failed(pattern, earlier, resolve)
        if keeps_devices:
            device_ids, pool_ids = tuple(earlier.devices), tuple(earlier.pool)
        if not (inputs or expected or method or calls):
            inputs, expected, calls = map(earlier.option, ("--input", "--expected", "--call"))
            method = next(iter(earlier.option("--method")), None)
        check = check or next(iter(earlier.option("--check")), None)
        if timeout == DEFAULT_TIMEOUT:
            timeout = earlier.number("--timeout", timeout)
        if repeat == 1:
            repeat = int(earlier.number("--repeat", 1))
    files, absent = select_with_absent(names, project.workspace)
    input_files, expected_files, calls = as_values(inputs), as_values(expected), as_texts(calls)
    given = read_given(input_files, expected_files, method, check, calls)
    junit_file, repro_parent = as_path(junit), as_path(repro_dir)
    refuse_to_overwrite(junit_file, [*files, *input_files, *expected_files])
    _check_options(junit_file, repro_parent, shard, repeat)
    require_timeout(timeout)
    options = _as_options(
        input=input_files,
        expected=expected_files,
        call=calls,
        method=[method] if method else [],
        check=[_as_text(check)] if check else [],
        timeout=[] if timeout == DEFAULT_TIMEOUT else [f"{timeout:g}"],
        repeat=[] if repeat == 1 else [repeat],
    )

    def belongs(place: str, file: Path, case: str) -> bool:
        return not (earlier and keeps_devices) or earlier.failed_on(place, resolve(file), case)

    warnings: list[str] = []
    errors: list[AssetgenError] = []
    record, repro_folders = None, []
    with contextlib.ExitStack() as stack:
        opened = stack.enter_context(open_devices(device_ids, warnings.append, keep_going=True))
        pooled = stack.enter_context(open_devices(pool_ids, warnings.append, keep_going=True))
        _require_one_role(opened, pooled)
        on_devices([device.id for device in (*opened, *pooled)])
        finished = run_files(
            files,
            opened,
            pattern=pattern,
            given=given,
            absent=absent,
            shard=Shard(*shard) if shard else None,
            timeout=timeout,
            strict=strict,
            known_failures=project.known_failures,
            pool=pooled,
            seconds_per_case=seconds_per_case(project.workspace) if pooled else None,
            repeat=repeat,
            belongs=belongs,
            on_result=on_result,
            on_warning=warnings.append,
        )
        finished = replace(
            finished,
            results=tuple(
                replace(result, options=options) if options and result.outcome.fails(strict) else result
                for result in finished.results
            ),
            commit=_commit_of(project.workspace),
            label=label or None,
            failures_of=earlier.run.id if earlier else None,
        )
        if earlier and not (cases or shard):
            ran = {(resolve(Path(result.file)), result.case) for result in finished.results}
            if gone := len(earlier.results.keys() - ran):
                warnings.append(f"Left out {counted(gone, 'failed case')} that the files no longer have.")
        try:
            record = save_run(finished, project.workspace)
            prune_runs(project.workspace)
        except InputError as error:
            warnings.append(f"The run was not recorded. {error}")  # the verdicts are what was asked for
        if junit_file:
            with keeping_errors(errors):
                write_atomically(junit_file, to_junit(finished))
        if repro_parent:
            with keeping_errors(errors):
                for result in finished.results:
                    if result.evidence:
                        repro_folders.append(write_repro(result, repro_parent, timeout=timeout))
        with keeping_errors(errors):
            stack.close()
    return RunReport(
        **vars(finished),
        record=record,
        repro_folders=tuple(repro_folders),
        warnings=tuple(warnings),
        errors=tuple(errors),
    )


def is_device_id(word: str) -> bool:
    """Tells the ids that follow `--pool` from the targets."""
    return names_a_device(word)


def _check_options(
    junit: Path | None, repro_dir: Path | None, shard: tuple[int, int] | None, repeat: int
) -> None:
    """Refuse now what would otherwise fail only after a long run."""
    if junit and junit.is_dir():
        raise InputError(f"--junit takes a file's name, and {junit} is a folder.")
    if repro_dir and repro_dir.exists() and not repro_dir.is_dir():
        raise InputError(f"--repro-dir takes a folder's name, and {repro_dir} is a file.")
    if shard and not 1 <= shard[0] <= shard[1]:
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not '{shard[0]}/{shard[1]}'.")
    if not 1 <= repeat <= _MOST_REPEATS:
        raise InputError(f"--repeat takes a number from 1 to {_MOST_REPEATS:,}, not {repeat}.")


def _require_one_role(devices: Sequence[Device], pool: Sequence[Device]) -> None:
    if both := {device.id for device in devices} & {device.id for device in pool}:
        raise InputError(f"{min(both)} is named with both --device and --pool; choose one.")


def _among_failed(pattern: CaseFilter, earlier: FailedCases, resolve: Callable[[Path], Path]) -> CaseFilter:
    return lambda file, case: (resolve(file), case) in earlier.results and is_wanted(pattern, file, case)


def _as_options(**values: Sequence[object]) -> tuple[str, ...]:
    return tuple(
        word for name, each in values.items() for value in each for word in (f"--{name}", str(value))
    )


def _as_text(check: ModelCheck | str) -> str:
    """As `--check` takes it."""
    if isinstance(check, str):
        return check
    if name := _CHECK_NAMES.get(type(check)):
        return f"{name}={astuple(check)[0]}"
    return ",".join(f"{key}={value}" for key, value in vars(check).items() if value is not None)


def _commit_of(workspace: Workspace) -> str | None:
    with contextlib.suppress(UnavailableError):  # there is no git, no repository or no commit yet
        return run_tool(["git", "-C", workspace.root, "rev-parse", "HEAD"], timeout=_GIT_TIMEOUT).strip()
    return None
