"""Skips work in torch that cannot change an asset. The supervisor sets this up once, before it forks."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

import torch

from assetgen.build.worker.source_operators import prepare_the_loader
from assetgen.build.worker.sources import portable_context

_SourceLines = tuple[list[str], int]


def take_shortcuts() -> None:
    vars(torch._sources)["SourceContext"] = portable_context
    vars(inspect)["getsourcelines"] = _remembering(inspect.getsourcelines)
    vars(torch)["_check_with"] = _passing_at_once(torch._check_with)
    # It parses each module's `__init__` only to give warnings, which a build does not show.
    torch.jit._check.AttributeTypeIsSupportedChecker.check = lambda *_: None  # type: ignore[method-assign]
    # Each fork would otherwise do these for itself.
    importlib.import_module("numpy.random")
    prepare_the_loader()


def _remembering(find: Callable[[Any], _SourceLines]) -> Callable[[Any], _SourceLines]:
    """torch asks for the same source again and again, and for a class Python parses its whole file."""
    found: dict[Any, _SourceLines] = {}

    def remembered(subject: Any) -> _SourceLines:
        key = subject.__func__ if inspect.ismethod(subject) else subject
        if not (inspect.isfunction(key) or inspect.isclass(key)):
            return find(subject)
        if key not in found:
            found[key] = find(subject)
        lines, number = found[key]
        return list(lines), number

    return remembered


def _passing_at_once(check: Callable[..., None]) -> Callable[..., None]:
    """torch imports sympy to look at a condition, even one that is plainly true."""

    def checked(error_type: type, cond: object, message: object) -> None:
        if cond is not True:
            check(error_type, cond, message)

    return checked
