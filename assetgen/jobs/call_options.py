"""Reads the options that say how to call a finished model and how to check its outputs."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from assetgen.asset.expected import Rule
from assetgen.asset.layout import has_cases_file
from assetgen.asset.model_cases import ModelCall
from assetgen.cases.checks import Cosine, SignalToNoise, Tolerance, TopK, rule_of
from assetgen.errors import InputError
from assetgen.jobs.arguments import Paths, Texts, as_texts, as_values
from assetgen.ptl.full import read_either
from assetgen.ptl.model import open_model
from assetgen.runs.inputs import read_value
from assetgen.runs.plan import CallOptions, takes_given_inputs

ModelCheck = Tolerance | TopK | Cosine | SignalToNoise

_FORMS = "rtol=1e-3,atol=1e-4, top-k=5, cosine=0.99 or snr=30"


def read_given(
    inputs: Paths, expected: Paths, method: str | None, check: ModelCheck | str | None, calls: Texts = ()
) -> CallOptions:
    arguments, outputs = (tuple(map(read_value, as_values(files))) for files in (inputs, expected))
    rule = None if check is None else _rule(check)
    if not as_texts(calls):
        return CallOptions(arguments, outputs, method, rule)
    if arguments or method:
        raise InputError("Each --call names its own method and inputs, so leave out --method and --input.")
    first, *later = map(_read_call, as_texts(calls))
    return CallOptions(tuple(first.arguments), outputs, first.method, rule, tuple(later))


def _read_call(text: str) -> ModelCall:
    try:
        method, *inputs = shlex.split(text)
    except ValueError as error:  # it is empty, or a quote is left open
        raise InputError(
            f"Cannot use the call {text!r}. Write a method and its inputs, like 'forward chunk.npy 16000'."
        ) from error
    return ModelCall(method, tuple(map(read_value, as_values(inputs))))


def _rule(check: ModelCheck | str) -> Rule:
    if not isinstance(check, str):
        return rule_of(check)
    try:
        numbers = {
            key.strip(): float(value) for key, _, value in (part.partition("=") for part in check.split(","))
        }
        match numbers:
            case {"top-k": count, **others} if not others and count.is_integer():
                return rule_of(TopK(int(count)))
            case {"cosine": least, **others} if not others:
                return rule_of(Cosine(least))
            case {"snr": decibels, **others} if not others:
                return rule_of(SignalToNoise(decibels))
        return rule_of(Tolerance(**numbers))
    except (TypeError, ValueError) as error:
        cause = f" {error}." if str(error).startswith("A ") else ""
        raise InputError(f"Cannot use the check {check!r}.{cause} Write it like {_FORMS}.") from error


def inputs_for(files: Sequence[Path], inputs: Sequence[Path]) -> Sequence[Path]:
    """The `inputs`, if one of the models has none of its own.

    The terminal interface keeps its inputs from run to run, so they must not replace a model's own cases.
    """
    if not inputs:
        return ()
    for file in files:
        with open_model(file, read_either) as model:
            if not has_cases_file(file) and takes_given_inputs(model):
                return inputs
    return ()
