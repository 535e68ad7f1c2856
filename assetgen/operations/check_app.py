"""Checks the models of an app against the runtime that the app has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.compatibility.apps.app import App
from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.check import Verdict, judge
from assetgen.compatibility.findings import Code, Finding, Severity
from assetgen.compatibility.profile import Profile
from assetgen.errors import FormatError, InputError
from assetgen.operations.check import CheckedFile, choose_profile
from assetgen.ptl.full import FullModel, read_either
from assetgen.ptl.model import Model
from assetgen.system.files import read_bytes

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


def check_app(
    app: App, named: Sequence[Profile], fallback: Sequence[Profile], selective_build: Path | None
) -> CheckedApp:
    """`named` replaces the app's own runtimes. `fallback` serves where it shows none."""
    overrides = named or (() if app.dependencies else fallback)
    platforms = sorted({each.platform for each in app.dependencies} or app.platforms)
    libraries = tuple(each for platform in platforms for each in app.libraries(platform))
    profiles = {each.runtime: choose_profile(each.runtime, selective_build) for each in libraries}

    def check(path: Path, data: bytes | None) -> CheckedFile:
        try:
            model = read_either(read_bytes(path) if data is None else data)
            if overrides:
                return CheckedFile(path, tuple(_judge(app, model, profile, None) for profile in overrides))
            # An app with both libraries loads each model with the one that can.
            own = [each[-1 if isinstance(model, FullModel) else 0] for each in app.libraries_for(path)]
            chosen = [
                (profiles.get(each.runtime) or choose_profile(each.runtime, selective_build), each)
                for each in own
            ]
            return CheckedFile(
                path, tuple(_judge(app, model, *pair) for pair in chosen), libraries=tuple(own)
            )
        except FormatError as error:
            return CheckedFile(path, unreadable=f"Cannot use {path}: {error}.")
        except InputError as error:
            return CheckedFile(path, unreadable=str(error))

    files = tuple(check(*entry) for entry in app.models.items())
    nothing = CheckedFile(app.path, unreadable=f"There is no model in {app.path}, so none was checked.")
    used = tuple(overrides or profiles.values())
    return CheckedApp(app.path, libraries, tuple(app.findings), files or (nothing,), used, bool(overrides))


def _judge(app: App, model: Model, profile: Profile, library: Dependency | None) -> Verdict:
    def in_this_app(finding: Finding) -> Finding:
        if (
            finding.code is Code.EXTERNAL_OPERATOR
            and app.has_torchvision
            and "torchvision::" in finding.message
        ):
            operator = finding.message.partition(" ")[0]
            message = f"{operator} needs torchvision's native library, which the app has. It was not checked."
            return replace(
                finding, severity=Severity.WARNING, message=message, remedy="Load it before the model."
            )
        if library and library.source and finding.code in _ABOUT_THE_RELEASE:
            return replace(finding, source=library.source)
        return finding

    verdict = judge(model, profile)
    return replace(verdict, findings=tuple(map(in_this_app, verdict.findings)))
