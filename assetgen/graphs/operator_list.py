"""The operators that a selective build must keep for a set of models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import yaml

from assetgen.errors import AssetgenError, did_you_mean
from assetgen.graphs.dependencies import BASE, Dependencies, reach
from assetgen.graphs.graph import without_overload


@dataclass(frozen=True)
class Explanation:
    chain: Sequence[str]  # from a root operator, or from `__BASE__`, to the one asked about
    models: Sequence[str]  # that call the first of the chain


@dataclass(frozen=True)
class OperatorList:
    roots: Mapping[str, Sequence[str]]  # each with the models that call it
    callers: Mapping[str, str | None]  # each kept name, with its caller on a shortest chain from a root
    dependencies: frozenset[str]  # called by other operators, in any overload

    @property
    def operators(self) -> list[str]:
        return sorted({*self.roots, *self.dependencies})

    def why(self, operator: str) -> Explanation:
        if operator in self.roots:
            return Explanation([operator], self.roots[operator])
        chain = [without_overload(operator)]
        if chain[0] not in self.dependencies and operator not in self.callers:
            raise AssetgenError(
                f"These models do not need {operator}.{did_you_mean(operator, self.operators)}"
            )
        while caller := self.callers.get(chain[0]):
            chain.insert(0, caller)
        overloads = (models for root, models in self.roots.items() if without_overload(root) == chain[0])
        return Explanation(chain, sorted({model for models in overloads for model in models}))


def close_over(roots: Mapping[str, Sequence[str]], graph: Dependencies) -> OperatorList:
    callers = reach(graph, roots)
    # A root that another operator calls is needed in every overload too.
    called = {
        without_overload(callee)
        for operator, callees in graph.items()
        if operator == BASE or without_overload(operator) in callers
        for callee in callees
    }
    return OperatorList(roots, callers, frozenset(called))


def to_plain_yaml(kept: OperatorList) -> str:
    """The form that `torch.jit.export_opnames` gives."""
    return yaml.safe_dump(kept.operators)


def to_selective_yaml(kept: OperatorList) -> str:
    """The form of torchgen's selective builder."""
    operators = {
        operator: {
            "debug_info": list(kept.why(operator).models),
            "include_all_overloads": operator in kept.dependencies,
            "is_root_operator": operator in kept.roots,
            "is_used_for_training": False,
        }
        for operator in kept.operators
    }
    return yaml.safe_dump(
        {
            "build_features": [],
            "custom_classes": [],
            "include_all_non_op_selectives": True,  # bytecode does not say which dtypes and classes it needs
            "include_all_operators": False,
            "kernel_metadata": {},
            "operators": operators,
        }
    )
