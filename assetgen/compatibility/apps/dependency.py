"""A PyTorch library that an app has, and the profile that stands for it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from assetgen.compatibility.runtimes import FULL, release_of, runtime_names


@dataclass(frozen=True)
class Dependency:
    platform: str
    version: str | None  # None where the app does not show it; `1.+` is Gradle's for the newest 1.x
    is_full: bool
    source: str  # `file:line`, or a library's file
    doubt: str = ""  # a sentence about how sure the version is
    possible_versions: tuple[str, ...] = ()  # from oldest to newest, if the version is one of these
    variant: str = ""  # such as "free release"; empty if every variant of the app has this library
    folders: tuple[Path, ...] = ()  # in a project: the app's own, and then those of the modules that it uses

    @property
    def possible_runtimes(self) -> list[str]:
        """Every runtime that it could be. Where no library was found at all, the newest is assumed."""
        if self.version is not None or not self.source:
            return [self.runtime]
        versions = self.possible_versions or published_versions(self.platform)
        return list(dict.fromkeys(replace(self, version=version).runtime for version in versions))

    @property
    def runtime(self) -> str:
        """The same release, or else the nearest. Of several that it could be, the newest."""
        if self.version is None and self.possible_versions:
            return self.possible_runtimes[-1]
        names = runtime_names(self.platform)
        start = f"{self.platform}-{(self.version or '').partition('+')[0]}"
        same = [name for name in names if name == start or (self._is_open and name.startswith(start))]
        older = [name for name in names if (release_of(name) or ()) <= (release_of(start) or ())]
        return (same or older or names[:1])[-1] + (FULL if self.is_full else "")

    @property
    def assumption(self) -> str:
        """Whole sentences; empty when the app names a release that has a profile."""
        if len(possible := self.possible_runtimes) > 1:
            return f"{self.doubt} It could be {', '.join(possible)}, so each is tried.".strip()
        if self.version is None:
            return f"{self.doubt} {self.runtime} is assumed.".strip()
        if self._is_open or release_of(self.runtime) != release_of(f"x-{self.version}"):
            return f"It asks for {self.version}, so {self.runtime} is assumed."
        return self.doubt

    @property
    def is_older_than_any_profile(self) -> bool:
        oldest = published_versions(self.platform)[0]
        return not self._is_open and () < version_order(self.version or "")[:2] < version_order(oldest)[:2]

    @property
    def order(self) -> tuple[bool, list[int]]:
        """A version that is known counts for more than one that is assumed."""
        text = self.runtime if self._is_open else self.version or ""
        return self.version is not None, list(version_order(text))

    @property
    def _is_open(self) -> bool:
        return self.version is None or self.version.endswith("+")


def published_versions(platform: str) -> list[str]:
    """Those that have a profile, from oldest to newest."""
    return [name.partition("-")[2] for name in runtime_names(platform)]


def version_order(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


_TEXT_OR_COMMENT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)


def without_comments(source: str) -> str:
    """Of Kotlin, Java or C++. The lines keep their numbers."""
    return _TEXT_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), source)
