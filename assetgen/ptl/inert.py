"""Stand-ins for what a pickle would import, call or construct. They only remember the request."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Global:
    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


@dataclass(eq=False)
class Call:
    function: Global
    arguments: tuple[Any, ...]


@dataclass(eq=False)
class Instance:
    """A module, whose state is a dict of its attributes, or any class with a `__setstate__`."""

    cls: Global
    state: Any = None


@dataclass(eq=False)
class Storage:
    """A tensor's bytes, which live in the archive's record `key`."""

    kind: Global
    key: str
    device: str
    elements: int


def untagged(value: Any) -> Any:
    """The list or dict inside the call by which torch records a container's element type."""
    while isinstance(value, Call) and value.function.module == "torch.jit._pickle" and value.arguments:
        value = value.arguments[0]
    return value


def walk(root: Any) -> Iterator[Any]:
    """Every value that `root` holds, at any depth, once."""
    pending, seen = [root], set()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, tuple | list):
            pending.extend(value)
        elif isinstance(value, dict):
            pending.extend([*value, *value.values()])
        elif isinstance(value, Call):
            pending.append(value.arguments)
        elif isinstance(value, Instance):
            pending.append(value.state)
