"""`assetgen.run`"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.api.arguments import (
    AnyPath,
    Paths,
    Texts,
    as_path,
    as_paths,
    as_targets,
    as_texts,
    open_project,
    require_timeout,
)
from assetgen.api.given import ModelCheck, read_given
from assetgen.api.report import Report, keeping_errors
from assetgen.devices.registry import open_devices
from assetgen.errors import AssetgenError, InputError
from assetgen.operations.repro import write_repro
from assetgen.operations.run import DEFAULT_TIMEOUT, Shard, run_files
from assetgen.operations.selection import select_with_absent
from assetgen.runs.history import prune_runs
from assetgen.runs.junit import to_junit
from assetgen.runs.record import save_run, to_document
from assetgen.runs.results import Result, Run
from assetgen.system.files import refuse_to_overwrite, write_atomically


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
    check: ModelCheck | str | None = None,
    shard: tuple[int, int] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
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
    - `expected` has that model's outputs, in the same forms. If a model has no expected outputs, each
      device's outputs are compared with the first device's.
    - `check` says how that model's floating-point outputs are compared, such as `TopK(5)` or "top-k=5".
    - `shard=(2, 4)` runs every fourth file, starting with the second.
    - `timeout` is the limit for each case, in seconds.
    - `strict` makes an unsupported case fail the run.
    - `junit` is a file to write the results to, as JUnit XML.
    - `repro_dir` receives a folder for each case that failed on its device, which reproduces the failure.
    - `on_devices` is called with the devices' ids before any case runs.
    - `on_result` is called with each result and the total number of results to expect.
    """
    project = open_project(workspace, devices=devices)
    files, absent = select_with_absent(as_targets(targets), project.workspace)
    input_files, expected_files = as_paths(inputs), as_paths(expected)
    given = read_given(input_files, expected_files, method, check)
    junit_file, repro_parent = as_path(junit), as_path(repro_dir)
    refuse_to_overwrite(junit_file, [*files, *input_files, *expected_files])
    _check_options(junit_file, repro_parent, shard)
    require_timeout(timeout)

    warnings: list[str] = []
    errors: list[AssetgenError] = []
    record, repro_folders = None, []
    with contextlib.ExitStack() as stack:
        opened = stack.enter_context(open_devices(project.run_devices, warnings.append, keep_going=True))
        on_devices([device.id for device in opened])
        finished = run_files(
            files,
            opened,
            pattern=cases if callable(cases) else as_texts(cases),
            given=given,
            absent=absent,
            shard=Shard(*shard) if shard else None,
            timeout=timeout,
            strict=strict,
            known_failures=project.known_failures,
            on_result=on_result,
        )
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
                for result in (result for result in finished.results if result.evidence):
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


def _check_options(junit: Path | None, repro_dir: Path | None, shard: tuple[int, int] | None) -> None:
    """Before a run that may be long."""
    if junit and junit.is_dir():
        raise InputError(f"--junit takes a file's name, and {junit} is a folder.")
    if repro_dir and repro_dir.exists() and not repro_dir.is_dir():
        raise InputError(f"--repro-dir takes a folder's name, and {repro_dir} is a file.")
    if shard and not 1 <= shard[0] <= shard[1]:
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not '{shard[0]}/{shard[1]}'.")
