"""What a runtime has to offer for cases to be ported to it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from torch import Tensor

from assetgen.porting.messages import PortRequest


class LoadedProgram(NamedTuple):
    call: Callable[[], Any]  # on the case's inputs
    read: Callable[[Any], Sequence[Tensor]]  # what `call` returned


class PortRuntime(Protocol):
    """A module of this package."""

    NAME: str

    def require(self, target: str) -> None:
        """Raises `UnavailableError` if this machine cannot run the target."""

    def compile_program(self, program: Any, request: PortRequest, folder: Path) -> str:
        """Writes the runtime's files into `folder`, and returns the back end that they use."""

    def load(self, request: PortRequest, folder: Path, inputs: Sequence[Tensor]) -> LoadedProgram: ...

    def time_itself(self, request: PortRequest, folder: Path) -> list[float]:
        """The times from the runtime's own benchmark, if it has one. The inputs are in `folder`."""
