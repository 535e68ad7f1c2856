"""The `adb:SERIAL` device: the Java runner on PyTorch's Android library, with no APK."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from assetgen.devices.android.java_device import JavaDevice, loading
from assetgen.devices.android.link import Link
from assetgen.devices.android.process import JOB_FILE, start_runner
from assetgen.devices.android.readiness import Obstacle, wait_for
from assetgen.devices.android.runtime import Runtime
from assetgen.devices.android.store import RemoteFile, RemoteStore, file_entry, folder_entries
from assetgen.devices.protocol import Load, Runner, TransportError, encode_job

RECOVERY_TIMEOUT = 30.0


class AdbDevice(JavaDevice):
    def __init__(
        self, device_id: str, link: Link, runtime: Runtime, abi: str, timing_caveat: str | None = None
    ) -> None:
        super().__init__(device_id, runtime, abi, timing_caveat)
        self._link = link
        self._runtime = runtime
        self._abi = abi
        self._store = RemoteStore(link)

    def close(self) -> None:
        self._store.remove_abandoned_jobs()

    @contextlib.contextmanager
    def _start(self, job: Sequence[Load], properties: Mapping[str, str]) -> Iterator[Runner]:
        finding = wait_for(self._link, RECOVERY_TIMEOUT)
        if isinstance(finding, Obstacle):
            raise TransportError(finding.explain(self.id))
        files: dict[Path, RemoteFile] = {}

        def locate(file: Path) -> str:
            if file not in files:
                files[file] = file_entry(file)
            return self._store.path(files[file].name)

        contents = {JOB_FILE: encode_job(job, locate).encode()}
        runtime_folder, runtime_files = folder_entries(
            [self._runtime.dex, *self._runtime.libraries(self._abi)]
        )
        library_folder = self._store.path(runtime_folder)
        dex = f"{library_folder}/{self._runtime.dex.name}"
        _, operators = folder_entries(self._operator_libraries)
        properties = loading(properties, [self._store.path(file.name) for file in operators])
        with (
            self._store.job_folder([*runtime_files, *operators, *files.values()], contents) as job_folder,
            start_runner(self._link, job_folder, dex, library_folder, properties) as runner,
        ):
            yield runner
