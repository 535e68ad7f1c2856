"""The TorchScript with which an asset checks itself. `assetgen.asset.expected` is the host's twin."""

from collections.abc import Iterable, Iterator, Sequence

from assetgen.asset.description import CHECKED_CASES_ATTRIBUTE, MODEL_METHOD
from assetgen.asset.expected import RESEMBLANCE_KINDS
from assetgen.build.worker.compiler import CompiledCase
from assetgen.build.worker.reference import DTYPE_NAMES
from assetgen.build.worker.script_types import (
    annotation,
    collect_statements,
    copy_statements,
    indented,
    parts_of,
)

_OUTPUTS_TYPE = "Tuple[List[str], List[Tensor]]"
_EXPECTED_TYPE = "Tuple[List[str], List[Tensor], List[Dict[str, float]]]"

_COLLECT = f"""\
def collect(self, tensor: Tensor, facts: List[str], tensors: List[Tensor]) -> None:
    kind = {DTYPE_NAMES}[tensor.dtype]
    facts.append("{{}}{{}} {{}}".format("sparse " if tensor.is_sparse else "", kind, tensor.size()))
    if tensor.is_sparse:
        tensor = tensor.to_dense()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    if tensor.dtype != torch.float32:
        tensor = tensor.to(torch.float64 if tensor.is_floating_point() else torch.int64)
    tensors.append(tensor.detach().resolve_neg().contiguous())
"""

_COMPARE = f"""\
def compare(self, case: str, actual: {_OUTPUTS_TYPE}, expected: {_EXPECTED_TYPE}) -> int:
    facts, tensors = actual
    wanted_facts, wanted_tensors, rules = expected
    for index in range(max(len(facts), len(wanted_facts))):
        fact = facts[index] if index < len(facts) else "nothing more"
        wanted_fact = wanted_facts[index] if index < len(wanted_facts) else "nothing more"
        if fact != wanted_fact:
            raise AssertionError("case {{}}: expected {{}}, got {{}}".format(case, wanted_fact, fact))
    for index in range(len(rules)):
        found, wanted, rule = tensors[index], wanted_tensors[index], rules[index]
        if "rtol" in rule:
            if wanted.is_floating_point():
                matches = torch.allclose(found, wanted, rule["rtol"], rule["atol"], equal_nan=True)
            else:
                matches = torch.equal(found, wanted)
            if not matches:
                error = float((found - wanted).abs().max())
                raise AssertionError("case {{}}: tensor {{}} is off by {{}}".format(case, index, error))
        elif "mean" in rule:
            sample = found.to(torch.float64)
            low, high = float(sample.min()), float(sample.max())
            mean, std = float(sample.mean()), float(sample.std(False))
            if not (
                rule["low"] <= low
                and high <= rule["high"]
                and abs(mean - rule["mean"]) <= rule["mean_slack"]
                and abs(std - rule["std"]) <= rule["std_slack"]
            ):
                seen = {{"low": low, "high": high, "mean": mean, "std": std}}
                problem = "tensor {{}} has {{}}, expected {{}}".format(index, seen, rule)
                raise AssertionError("case {{}}: {{}}".format(case, problem))
"""
# The twins of `assetgen.asset.resemblance`. Only an asset that uses one of them has this.
_COMPARE_RESEMBLANCE = """\
        elif len(rule) == 1:
            found, wanted = torch.atleast_1d(found).double(), torch.atleast_1d(wanted).double()
            signal = float((wanted * wanted).sum().sqrt())
            if "top_k" in rule:
                count, ranked = int(rule["top_k"]), torch.sort(wanted, -1, True)[0]
                lowest = found.masked_fill(wanted <= ranked.narrow(-1, count, 1), float("inf")).amin(-1)
                highest = found.masked_fill(wanted >= ranked.narrow(-1, count - 1, 1), float("-inf")).amax(-1)
                resembles = bool((lowest > highest).all())
            elif "cosine" in rule:
                scale = signal * float((found * found).sum().sqrt())
                resembles = scale > 0 and float((found * wanted).sum()) >= rule["cosine"] * scale
            else:
                noise = float(((found - wanted) * (found - wanted)).sum().sqrt())
                resembles = signal >= noise * 10.0 ** (rule["decibels"] / 20)
            if not (resembles and bool(torch.isfinite(found).all())):
                raise AssertionError("case {}: tensor {} misses {}".format(case, index, rule))
"""

_FORWARD = """\
def forward(self) -> int:
    return self.self_check()
"""

# The methods by which torch.utils.bundled_inputs and upstream's test apps find a model's input.
_BUNDLED_INPUTS = """\
def get_all_bundled_inputs_for_forward(self) -> List[{row_type}]:
    return [{rows}]
def get_all_bundled_inputs(self) -> List[{row_type}]:
    return [{rows}]
def get_num_bundled_inputs(self) -> int:
    return {count}
def get_bundled_inputs_functions_and_info(self) -> Dict[str, Dict[str, List[str]]]:
    about = {{"get_inputs_function_name": ["get_all_bundled_inputs_for_forward"], "info": {names}}}
    return {{"forward": about}}
"""


def checking_code(cases: Sequence[CompiledCase]) -> str:
    """Every method of an asset but the cases' own."""
    rules = [rule for case in cases for rule in case.reference.expected.rules]
    further = _COMPARE_RESEMBLANCE if any(rule.keys() in RESEMBLANCE_KINDS for rule in rules) else ""
    methods = [_COLLECT, f"{_COMPARE}{further}    return 1\n"]
    for case in cases:
        about = case.description
        if case.inputs:
            signature = f"{about.arguments_method}(self) -> {_arguments_type(case)}"
            methods.append(_method(signature, _arguments(case)))
        methods.append(_method(f"{about.outputs_method}(self) -> {_OUTPUTS_TYPE}", _outputs(case)))
    methods.append(_method("self_check(self) -> int", _self_check(cases)))
    model_cases = [case for case in cases if case.description.method == MODEL_METHOD]
    if model_cases:
        methods.append(model_cases[0].script.signature.delegating("forward", f"self.{MODEL_METHOD}"))
    else:
        methods.append(_FORWARD)
    if model_cases and model_cases[0].inputs:
        row_type = _arguments_type(model_cases[0])
        methods.append(_bundled_inputs([case for case in model_cases if _arguments_type(case) == row_type]))
    return "".join(methods)


def _method(signature: str, body: Iterable[str]) -> str:
    return "\n".join([f"def {signature}:", *indented(body), ""])


def _arguments_type(case: CompiledCase) -> str:
    return annotation(case.script.arguments_type)


def _arguments(case: CompiledCase) -> Iterator[str]:
    yield from copy_statements(
        case.script.arguments_type, f"self.{case.description.inputs_attribute}", "copy"
    )
    yield "return copy"


def _outputs(case: CompiledCase) -> Iterator[str]:
    yield f"arguments = self.{case.description.arguments_method}()" if case.inputs else "arguments = ()"
    yield f"result = self.{case.description.method}(*arguments)"
    yield "facts: List[str] = []"
    yield "tensors: List[Tensor] = []"
    yield from collect_statements(case.script.result_type, "result")
    for index in case.reference.changed_inputs:
        yield f"input{index} = arguments[{index}]"
        yield from collect_statements(parts_of(case.script.arguments_type)[index], f"input{index}")
    yield "return facts, tensors"


def _self_check(cases: Sequence[CompiledCase]) -> Iterator[str]:
    # The list is data, so that cutting cases out of a file leaves this method as it is.
    yield "passed = 0"
    for case in (compiled.description for compiled in cases):
        actual, expected = f"self.{case.outputs_method}()", f"self.{case.expected_attribute}"
        yield f"if {case.name!r} in self.{CHECKED_CASES_ATTRIBUTE}:"
        yield f"    passed += self.compare({case.name!r}, {actual}, {expected})"
    yield "return passed"


def _bundled_inputs(cases: Sequence[CompiledCase]) -> str:
    return _BUNDLED_INPUTS.format(
        row_type=_arguments_type(cases[0]),
        rows=", ".join(f"self.{case.description.arguments_method}()" for case in cases),
        count=len(cases),
        names=[case.description.name for case in cases],
    )
