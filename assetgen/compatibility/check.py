"""Applies every rule to a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from assetgen.compatibility.context import CheckContext, ModelFacts
from assetgen.compatibility.cures import with_cure
from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.rules import (
    arguments,
    container,
    convolutions,
    dtypes,
    dynamic_types,
    export_mistakes,
    features,
    full,
    gpu,
    java,
    kernels,
    operators,
    selective,
    types,
    values,
)
from assetgen.compatibility.runtimes import (
    FULL,
    examined_full_names,
    find_built_in,
    platform_profiles,
    runtime_names,
)
from assetgen.ptl.full import FullModel
from assetgen.ptl.model import Model

# In the order in which a runtime would meet the faults.
_RULES: tuple[Callable[[CheckContext], Iterator[Finding]], ...] = (
    full.check_form,
    container.check_archive,
    container.check_versions,
    container.check_debug_format,
    operators.check_operators,
    full.check_source_operators,
    full.check_source_arguments,
    full.check_source_libraries,
    full.check_vulkan_contexts,
    types.check_types,
    dynamic_types.check_dynamic_types,
    values.check_classes,
    selective.check_classes,
    values.check_tensors,
    values.check_sparse_tensors,
    values.check_half_weights,
    values.check_enums,
    arguments.check_recorded_counts,
    arguments.check_unrecorded_counts,
    features.check_libraries,
    features.check_devices,
    features.check_requested_dtypes,
    kernels.check_kernelless,
    kernels.check_conjugation,
    selective.check_dtypes,
    gpu.check_kernels,
    gpu.check_unpacked_layers,
    dtypes.check_layers,
    dtypes.check_quantized_inputs,
    dtypes.check_vulkan_dtypes,
)
_ADVICE: tuple[Callable[[CheckContext], Iterator[Finding]], ...] = (
    dtypes.check_known_faults,
    convolutions.check_small_images,
    gpu.check_vulkan_windows,
    kernels.check_freed_outputs,
    values.check_training_mode,
    export_mistakes.check_dropout,
    export_mistakes.check_forward,
    export_mistakes.check_duplicate_weights,
    java.check_outputs,
    java.check_memory_order,
    container.check_home_paths,
)


_UNSELECTED = (Code.UNSELECTED_OPERATOR, Code.UNSELECTED_CLASS, Code.UNSELECTED_DTYPE)
_MISSING = (Code.UNSELECTED_OPERATOR, Code.UNKNOWN_OPERATOR, Code.EXTERNAL_OPERATOR)


@dataclass(frozen=True)
class Verdict:
    profile: Profile
    findings: tuple[Finding, ...]
    oldest_fit: Profile | None  # among the built-in profiles of the same platform

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def needs_a_longer_list(self) -> bool:
        return any(finding.code in _UNSELECTED for finding in self.errors)

    @property
    def outcome(self) -> str:
        """One of "fits", "will not run", and "cannot tell" for an app whose runtime is in doubt."""
        if any(finding.code is Code.UNKNOWN_VERSION for finding in self.findings):
            return "cannot tell"
        return "will not run" if self.errors else "fits"


def not_checked(profile: Profile) -> str | None:
    """What cannot be checked for this runtime, though it can for others."""
    if not profile.is_complete:
        return "operators not checked"
    if profile.selected_dtypes:
        return "the build's dtypes checked only where the file shows them"
    return "argument types and dtypes not checked" if profile.is_full else None


def find_faults(model: Model, profile: Profile) -> list[Finding]:
    """Every finding, errors first."""
    return _findings(_as_loaded(model, profile), profile)


def newest_runtime_for(model: Model, platform: str) -> str:
    """Full TorchScript is meant for the full library."""
    return runtime_names(platform)[-1] + (FULL if isinstance(model, FullModel) else "")


def platform_errors(model: Model, *platforms: str) -> list[Finding]:
    """What keeps a model from running on the newest runtime of android, ios or desktop."""
    return errors_on(model, *(find_built_in(newest_runtime_for(model, platform)) for platform in platforms))


def errors_on(model: Model, *profiles: Profile) -> list[Finding]:
    """What keeps a model from running on one of these runtimes, each error once."""
    kinds = {profile.is_full for profile in profiles}
    subjects = {is_full: ModelFacts(model, as_source=is_full) for is_full in kinds}
    contexts = (CheckContext(subjects[profile.is_full], profile) for profile in profiles)
    errors = (with_cure(error, model, context.profile) for context in contexts for error in _errors(context))
    return list(dict.fromkeys(errors))


def source_faults(model: Model) -> list[str]:
    """The codes of the faults that keep a full library from loading it, and that the bytecode lacks."""
    rules = (full.check_source_operators, full.check_source_arguments, full.check_vulkan_contexts)
    subject = ModelFacts(model, as_source=True)
    contexts = (
        CheckContext(subject, find_built_in(name), cites_lines=False) for name in examined_full_names()
    )
    findings = (finding for context in contexts for rule in rules for finding in rule(context))
    return sorted({finding.code.value for finding in findings if finding.is_error})


def has_errors(model: Model, profile: Profile) -> bool:
    return _has_errors(_as_loaded(model, profile), profile)


def judge(model: Model, profile: Profile) -> Verdict:
    subject = _as_loaded(model, profile)
    verdict = Verdict(profile, tuple(_findings(subject, profile)), None)
    # No other release helps a model that the list leaves something out of.
    return (
        verdict if verdict.needs_a_longer_list else replace(verdict, oldest_fit=_oldest_fit(subject, profile))
    )


def _as_loaded(model: Model, profile: Profile) -> ModelFacts:
    return ModelFacts(model, as_source=profile.is_full)


def _findings(subject: ModelFacts, profile: Profile) -> list[Finding]:
    context = CheckContext(subject, profile)
    findings: dict[object, Finding] = {}
    for finding in (finding for rule in (*_RULES, *_ADVICE) for finding in rule(context)):
        # A list is mended one operator at a time, whichever methods call it.
        is_for_the_list = profile.selection is not None and finding.code in _MISSING
        findings.setdefault((is_for_the_list and finding.operator) or finding, finding)
    advised = (with_cure(finding, subject.model, profile) for finding in findings.values())
    return sorted(advised, key=lambda finding: not finding.is_error)


def _has_errors(subject: ModelFacts, profile: Profile) -> bool:
    return next(_errors(CheckContext(subject, profile, cites_lines=False)), None) is not None


def _errors(context: CheckContext) -> Iterator[Finding]:
    return (finding for rule in _RULES for finding in rule(context) if finding.is_error)


def _oldest_fit(subject: ModelFacts, like: Profile) -> Profile | None:
    profiles = platform_profiles(like.platform)
    candidates = (find_built_in(lite.name + FULL) for lite in profiles) if like.is_full else profiles
    return next((profile for profile in candidates if not _has_errors(subject, profile)), None)
