"""Decides which runtimes an asset is built for and checked against."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from assetgen.asset.description import MOBILE_PLATFORMS
from assetgen.build.messages import DEFAULT_BYTECODE, BuildRequest
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.runtimes import DEFAULT_RUNTIME, find_profile, runtime_names
from assetgen.jobs.runtimes.profiles import applies_to, choose_profile
from assetgen.project.catalogue import BUILT_IN_PACKAGE


def for_runtimes(
    requests: Sequence[BuildRequest], named: Sequence[str], of_project: Sequence[str]
) -> list[BuildRequest]:
    """The runtimes that the user `named` leave cases out. Those of the project must run every case."""
    profiles = _profiles(named or of_project)
    if named:
        return [replace(_readable_by(profiles, request), runtimes=tuple(profiles)) for request in requests]
    return [_held_to(profiles, request) for request in requests]


def for_selective_build(request: BuildRequest, file: Path, runtimes: Sequence[str]) -> BuildRequest:
    """The list narrows those of `runtimes` that suit the asset, or else the newest of its phones."""
    phones = _phones_of(request)
    suitable = {name: profile for name, profile in _profiles(runtimes).items() if applies_to(profile, phones)}
    profiles = suitable or _profiles([runtime_names(phone)[-1] for phone in phones])
    return replace(
        _readable_by(profiles, request), runtimes=tuple(profiles), selected_ops=str(file.resolve())
    )


def narrowed_profiles(file: Path, runtimes: Sequence[str]) -> tuple[Profile, ...]:
    """Empty if the list keeps every operator."""
    profiles = (choose_profile(runtime, file, exactly=True) for runtime in runtimes or [DEFAULT_RUNTIME])
    return tuple(profile for profile in profiles if profile.selection is not None)


def _held_to(of_project: Mapping[str, Profile], request: BuildRequest) -> BuildRequest:
    phones = _phones_of(request)
    profiles = {runtime: profile for runtime, profile in of_project.items() if applies_to(profile, phones)}
    if not phones or not profiles:
        return request
    # The catalogue covers the newest operators on purpose, and a project cannot edit it.
    if request.entry.module.startswith(f"{BUILT_IN_PACKAGE}."):
        return replace(request, wanted_runtimes=tuple(profiles))
    covered = {profile.platform for profile in profiles.values()}
    newest = [runtime_names(phone)[-1] for phone in phones if phone not in covered]
    return replace(_readable_by(profiles, request), required_runtimes=(*profiles, *newest))


def runtimes_that_it_fits(request: BuildRequest) -> list[str]:
    """The names of those that a successful build was checked against."""
    required = [find_profile(runtime).name for runtime in request.runtimes or request.required_runtimes]
    return required or [runtime_names(phone)[-1] for phone in _phones_of(request)]


def _phones_of(request: BuildRequest) -> list[str]:
    return [platform for platform in request.entry.platforms if platform in MOBILE_PLATFORMS]


def _profiles(runtimes: Sequence[str]) -> dict[str, Profile]:
    """By name, or by absolute path for a file, which a worker in another folder can then find."""
    return {
        str(Path(runtime).resolve()) if Path(runtime).is_file() else runtime: find_profile(runtime)
        for runtime in runtimes
    }


def _readable_by(profiles: Mapping[str, Profile], request: BuildRequest) -> BuildRequest:
    """In a file format that all of them load, unless the user chose a bytecode version."""
    bytecode = request.bytecode
    if bytecode == DEFAULT_BYTECODE:
        limits = [profile.versions.newest_bytecode for profile in profiles.values() if not profile.is_full]
        bytecode = min([bytecode, *limits])
    reads_debug_records = all(profile.has("compact-debug") for profile in profiles.values())
    return replace(request, bytecode=bytecode, with_debug_records=reads_debug_records)
