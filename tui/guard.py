"""Keeps a fault in one handler from ending the interface."""

from __future__ import annotations

import traceback

from textual.message import Message
from textual.message_pump import MessagePump

from assetgen.errors import AssetgenError, describe_os_error
from assetgen.system.logs import keep_log, mention_log


def explain(error: Exception) -> str:
    """For the user. A fault of ours also leaves its traceback in a log."""
    if isinstance(error, AssetgenError):
        return str(error)
    if isinstance(error, OSError):
        return describe_os_error(error)
    log = keep_log("tui", "".join(traceback.format_exception(error)).encode(errors="replace"))
    return f"A fault in assetgen: {type(error).__name__}: {error}.{mention_log(log)}"


class Guarded(MessagePump):
    """Goes first among a widget's bases. Textual would drop that widget's further messages, and exit."""

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            self.app.notify(explain(error), severity="error")
