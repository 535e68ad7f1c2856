"""The devices that this machine can see, and which of them are chosen."""

from textual.content import Content

from assetgen.devices.inventory import DeviceListing
from assetgen.jobs.devices.inventory import list_devices
from assetgen.jobs.devices.setup_process import set_up
from assetgen.tui.content import GOOD, KEY, QUIET, WARN, cell
from assetgen.tui.dialogs.questions import Confirm
from assetgen.tui.jobs import Job
from assetgen.tui.widgets.table import Column, Table, fitted
from assetgen.tui.workbench import Workbench

_NAMED = "as named"  # the state of a device that the user gave by id, which only a run can try


class DeviceList(Table[DeviceListing]):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(
            "Devices",
            [],
            name_in_css="devices",
            identity=lambda listing: listing.id,
            placeholder="Looking for devices…",
        )
        self._workbench = workbench
        self._named = list(workbench.device_ids)
        self._seen: list[DeviceListing] = []
        self._has_failed = False

    def look(self, *, again: bool = False) -> None:
        """After an error it looks only when asked `again`, so that the message is not repeated."""
        jobs = self._workbench.jobs
        if (again or not self._has_failed) and not jobs.is_active("devices"):
            self._has_failed = False
            jobs.start(
                "devices",
                None,
                lambda job: list(list_devices().devices),
                self._use,
                on_stopped=self._fail,
                holds_resources=False,
            )

    def add(self, device_id: str) -> None:
        self._named.append(device_id)
        self._workbench.device_ids = list(dict.fromkeys([*self._workbench.device_ids, device_id]))
        self._use(self._seen)
        self.redraw()
        self.go_to(device_id)

    def action_open(self) -> None:
        listing = self.current
        if listing is None:
            return
        if listing.id in self._workbench.device_ids:
            self._workbench.device_ids.remove(listing.id)
        elif listing.is_ready or listing.state == _NAMED:
            self._workbench.device_ids.append(listing.id)
        elif name := listing.setup:
            question = f"Run `assetgen setup {name}`? Its download and build can take 20 minutes."
            self.app.push_screen(
                Confirm(f"Set up {listing.id}", question), lambda yes: self._set_up(name) if yes else None
            )
        else:
            self.notify(f"{listing.id}: {listing.state}. {listing.remedy or ''}", severity="warning")
        self.redraw()
        self.action_move(0)

    def clicked(self, x: int) -> bool:
        is_on_box = 0 <= x < len("[x]")
        if is_on_box:
            self.action_open()
        return is_on_box

    def _set_up(self, name: str) -> None:
        def work(job: Job) -> None:
            def show(step: str, percent: int | None) -> None:
                job.title = f"Setting up {name}: {step}"
                job.done, job.total = percent or 0, None if percent is None else 100

            set_up(name, show)

        def done(_: None) -> None:
            self.notify(f"{name} is set up. Space chooses it.")
            self.look(again=True)

        if not self._workbench.jobs.is_active(f"setup {name}"):
            self._workbench.jobs.start(f"setup {name}", f"Setting up {name}", work, done)

    def _use(self, seen: list[DeviceListing]) -> None:
        self._seen, listed = seen, {listing.id: listing for listing in seen}
        for device_id in (*self._named, *self._workbench.device_ids):
            listed.setdefault(
                device_id, DeviceListing(device_id, _NAMED if device_id in self._named else "gone")
            )
        rows = list(listed.values())
        state, facts = Column("state", 14, _state), Column("", 8, _facts, grows_to=200)
        self.show(rows, [fitted("device", rows, self._label_of), state, facts])

    def _fail(self, reason: str) -> None:
        self._has_failed = True
        self._use([])

    def _label_of(self, listing: DeviceListing) -> Content:
        is_chosen = listing.id in self._workbench.device_ids
        return (cell("[x] ", KEY) if is_chosen else cell("[ ] ", QUIET)) + cell(listing.id)


def _state(listing: DeviceListing) -> Content:
    if listing.is_ready:
        return cell("✓ ready" if listing.is_running else "✓ boots", GOOD)
    return cell(listing.state, QUIET) if listing.state == _NAMED else cell(f"! {listing.state}", WARN)


def _facts(listing: DeviceListing) -> Content:
    return cell(listing.remedy or ", ".join(listing.facts.values()), QUIET)
