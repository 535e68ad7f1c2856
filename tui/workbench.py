"""What the panes share: the assets as last read, and the user's choices."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.message import Message

from assetgen.errors import InputError
from assetgen.jobs.activity import activity_stamp
from assetgen.tui.jobs import Job, Jobs
from assetgen.tui.options import Options

if TYPE_CHECKING:  # these are imported by the work that needs them, after the first screen is drawn
    from assetgen.coverage.production import ProductionList
    from assetgen.jobs.assets.overview import AssetRow, ModelFile, Overview
    from assetgen.jobs.models.opening import Opening
    from assetgen.jobs.models.summary import FileSummary
    from assetgen.project.saving import Setting

_REDRAW_SECONDS = 0.5  # redrawing for each file would keep the keys waiting


@dataclass
class WorkbenchChanged(Message):
    warnings: Sequence[str] = ()  # those that have not been shown before


class Workbench:
    def __init__(
        self,
        options: Options,
        jobs: Jobs,
        post: Callable[[Message], object],
    ) -> None:
        self.options = options
        self.jobs = jobs
        self.overview: Overview | None = None
        self.problem: str | None = None  # why there is no overview
        self.summaries: dict[ModelFile, FileSummary] = {}
        self.production_file = options.production_file
        self.production: ProductionList | None = None
        self.marked: set[str] = set()
        self.device_ids = list(dict.fromkeys(options.device_ids))
        self.remarks: list[str] = []  # about the app that is open
        self.under_review: dict[str, Path] = {}  # the files of the assets that are built and not yet stored
        self._own_runtime = options.runtime, options.is_projects_runtime  # to return to after an app
        self._post = post
        self._warned: set[str] = set()
        self._read_at: object = None  # the workspace's stamp
        self._saved = self._settings

    @property
    def assets(self) -> Sequence[AssetRow]:
        return self.overview.assets if self.overview else ()

    @property
    def problems(self) -> Sequence[str]:
        """What is wrong, to be shown until it is mended."""
        if self.problem:
            return [self.problem]
        return self.overview.warnings if self.overview else ()

    @property
    def unsaved(self) -> dict[str, Setting]:
        """The keys of the project file that the user has since chosen otherwise."""
        return {key: value for key, value in self._settings.items() if value != self._saved[key]}

    def note_saved(self) -> None:
        self._saved = self._settings
        self._on_change()

    def configure(self, **changes: Any) -> None:
        """Go on with other `Options`."""
        if any(changes[key] != getattr(self.options, key) for key in changes.keys() & {"runtime", "app"}):
            self.jobs.drop("summaries")
            self.summaries = {}
        self.options = replace(self.options, **changes)
        self.reload()
        self._on_change()

    def start(self) -> None:
        """Read the targets of the command line, which may name an app."""
        options = self.options
        if options.app or not options.targets:
            self.reload()
            return

        def read(job: Job) -> Opening | None:
            from assetgen.jobs.models.opening import open_targets

            with contextlib.suppress(InputError):  # the overview then says what is wrong
                return open_targets(options.targets, options.workspace)
            return None

        def show(opened: Opening | None) -> None:
            if opened and opened.app:
                is_named = bool(options.runtime) and not options.is_projects_runtime
                self.show_opened(opened, keeps_runtime=is_named)
            else:
                self.reload()

        self.jobs.start("overview", None, read, show, on_stopped=self._show_problem)

    def show_opened(self, opened: Opening, *, keeps_runtime: bool = False) -> None:
        """An app brings its own runtime, for as long as it is open."""
        runtime, is_projects = self._own_runtime
        if opened.app and not keeps_runtime:
            runtime = opened.app.runtimes_given(runtime if is_projects else None)
        targets = [str(file.absolute()) for file in opened.files]
        self.configure(targets=targets, runtime=runtime, is_projects_runtime=is_projects, app=opened.app)
        self.remark(opened.remarks)

    def show_workspace(self, **changes: Any) -> None:
        runtime, is_projects = self._own_runtime
        self.configure(targets=(), runtime=runtime, is_projects_runtime=is_projects, app=None, **changes)
        self.remark([])

    def use_runtime(self, runtime: str | None) -> None:
        self._own_runtime = runtime, False
        self.configure(runtime=runtime, is_projects_runtime=False)

    def remark(self, remarks: Sequence[str]) -> None:
        self.remarks = list(remarks)
        self._on_change()

    def notice_changes(self) -> None:
        """Read again if a run or a build, as in another terminal, has written to the workspace."""
        is_stale = self._read_at is not None and self._read_at != self._stamp()
        if is_stale and not self.jobs.is_active("overview"):
            self.reload()

    def reload(self) -> None:
        options, self._read_at = self.options, self._stamp()

        def read(job: Job) -> Overview:
            from assetgen.jobs.background import background_reader

            with background_reader() as reader:
                from assetgen.jobs.assets.overview import read_overview

                return reader.call(
                    read_overview, options.targets, options.workspace, options.modules, options.builtin
                )

        self.jobs.start("overview", None, read, self._show_overview, on_stopped=self._show_problem)

    def use_production(self, file: Path | None) -> None:
        """A list that cannot be read leaves the one in use, or else the default one."""

        def read(job: Job) -> ProductionList:
            from assetgen.jobs.coverage.production import open_production

            return open_production(file)

        def use(production: ProductionList) -> None:
            self.production_file, self.production = file, production
            self._on_change()

        def fall_back(reason: str) -> None:
            if file and not self.production:
                self._saved["production"] = None  # that was no choice of the user's
                self.use_production(None)

        self.jobs.start("production", None, read, use, on_stopped=fall_back)

    def warn_once(self, warnings: Sequence[str]) -> None:
        if fresh := [warning for warning in warnings if warning not in self._warned]:
            self._warned.update(fresh)
            self._post(WorkbenchChanged(fresh))

    @property
    def _settings(self) -> dict[str, Setting]:
        return {
            "devices": list(self.device_ids),
            "production": self.production_file,
            "modules": list(self.options.modules),
        }

    def _stamp(self) -> object:
        return activity_stamp(self.options.workspace, self.options.targets)

    def _on_change(self) -> None:
        self._post(WorkbenchChanged())

    def _show_overview(self, overview: Overview) -> None:
        self.overview, self.problem = overview, None
        self.marked &= {asset.name for asset in overview.assets}
        files = set(overview.files)
        self.summaries = {file: summary for file, summary in self.summaries.items() if file in files}
        self.warn_once(overview.warnings)
        self._summarize([file for file in overview.files if file not in self.summaries])
        if not self.production:
            self.use_production(self.production_file)
        self._on_change()

    def _show_problem(self, reason: str) -> None:
        self.problem = reason
        self._on_change()

    def _summarize(self, files: list[ModelFile]) -> None:
        shown_at = 0.0

        def summarize(job: Job) -> None:
            from assetgen.jobs.background import background_reader
            from assetgen.jobs.models.summary import summarize_files

            with background_reader() as reader:
                options = self.options
                summaries = reader.stream(
                    summarize_files,
                    files,
                    options.runtime,
                    options.app,
                    is_projects=options.is_projects_runtime,
                    workspace=options.workspace,
                )
                for summary in summaries:
                    job.report(summary, len(files))

        def keep(summaries: list[FileSummary]) -> None:
            nonlocal shown_at
            self.summaries.update({summary.file: summary for summary in summaries})
            if time.monotonic() - shown_at > _REDRAW_SECONDS or summaries[-1].file == files[-1]:
                shown_at = time.monotonic()
                self._on_change()

        if files:
            self.jobs.start(
                "summaries",
                "Checking files",
                summarize,
                on_items=keep,
                on_stopped=lambda _: self._on_change(),
            )
