"""What the devices that start the Java runner have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from urllib.parse import quote

from assetgen.devices.android import vulkan
from assetgen.devices.android.runtime import Runtime
from assetgen.devices.protocol import Load, Runner
from assetgen.system.custom_operators import libraries_for


class JavaDevice(ABC):
    def __init__(self, device_id: str, runtime: Runtime, abi: str, timing_caveat: str | None) -> None:
        self.id = device_id
        self.timing_caveat = timing_caveat
        self._operator_libraries = libraries_for(abi)
        self._properties = {
            "assetgen.runtime": runtime.name,
            "assetgen.library": "full" if runtime.is_full else "lite",
            "assetgen.abi": abi,
        }

    def launch(self, job: Sequence[Load]) -> AbstractContextManager[Runner]:
        properties = dict(self._properties)
        if any("vulkan" in load.needs for load in job):
            properties["assetgen.vulkan"] = self._vulkan_fault or "usable"
        return self._start(job, properties)

    @cached_property
    def _vulkan_fault(self) -> str | None:
        return vulkan.probe(lambda job: self._start(job, self._properties))

    @abstractmethod
    def _start(self, job: Sequence[Load], properties: Mapping[str, str]) -> AbstractContextManager[Runner]:
        """Start the runner on the job, with these system properties."""


def loading(properties: Mapping[str, str], libraries: Sequence[str]) -> Mapping[str, str]:
    """With those, the runner also loads these libraries of custom operators, in order."""
    return {**properties, "assetgen.operators": ":".join(libraries)} if libraries else properties


def java_options(properties: Mapping[str, str]) -> list[str]:
    return [f"-D{name}={quote(value)}" for name, value in properties.items()]
