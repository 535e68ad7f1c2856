"""What a profile records of an operator, as in `self dim= out! -> Tensor @composite`.

`=` marks an argument with a default, `!` an output argument, and `...` any number of values.
"""

from functools import cache
from typing import NamedTuple

_ANY_NUMBER = "..."


class Schema(NamedTuple):
    arguments: tuple[str, ...]
    fewest_arguments: int
    is_variadic: bool
    results: tuple[str, ...] | None  # their types; None for any number
    is_composite: bool  # it has no kernel, and calls other operators
    is_builtin: bool  # the interpreter implements it, whatever device its tensors are on
    has_kernel: bool = True  # without one the file loads, and the call raises
    outputs: tuple[str, ...] = ()  # the arguments that it writes its results into


@cache
def parse_schema(text: str) -> Schema:
    signature, _, kind = text.partition("@")
    left, _, right = signature.partition("->")
    words = [word for word in left.split() if word != _ANY_NUMBER]
    # A caller can leave out only the defaults at the end of the inputs.
    inputs = [word for word in words if not word.endswith("!")]
    optional = next((count for count, word in enumerate(reversed(inputs)) if word[-1] != "="), len(inputs))
    return Schema(
        arguments=tuple(word.rstrip("=!") for word in words),
        fewest_arguments=len(words) - optional,
        is_variadic=_ANY_NUMBER in left,
        results=None if _ANY_NUMBER in right else tuple(right.split()),
        is_composite=kind == "composite",
        is_builtin=kind == "builtin",
        outputs=tuple(word[:-1] for word in words if word.endswith("!")),
        has_kernel=kind != "kernelless",
    )
