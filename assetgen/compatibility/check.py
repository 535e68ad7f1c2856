"""Applies every rule to a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from assetgen.compatibility.context import CheckContext, ModelFacts
from assetgen.compatibility.findings import Finding
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.rules import (
    arguments,
    container,
    features,
    gpu,
    java,
    kernels,
    operators,
    types,
    values,
)
from assetgen.compatibility.runtimes import newest_profile, platform_profiles
from assetgen.ptl.model import Model

# In the order in which a runtime would meet the faults.
_RULES: tuple[Callable[[CheckContext], Iterator[Finding]], ...] = (
    container.check_archive,
    container.check_versions,
    container.check_debug_format,
    operators.check_operators,
    types.check_types,
    values.check_classes,
    values.check_tensors,
    values.check_sparse_tensors,
    values.check_enums,
    arguments.check_recorded_counts,
    arguments.check_unrecorded_counts,
    features.check_libraries,
    features.check_devices,
    features.check_requested_dtypes,
    kernels.check_kernelless,
    kernels.check_conjugation,
    gpu.check_kernels,
)
_ADVICE: tuple[Callable[[CheckContext], Iterator[Finding]], ...] = (
    values.check_training_mode,
    java.check_outputs,
    container.check_home_paths,
)


@dataclass(frozen=True)
class Verdict:
    profile: Profile
    findings: tuple[Finding, ...]
    oldest_fit: Profile | None  # among the built-in profiles of the same platform

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]


def find_faults(model: Model, profile: Profile) -> list[Finding]:
    """Every finding, errors first."""
    return _findings(ModelFacts(model), profile)


def platform_errors(model: Model, platform: str) -> list[Finding]:
    """What keeps a model from running on the newest runtime of android, ios or desktop."""
    return [finding for finding in find_faults(model, newest_profile(platform)) if finding.is_error]


def has_errors(model: Model, profile: Profile) -> bool:
    return _has_errors(ModelFacts(model), profile)


def judge(model: Model, profile: Profile) -> Verdict:
    subject = ModelFacts(model)
    return Verdict(profile, tuple(_findings(subject, profile)), _oldest_fit(subject, profile.platform))


def _findings(subject: ModelFacts, profile: Profile) -> list[Finding]:
    context = CheckContext(subject, profile)
    findings = dict.fromkeys(finding for rule in (*_RULES, *_ADVICE) for finding in rule(context))
    return sorted(findings, key=lambda finding: not finding.is_error)


def _has_errors(subject: ModelFacts, profile: Profile) -> bool:
    context = CheckContext(subject, profile, cites_lines=False)
    return any(finding.is_error for rule in _RULES for finding in rule(context))


def _oldest_fit(subject: ModelFacts, platform: str) -> Profile | None:
    """A runtime whose operators are unknown counts only if the next, whose operators are known, fits too."""
    by_versions = None
    for profile in platform_profiles(platform):
        if _has_errors(subject, profile):
            by_versions = None
        elif profile.is_complete:
            return by_versions or profile
        else:
            by_versions = by_versions or profile
    return None
