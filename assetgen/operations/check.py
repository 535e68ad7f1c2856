"""Checks model files against a runtime."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.compatibility.apps.dependency import Dependency
from assetgen.compatibility.check import Verdict, judge, not_checked
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.runtimes import DEFAULT_RUNTIME, find_profile
from assetgen.errors import InputError
from assetgen.ptl.full import read_either
from assetgen.ptl.model import examine_each


@dataclass(frozen=True)
class CheckedFile:
    path: Path
    verdicts: tuple[Verdict, ...] = ()  # one for each runtime
    unreadable: str | None = None  # why; then there are no verdicts
    libraries: tuple[Dependency, ...] = ()  # in an app, the one behind each verdict


def choose_profile(runtime: str, selective_build: Path | None = None) -> Profile:
    profile = find_profile(runtime)
    if selective_build is None:
        return profile
    from assetgen.compatibility.selective_build import narrow  # importing YAML costs as much as a check

    return narrow(profile, selective_build)


def choose_profiles(runtimes: Sequence[str], selective_build: Path | None = None) -> tuple[Profile, ...]:
    """With no runtime, the default one. Two names for one runtime give it once."""
    chosen = (choose_profile(runtime, selective_build) for runtime in runtimes or [DEFAULT_RUNTIME])
    return tuple({(profile.name, profile.origins): profile for profile in chosen}.values())


def check_files(files: Iterable[Path], profile: Profile) -> Iterator[tuple[Path, Verdict | InputError]]:
    return examine_each(files, lambda model: judge(model, profile), read_either)


def to_document(verdict: Verdict) -> dict[str, Any]:
    oldest = verdict.oldest_fit
    return {
        "fits": not verdict.errors,
        "not_checked": not_checked(verdict.profile),
        "oldest_runtime": oldest and {"name": oldest.name, "operators_checked": oldest.is_complete},
        "findings": [asdict(finding) for finding in verdict.findings],
    }
