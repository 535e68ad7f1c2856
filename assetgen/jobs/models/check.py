"""`assetgen check`: says whether models will run on a runtime."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.check import judge
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.profile import Profile
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_targets, open_project
from assetgen.jobs.models.apps import CheckedApp, app_named_by, check_app
from assetgen.jobs.models.verdicts import CheckedFile, to_document
from assetgen.jobs.report import Report
from assetgen.jobs.runtimes.profiles import choose_profiles, profiles_for_stored
from assetgen.jobs.selection import is_workspace_name, model_files_in, select_with_platforms
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model


@dataclass(frozen=True)
class CheckReport(Report):
    profiles: tuple[Profile, ...]
    files: tuple[CheckedFile, ...]
    apps: tuple[CheckedApp, ...] = ()  # their models are among `files` too

    @property
    def findings(self) -> list[Finding]:
        """Those about the apps, and then those about the models."""
        findings = [finding for app in self.apps for finding in app.findings]
        for file in self.files:
            findings += [finding for verdict in file.verdicts for finding in verdict.findings]
        return findings

    @property
    def exit_status(self) -> int:
        if any(file.unreadable for file in self.files):
            return InputError.exit_status
        return int(any(finding.is_error for finding in self.findings))

    def to_dict(self) -> dict[str, Any]:
        runtime = self.profiles[-1].name
        libraries = [library for app in self.apps if not app.is_overridden for library in app.libraries]
        source = next((library for library in libraries if library.runtime == runtime), None)
        return {
            "runtime": runtime,
            "runtime_source": _source_keys(source),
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
            "files": [row for file in self.files for row in _rows(file)],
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
      release. A stored asset is held only to the runtimes of the platforms that it is stored for.
    - `selected_ops` is the YAML operator list of a selective build (a runtime with only some operators).
      The default is the project file's.
    """
    project = open_project(workspace, runtimes=runtime, selected_ops=selected_ops)
    selective_build = project.selected_ops
    profiles = choose_profiles(project.runtimes, selective_build)
    named = profiles if runtime else ()
    of_project = profiles if project.runtimes else ()
    apps, others = [], []
    for target in as_targets(targets):
        if app := app_named_by(target, project.workspace):
            apps.append(check_app(app, named, of_project, selective_build))
        elif target and Path(target).is_dir() and not is_workspace_name(target, project.workspace):
            others += as_targets(model_files_in(Path(target), or_full=True))
        else:
            others.append(target)
    selected = select_with_platforms(others, project.workspace) if others or not apps else {}

    profiles_of = {
        platforms: profiles_for_stored(platforms, of_project, selective_build)
        if platforms and not named
        else profiles
        for platforms in dict.fromkeys(selected.values())
    }
    files = [file for app in apps for file in app.files]
    files += [_check_file(path, profiles_of[platforms]) for path, platforms in selected.items()]
    # The last of a report's runtimes is its main one, so those of the plain files come last.
    of_files = {
        (profile.name, profile.origins): profile for group in profiles_of.values() for profile in group
    }
    of_apps = {
        profile.name: profile
        for app in apps
        for profile in app.profiles
        if (profile.name, profile.origins) not in of_files
    }
    return CheckReport((*of_apps.values(), *of_files.values()), tuple(files), tuple(apps))


def _check_file(path: Path, profiles: Sequence[Profile]) -> CheckedFile:
    try:
        with open_model(path, read_either) as model:
            return CheckedFile(path, tuple(judge(model, profile) for profile in profiles))
    except InputError as error:
        return CheckedFile(path, unreadable=str(error))


def _source_keys(library: Dependency | None) -> dict[str, Any] | None:
    if library is None:
        return None
    return {
        "name": library.runtime,
        "version": library.version,
        "library": "full" if library.is_full else "lite",
        "file": library.source or None,
        "variant": library.variant or None,
        "possible": library.possible_runtimes,
        "assumption": library.assumption or None,
    }


def _rows(file: CheckedFile) -> list[dict[str, Any]]:
    if not file.verdicts:
        return [{"path": str(file.path), "unreadable": file.unreadable}]
    return [
        {
            "path": str(file.path),
            "runtime": verdict.profile.name,
            "runtime_source": _source_keys(library),
            **to_document(verdict),
        }
        for verdict, library in zip_longest(file.verdicts, file.libraries)
    ]
