"""Changing what the interface works on, without a restart. Each is an entry of the palette."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from textual.app import App

import assetgen
from assetgen.tui.palette import Command
from assetgen.tui.workbench import Workbench

if TYPE_CHECKING:
    from assetgen.api.add import AddReport
    from assetgen.tui.data.opening import Opening


class SettingsMenu:
    """The dialogs and operations are imported when they are used, after the first screen is drawn."""

    def __init__(self, app: App[Any], workbench: Workbench, show_asset: Callable[[str], object]) -> None:
        self._app = app
        self._workbench = workbench
        self._show_asset = show_asset
        self._own_runtime = workbench.options.runtime  # an app brings its own, for as long as it is open

    def commands(self) -> Iterator[Command]:
        if self._workbench.options.targets:
            yield Command("Show the workspace's assets", self.show_workspace)
        yield Command("Add a module of cases", self.add_module)
        yield Command("Give inputs to the models that bundle none", self.give_inputs)
        yield Command("Add a model as a stored asset", self.add_model)
        yield Command("Change the runtime to check against", self.change_runtime)

    def open(self) -> None:
        from assetgen.tui.data.opening import open_path
        from assetgen.tui.dialogs.paths import typed_path

        def show(opened: Opening) -> None:
            targets = [str(file.absolute()) for file in opened.files]
            runtime = opened.app.runtimes if opened.app else self._own_runtime
            self._workbench.configure(targets=targets, runtime=runtime, app=opened.app)
            self._workbench.remark(opened.remarks)
            self._show_asset("")

        def read(text: str) -> None:
            path = typed_path(text)
            self._workbench.jobs.start("open", f"Reading {path.name}", lambda job: open_path(path), show)

        self._ask("Open", "A model, a folder, or an app's project, APK, AAB or IPA:", "Open", read)

    def show_workspace(self) -> None:
        self._workbench.configure(targets=(), runtime=self._own_runtime, app=None)
        self._workbench.remark([])

    def add_module(self) -> None:
        from assetgen.project.catalogue import find_assets
        from assetgen.tui.dialogs.paths import typed_path

        def add(text: str) -> None:
            options, module = self._workbench.options, typed_path(text)
            [name, *_] = find_assets([module], builtin=False)
            self._workbench.configure(
                modules=[*options.modules, module], targets=(), runtime=self._own_runtime, app=None
            )
            self._workbench.remark([])
            self._show_asset(name)

        self._ask("Add a module", "A Python file that declares assets, or a folder of them:", "Add", add)

    def give_inputs(self) -> None:
        from assetgen.runs.inputs import read_value
        from assetgen.tui.dialogs.paths import typed_paths

        def give(text: str) -> None:
            files = typed_paths(text)
            for file in files:
                read_value(file)
            self._workbench.configure(input_files=files)
            self._app.notify(f"Inputs: {', '.join(file.name for file in files) or 'none'}.")

        question = "A .npy, .npz or .json file for each argument, in order. Leave it empty for none."
        self._ask("Inputs", question, "Use", give, several=True)

    def add_model(self) -> None:
        from assetgen.tui.dialogs.paths import typed_paths

        workbench = self._workbench

        def added(report: AddReport) -> None:
            if report.ok:
                self._app.notify(
                    f"Stored {report.name}, with the outputs that host gave as the expected ones."
                )
            else:
                message = f"Stored {report.name}, but it does not fit its phones or its outputs have moved."
                self._app.notify(message, severity="warning")
            self.show_workspace()
            self._show_asset(report.name)

        def add(text: str) -> None:
            if not (paths := typed_paths(text)):
                raise assetgen.InputError("Type a path.")
            inputs, root = paths[1:] or workbench.options.input_files, workbench.options.workspace.root
            workbench.jobs.start(
                "add",
                f"Adding {paths[0].name}",
                lambda job: assetgen.add(paths[0], inputs=inputs, workspace=root),
                added,
            )

        question = "The model, and then a file for each of its arguments, unless inputs have been given:"
        self._ask("Add a model as an asset", question, "Add", add, several=True)

    def change_runtime(self) -> None:
        from assetgen.compatibility.runtimes import runtime_names
        from assetgen.tui.dialogs.questions import Picker

        def use(answer: tuple[str | None] | None) -> None:
            if answer:
                self._own_runtime = answer[0]
                self._workbench.configure(runtime=answer[0])

        choices: list[tuple[str, str | None]] = [("the newest of each asset's phones", None)]
        choices += [(name, name) for name in runtime_names()]
        self._app.push_screen(Picker("Runtime", choices), use)

    def save(self) -> None:
        from assetgen.project.saving import save_settings, settings_file
        from assetgen.tui.dialogs.questions import Confirm

        def write(is_wanted: bool | None) -> None:
            if is_wanted:
                save_settings(file, changes)
                self._workbench.note_saved()
                self._app.notify(f"Saved in {file}.")

        file, changes = settings_file(self._workbench.options.workspace.root), self._workbench.unsaved
        if changes:
            self._app.push_screen(Confirm("Save", f"Save the chosen {', '.join(changes)} in {file}?"), write)
        else:
            self._app.notify("No device, list or module has been changed.")

    def _ask(
        self, heading: str, question: str, verb: str, use: Callable[[str], object], *, several: bool = False
    ) -> None:
        """The dialog stays open, with the text, for as long as `use` refuses it."""
        from assetgen.tui.dialogs.paths import PathPrompt

        self._app.push_screen(PathPrompt(heading, question, verb, use, several=several))
