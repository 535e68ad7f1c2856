"""Picks one process's crash report out of logcat."""

import re

COMMAND = "logcat -d -b crash -v threadtime"

_LINE = re.compile(r"^\S+ \S+ +(?P<pid>\d+) +\d+ [A-Z] .*?: ?(?P<text>.*)$", re.MULTILINE)
_REGISTERS = re.compile(r"(\s+\w{1,5} +[0-9a-f]{8,16})+\s*")
_MOST_LINES = 40


def crash_report(log: str, pid: int) -> str:
    """The process's own last lines, and the report that the system's crash dumper wrote about it."""
    lines, dumper = [], None
    for match in _LINE.finditer(log):
        writer, text = int(match["pid"]), match["text"].rstrip()
        if text.startswith(f"pid: {pid},"):
            dumper = writer
        elif writer == dumper and text.startswith("*** ***"):
            dumper = None  # on Android 7 one daemon reports every crash
        if writer in (pid, dumper) and text and not _REGISTERS.fullmatch(text):
            lines.append(text)
    return "\n".join(lines[:_MOST_LINES])
