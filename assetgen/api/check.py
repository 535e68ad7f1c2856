"""`assetgen.check`"""

from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, Texts, as_path, as_targets, open_project
from assetgen.api.report import Report
from assetgen.compatibility.apps.app import read_app
from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.check import judge
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.profile import Profile
from assetgen.errors import InputError
from assetgen.operations.check import CheckedFile, choose_profiles, to_document
from assetgen.operations.check_app import CheckedApp, check_app
from assetgen.operations.selection import is_workspace_name, model_files_in, select_files
from assetgen.ptl.full import read_either
from assetgen.ptl.model import examine_each


@dataclass(frozen=True)
class CheckReport(Report):
    profiles: tuple[Profile, ...]
    files: tuple[CheckedFile, ...]
    apps: tuple[CheckedApp, ...] = ()  # their models are among `files` too

    @property
    def findings(self) -> list[Finding]:
        of_models = (each for file in self.files for verdict in file.verdicts for each in verdict.findings)
        return [*(each for app in self.apps for each in app.findings), *of_models]

    @property
    def exit_status(self) -> int:
        if any(file.unreadable for file in self.files):
            return InputError.exit_status
        return int(any(finding.is_error for finding in self.findings))

    def to_dict(self) -> dict[str, Any]:
        rows: list[dict[str, Any]] = []
        for file in self.files:
            about = [
                {
                    "runtime": verdict.profile.name,
                    "runtime_source": _source_keys(library),
                    **to_document(verdict),
                }
                for verdict, library in zip_longest(file.verdicts, file.libraries)
            ]
            rows += ({"path": str(file.path), **each} for each in about or [{"unreadable": file.unreadable}])
        runtime = self.profiles[-1].name
        used = (each for app in self.apps if not app.is_overridden for each in app.libraries)
        return {
            "runtime": runtime,
            "runtime_source": _source_keys(next((each for each in used if each.runtime == runtime), None)),
            "runtimes": [profile.name for profile in self.profiles],
            "operators_checked": all(profile.is_complete for profile in self.profiles),
            "apps": [
                {
                    "path": str(app.path),
                    "runtimes": list(map(_source_keys, app.libraries)),
                    "findings": list(map(asdict, app.findings)),
                }
                for app in self.apps
            ],
            "files": rows,
        }


def check(
    *targets: Paths,
    runtime: Texts = (),
    selected_ops: AnyPath | None = None,
    workspace: AnyPath | None = None,
) -> CheckReport:
    """Say whether models will run on each runtime, and if not, why not. This does not need torch.

    Returns a `CheckReport` with the verdicts for the `files` and `apps`, and all their `findings`. The report
    is not `ok` if a finding is an error, or if a file cannot be read.

    - A target is a file, a folder, the name of a stored asset or set, or an app (its project folder, APK, AAB
      or IPA). The default is the workspace's assets.
    - `runtime` is a runtime's name, such as "android-2.1.0", or a profile file, or a list of these. The
      default is the runtime that the app uses, or else the project file's, or else the newest Android
      release.
    - `selected_ops` is the YAML operator list of a selective build (a runtime with only some operators).
    """
    project, selective_build = open_project(workspace, runtimes=runtime), as_path(selected_ops)
    profiles = choose_profiles(project.runtimes, selective_build)
    named, fallback = (profiles if chosen else () for chosen in (runtime, project.runtimes))
    apps, others = [], []
    for target in as_targets(targets):
        if not target or is_workspace_name(target, project.workspace):
            others.append(target)
        elif app := read_app(Path(target)):
            apps.append(check_app(app, named, fallback, selective_build))
        elif Path(target).is_dir():
            others += as_targets(model_files_in(Path(target), or_full=True))
        else:
            others.append(target)
    paths = select_files(others, project.workspace) if others or not apps else []
    found = examine_each(paths, lambda model: tuple(judge(model, each) for each in profiles), read_either)
    files = [
        CheckedFile(path, unreadable=str(each)) if isinstance(each, InputError) else CheckedFile(path, each)
        for path, each in found
    ]
    used = {each.name: each for app in apps for each in app.profiles if not (paths and each in profiles)}
    of_apps = [file for app in apps for file in app.files]
    return CheckReport((*used.values(), *(profiles if paths else ())), (*of_apps, *files), tuple(apps))


def _source_keys(library: Dependency | None) -> dict[str, Any] | None:
    if library is None:
        return None
    return {
        "name": library.runtime,
        "version": library.version,
        "library": "full" if library.is_full else "lite",
        "file": library.source or None,
        "assumption": library.assumption or None,
    }
