"""Where a worker's process begins."""

import faulthandler
import gc
import importlib
import os
import sys
import warnings
from collections.abc import Set
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType

from assetgen.errors import AssetgenError, InputError, UnavailableError
from assetgen.system.custom_operators import DESKTOP, libraries_for

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def answer(function: str, connection: Connection) -> None:
    """Call `module:name` with the connection. If it raises an `AssetgenError`, send that back."""
    warnings.simplefilter("ignore")  # nearly all say that TorchScript is deprecated
    faulthandler.enable()
    module, _, name = function.partition(":")
    try:
        serve = getattr(import_quickly(module), name)
        _require_a_numpy_that_fits()
        _load_libraries()
        serve(connection)
    except AssetgenError as error:
        connection.send(error)


def import_quickly(module: str) -> ModuleType:
    gc.disable()  # importing torch leaves no garbage, and looking for some takes an eighth of the time
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise UnavailableError(f"This needs a working torch from 2.1 to 2.12, but: {error}.") from error
    finally:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()


def _require_a_numpy_that_fits() -> None:
    """pip installs NumPy 2 beside torch 2.1 and 2.2, which cannot use it."""
    if torch := sys.modules.get("torch"):
        try:
            torch.empty(0).numpy()
        except RuntimeError as error:
            raise UnavailableError(
                f"torch {torch.__version__} cannot use the installed NumPy; run `pip install 'numpy<2'`."
            ) from error


def _load_libraries() -> None:
    torch = sys.modules.get("torch")
    if torch is None:
        return
    for library in libraries_for(DESKTOP):
        try:
            torch.ops.load_library(str(library))
        except OSError as error:
            raise InputError(
                f"torch {torch.__version__} cannot load {library}: {error.__cause__ or error}. "
                "Build it against that torch, or take it out of `libraries`."
            ) from error


def send_output_to(log: Path) -> None:
    """For a fork, which would otherwise print where its parent does."""
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)


def imported_files(apart_from: Set[str] = frozenset()) -> list[str]:
    """The files of all imported modules, except the modules that `apart_from` names."""
    modules = (sys.modules[name] for name in sys.modules.keys() - apart_from)
    files = (vars(module).get("__file__") for module in modules if isinstance(module, ModuleType))
    return sorted({file for file in files if isinstance(file, str) and file.startswith("/")})
