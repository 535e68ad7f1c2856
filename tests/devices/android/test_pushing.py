"""Getting files onto a device, through the real adb server and adbd. No runner is needed for that."""

import os
import shlex
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest

from assetgen.devices.android import device as device_module
from assetgen.devices.android import link, provider
from assetgen.devices.protocol import Died, Load, TimedOut, TransportError
from assetgen.errors import UnavailableError
from assetgen.jobs.arguments import open_project
from assetgen.system.cancellation import Cancelled, cancelled_by
from support.processes import is_alive, wait_until


@pytest.fixture
def java_command(java_on_the_stand_in):
    """The stand-in's libraries are small."""
    return java_on_the_stand_in


@pytest.fixture(autouse=True)
def _skip_the_jvm(phone):
    phone.replace_command("app_process", "exit 0")


@pytest.fixture
def pushed(monkeypatch):
    """The names of the host's files that go over the link."""
    names, push = [], link.Link.push

    def record(self, files):
        names.extend(source.name for source in files.values() if isinstance(source, Path))
        push(self, files)

    monkeypatch.setattr(link.Link, "push", record)
    return names


def model(name, size=100):
    Path(name).write_bytes(os.urandom(size))
    return Path(name).absolute()


def launch(device, *files):
    with device.launch([Load(file, "qnnpack", (), ()) for file in files]) as runner:
        assert runner.next_reply(60) == Died("exited with status 0", "")


def copies(device_tmp, file):
    stored = (path for path in device_tmp.glob("assetgen/files/*") if path.is_file())
    return [path for path in stored if path.read_bytes() == file.read_bytes()]


def test_only_what_the_device_lacks_is_pushed(device, pushed, device_tmp):
    first, second = model("first.ptl", 300_000), model("second.ptl", 0)
    launch(device, first)
    assert pushed == ["runner.jar", "libfbjni.so", "libpytorch_jni_lite.so", "first.ptl"]

    pushed.clear()
    launch(device, Path(shutil.copy(first, "renamed.ptl")), second, second)

    assert pushed == ["second.ptl"]
    assert len(copies(device_tmp, first)) == len(copies(device_tmp, second)) == 1


def test_a_job_may_name_more_files_than_fit_in_an_adb_request(device, device_tmp):
    files = [model(f"{index}.ptl") for index in range(700)]  # moving them takes a script of over 64 KB

    launch(device, *files)

    assert len(list(device_tmp.glob("assetgen/files/*"))) == len(files) + 1


def test_a_file_that_changed_on_the_device_is_replaced(device, device_tmp):
    launch(device, file := model("a.ptl"))
    (copy,) = copies(device_tmp, file)
    copy.unlink()
    copy.write_bytes(bytes(100))

    launch(device, file)

    assert copies(device_tmp, file) == [copy]


def test_a_file_damaged_on_its_way_is_never_used(device, device_tmp, monkeypatch):
    file, packets = model("a.ptl"), link._sync_packets

    def damaged(target, data):
        return packets(target, data.replace(file.read_bytes(), bytes(100)))

    monkeypatch.setattr(link, "_sync_packets", damaged)

    with pytest.raises(TransportError, match=r"a\.ptl arrived damaged"):
        launch(device, file)

    assert list(device_tmp.glob("assetgen/*/*")) == []


def test_adbd_dying_in_mid_push_leaves_nothing_half_written(phone, device, device_tmp, monkeypatch):
    file, packets = model("a.ptl", 4 << 20), link._sync_packets

    def interrupted(target, data):
        for index, packet in enumerate(packets(target, data)):
            if index == 32:
                wait_until(Path(target).exists)
                phone.unplug()
            yield packet

    with monkeypatch.context() as patch:
        patch.setattr(link, "_sync_packets", interrupted)
        with pytest.raises(TransportError, match=f"The link to {phone.id} broke"):
            launch(device, file)
    assert list(device_tmp.glob("assetgen/jobs/*/draft-*"))

    comeback = threading.Timer(0.3, phone.plug_in)
    comeback.start()
    launch(device, file)
    comeback.join()

    assert len(copies(device_tmp, file)) == 1
    assert list(device_tmp.glob("assetgen/jobs/*")) == []


def test_the_wait_for_a_lost_device_ends(phone, device, monkeypatch):
    monkeypatch.setattr(device_module, "RECOVERY_TIMEOUT", 0.3)
    phone.unplug()

    with pytest.raises(TransportError, match=f"{phone.id} is offline"):
        launch(device)


def test_a_full_device_is_not_a_transport_fault(phone, device, device_tmp):
    phone.unplug()
    mount = shlex.join(["mount", "-t", "tmpfs", "-o", "size=1m", "small", str(device_tmp)])
    phone.plug_in(under=["unshare", "--mount", "sh", "-c", f'{mount} && exec "$0"'])

    with pytest.raises(UnavailableError, match=r"is out of space\. Free some") as refusal:
        launch(device, model("large.ptl", 8 << 20))

    assert not isinstance(refusal.value, TransportError)
    launch(device, model("small.ptl"))  # the failed push gave its space back


def test_a_folder_that_cannot_be_made_is_named(device, device_tmp):
    (device_tmp / "assetgen").touch()

    with pytest.raises(UnavailableError, match=r"Cannot write to .*Not a directory.*ASSETGEN_ANDROID_TMP"):
        launch(device)


def test_files_unused_for_days_are_dropped(device, device_tmp, pushed):
    launch(device, kept := model("kept.ptl"), dropped := model("dropped.ptl"))
    (device_tmp / "someone else's").touch()
    for path in device_tmp.rglob("*"):
        os.utime(path, (time.time() - 10 * 86400,) * 2)
    pushed.clear()

    launch(device, kept)

    assert (len(copies(device_tmp, kept)), copies(device_tmp, dropped), pushed) == (1, [], [])
    assert (device_tmp / "someone else's").exists()


def test_a_runner_that_keeps_printing_still_times_out(phone, device):
    phone.replace_command("app_process", "while :; do echo chatter; sleep 0.01; done")

    with device.launch([]) as runner:
        reply = runner.next_reply(0.5)

    assert isinstance(reply, TimedOut)


def test_a_cancelled_run_kills_a_runner_that_ignores_the_hangup(phone, device, device_tmp):
    phone.replace_command("app_process", 'trap "" HUP; echo $$ >>"$STAND_IN_STATE/pids"; exec sleep 600')
    stop = threading.Event()

    def run_until_cancelled():
        with cancelled_by(stop), device.launch([]) as runner:
            wait_until(lambda: phone.runner_pids)
            stop.set()
            runner.next_reply(600)

    with pytest.raises(Cancelled):
        run_until_cancelled()

    wait_until(lambda: not is_alive(phone.runner_pids[0]))
    assert list(device_tmp.glob("assetgen/jobs/*")) == []


def test_cleaning_up_spares_a_process_that_took_over_the_runners_id(phone, device):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        phone.replace_command("app_process", f"echo {bystander.pid} >pid")
        launch(device)

    assert bystander.returncode == 0


def test_the_projects_libraries_for_the_devices_abi_are_pushed_and_named(phone, pushed, device_tmp):
    for name, machine in (("libours.so", 62), ("libarm.so", 183)):
        Path(name).write_bytes(b"\x7fELF".ljust(18, b"\0") + bytes([machine, 0]) + b"libpytorch_jni_lite.so")
    Path("assetgen.toml").write_text('libraries = ["libours.so", "libarm.so"]')
    phone.replace_command(
        "app_process", 'case "$*" in *assetgen.operators=*libours.so*) ;; *) exit 9 ;; esac'
    )
    open_project()

    with provider.open_adb(phone.serial) as device:
        launch(device, model("first.ptl"))

    assert "libours.so" in pushed
    assert "libarm.so" not in pushed
