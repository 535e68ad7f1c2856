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
    """Run each case with wrong operators in place of its targets, and report those that no case notices.

    `production` is the list by whose weights they are ordered. The default is the workspace's assets.
    """
    project = open_project(workspace, production=production)
    files = select_files(as_targets(targets), project.workspace)
    found = audit_files(files, load_production_list(project.production))
    if not found.targets:
        raise InputError("There is nothing to audit: no case that can run here has a target.")
    report = AuditReport(**vars(found))
    keep_report(project.workspace, "audit", report.to_dict())
    return report
