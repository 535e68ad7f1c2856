"""Regenerating with a review before anything is stored, and the history with a way back."""

import contextlib
from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from assetgen.documents.text import counted
from assetgen.jobs.assets.building import Generation
from assetgen.jobs.assets.overview import AssetRow, Freshness, Overview
from assetgen.jobs.assets.review import Proposal, propose, revision_file
from assetgen.jobs.storage.restore import storage_restore
from assetgen.jobs.storage.updates import StorageUpdateReport
from assetgen.storage.update import State
from assetgen.system.processes import scratch_folder
from assetgen.tui.dialogs.questions import Prompt
from assetgen.tui.jobs import Job
from assetgen.tui.panes.pane import Pane, Selected, ShowGraph
from assetgen.tui.panes.storage.history import RevisionHistory
from assetgen.tui.panes.storage.review import Review, summarize
from assetgen.tui.widgets.lines import Lines
from assetgen.tui.workbench import Workbench

_KEY = "storage"  # one change at a time
_WHY = "Why, for the manifest? It may be left empty."


class StoragePane(Pane):
    HELP = (
        "The revisions of the workspace's stored assets. g builds the selection in memory and shows what "
        "would change; nothing is written until you press y. Restoring stores the old bytes as a new "
        "revision, so nothing is lost."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "accept", "Store", tooltip="Store the assets under review"),
        Binding("n", "discard", "Discard", tooltip="Discard the assets under review"),
        Binding("u", "restore", "Restore", tooltip="Restore the revision under the cursor"),
        Binding("c", "compare", "Diff", tooltip="Compare that revision's graphs with the current ones"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._overview: Overview | None = None
        self._history = RevisionHistory(workbench)
        self._review = Review()
        self._drafts = contextlib.ExitStack()  # holds the folders of the builds under review

    @property
    def main(self) -> Lines:
        return self._review.table if self._review.proposal else self._history.assets

    def compose(self) -> ComposeResult:
        yield self._history
        yield self._review

    def sync(self) -> None:
        overview = self.workbench.overview
        if overview and overview is not self._overview:
            self._overview = overview
            self._history.assets.set_placeholder(
                "These files are not stored here. `assetgen storage import` adopts a folder."
                if self.options.targets
                else "Nothing is stored yet. Press g to generate the selection."
            )
            stored = [asset for asset in overview.assets if asset.stored]
            self._history.assets.show(sorted(stored, key=lambda asset: asset.name))

    def follow(self, asset: AssetRow) -> None:
        table = self._review.table if self._review.proposal else self._history.assets
        if not (table.current and table.current.name == asset.name):
            table.go_to(asset.name)

    @on(Lines.Chosen, "#stored, #built")
    def _select(self) -> None:
        if row := self._review.table.current if self._review.proposal else self._history.assets.current:
            self.post_message(Selected(row.name))

    def old_revision(self) -> tuple[str, int] | None:
        asset, revision = self._history.assets.current, self._history.revisions.current
        if self._review.proposal or not (asset and asset.stored and revision):
            return None
        return None if asset.stored.platforms_of(revision) else (asset.name, revision.number)

    def on_unmount(self) -> None:
        self._drafts.close()

    def lost_by_quitting(self) -> str | None:
        is_unsaved = self._can_store or self.jobs.is_active(_KEY)
        return "Generated assets are not stored yet." if is_unsaved else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("accept", "discard"):
            return self._can_store if action == "accept" else self._review.proposal is not None
        return action not in ("restore", "compare") or self._review.proposal is None

    @property
    def _can_store(self) -> bool:
        return self._review.proposal is not None and self._review.can_store

    def regenerate(self, names: Sequence[str]) -> None:
        if self._is_busy():
            return
        if self._can_store:
            self.notify("Store these first with y, or discard them with n.")
            return
        self._close_review()
        options, production_file = self.options, self.workbench.production_file

        def build(job: Job) -> Proposal:
            job.total = len(names)
            return propose(
                names,
                options.workspace,
                options.modules,
                production_file,
                lambda built: job.report(built.name, len(names)),
                options.builtin,
            )

        self._history.assets.go_to(names[0])
        self.jobs.start(_KEY, f"Building {counted(len(names), 'asset')}", build, self._open_review)

    def action_accept(self) -> None:
        proposal = self._review.proposal
        if proposal is None:
            return

        def store(reason: str | None) -> None:
            if reason is not None and not self._is_busy():
                self.jobs.start(_KEY, "Storing", lambda job: proposal.accept(reason), stored)

        def stored(generation: Generation) -> None:
            self.notify(f"Stored: {summarize(generation.assets)}.")
            self._close_review()
            self.workbench.reload()

        question = f"{summarize(proposal.preview.assets)}.\n{_WHY}"
        self.app.push_screen(Prompt("Store these assets", question, "Store"), store)

    def action_discard(self) -> None:
        if not self._is_busy():
            self._close_review()

    def action_restore(self) -> None:
        asset, revision = self._history.assets.current, self._history.revisions.current
        if not (asset and revision):
            return

        def bring_back(reason: str | None) -> None:
            if reason is not None and not self._is_busy():
                target, root = f"{asset.name}@{revision.number}", self.options.workspace.root
                self.jobs.start(
                    _KEY,
                    "Restoring",
                    lambda job: storage_restore(target, reason=reason, workspace=root),
                    restored,
                )

        def restored(report: StorageUpdateReport) -> None:
            update = report.updates[asset.name]
            self.notify(f"{asset.name} is at revision {update.revision.number} ({update.state.value}).")
            self.workbench.reload()

        self.app.push_screen(Prompt(f"Restore {asset.name}@{revision.number}", _WHY, "Restore"), bring_back)

    @on(Lines.Opened, "#revisions")
    def action_compare(self) -> None:
        asset, revision = self._history.assets.current, self._history.revisions.current
        if not (asset and revision and asset.files):
            return
        current = asset.files[0]
        if revision.sha256 == current.sha256:
            self.notify("This is the current revision. Move to an older one.")
            return
        self.jobs.start(
            "revision",
            None,
            lambda job: revision_file(self.options.workspace, asset.name, revision.number),
            lambda old: self.post_message(ShowGraph(current.path, against=(f"@{revision.number}", old))),
        )

    def _is_busy(self) -> bool:
        if is_busy := self.jobs.is_active(_KEY):
            self.notify("Another change is under way. Wait, or press x to cancel it.")
        return is_busy

    def _open_review(self, proposal: Proposal) -> None:
        # For an unchanged asset that is not fresh, storing mends its file or its record of the source.
        fresh = {asset.name for asset in self.workbench.assets if asset.freshness is Freshness.FRESH}
        built = [asset for asset in proposal.preview.assets if not asset.failures]
        news = [
            asset.name for asset in built if asset.state is not State.UNCHANGED or asset.name not in fresh
        ]
        folder = self._drafts.enter_context(scratch_folder("review"))
        self.workbench.under_review = proposal.write_drafts(news, folder)
        self._review.show(proposal, can_store=bool(news))
        self._switch()
        if not self.display:
            self.notify("The build has ended. Press 6 to review it.")

    def _close_review(self) -> None:
        self._review.proposal, self.workbench.under_review = None, {}
        if not (self.jobs.is_active("run") or self.jobs.is_active("benchmark")):  # which may be using them
            self._drafts.close()
        self._switch()

    def _switch(self) -> None:
        self.set_class(self._review.proposal is not None, "-reviewing")
        if self.display:
            self.screen.set_focus(self.main)
        self.refresh_bindings()
