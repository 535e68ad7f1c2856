"""`assetgen audit`: mutation testing. Which wrong kernels would a set of assets let through?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from assetgen.asset.file import AssetFile
from assetgen.build.aliases import why_alike
from assetgen.build.messages import Audited, AuditRequest
from assetgen.coverage.production import ProductionList, load_production_list
from assetgen.errors import InputError
from assetgen.jobs.arguments import AnyPath, Paths, as_targets, open_project
from assetgen.jobs.report import Report
from assetgen.jobs.selection import select_files
from assetgen.project.reports import keep_report
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.system.workers import start_worker

_WORKER = "assetgen.build.worker.mutation:serve"


@dataclass(frozen=True)
class Survivor:
    target: str
    weight: int  # in the production list
    passes_as: tuple[str, ...]  # what every case of the target passes with
    cases: tuple[str, ...]


@dataclass(frozen=True)
class Audit:
    targets: int
    mutants: int
    aliases: int  # the mutants that pass because they are the same operator
    survivors: tuple[Survivor, ...]  # heaviest first
    failing: tuple[str, ...]  # cases that fail as they are
    not_audited: tuple[str, ...]  # files and cases, each with the reason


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
        raise InputError(
            "There is nothing to audit: no case that can run here has a target."
            + "".join(f"\n  {line}" for line in found.not_audited[:5])
        )
    report = AuditReport(**vars(found))
    keep_report(project.workspace, "audit", report.to_dict())
    return report


def audit_files(files: Sequence[Path], production: ProductionList) -> Audit:
    """A mutant survives if no case of its target, in any of the files, fails with it."""
    alive: dict[str, frozenset[str]] = {}
    cases: dict[str, list[str]] = {}
    failing, not_audited, tried = [], [], 0
    with start_worker(_WORKER) as worker:
        for file in files:
            with open_model(file, read_either) as model:
                asset = AssetFile.of(model)
                if asset is None or not asset.description.proven_cases:
                    reason = "only a device can run it" if asset else "it declares no targets"
                    not_audited.append(f"{file}: {reason}")
                    continue
            worker.send(AuditRequest(model.data, alive))
            audited: Audited = worker.receive()
            if audited.obstacle:
                not_audited.append(f"{file}: {audited.obstacle}")
                continue
            proven = {case.name for case in asset.description.proven_cases}
            for case in asset.description.cases:
                if not case.targets:
                    continue
                if case.raises or case.name not in proven:
                    not_audited.append(f"{file.stem}::{case.name}: it is meant to raise or fail")
                    continue
                for target in case.targets:
                    cases.setdefault(target, []).append(f"{file.stem}::{case.name}")
            alive |= audited.alive
            tried += audited.tried
            failing += [f"{file.stem}::{name}" for name in audited.failing]

    unexplained = {
        target: sorted(mutant for mutant in alive[target] if not why_alike(target, mutant))
        for target in alive
    }
    weights = production.heaviest_first(target for target in unexplained if unexplained[target])
    survivors = (
        Survivor(target, weight, tuple(unexplained[target]), tuple(cases[target]))
        for target, weight in weights.items()
    )
    aliases = sum(len(alive[target]) - len(unexplained[target]) for target in alive)
    return Audit(len(alive), tried, aliases, tuple(survivors), tuple(failing), tuple(not_audited))
