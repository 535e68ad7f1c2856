"""Reading back the JSON that `run` and `bench` wrote."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assetgen.errors import InputError
from assetgen.files import read_text


@contextlib.contextmanager
def open_document(file: Path, version: int, remedy: str) -> Iterator[Any]:
    """A missing key or a wrong type inside the block is reported as a fault of the file."""
    try:
        document = json.loads(read_text(file))
        found = document["format"]
        if type(found) is int and found > version:
            raise InputError(f"Cannot use {file}: it is in format {found}; upgrade assetgen.")
        if found != version:
            raise InputError(f"Cannot use {file}: its `format` is {found!r}, not {version}; {remedy}.")
        yield document
    except json.JSONDecodeError as error:
        raise InputError(f"Cannot use {file}: line {error.lineno} is not valid JSON; {remedy}.") from error
    except KeyError as error:
        raise InputError(f"Cannot use {file}: it lacks `{error.args[0]}`; {remedy}.") from error
    except (OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"Cannot use {file}: it has a wrong value ({error}); {remedy}.") from error
