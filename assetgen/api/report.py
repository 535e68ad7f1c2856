"""What every public function returns."""

import contextlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from assetgen.errors import AssetgenError, InputError, describe_os_error


class Report(ABC):
    @property
    @abstractmethod
    def exit_status(self) -> int:
        """That of the command: 0 all well, 1 a failure or finding, 2 unreadable input, 3 a missing device."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The keys that the command prints with `--json`."""

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def to_json(self) -> str:
        """The text that the command prints with `--json`."""
        return json.dumps(self.to_dict(), indent=2)

    def __bool__(self) -> bool:
        """So that `assert assetgen.check(...)` can fail."""
        return self.ok


@contextlib.contextmanager
def keeping_errors(errors: list[AssetgenError]) -> Iterator[None]:
    """For a step after the results are in, whose failure must not cost them."""
    try:
        yield
    except AssetgenError as error:
        errors.append(error)
    except BrokenPipeError:
        raise
    except OSError as error:
        errors.append(InputError(describe_os_error(error)))
