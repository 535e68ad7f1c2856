"""Checks the models of an app against the runtime that the app has."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.compatibility.apps.app import App, read_app
from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.check import Verdict, find_faults, judge
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import Profile
from assetgen.errors import InputError
from assetgen.jobs.models.verdicts import CheckedFile
from assetgen.jobs.runtimes.profiles import choose_profile
from assetgen.jobs.selection import is_workspace_name
from assetgen.project.workspace import Workspace
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.model import Model, open_model
from assetgen.system.files import LargeFile

_ABOUT_THE_RELEASE = (
    Code.BYTECODE_VERSION,
    Code.OPERATOR_VERSION,
    Code.DEBUG_FORMAT,
    Code.FLATBUFFER,
    Code.WRONG_FORM,
)


@dataclass(frozen=True)
class CheckedApp:
    path: Path
    libraries: tuple[Dependency, ...]
    findings: tuple[Finding, ...]  # about the app itself
    files: tuple[CheckedFile, ...]
    profiles: tuple[Profile, ...]
    is_overridden: bool  # its models were checked against runtimes that the user named


def app_named_by(target: str, workspace: Workspace) -> App | None:
    if not target or is_workspace_name(target, workspace):
        return None
    return read_app(Path(target))


def check_app(
    app: App, named: Sequence[Profile], fallback: Sequence[Profile], selective_build: Path | None
) -> CheckedApp:
    """`named` replaces the app's own runtimes. `fallback` serves where it shows none."""
    overrides = named or (() if app.dependencies else fallback)
    libraries = tuple(app.all_libraries)
    profile_of = functools.cache(lambda runtime: choose_profile(runtime, selective_build))
    profiles = {library.runtime: profile_of(library.runtime) for library in libraries}

    def check(path: Path, data: bytes | LargeFile | None) -> CheckedFile:
        try:
            with open_model(path, read_either, data=data) as model:
                return check_in_app(app, path, model, overrides, profile_of)
        except InputError as error:
            return CheckedFile(path, unreadable=str(error))

    files = tuple(check(*entry) for entry in app.models.items())
    nothing = CheckedFile(app.path, unreadable=f"There is no model in {app.path}, so none was checked.")
    used = tuple(overrides or profiles.values())
    return CheckedApp(app.path, libraries, tuple(app.findings), files or (nothing,), used, bool(overrides))


def check_in_app(
    app: App, path: Path, model: Model, overrides: Sequence[Profile], profile_of: Callable[[str], Profile]
) -> CheckedFile:
    """Check the model that lies at `path` in the app."""
    if overrides:
        return CheckedFile(path, tuple(_judge(app, model, profile, None) for profile in overrides))
    # An app with both libraries loads each model with the one that can.
    own = tuple(choices[-1 if isinstance(model, FullModel) else 0] for choices in app.libraries_for(path))
    verdicts = tuple(_judge_for_library(app, model, library, profile_of) for library in own)
    return CheckedFile(path, verdicts, libraries=own)


def _judge_for_library(
    app: App, model: Model, library: Dependency, profile_of: Callable[[str], Profile]
) -> Verdict:
    """A library of unknown version gets a verdict only if all that it could be agree."""
    *older, newest_profile = map(profile_of, library.possible_runtimes)
    newest = _judge(app, model, newest_profile, library)
    findings = {profile.name: _in_app(app, find_faults(model, profile), library) for profile in older}
    findings[newest_profile.name] = newest.findings
    failing = [name for name, found in findings.items() if any(finding.is_error for finding in found)]
    fitting = [name for name in findings if name not in failing]
    if fitting and failing:
        message = (
            "The app's version of PyTorch could not be worked out. "
            f"The model would run on {', '.join(fitting)}, but not on {', '.join(failing)}."
        )
        remedy = "Name the version with --runtime, or check the app's built APK or IPA."
    elif fitting and library.is_older_than_any_profile:
        message = f"The model would run on {fitting[0]}, but nothing is known of the app's {library.version}."
        remedy = "Move the app to a newer release, or try the model in the app itself."
    else:
        return newest
    doubt = Finding(Code.UNKNOWN_VERSION, Severity.ERROR, message, remedy, source=library.source)
    return replace(newest, findings=(doubt, *newest.findings))


def _judge(app: App, model: Model, profile: Profile, library: Dependency | None) -> Verdict:
    verdict = judge(model, profile)
    return replace(verdict, findings=_in_app(app, verdict.findings, library))


def _in_app(app: App, findings: Sequence[Finding], library: Dependency | None) -> tuple[Finding, ...]:
    def in_this_app(finding: Finding) -> Finding:
        operator = finding.operator or ""
        if (
            finding.code is Code.EXTERNAL_OPERATOR
            and app.has_torchvision
            and operator.startswith("torchvision::")
        ):
            message = f"{operator} needs torchvision's native library, which the app has. It was not checked."
            return replace(
                finding, severity=Severity.WARNING, message=message, remedy="Load it before the model."
            )
        if library and library.source and finding.code in _ABOUT_THE_RELEASE:
            return replace(finding, source=library.source)
        return finding

    return tuple(map(in_this_app, findings))
