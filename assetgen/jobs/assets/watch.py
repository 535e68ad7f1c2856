"""`assetgen watch`: builds and runs assets again whenever their source is saved."""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from assetgen.devices.registry import check_id
from assetgen.errors import AssetgenError
from assetgen.jobs.arguments import AnyPath, Paths, Texts, as_texts, open_project, require_timeout
from assetgen.jobs.assets.building import build_assets, publish
from assetgen.jobs.assets.destinations import Folder
from assetgen.jobs.assets.generate import GenerateReport, run_generated
from assetgen.jobs.assets.plan import GenerationPlan, plan_generation
from assetgen.jobs.assets.source_watcher import SourceWatcher
from assetgen.jobs.report import Report
from assetgen.jobs.runs.run import DEFAULT_TIMEOUT, RunReport
from assetgen.jobs.warm_torch import warm_torch
from assetgen.project.catalogue import DeclaredAsset, find_assets, module_places
from assetgen.project.settings import Project

_DECLARATIONS = "all declarations"  # no asset's name has a space


@dataclass(frozen=True)
class WatchRound(Report):
    """The result of one round of building and running."""

    seconds: float
    generation: GenerateReport | None = None  # None where nothing could be built, or needed to be
    run: RunReport | None = None  # None where nothing was built, or no device started
    error: AssetgenError | None = None
    still_failing: tuple[str, ...] = ()  # the assets that failed in an earlier round, and have not changed

    @property
    def exit_status(self) -> int:
        parts = (self.error, self.generation, self.run)
        statuses = (part.exit_status for part in parts if part is not None)
        return next(filter(None, statuses), 1 if self.still_failing else 0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "seconds": self.seconds,
            "generation": None if self.generation is None else self.generation.to_dict(),
            "run": None if self.run is None else self.run.to_dict(),
            "error": self.error and str(self.error),
            "still_failing": list(self.still_failing),
            "exit_status": self.exit_status,
        }


def watch(
    *targets: Texts,
    devices: Texts = (),
    modules: Paths = (),
    builtin: bool | None = None,
    workspace: AnyPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Generator[WatchRound, None, None]:
    """Build and run assets, and then build and run each one again whenever its source is saved.

    Yields a `WatchRound` for each round, with its `generation` (the build report), `run` and `error`. It goes
    on until the caller stops iterating. A mistake in the arguments raises an error when the iteration starts.
    A mistake that a later save introduces is reported in that round instead.

    `targets` are names of assets or sets, as for `generate`. `timeout` is the limit for running each case, in
    seconds. The files go into the workspace's `.assetgen/watch`, and no revision is stored.
    """
    names = [name for target in targets for name in as_texts(target)]
    project = open_project(workspace, modules=modules, builtin=builtin, devices=devices)
    require_timeout(timeout)
    for device_id in project.run_devices:
        check_id(device_id)
    with warm_torch() as warm:
        warm.start()
        watched = _Watched(names, project, timeout)
        watched.plan()  # so that a mistyped name ends the watch
        is_in_error = False
        while True:
            report = watched.catch_up()
            if report.generation is not None or report.error or is_in_error:
                yield report
            is_in_error = report.error is not None
            watched.sources.wait()


class _Watched:
    def __init__(self, names: Sequence[str], project: Project, timeout: float) -> None:
        self._names, self._project, self._timeout = names, project, timeout
        self._current: set[str] = set()  # the assets whose last verdict still holds
        self._failing: set[str] = set()
        self._declared: set[DeclaredAsset] = set()
        self.sources = SourceWatcher()

    def plan(self) -> GenerationPlan:
        catalogue = find_assets(self._project.modules, builtin=self._project.builtin)
        folder = Folder(self._project.workspace.local_folder("watch"))
        return plan_generation(
            self._names,
            catalogue,
            folder,
            project_runtimes=self._project.runtimes,
            selected_ops=self._project.selected_ops,
        )

    def catch_up(self) -> WatchRound:
        started, generation, ran, error = time.monotonic(), None, None, None
        self._current -= self.sources.begin_round()
        self.sources.follow(
            _DECLARATIONS, module_places(self._project.modules, builtin=self._project.builtin)
        )
        try:
            plan = self.plan()
            declared = {order.request.entry for order in plan.orders}
            self._current &= {entry.name for entry in declared & self._declared}
            self._declared = declared
            if orders := tuple(order for order in plan.orders if order.name not in self._current):
                generation = self._generate(replace(plan, orders=orders))
                ran = run_generated(generation, self._project, timeout=self._timeout)
                self._current |= {order.name for order in orders}
        except AssetgenError as raised:
            error = raised
        still_failing = self._failing & self._current
        failing_now: set[str] = set()
        if generation is not None:
            still_failing -= {asset.name for asset in generation.assets}
            failing_now |= {asset.name for asset in generation.failed}
        if ran is not None:
            failing_now |= {result.asset for result in ran.failures}
        self._failing = still_failing | failing_now
        return WatchRound(time.monotonic() - started, generation, ran, error, tuple(sorted(still_failing)))

    def _generate(self, plan: GenerationPlan) -> GenerateReport:
        builds = build_assets(plan)
        for order in plan.orders:
            self.sources.follow(order.name, (order.request.entry.file, *builds[order.name].dependencies))
        return GenerateReport(**vars(publish(plan, builds)), plan=plan, dry_run=False, is_check=False)
