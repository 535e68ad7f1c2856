"""`inspect` and `check` of one file together, in brief."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from assetgen.asset.description import MOBILE_PLATFORMS, AssetDescription
from assetgen.asset.file import AssetFile, count_calls
from assetgen.compatibility.check import find_faults, not_checked
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.runtimes import DEFAULT_RUNTIME, find_profile, newest_profile
from assetgen.errors import InputError
from assetgen.jobs.arguments import as_texts, open_project
from assetgen.jobs.assets.overview import ModelFile
from assetgen.jobs.models.apps import check_in_app
from assetgen.jobs.models.inspect import Inspection, inspect_model
from assetgen.jobs.models.opening import OpenApp
from assetgen.jobs.runtimes.profiles import choose_profile, choose_profiles, profiles_for_stored
from assetgen.project.workspace import Workspace
from assetgen.ptl.full import read_either
from assetgen.ptl.model import Model, open_model


@dataclass(frozen=True)
class FileSummary:
    file: ModelFile
    unreadable: str | None = None  # why; then there is nothing else
    inspection: Inspection | None = None  # without its lists of tensors and operators
    description: AssetDescription | None = None  # None for anyone else's model
    calls: Mapping[str, int] = field(default_factory=dict)  # of each operator, outside the checking code
    findings: Mapping[str, Sequence[Finding]] = field(default_factory=dict)  # by runtime
    caveats: Sequence[str] = ()  # what the verdicts leave open

    @property
    def all_findings(self) -> list[Finding]:
        return list(dict.fromkeys(finding for of_runtime in self.findings.values() for finding in of_runtime))


def summarize_files(
    files: Iterable[ModelFile],
    runtime: str | Sequence[str] | None = None,
    app: OpenApp | None = None,
    *,
    is_projects: bool = False,
    workspace: Workspace | None = None,
) -> Iterator[FileSummary]:
    """`is_projects` says that `runtime` comes from the project file, and not from the user or an app.

    The `selected-ops` of the `workspace` narrow each runtime.
    """
    selected = open_project(workspace.root).selected_ops if workspace else None
    profile_of = functools.partial(choose_profile, selective_build=selected)
    profiles = [profile_of(name) for name in as_texts(runtime or ())]

    def check(file: ModelFile, model: Model) -> Mapping[str, Sequence[Finding]]:
        if app and file.path in app.places:
            overrides = [] if runtime == app.runtimes else profiles
            copies = [
                check_in_app(app.app, place, model, overrides, profile_of) for place in app.places[file.path]
            ]
            return {verdict.profile.name: verdict.findings for copy in copies for verdict in copy.verdicts}
        if file.platforms and (is_projects or not profiles):
            return check_model(model, *profiles_for_stored(file.platforms, profiles, selected))
        return check_model(model, *(profiles or (choose_profiles((), selected) if selected else ())))

    for file in files:
        try:
            with open_model(file.path, read_either) as model:
                asset = AssetFile.of(model)
                summary = FileSummary(
                    file,
                    inspection=replace(inspect_model(model), tensors=[], operators=[]),
                    description=asset.description if asset else None,
                    calls=count_calls(model),
                    findings=check(file, model),
                    caveats=list(dict.fromkeys(filter(None, map(not_checked, profiles)))),
                )
        except InputError as error:
            summary = FileSummary(file, unreadable=str(error))
        yield summary


def find_profiles(runtime: str | Sequence[str] | None) -> list[Profile]:
    return [find_profile(name) for name in as_texts(runtime or ())]


def check_model(model: Model, *chosen: Profile | None) -> dict[str, list[Finding]]:
    """Without a profile, an asset is held to the newest runtime of each of its phones."""
    if any(chosen):
        profiles = list(filter(None, chosen))
    elif asset := AssetFile.of(model):
        phones = [platform for platform in asset.description.platforms if platform in MOBILE_PLATFORMS]
        profiles = [newest_profile(platform) for platform in phones or ["desktop"]]
    else:
        profiles = [find_profile(DEFAULT_RUNTIME)]
    return {profile.name: find_faults(model, profile) for profile in profiles}
