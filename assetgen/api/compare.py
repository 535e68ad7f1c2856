"""`assetgen.compare`"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, as_targets, open_project, require_timeout
from assetgen.api.given import ModelCheck, read_given
from assetgen.api.report import Report
from assetgen.devices.registry import open_devices
from assetgen.operations.compare import SAME, CaseComparison, compare_files
from assetgen.operations.run import DEFAULT_TIMEOUT
from assetgen.operations.selection import select_one_file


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
    check: ModelCheck | str | None = None,
    device: str = "host",
    timeout: float = DEFAULT_TIMEOUT,
    workspace: AnyPath | None = None,
) -> CompareReport:
    """Run two models on the same inputs, and compare their outputs.

    `first` and `second` are files, stored assets, or revisions such as "classifier@1". A full TorchScript
    file is first converted for the lite interpreter, in a temporary copy.

    Returns a `CompareReport`, whose `cases` each have the verdict "same", "different" or "not compared". The
    report is `ok` only if every verdict is "same".

    - `inputs` has one .npy, .npz or JSON file for each argument of `method`. Without it, the inputs come from
      the first model's cases, or else from the second's, or else from the first model's bundled input.
    - `check` says how floating-point outputs are compared, such as `TopK(5)` or "top-k=5". It is refused
      when two generated assets are compared on their own cases, since each case has its own check.
    - `timeout` is the limit for each case, in seconds.
    """
    project, given = open_project(workspace), read_given(inputs, (), method, check)
    old, new = (select_one_file(target, project.workspace) for target in as_targets([first, second]))
    with open_devices([device]) as [opened, *_]:
        cases = compare_files(old, new, opened, given, require_timeout(timeout))
    return CompareReport((old, new), opened.id, tuple(cases))
