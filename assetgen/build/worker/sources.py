"""Source text for TorchScript, which compiles only what `inspect` can find, and no lambdas."""

import ast
import functools
import inspect
import linecache
import sys
import typing
from collections.abc import Callable, Mapping
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any

import torch
from torch._sources import ParsedDef, SourceContext
from torch.jit.frontend import get_jit_def

_GENERATED_MARK = "::generated::"
# The names that TorchScript's type annotations use.
TYPE_NAMES = {
    "Tensor": torch.Tensor,
    **{n: getattr(typing, n) for n in ("Dict", "List", "Optional", "Tuple")},
}


# By the name under which torch was given each file.
_real_files: dict[str, str] = {}


def real_file(file: str) -> str:
    """The file that torch knows by this name, or on whose behalf a source was generated."""
    file = file.partition(_GENERATED_MARK)[0]
    return _real_files.get(file, file)


def define_class(name: str, source: str, names: Mapping[str, Any]) -> Any:
    """Execute a class definition in a module of its own, which is where `inspect` looks for classes."""
    module = ModuleType(f"assetgen_generated.{name}")
    module.__file__ = f"<generated>{_GENERATED_MARK}{name}"
    vars(module).update(TYPE_NAMES, **names)
    sys.modules[module.__name__] = module
    linecache.cache[module.__file__] = (len(source), None, source.splitlines(keepends=True), module.__file__)
    exec(compile(source, module.__file__, "exec"), vars(module))
    return getattr(module, name)


def script_lambda(subject: Callable[..., Any], name: str, annotations: list[str]) -> Any:
    """Compile it as a `def` on the same line, so that errors and debug records point at the lambda."""
    file, line = subject.__code__.co_filename, subject.__code__.co_firstlineno
    parameters = list(inspect.signature(subject).parameters)
    if len(parameters) != len(annotations):
        raise TypeError(f"the lambda takes {len(parameters)} arguments, but has {len(annotations)} inputs")
    on_line = _lambdas_by_line(file).get(line, [])
    bodies = [node.body for node in on_line if _parameters_of(node) == parameters]
    if len(bodies) > 1:
        bodies = [body for body in bodies if _spans(body, subject.__code__)]
    if len(bodies) != 1:
        raise ValueError("the lambda cannot be told from its neighbour; put each on a line of its own")

    signature = ", ".join(f"{p}: {annotation}" for p, annotation in zip(parameters, annotations, strict=True))
    source = f"def {name}({signature}): return {ast.unparse(bodies[0])}\n"
    parsed = ParsedDef(ast.parse(source), portable_context(source, file, line, 0), source, file, line)
    resolve = torch._jit_internal.createResolutionCallbackFromClosure(subject)
    return vars(torch._C)["_jit_script_compile"](f"__torch__.{name}", get_jit_def(parsed, name), resolve, {})


@functools.cache
def portable_name(file: str) -> str:
    """A source file's path from the top of its package, which is the same wherever that is installed."""
    if real_file(file) != file:
        return portable_name(real_file(file))
    path = PurePath(file)
    parts = path.parent.parts if path.stem == "__init__" else (*path.parent.parts, path.stem)
    for start in reversed(range(len(parts))):
        for package in ((), ("assetgen",)):  # in a checkout, `ops_modules` lies outside its package
            if getattr(sys.modules.get(".".join((*package, *parts[start:]))), "__file__", None) == file:
                return "/".join((*package, *path.parts[start:]))
    return path.name


def portable_context(source: str, file: str | None, *place: Any) -> SourceContext:
    """Under a name that need not be rewritten in the debug records, unless another file has taken that."""
    if file:
        real = real_file(file)
        name = portable_name(real)
        file = name if _real_files.setdefault(name, real) == real else real
    return SourceContext(source, file, *place)


@functools.cache
def _lambdas_by_line(file: str) -> dict[int, list[ast.Lambda]]:
    found: dict[int, list[ast.Lambda]] = {}
    for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
        if isinstance(node, ast.Lambda):
            found.setdefault(node.lineno, []).append(node)
    return found


def _parameters_of(node: ast.Lambda) -> list[str]:
    return [argument.arg for argument in node.args.args]


def _spans(body: ast.expr, code: CodeType) -> bool:
    """Whether `code` was compiled from `body`. Python records columns from 3.11 on."""
    place = (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset)
    return hasattr(code, "co_positions") and place in code.co_positions()
