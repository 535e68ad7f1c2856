"""Turns a list of operators into the one form that makes PyTorch 1.13.1 leave kernels out.

Given a plain list, its build keeps every ATen kernel. It takes the mapping only with `TRACING_BASED`, and
then refuses `include_all_overloads`, so each overload is spelt out here.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from assetgen.errors import InputError

_NATIVE_FUNCTION = re.compile(r"^- func: ([\w.]+)\(", re.MULTILINE)
_ALLOCATION = "aten::empty.memory_format"


def require_dependencies(operators: Collection[str], file: Path) -> None:
    """No kernel can make its result without this one, so a list that lacks it has only the roots."""
    if _ALLOCATION not in operators:
        raise InputError(
            f"{file} lacks the operators that its operators call, such as aten::empty, so no model would run "
            "on this build. Record those calls with `assetgen deps MODEL... --device mobile "
            "--format yaml --output deps.yaml`, and give `assetgen oplist` --op-dependency deps.yaml."
        )


def list_for_the_build(file: Path, operators: Collection[str], source: Path) -> str:
    """`operators` are all that `file` selects, each with its overload."""
    document = next(filter(None, yaml.safe_load_all(file.read_bytes())))
    given: dict[str, Any] = document if isinstance(document, dict) else {}
    entries: dict[str, Any] = given.get("operators") or {}
    declarations = (source / "aten/src/ATen/native/native_functions.yaml").read_text(encoding="utf-8")
    generated = {f"aten::{name}" for name in _NATIVE_FUNCTION.findall(declarations)}

    def is_root(operator: str) -> bool:
        # An operator that is registered by hand is built only as a root. Roots slow the compiler down.
        entry = entries.get(operator) or entries.get(operator.partition(".")[0]) or {}
        return operator not in generated or bool(entry.get("is_root_operator", True))

    is_traced = "custom_classes" in given and not given.get("include_all_non_op_selectives")
    narrowed = ("build_features", "custom_classes", "kernel_metadata") if is_traced else ()
    return yaml.safe_dump(
        {
            **{key: given[key] for key in narrowed if given.get(key)},
            "include_all_non_op_selectives": not is_traced,
            "include_all_operators": False,
            "operators": {
                operator: {
                    "include_all_overloads": False,
                    "is_root_operator": is_root(operator),
                    "is_used_for_training": False,
                }
                for operator in operators
            },
        }
    )
