"""The TorchScript source in a model (`code/**.py`), which is what the full interpreter compiles.

torch prints it in one layout: classes and functions at the margin, methods two spaces in, and each string
on one line. That is enough to take it apart, edit the parts, and put it together again.
"""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from assetgen.ptl import pickler
from assetgen.ptl.archive import pack
from assetgen.ptl.inert import Global, Instance
from assetgen.ptl.source_paths import DEBUG_SUFFIX, move_offsets

_START = re.compile(r"^(?:(?:class|def) (?P<definition>\w+)|  def (?P<method>\w+))", re.MULTILINE)
# Both starts have nine characters. Looking behind them is far quicker than looking behind every character.
_DOTTED_NAME = re.compile(r"(?:__torch__|torch\.jit)(?<![\w.].{9})(?:\.\w+)+")
_DECLARATION = re.compile(r"^  (\w+) : .*\n", re.MULTILINE)
_METHOD_CALL = re.compile(r"(?:\)|\bself)\.(\w+)\(")
_INTERFACE = re.compile(r"class \w+\((Module)?Interface\)")


@dataclass(eq=False)
class Part:
    """A function, a method, or the head of a class, which declares its attributes."""

    owner: str  # the qualified name of the function or class; empty for what comes before the first
    method: str | None
    text: str
    read_at: int | None = None  # where in its file it began, in bytes

    def value_of(self, expression: str) -> str:
        """For a variable that is assigned only once, what it is assigned. Anything else stands for itself."""
        values = re.findall(rf"^ +{re.escape(expression)} = (.*)", self.text, re.MULTILINE)
        return str(values[0]) if len(values) == 1 else expression


class Source:
    def __init__(self, records: Mapping[str, bytes]) -> None:
        names = [name for name in records if is_source_record(name)]
        self._files = {name: list(_split(name, records[name])) for name in names}

    @property
    def parts(self) -> list[Part]:
        return [part for parts in self._files.values() for part in parts]

    def methods_of(self, cls: Global) -> dict[str, Part]:
        parts = self._files.get(_record_of(cls.module), [])
        return {part.method: part for part in parts if part.method and part.owner == str(cls)}

    def head_of(self, cls: Global) -> Part | None:
        parts = self._files.get(_record_of(cls.module), [])
        return next((part for part in parts if part.owner == str(cls)), None)

    def add_classes(self, module: str, texts: Mapping[str, str]) -> None:
        """Add each class that the module does not have yet."""
        parts = self._files.setdefault(_record_of(module), [])
        present = {part.owner for part in parts}
        for name, text in texts.items():
            if f"{module}.{name}" not in present:
                parts.append(Part(f"{module}.{name}", None, text))

    def add_methods(self, cls: Global, texts: Mapping[str, str]) -> None:
        parts = self._files[_record_of(cls.module)]
        end = 1 + max(index for index, part in enumerate(parts) if part.owner == str(cls))
        parts[end:end] = [Part(str(cls), name, text) for name, text in texts.items()]

    def declare(self, cls: Global, types: Mapping[str, str]) -> None:
        """Give some of a class's attributes other types."""

        def retyped(line: re.Match[str]) -> str:
            return f"  {line[1]} : {types[line[1]]}\n" if line[1] in types else line[0]

        if head := self.head_of(cls):
            head.text = _DECLARATION.sub(retyped, head.text)

    def undeclare(self, cls: Global, names: Container[str]) -> None:
        """Take some attributes from a class."""
        if head := self.head_of(cls):
            head.text = _DECLARATION.sub(lambda line: "" if line[1] in names else line[0], head.text)

    def remove(self, parts: Iterable[Part]) -> None:
        gone = set(parts)
        self._files = {
            name: [part for part in kept if part not in gone] for name, kept in self._files.items()
        }

    def prune(self, root: Global, stored_classes: Iterable[Global]) -> None:
        """Keep only what loading needs, and what the methods of `root` can reach.

        The full interpreter compiles every method of every class that it loads, whether or not it is called.
        """
        by_owner: dict[str, list[Part]] = {}
        for part in self.parts:
            by_owner.setdefault(part.owner, []).append(part)
        owners = {"", str(root), *map(str, stored_classes)}
        called: set[str] = set()
        kept: set[Part] = set()
        whole = {str(root), *(owner for owner, (head, *_) in by_owner.items() if _is_indivisible(head))}

        def is_needed(part: Part) -> bool:
            if part.method is None or part.method.startswith("__"):
                return True
            return part.owner in whole or part.method in called

        def newly_reached() -> list[Part]:
            parts = (part for owner in owners for part in by_owner.get(owner, ()))
            return [part for part in parts if part not in kept and is_needed(part)]

        while reached := newly_reached():
            kept.update(reached)
            for part in reached:
                for name in _DOTTED_NAME.findall(part.text):
                    owners |= {name, name.rpartition(".")[0]}  # the second for a member of an enum
                called.update(_METHOD_CALL.findall(part.text))
                # An interface declares this method, so any class that implements it must keep its own.
                if part.method and part.text.endswith("    pass\n"):
                    called.add(part.method)
        self.remove(part for part in self.parts if part not in kept)

    def write_into(self, records: dict[str, bytes]) -> None:
        """Replace the source that this was read from. Debug records go on pointing at the same code."""
        for name, parts in self._files.items():
            code = _encoded("".join(part.text for part in parts))
            debug_name = name + DEBUG_SUFFIX
            if debug_name in records and b"def " in code:
                records[debug_name] = _with_offsets_of(parts, records[debug_name])
            if code:
                records[name] = code
            else:
                records.pop(name, None)


def is_source_record(name: str) -> bool:
    return name.startswith("code/") and name.endswith(".py")


def call_in_source(operator: str) -> str:
    """How a call of the operator begins."""
    namespace, _, name = operator.partition(".")[0].partition("::")
    return f"torch.{name}(" if namespace == "aten" else f"ops.{namespace}.{name}("


def module_head(name: str) -> str:
    return f"class {name}(Module):\n  __parameters__ = []\n  __buffers__ = []\n"


def source_model(
    methods: str, operator_version: int = 3, records: Mapping[str, bytes] | None = None
) -> bytes:
    """Full TorchScript of a module `__torch__.Probe` that has these methods, with any further `records`."""
    code = module_head("Probe") + methods
    return pack(
        {
            "code/__torch__.py": code.encode(),
            "constants.pkl": pickler.dumps(()),
            "data.pkl": pickler.dumps(Instance(Global("__torch__", "Probe"), {})),
            "version": b"%d\n" % operator_version,
            **(records or {}),
        }
    )


def _is_indivisible(head: Part) -> bool:
    """A class needs all of its methods if it only declares them, or if torch checks hooks against them."""
    return bool(_INTERFACE.match(head.text)) or "_hooks__ = " in head.text


def _record_of(module: str) -> str:
    return f"code/{module.replace('.', '/')}.py"


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _split(record: str, data: bytes) -> Iterator[Part]:
    text = data.decode(errors="surrogateescape")
    qualifier = record.removeprefix("code/").removesuffix(".py").replace("/", ".")
    owner, method, start, offset = "", None, 0, 0
    for found in _START.finditer(text):
        if piece := text[start : found.start()]:
            yield Part(owner, method, piece, offset)
        start, method = found.start(), found["method"]
        offset += len(_encoded(piece))
        if found["definition"]:
            owner = f"{qualifier}.{found['definition']}"
    yield Part(owner, method, text[start:], offset)


def _with_offsets_of(parts: list[Part], debug_record: bytes) -> bytes:
    """The entries of removed code stay, since the bytecode's debug handles may still name them."""
    sizes = [len(_encoded(part.text)) for part in parts]
    places = [
        (part.read_at, start, size)
        for part, start, size in zip(parts, accumulate(sizes, initial=0), sizes, strict=False)
        if part.read_at is not None
    ]
    if all(old_start == start for old_start, start, _ in places):
        return debug_record

    def moved(offset: int) -> int:
        index = bisect_right(places, offset, key=lambda place: place[0]) - 1
        old_start, start, size = places[index]
        return start + min(offset - old_start, size) if index >= 0 else 0

    return move_offsets(debug_record, moved)
