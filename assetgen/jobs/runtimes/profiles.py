"""Chooses the runtimes that a model is checked against."""

from collections.abc import Sequence
from pathlib import Path

from assetgen.asset.description import MOBILE_PLATFORMS
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.runtimes import DEFAULT_RUNTIME, find_profile, runtime_names


def choose_profile(runtime: str, selective_build: Path | None = None, *, exactly: bool = False) -> Profile:
    profile = find_profile(runtime)
    if selective_build is None:
        return profile
    from assetgen.compatibility.selective_build import narrow  # here, since YAML is slow to import

    return narrow(profile, selective_build, exactly=exactly)


def choose_profiles(runtimes: Sequence[str], selective_build: Path | None = None) -> tuple[Profile, ...]:
    """With no runtime, the default one. Two names for one runtime give it once."""
    chosen = (choose_profile(runtime, selective_build) for runtime in runtimes or [DEFAULT_RUNTIME])
    return tuple({(profile.name, profile.origins): profile for profile in chosen}.values())


def applies_to(profile: Profile, phones: Sequence[str]) -> bool:
    """A project's runtime applies to every asset, unless it is that of a phone which the asset is not for."""
    return profile.platform in phones or profile.platform not in MOBILE_PLATFORMS


def profiles_for_stored(
    platforms: Sequence[str], of_project: Sequence[Profile], selective_build: Path | None = None
) -> tuple[Profile, ...]:
    """The runtimes for a file that is stored for `platforms`, when the user has named none.

    They are the project's, less those of other phones. If none is left, they are the newest of its phones.
    """
    phones = [platform for platform in platforms if platform in MOBILE_PLATFORMS]
    suitable = tuple(profile for profile in of_project if applies_to(profile, phones))
    newest = [runtime_names(platform)[-1] for platform in phones or ["desktop"]]
    return suitable or choose_profiles(newest, selective_build if phones else None)
