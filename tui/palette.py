"""The command palette: every key's action, every tab and every asset, by name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from textual.command import DiscoveryHit, Hit, Hits, Provider

from assetgen.tui.content import cell


@dataclass(frozen=True)
class Command:
    title: str
    perform: Callable[[], Any]
    is_listed: bool = True  # before anything is typed


@runtime_checkable
class Commanded(Protocol):
    def commands(self) -> Iterator[Command]: ...


class Commands(Provider):
    async def discover(self) -> Hits:
        for command in self._commands():
            if command.is_listed:
                yield DiscoveryHit(cell(command.title), command.perform, text=command.title)

    async def search(self, query: str) -> Hits:
        words = query.casefold().split()
        for command in self._commands():
            if all(word in command.title.casefold() for word in words):
                # Textual's own highlighter would read a file's name as markup.
                yield Hit(1 / len(command.title), cell(command.title), command.perform, text=command.title)

    def _commands(self) -> Iterator[Command]:
        if isinstance(self.screen, Commanded):
            yield from self.screen.commands()
