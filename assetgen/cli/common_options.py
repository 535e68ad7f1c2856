"""What every command does with its options: it takes `-v`, and drops no repeated option in silence."""

import logging
import sys
from collections import Counter
from collections.abc import Sequence

import click

from assetgen.cli.output import warn
from assetgen.documents.text import printable

LOG_HANDLER = "assetgen.log_handler"  # in the context's `meta`, once `-v` is given


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _start_logging(context: click.Context, parameter: click.Parameter, is_verbose: bool) -> None:
    if not is_verbose or context.resilient_parsing or LOG_HANDLER in context.meta:
        return
    handler = context.meta[LOG_HANDLER] = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter("%(asctime)s.%(msecs)03d %(message)s", "%H:%M:%S"))
    logger = logging.getLogger("assetgen")
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)

    @context.find_root().call_on_close
    def stop() -> None:
        logger.removeHandler(handler)
        logger.setLevel(level)


_VERBOSE = click.Option(
    ["-v", "--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_start_logging,
    help="Log each child process and adb command, with its status and time.",
)


def with_verbose_option(command: click.Command) -> click.Command:
    if _VERBOSE not in command.params:
        command.params.append(_VERBOSE)
        for inner in getattr(command, "commands", {}).values():
            with_verbose_option(inner)
    return command


def warn_of_repeats(command: click.Command, arguments: Sequence[str], parent: click.Context) -> None:
    """Click keeps the last value of an option that takes one. Scripts override a default that way."""
    context = command.context_class(command, parent, resilient_parsing=True)
    values, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            warn(
                f"assetgen: {option.opts[0]} takes one value, so only the last is used: {values[option.name]}"
            )
    if rest and (inner := getattr(command, "commands", {}).get(rest[0])):
        warn_of_repeats(inner, rest[1:], context)
