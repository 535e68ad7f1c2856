"""Runs the interface in this terminal."""

import sys

from assetgen.tui.app import AssetgenApp
from assetgen.tui.options import Options

# A key press gives up the interpreter's lock many times, and a busy thread keeps it this long each time.
_SWITCH_SECONDS = 0.0005


def launch(options: Options) -> int:
    """The exit status."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = AssetgenApp(options)
    try:
        app.run()
    finally:
        app.jobs.close()  # a signal can end the app without unmounting it
    return app.return_code or 0
