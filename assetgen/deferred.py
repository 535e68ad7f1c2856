"""NumPy and PyYAML, imported at their first use: they would take half of the quick commands' time."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "np", "yaml"]


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(importlib.import_module(self._module), name)
        return value


if TYPE_CHECKING:
    import numpy as np
    import yaml
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    np, yaml, Array = _Deferred("numpy"), _Deferred("yaml"), Any
