"""NumPy, imported at its first use: that takes a third of the time that the quick commands have."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "np"]


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(importlib.import_module("numpy"), name)
        return value


if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    np, Array = _Deferred(), Any
