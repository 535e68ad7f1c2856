"""Makes a profile from a real torch: by asking for its operators, and by seeing which tiny models load."""

import json
import platform
from dataclasses import replace
from pathlib import Path
from typing import Any

from assetgen.compatibility.probe_models import probe_models
from assetgen.compatibility.profile import Layer, Profile, Versions
from assetgen.errors import UnavailableError
from assetgen.processes import last_line, run_tool, scratch_folder

_PROBE = Path(__file__).parent / "worker" / "probe.py"
_TIMEOUT = 300


def derive(python: Path, base: Profile | None = None) -> Layer:
    """The profile of the torch in `python`, whole or as its differences from a built-in one."""
    report = _probe(python)
    loaded: dict[str, list[str]] = {
        "bytecode": [],
        "operators": [],
        "types": [],
        "dtypes": [],
        "features": [],
    }
    for name in report["loaded"]:
        kind, _, detail = name.partition("-")
        loaded[kind].append(detail)
    if not loaded["bytecode"] or not loaded["operators"]:
        raise UnavailableError(f"The torch in {python} loads no lite-interpreter model at all.")
    bytecodes = [int(version) for version in loaded["bytecode"]]
    whole = Layer(
        origin=f"Read from desktop torch {report['torch']} on {platform.system()} {platform.machine()}.",
        versions=Versions(min(bytecodes), max(bytecodes), max(map(int, loaded["operators"]))),
        adds={
            "features": report["features"] + loaded["features"],
            "types": loaded["types"],
            "dtypes": loaded["dtypes"],
            "classes": report["classes"],
            "operators": report["operators"],
        },
    )
    return whole if base is None else _differences(whole, base)


def _probe(python: Path) -> Any:
    with scratch_folder("probe") as folder:
        for stem, model in probe_models():
            (folder / f"{stem}.ptl").write_bytes(model)
        try:
            run_tool([python, _PROBE, folder], timeout=_TIMEOUT)
            return json.loads((folder / "report.json").read_text())
        except (FileNotFoundError, UnavailableError) as error:
            reason = last_line(str(error)).rstrip(".") if isinstance(error, UnavailableError) else "no answer"
            raise UnavailableError(
                f"Cannot ask {python} ({reason}); name a Python that has torch."
            ) from error


def _differences(whole: Layer, base: Profile) -> Layer:
    adds, removes = {}, {}
    for section, known in base.sections.items():
        lines = {line.partition(" ")[0]: line for line in whole.adds.get(section, [])}
        adds[section] = [line for name, line in lines.items() if known.get(name) != line.partition(" ")[2]]
        removes[section] = [name for name in known if name not in lines]
    return replace(
        whole,
        extends=(base.name,),
        adds={section: lines for section, lines in adds.items() if lines},
        removes={section: names for section, names in removes.items() if names},
    )
