"""`assetgen.check`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, Texts, as_path, as_targets, open_project
from assetgen.api.report import Report
from assetgen.compatibility.check import Verdict, judge
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.profile import Profile
from assetgen.errors import InputError
from assetgen.operations.check import choose_profiles, to_document
from assetgen.operations.selection import select_files
from assetgen.ptl.model import examine_each


@dataclass(frozen=True)
class CheckedFile:
    path: Path
    verdicts: tuple[Verdict, ...] = ()  # one for each runtime
    unreadable: str | None = None  # why; then there are no verdicts


@dataclass(frozen=True)
class CheckReport(Report):
    profiles: tuple[Profile, ...]
    files: tuple[CheckedFile, ...]

    @property
    def findings(self) -> list[Finding]:
        return [each for file in self.files for verdict in file.verdicts for each in verdict.findings]

    @property
    def exit_status(self) -> int:
        if any(file.unreadable for file in self.files):
            return InputError.exit_status
        return int(any(finding.is_error for finding in self.findings))

    def to_dict(self) -> dict[str, Any]:
        rows: list[dict[str, Any]] = []
        for file in self.files:
            about = [{"runtime": each.profile.name, **to_document(each)} for each in file.verdicts]
            rows += ({"path": str(file.path), **each} for each in about or [{"unreadable": file.unreadable}])
        return {
            "runtime": self.profiles[-1].name,
            "runtimes": [profile.name for profile in self.profiles],
            "operators_checked": all(profile.is_complete for profile in self.profiles),
            "files": rows,
        }


def check(
    *targets: Paths,
    runtime: Texts = (),
    selected_ops: AnyPath | None = None,
    workspace: AnyPath | None = None,
) -> CheckReport:
    """Say whether models will run on each runtime, and if not, why not. It needs no torch.

    A target is a file, a folder, or the name of a stored asset or set. `runtime` is the name or file of a
    profile, or several; by default the project's, or else the newest Android release. `selected_ops` is the
    YAML of a selective build.
    """
    project = open_project(workspace, runtimes=runtime)
    profiles = choose_profiles(project.runtimes, as_path(selected_ops))
    paths = select_files(as_targets(targets), project.workspace)
    found = examine_each(paths, lambda model: tuple(judge(model, profile) for profile in profiles))
    files = (
        CheckedFile(path, unreadable=str(each)) if isinstance(each, InputError) else CheckedFile(path, each)
        for path, each in found
    )
    return CheckReport(profiles, tuple(files))
