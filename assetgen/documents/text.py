"""Wording helpers, and making text from files and devices safe to show."""

import re

# Controls other than tab and newline, and the code points that XML and UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TRACEBACK_HEADING = "The following operation failed in the TorchScript interpreter"
_CAUSE = re.compile(r"^[\w.]*(Error|Exception): ", re.MULTILINE)


def printable(text: str) -> str:
    """Spell out the characters that a terminal or an XML parser would act on."""
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def cause_of(error: str) -> str:
    """What went wrong, without the TorchScript traceback that the full interpreter puts before it."""
    if not error.lstrip().startswith(_TRACEBACK_HEADING):
        return error
    cause = _CAUSE.search(error, max(error.rfind("<--- HERE"), 0))
    return error[cause.start() :] if cause else error


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def kilobytes(size: int) -> str:
    return f"{size / 1000:,.0f} kB"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
