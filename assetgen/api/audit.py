"""`assetgen.audit`"""

from dataclasses import asdict, dataclass
from typing import Any

from assetgen.api.arguments import AnyPath, Paths, as_targets, open_project
from assetgen.api.report import Report
from assetgen.coverage.production import load_production_list
from assetgen.errors import InputError
from assetgen.operations.audit import Audit, audit_files
from assetgen.operations.selection import select_files
from assetgen.project.reports import keep_report


@dataclass(frozen=True)
class AuditReport(Audit, Report):
    @property
    def exit_status(self) -> int:
        return int(bool(self.survivors or self.failing))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def audit(
    *targets: Paths, production: AnyPath | None = None, workspace: AnyPath | None = None
) -> AuditReport:
    """Find wrong operators that the assets' cases would fail to notice (mutation testing).

    Each case runs on this machine with an operator that it tests replaced by a wrong one. `targets` are
    files, folders, or names of assets or sets. The default is the workspace's assets.

    Returns an `AuditReport`. Its `survivors` are the operators for which a wrong replacement passed every
    case, ordered by their weight in the `production` list. `not_audited` names what was skipped, and why. The
    report is not `ok` if there is a survivor, or if a case fails even without a replacement (`failing`).
    """
    project = open_project(workspace, production=production)
    files = select_files(as_targets(targets), project.workspace)
    found = audit_files(files, load_production_list(project.production))
    if not found.targets:
        raise InputError("There is nothing to audit: no case that can run here has a target.")
    report = AuditReport(**vars(found))
    keep_report(project.workspace, "audit", report.to_dict())
    return report
