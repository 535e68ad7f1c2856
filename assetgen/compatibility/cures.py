"""Which findings `fix` can cure. Only this file tells a user to run it."""

from dataclasses import replace

from assetgen.compatibility.findings import Code, Finding
from assetgen.compatibility.profile import Profile
from assetgen.compatibility.rewrites import REWRITES
from assetgen.ptl.full import has_source
from assetgen.ptl.model import Model

CURED_BY_EXPORT = (Code.ARGUMENT_COUNT, Code.MISSING_RECORD, Code.UNKNOWN_OPERATOR)
CURED_BY_FREEZING = (
    *CURED_BY_EXPORT,
    Code.ENUM_VALUE,
    Code.EXTERNAL_OPERATOR,
    Code.UNKNOWN_CLASS,
    Code.UNKNOWN_DTYPE,
    Code.UNPARSABLE_TYPE,
    Code.UNSELECTED_OPERATOR,
    Code.MISSING_FEATURE,
    Code.NO_KERNEL,
)
_EDITS = {
    Code.STRAY_ENTRY: "removes such entries",
    Code.DAMAGED_DEBUG: "removes the debug records",
    Code.DEBUG_FORMAT: "removes the debug records",
    Code.FLATBUFFER: "converts it to a zip",
    Code.FOREIGN_DEVICE: "moves the tensors to the CPU",
    Code.HOME_PATH: "strips the folders",
}
_COMMAND = " `assetgen fix` "


def with_cure(finding: Finding, model: Model, profile: Profile) -> Finding:
    fixable, cure = _cure(finding, model, profile)
    return replace(finding, fixable=fixable, remedy=f"{finding.remedy}{_COMMAND}{cure}.") if cure else finding


def without_cure(finding: Finding) -> Finding:
    """For a finding that is left after `fix` has tried."""
    return replace(finding, fixable="no", remedy=finding.remedy.partition(_COMMAND)[0])


def _cure(finding: Finding, model: Model, profile: Profile) -> tuple[str, str]:
    code = finding.code
    if code in _EDITS:
        return "yes", _EDITS[code]
    if not has_source(model):
        return "no", ""
    if any(rewrite.cures(finding) for rewrite in REWRITES):
        return "yes", "rewrites the call with operators that the runtime has"
    if code is Code.OPERATOR_VERSION and any(each.lowers_version(model, profile) for each in REWRITES):
        return "perhaps", "rewrites GELU, which is enough unless another operator is too new"
    if code is Code.WRONG_FORM:
        return "yes", "converts it"
    if code is Code.BYTECODE_VERSION:
        is_too_new = model.bytecode_version > profile.versions.newest_bytecode
        return "yes", "backports it" if is_too_new else "exports it again"
    if code in (Code.ARGUMENT_COUNT, Code.MISSING_RECORD, Code.ENUM_VALUE):
        return "perhaps", "exports or freezes it again, which may be enough"
    if code in CURED_BY_FREEZING and finding.is_error and (finding.is_avoidable or not finding.method):
        return "perhaps", "freezes it, which helps if the model never uses this"
    return "no", ""
