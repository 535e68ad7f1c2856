"""Errors that are meant for the user, each with the exit status that it causes."""

from collections.abc import Iterable
from difflib import get_close_matches


class AssetgenError(Exception):
    """Says in one line what is wrong and what to do."""

    exit_status = 1


class InputError(AssetgenError):
    """Bad usage, or a file that cannot be read or written."""

    exit_status = 2


class FormatError(InputError):
    """Bytes that are not the model they claim to be."""


class UnavailableError(AssetgenError):
    """A tool or device is missing."""

    exit_status = 3


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    known = sorted(choices)
    matches = get_close_matches(word, known, n=1) or [choice for choice in known if word and word in choice]
    return f" Did you mean {matches[0]}?" if matches else ""


def describe_os_error(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}."
