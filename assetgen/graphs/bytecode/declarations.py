"""What torch declares an operator to take and return, from the runtime profiles."""

from functools import cache

from assetgen.compatibility.runtimes import find_profile, runtime_names
from assetgen.graphs.bytecode.stack_machine import Arity


@cache
def declared_arity(operator: str) -> Arity | None:
    """As in the oldest release that has it, since only old files leave the counts out."""
    for name in runtime_names("desktop"):
        schema = find_profile(name).schema(operator)
        if schema and not schema.is_variadic:
            return Arity(len(schema.arguments), None if schema.results is None else len(schema.results))
    return None
