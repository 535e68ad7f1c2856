"""NumPy, imported when it is first used. It takes a fifth of a command that only lists, hashes or counts."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "np"]

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:

    class _NumPy:
        def __getattr__(self, name: str) -> Any:
            value = vars(self)[name] = getattr(importlib.import_module("numpy"), name)
            return value

    np, Array = _NumPy(), Any
