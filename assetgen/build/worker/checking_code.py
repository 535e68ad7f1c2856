"""The TorchScript with which an asset checks itself. `assetgen.asset.expected` is the host's twin."""

from collections.abc import Iterable, Iterator, Sequence

from assetgen.asset.description import CHECKED_CASES_ATTRIBUTE, MODEL_METHOD, CaseDescription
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
from assetgen.ptl.model import Model
from assetgen.ptl.short_methods import (
    Fragment,
    ShortMethod,
    ShortMethods,
    assignment,
    attribute,
    choice,
    literal,
    local,
    method_call,
    operator_call,
    unpacking,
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


class CheckingCode:
    """Every method of an asset but the cases' own.

    torch compiles only the routines that cases share. What ties them to each case is written without it.
    """

    def __init__(self, cases: Sequence[CompiledCase]) -> None:
        self._cases = cases
        self._model_cases = [case for case in cases if case.description.method == MODEL_METHOD]
        self._routines: dict[str, str] = {}  # from a routine's source, less `def NAME`, to its name
        self._copiers = {case.case.name: self._share("_copy", _copier(case)) for case in cases if case.inputs}
        self._collectors = {case.case.name: self._share("_collect", _collector(case)) for case in cases}

    def routines(self) -> str:
        """The source of what the cases share, which reads no attribute."""
        rules = [rule for case in self._cases for rule in case.reference.expected.rules]
        further = _COMPARE_RESEMBLANCE if any(rule.keys() in RESEMBLANCE_KINDS for rule in rules) else ""
        methods = [_COLLECT, f"{_COMPARE}{further}    return 1\n"]
        methods += [f"def {name}{rest}" for rest, name in self._routines.items()]
        return "".join(methods)

    def model_interface(self) -> str:
        """The source of the methods through which an app calls the asset's model, if it has one."""
        if not self._model_cases:
            return ""
        first = self._model_cases[0]
        forward = first.script.signature.delegating("forward", f"self.{MODEL_METHOD}")
        return forward + self._bundled_inputs(first) if first.inputs else forward

    def short_methods(self, exported: Model) -> Iterator[ShortMethod]:
        """For the file that torch has exported from those sources and the cases."""
        methods = ShortMethods(exported)
        for case in self._cases:
            about = case.description
            if case.inputs:
                copier = self._copiers[about.name]
                copy = method_call(copier, attribute(about.inputs_attribute))
                yield methods.make(about.arguments_method, [], copy, result_type_of(exported, copier))
            yield self._outputs(methods, case)
        yield self._self_check(methods)
        if not self._model_cases:
            yield methods.make("forward", [], method_call("self_check"), "int")

    def _share(self, kind: str, source: str) -> str:
        """The name of the routine with this source. Cases with the same types get the same routine."""
        return self._routines.setdefault(source, f"{kind}_{len(self._routines)}")

    def _outputs(self, methods: ShortMethods, case: CompiledCase) -> ShortMethod:
        about = case.description
        statements = []
        kept = []  # the arguments, if the case changes them, since they are then compared too
        arguments = method_call(about.arguments_method)
        if about.changes_inputs:
            statements, arguments = [assignment("arguments", arguments)], local("arguments")
            kept = [arguments]
        taking_apart, items = unpacking(arguments, len(case.inputs))
        result = methods.call_with_defaults(about.method, *items)
        collected = method_call(self._collectors[about.name], result, *kept)
        return methods.make(about.outputs_method, [*statements, *taking_apart], collected, _OUTPUTS_TYPE)

    def _self_check(self, methods: ShortMethods) -> ShortMethod:
        statements, passed = [], literal(0)
        for number, case in enumerate(self._cases):
            total = operator_call("add", "int", passed, _passes(case.description))
            statements.append(assignment(f"passed{number}", total))
            passed = local(f"passed{number}")
        return methods.make("self_check", statements, passed, "int")

    def _bundled_inputs(self, first: CompiledCase) -> str:
        copier = self._copiers[first.case.name]
        alike = [
            case.description for case in self._model_cases if self._copiers.get(case.case.name) == copier
        ]
        return _BUNDLED_INPUTS.format(
            row_type=annotation(first.script.arguments_type),
            rows=", ".join(f"self.{copier}(self.{case.inputs_attribute})" for case in alike),
            count=len(alike),
            names=[case.name for case in alike],
        )


def _routine(parameters: Iterable[str], result_type: str, body: Iterable[str]) -> str:
    return "\n".join([f"(self, {', '.join(parameters)}) -> {result_type}:", *indented(body), ""])


def _copier(case: CompiledCase) -> str:
    kind = case.script.arguments_type
    body = [*copy_statements(kind, "stored", "copy"), "return copy"]
    return _routine([f"stored: {annotation(kind)}"], annotation(kind), body)


def _collector(case: CompiledCase) -> str:
    parameters = [f"result: {annotation(case.script.result_type)}"]
    body = ["facts: List[str] = []", "tensors: List[Tensor] = []"]
    body += collect_statements(case.script.result_type, "result")
    if case.reference.changed_inputs:
        parameters.append(f"arguments: {annotation(case.script.arguments_type)}")
    for index in case.reference.changed_inputs:
        body.append(f"input{index} = arguments[{index}]")
        body += collect_statements(parts_of(case.script.arguments_type)[index], f"input{index}")
    return _routine(parameters, _OUTPUTS_TYPE, [*body, "return facts, tensors"])


def result_type_of(model: Model, name: str) -> str:
    """As torch spells it in a file."""
    method = model.method(name)
    assert method is not None
    assert method.signature is not None
    return method.signature.returns[0].type


def _passes(case: CaseDescription) -> Fragment:
    # The list is data, so that cutting cases out of a file leaves `self_check` as it is.
    name = literal(case.name)
    is_listed = operator_call("__contains__", "str_list", attribute(CHECKED_CASES_ATTRIBUTE), name)
    compared = method_call(
        "compare", name, method_call(case.outputs_method), attribute(case.expected_attribute)
    )
    return choice(is_listed, compared, literal(0))
