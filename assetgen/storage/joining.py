"""Joins two sets of cases for an added model."""

import itertools
from collections.abc import Container, Sequence
from dataclasses import replace

from assetgen.asset.model_cases import ModelCase, dump_model_cases


def join_cases(
    own: Sequence[ModelCase], others: Sequence[ModelCase], common: Sequence[ModelCase], *, are_rivals: bool
) -> list[ModelCase]:
    """The cases of the model that stays, with what the other branch changed in the `common` ones.

    If both branches changed the model, they `are_rivals`, and the other's outputs are of a model that goes.
    """
    joined, earlier = {case.name: case for case in own}, {case.name: case for case in common}
    for other in others:
        ours, was = joined.get(other.name), earlier.get(other.name)
        if was and is_same_case(other, was):
            continue
        if ours is None or (was and is_same_case(ours, was)):
            joined[other.name] = other
        elif both := _with_both_changes(ours, other, was, are_rivals):
            joined[other.name] = both
        else:
            name = unused_name(other.name, {*joined, *(case.name for case in others)})
            joined[name] = replace(other, name=name)
    return list(joined.values())


def is_same_case(one: ModelCase, other: ModelCase) -> bool:
    return dump_model_cases([one]) == dump_model_cases([other])


def is_same_call(one: ModelCase, other: ModelCase) -> bool:
    return is_same_case(*(ModelCase("", "", ()).with_calls(case.calls) for case in (one, other)))


def unused_name(stem: str, taken: Container[str]) -> str:
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _with_both_changes(
    ours: ModelCase, other: ModelCase, was: ModelCase | None, are_rivals: bool
) -> ModelCase | None:
    """None if one case cannot hold both."""
    if not is_same_call(ours, other):
        return None
    if was and ours.rule == was.rule:
        ours = replace(ours, rule=other.rule)
    elif other.rule not in (ours.rule, was.rule if was else None):
        return None
    other = replace(other, rule=ours.rule)
    if was and is_same_case(ours, replace(was, rule=ours.rule)):
        return other
    has_no_news = any(case and is_same_case(other, replace(case, rule=ours.rule)) for case in (ours, was))
    return ours if are_rivals or has_no_news else None
