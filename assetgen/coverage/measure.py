"""Which operators a set of files has *present*, has *checked*, and has *passed* on each device."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from assetgen.asset.description import MOBILE_PLATFORMS, PLATFORMS
from assetgen.coverage.contribution import Contribution, OperatorsByCase, Passes, read_contribution
from assetgen.coverage.level import CHECKED, PASSED, PRESENT, Level, passed_on
from assetgen.coverage.production import ProductionList

ANDROID, IOS = MOBILE_PLATFORMS
MOBILE, DESKTOP, ALL = "mobile", "desktop", "all"

_IS_IN_SCOPE: dict[str, Callable[[Contribution], bool]] = {
    ANDROID: lambda each: ANDROID in each.platforms,
    IOS: lambda each: IOS in each.platforms,
    MOBILE: lambda each: each.is_for_phones,
    DESKTOP: lambda each: not each.is_for_phones,
    ALL: lambda each: True,
}


@dataclass(frozen=True)
class Scope:
    """The levels of those files that count for a platform."""

    name: str
    files: tuple[Path, ...]
    present: Level
    checked: Level
    passed: Mapping[str, Level]  # by device

    @property
    def levels(self) -> list[Level]:
        return [self.present, self.checked, *self.passed.values()]

    def levels_of(self, kind: str) -> list[Level]:
        """*Passed* is one level for each device."""
        return {PRESENT: [self.present], CHECKED: [self.checked], PASSED: [*self.passed.values()]}[kind]


@dataclass(frozen=True)
class Coverage:
    production: ProductionList
    contributions: tuple[Contribution, ...]
    devices: tuple[str, ...]

    @property
    def files(self) -> list[Path]:
        return [each.file for each in self.contributions]

    @property
    def altered(self) -> list[Path]:
        return [each.file for each in self.contributions if each.is_altered]

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        """android, ios, mobile (either of them), desktop (neither) and all. Some may have no files."""
        return {name: self._scope(name) for name in _IS_IN_SCOPE}

    @property
    def headline(self) -> Scope:
        """What a single figure stands for: desktop-only assets count only when there are no others."""
        return self.scopes[MOBILE if self.scopes[MOBILE].files else DESKTOP]

    @property
    def breakdown(self) -> list[Scope]:
        """The scopes that a report tells apart, or none if the files are for the same platforms."""
        return [self.scopes[name] for name in scopes_to_tell_apart(self.contributions)]

    def _scope(self, name: str) -> Scope:
        members = list(filter(_IS_IN_SCOPE[name], self.contributions))
        return Scope(
            name,
            tuple(each.file for each in members),
            self._level(PRESENT, ((each.file, each.present) for each in members)),
            self._level(CHECKED, ((each.file, each.checked) for each in members)),
            {
                device: self._level(
                    passed_on(device), ((each.file, each.passed.get(device, {})) for each in members)
                )
                for device in self.devices
            },
        )

    def _level(self, name: str, files: Iterable[tuple[Path, OperatorsByCase]]) -> Level:
        users: dict[str, set[str]] = {}
        for file, cases in files:
            asset = file.stem
            for case, operators in cases.items():
                user = f"{asset}::{case}"
                for operator in operators:
                    users.setdefault(operator, set()).add(user)
        return Level(name, {operator: sorted(users[operator]) for operator in sorted(users)}, self.production)


def measure(
    files: Iterable[Path],
    production: ProductionList,
    passes: Passes | None = None,
    devices: Sequence[str] = (),
) -> Coverage:
    """Each of `devices` gets a level. A pass on any device can prove a case that the build only rehearsed."""
    contributions = [read_contribution(file, passes or {}) for file in files]
    return Coverage(production, _with_own_copies(contributions), tuple(devices))


def scopes_to_tell_apart(contributions: Sequence[Contribution]) -> list[str]:
    if len({each.platforms & {ANDROID, IOS} for each in contributions}) < 2:
        return []
    has_desktop = any(map(_IS_IN_SCOPE[DESKTOP], contributions))
    return [ANDROID, IOS, *([DESKTOP] if has_desktop else []), ALL]


def _with_own_copies(contributions: Sequence[Contribution]) -> tuple[Contribution, ...]:
    """Once android/NAME.ptl and ios/NAME.ptl differ, neither speaks for the other's platform."""
    files = {each.file for each in contributions}

    def has_other_copy(file: Path, platform: str) -> bool:
        copy = file.parent.parent / platform / file.name
        return file.parent.name in PLATFORMS and copy != file and copy in files

    return tuple(
        replace(each, platforms=frozenset(p for p in each.platforms if not has_other_copy(each.file, p)))
        for each in contributions
    )
