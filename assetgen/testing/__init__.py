"""For tests: a pytest plugin that makes each case a test, and the contract that every device must keep."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assetgen.testing.contract import DeviceContract

__all__ = ["DeviceContract"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """pytest imports this package in every session, and the contract needs torch."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("assetgen.testing.contract"), name)
