"""What the panes share: the assets as last read, and the user's choices."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from assetgen.tui.jobs import Job, Jobs
from assetgen.tui.options import Options

if TYPE_CHECKING:  # the operations are imported by the jobs, after the first screen is drawn
    from assetgen.coverage.production import ProductionList
    from assetgen.operations.examination import Examination
    from assetgen.operations.overview import AssetRow, ModelFile, Overview

_REDRAW_SECONDS = 0.5  # redrawing for each file would keep the keys waiting


class Workbench:
    def __init__(
        self,
        options: Options,
        jobs: Jobs,
        on_change: Callable[[], object],
        on_warning: Callable[[str], object],
    ) -> None:
        self.options = options
        self.jobs = jobs
        self.overview: Overview | None = None
        self.problem: str | None = None  # why there is no overview
        self.examinations: dict[ModelFile, Examination] = {}
        self.production_file = options.production_file
        self.production: ProductionList | None = None
        self.marked: set[str] = set()
        self.device_ids = list(dict.fromkeys(options.device_ids))
        self._on_change = on_change
        self._on_warning = on_warning
        self._warned: set[str] = set()

    @property
    def assets(self) -> Sequence[AssetRow]:
        return self.overview.assets if self.overview else ()

    def reload(self) -> None:
        options = self.options

        def survey(job: Job) -> Overview:
            from assetgen.operations.apart import apart

            with apart() as reader:
                from assetgen.operations.overview import survey_assets

                return reader.call(survey_assets, options.targets, options.workspace, options.modules)

        self.jobs.start("survey", None, survey, self._surveyed, on_stopped=self._not_surveyed)

    def use_production(self, file: Path | None) -> None:
        """A list that cannot be read leaves the one in use, or else the default one."""

        def read(job: Job) -> ProductionList:
            from assetgen.coverage.production import load_production_list

            return load_production_list(file)

        def use(production: ProductionList) -> None:
            self.production_file, self.production = file, production
            self._on_change()

        def fall_back(reason: str) -> None:
            if file and not self.production:
                self.use_production(None)

        self.jobs.start("production", None, read, use, on_stopped=fall_back)

    def warn_once(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self._on_warning(warning)

    def _surveyed(self, overview: Overview) -> None:
        self.overview, self.problem = overview, None
        self.marked &= {asset.name for asset in overview.assets}
        files = set(overview.files)
        self.examinations = {file: each for file, each in self.examinations.items() if file in files}
        self.warn_once(overview.warnings)
        self._examine([file for file in overview.files if file not in self.examinations])
        if not self.production:
            self.use_production(self.production_file)
        self._on_change()

    def _not_surveyed(self, reason: str) -> None:
        self.problem = reason
        self._on_change()

    def _examine(self, files: list[ModelFile]) -> None:
        shown_at = 0.0

        def examine(job: Job) -> None:
            from assetgen.operations.apart import apart
            from assetgen.operations.examination import examine_files

            with apart() as reader:
                for examination in reader.stream(examine_files, files, self.options.runtime):
                    job.report(examination, len(files))

        def keep(examinations: list[Examination]) -> None:
            nonlocal shown_at
            self.examinations.update({each.file: each for each in examinations})
            if time.monotonic() - shown_at > _REDRAW_SECONDS or examinations[-1].file == files[-1]:
                shown_at = time.monotonic()
                self._on_change()

        if files:
            self.jobs.start(
                "examine", "Checking files", examine, on_items=keep, on_stopped=lambda _: self._on_change()
            )
