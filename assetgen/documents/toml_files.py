"""Reading TOML."""

import sys
from pathlib import Path
from typing import Any

from assetgen.errors import InputError
from assetgen.system.files import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read_toml(file: Path) -> dict[str, Any]:
    try:
        # Pasting from a page leaves no-break spaces.
        return tomllib.loads(read_text(file).replace("\xa0", " "))
    except (RecursionError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot use {file}: it is not valid TOML: {error}.") from error
