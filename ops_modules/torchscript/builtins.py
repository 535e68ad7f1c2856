"""Numbers, strings, conversions and control flow.

Operands are inputs, because the compiler would fold literals away.
"""

import math
from typing import Optional

import torch
from torch import Tensor, nn

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import distinct

asset = Asset("torchscript_builtin_ops")

# Signs differ, which is where Python's division and C's part ways.
asset.table(
    {
        "aten::add.int": lambda a, b: a + b,
        "aten::sub.int": lambda a, b: a - b,
        "aten::mul.int": lambda a, b: a * b,
        "aten::div.int": lambda a, b: a / b,
        "aten::floordiv.int": lambda a, b: a // b,
        "aten::remainder.int": lambda a, b: a % b,
        "aten::divmod.int": lambda a, b: divmod(a, b),
        "aten::pow.int": lambda a, b: a**b,
        "aten::neg.int": lambda a, b: (-a, -b),
        "aten::gcd.int": lambda a, b: math.gcd(a * 6, b * 4),
        "aten::__and__.int": lambda a, b: a & b,
        "aten::__or__.int": lambda a, b: (a | b, b | a, 12 | b, 6 | b),
        "aten::__xor__.int": lambda a, b: a ^ b,
        "aten::__lshift__.int": lambda a, b: b << -a,
        "aten::__rshift__.int": lambda a, b: a >> b,
        "prim::abs.int": lambda a, b: (abs(a), abs(b)),
        "prim::min.int": lambda a, b: (min(a, b), min(b, a)),
        "prim::max.int": lambda a, b: max(a, b),
        "aten::eq.int": lambda a, b: (a == b, a == a),
        "aten::ne.int": lambda a, b: (a != b, a != a),
        "aten::lt.int": lambda a, b: (a < b, b < a, a < a),
        "aten::le.int": lambda a, b: (a <= b, b <= a, a <= a),
        "aten::gt.int": lambda a, b: (a > b, b > a, a > a),
        "aten::ge.int": lambda a, b: (a >= b, b >= a, a >= a),
    },
    inputs=lambda: [-37, 3],
)

asset.table(
    {
        "aten::add.float": lambda a, b: a + b,
        "aten::sub.float": lambda a, b: a - b,
        "aten::mul.float": lambda a, b: a * b,
        "aten::div.float": lambda a, b: a / b,
        "aten::floordiv.float": lambda a, b: a // b,
        "aten::remainder.float": lambda a, b: a % b,
        "aten::pow.float": lambda a, b: b**a,
        "aten::neg.float": lambda a, b: (-a, -b),
        "aten::atan2.float": lambda a, b: math.atan2(a, b),
        "aten::copysign.float": lambda a, b: math.copysign(b, a),
        "aten::ceil.float": lambda a, b: (math.ceil(a), math.ceil(b)),
        "aten::floor.float": lambda a, b: (math.floor(a), math.floor(b)),
        "aten::round.float": lambda a, b: (round(a), round(b)),
        "aten::Int.float": lambda a, b: (int(a), int(b)),
        "prim::abs.float": lambda a, b: (abs(a), abs(b)),
        "prim::min.float": lambda a, b: (min(a, b), min(b, a)),
        "prim::max.float": lambda a, b: max(a, b),
        "aten::eq.float": lambda a, b: (a == b, a == a),
        "aten::ne.float": lambda a, b: (a != b, a != a),
        "aten::lt.float": lambda a, b: (a < b, b < a, a < a),
        "aten::le.float": lambda a, b: (a <= b, b <= a, a <= a),
        "aten::gt.float": lambda a, b: (a > b, b > a, a > a),
        "aten::ge.float": lambda a, b: (a >= b, b >= a, a >= a),
    },
    inputs=lambda: [-3.75, 1.625],
)

asset.table(
    {
        "aten::add.int_float": lambda i, f: i + f,
        "aten::add.float_int": lambda i, f: f + i,
        "aten::sub.int_float": lambda i, f: i - f,
        "aten::sub.float_int": lambda i, f: f - i,
        "aten::mul.int_float": lambda i, f: i * f,
        "aten::mul.float_int": lambda i, f: f * i,
        "aten::pow.int_float": lambda i, f: i**f,
        "aten::pow.float_int": lambda i, f: f**i,
        "aten::eq.float_int": lambda i, f: (f == i, float(i) == i),
        "aten::ne.int_float": lambda i, f: (i != f, i != float(i)),
        "aten::ne.float_int": lambda i, f: (f != i, float(i) != i),
        "aten::lt.int_float": lambda i, f: (i < f, -i < f, i < float(i)),
        "aten::lt.float_int": lambda i, f: (f < i, f < -i, float(i) < i),
        "aten::gt.int_float": lambda i, f: (i > f, -i > f, i > float(i)),
        "aten::gt.float_int": lambda i, f: (f > i, f > -i, float(i) > i),
        "aten::ge.float_int": lambda i, f: (f >= i, f >= -i, float(i) >= i),
    },
    inputs=lambda: [3, -1.5],
)

asset.table(
    {
        "aten::sqrt.float": lambda a: math.sqrt(a),
        "aten::exp.float": lambda a: math.exp(a),
        "aten::log.float": lambda a: math.log(a),
        "aten::log10.float": lambda a: math.log10(a),
        "aten::log1p.float": lambda a: math.log1p(a),
        "aten::sin.float": lambda a: math.sin(a),
        "aten::cos.float": lambda a: math.cos(a),
        "aten::tan.float": lambda a: math.tan(a),
        "aten::atan.float": lambda a: math.atan(a),
        "aten::tanh.float": lambda a: math.tanh(a),
        "aten::erf.float": lambda a: math.erf(a),
        "aten::degrees.float": lambda a: math.degrees(a),
        "aten::radians.float": lambda a: math.radians(a),
    },
    inputs=lambda: [0.8],
)
asset.table(
    {
        "aten::sqrt.int": lambda a: math.sqrt(a),
        "aten::log.int": lambda a: math.log(a),
        "aten::Bool.int": lambda a: (bool(a), bool(a - a)),
        "aten::chr": lambda a: chr(a),
        "aten::hex": lambda a: hex(a),
        "aten::bin": lambda a: bin(a),
        "aten::str": lambda a: str(-a),
    },
    inputs=lambda: [75],
)
asset.table(
    {
        "aten::isfinite.float": lambda values: [math.isfinite(value) for value in values],
        "aten::Bool.float": lambda values: [bool(value) for value in values],
    },
    inputs=lambda: [[0.0, -1.5, math.nan, -math.inf]],
)

asset.table(
    {
        "aten::__and__.bool": lambda yes, no: (yes & no, yes & yes),
        "aten::__or__.bool": lambda yes, no: (yes | no, no | no, no | yes, yes | yes),
        "aten::__xor__.bool": lambda yes, no: (yes ^ no, yes ^ yes),
        "aten::__not__": lambda yes, no: (not yes, not no),
        "aten::eq.bool": lambda yes, no: (yes == no, no == no),
        "aten::Int.bool": lambda yes, no: (int(yes), int(no)),
        "aten::Float.bool": lambda yes, no: (float(yes), float(no)),
    },
    inputs=lambda: [True, False],
)

# `item()` gives a Scalar, a number whose type is known only at run time, with overloads of its own.
asset.table(
    {
        "aten::add": lambda i, f: i.item() + f.item(),
        "aten::sub": lambda i, f: i.item() - f.item(),
        "aten::mul": lambda i, f: i.item() * f.item(),
        "aten::div": lambda i, f: i.item() / f.item(),
        "aten::eq": lambda i, f: (i.item() == f.item(), i.item() == i.float().item()),
        "aten::lt": lambda i, f: (i.item() < f.item(), f.item() < i.item()),
        "aten::gt": lambda i, f: (i.item() > f.item(), f.item() > i.item()),
        "prim::min": lambda i, f: min(i.item(), f.item()),
        "prim::max": lambda i, f: max(i.item(), f.item()),
        "aten::round.Scalar": lambda i, f: (round(i.item()), round(f.item())),
        "aten::Int.Scalar": lambda i, f: (int(i.item()), int(f.item())),
        "aten::Float.Scalar": lambda i, f: (float(i.item()), float(f.item())),
        "aten::Int.Tensor": lambda i, f: (int(i), int(f)),
        "aten::Float.Tensor": lambda i, f: (float(i), float(f)),
        "aten::Bool.Tensor": lambda i, f: (bool(i > f), bool(i < f)),
        "aten::IntImplicit": lambda i, f: torch.eye(i) * f,
        "aten::FloatImplicit": lambda i, f: torch.fft.fftfreq(int(i), f),
        "aten::ScalarImplicit": lambda i, f: torch.arange(f, i),
        "prim::abs": lambda i, f: (abs(i), abs(f)),
    },
    inputs=lambda: [torch.tensor(3), torch.tensor(-2.75)],
)

asset.table(
    {"prim::NumToTensor.Scalar": lambda a: torch.ops.prim.NumToTensor(a)},
    inputs=lambda: [-7],
    reference=lambda a: torch.tensor(a),
)

# ASCII only: TorchScript's strings are bytes, where Python's are characters.
asset.table(
    {
        "aten::len.str": lambda text: len(text),
        "aten::__getitem__.str": lambda text: text[2] + text[-3],
        "aten::slice.str": lambda text: text[2:-3:2],
        "aten::ord": lambda text: ord(text[1]),
        "aten::list": lambda text: list(text),
        "aten::lower": lambda text: text.lower(),
        "aten::upper": lambda text: text.upper(),
        "aten::swapcase": lambda text: text.swapcase(),
        "aten::title": lambda text: text.title(),
        "aten::capitalize": lambda text: text[6:].capitalize(),
        "aten::strip": lambda text: text.strip(),
        "aten::lstrip": lambda text: text.lstrip(" T"),
        "aten::rstrip": lambda text: text.rstrip(),
        "aten::ljust": lambda text: text.ljust(30, "."),
        "aten::rjust": lambda text: text.rjust(30),
        "aten::zfill": lambda text: text.zfill(30),
        "aten::replace": lambda text: text.replace("at", "ow"),
        "aten::split.str": lambda text: (text.split(), text.split("at")),
        "aten::rsplit": lambda text: text.rsplit(" ", 2),
        "aten::splitlines": lambda text: (text + "end").splitlines(),
        "aten::partition": lambda text: text.partition(", "),
        "aten::rpartition": lambda text: text.rpartition("at"),
        "aten::join": lambda text: "+".join(text.split()),
        "aten::find": lambda text: (text.find("at"), text.find("dog")),
        "aten::rfind": lambda text: (text.rfind("at"), text.rfind("dog")),
        "aten::index.str": lambda text: text.index("at", 9),
        "aten::count": lambda text: text.count("at"),
        "aten::startswith": lambda text: (text.startswith(" The"), text.startswith("The")),
        "aten::endswith": lambda text: (text.endswith("s\n"), text.endswith("s")),
        "aten::format": lambda text: "{} has {} bytes".format(text, len(text)),
        "aten::percentFormat": lambda text: "%s has %d bytes" % (text, len(text)),  # noqa: UP031
    },
    inputs=lambda: [" The cat sat, 2 hats\n"],
)

asset.table(
    {
        "aten::add.str": lambda a, b: a + b,
        "aten::eq.str": lambda a, b: (a == b, a == a),
        "aten::ne.str": lambda a, b: (a != b, a != a),
        "aten::lt.str": lambda a, b: (a < b, b < a, a < a),
        "aten::le.str": lambda a, b: (a <= b, b <= a, a <= a),
        "aten::gt.str": lambda a, b: (a > b, b > a, a > a),
        "aten::ge.str": lambda a, b: (a >= b, b >= a, a >= a),
    },
    inputs=lambda: ["cat", "catalogue"],
)

asset.table(
    {
        "aten::isnumeric": lambda words: [word.isnumeric() for word in words],
        "aten::isdigit": lambda words: [word.isdigit() for word in words],
        "aten::isalpha": lambda words: [word.isalpha() for word in words],
        "aten::isalnum": lambda words: [word.isalnum() for word in words],
        "aten::isspace": lambda words: [word.isspace() for word in words],
        "aten::islower": lambda words: [word.islower() for word in words],
        "aten::isupper": lambda words: [word.isupper() for word in words],
    },
    inputs=lambda: [["42", "cat", "CAT", "cat42", " \t", "4.2", ""]],
)

asset.table(
    {
        "aten::Int.str": lambda text: int(text[:3]),
        "aten::Float.str": lambda text: float(text),
    },
    inputs=lambda: ["-12.5e-1"],
)

asset.table(
    {
        "aten::device": lambda name, x: (x.to(torch.device(name)), torch.device(name).type),
        "aten::eq.device": lambda name, x: x.device == torch.device(name),
        "prim::type": lambda name, x: x.device.type == name,
    },
    inputs=lambda: ["cpu", distinct(2)],
)


@asset.case("aten::__is__", "aten::__isnot__", inputs=lambda: [3, None])
def none_tests(given: Optional[int], missing: Optional[int]) -> list[bool]:
    return [given is None, missing is None, given is not None, missing is not None]


@asset.case("prim::unchecked_cast", inputs=lambda: [distinct(3), distinct(3)])
def optional_refinement(x: Tensor, bias: Optional[Tensor]) -> Tensor:
    if bias is not None:
        x = x + bias
    return x


@asset.case("aten::__range_length", "aten::__derive_index", inputs=lambda: [10, -3, -4])
def stepped_range(start: int, stop: int, step: int) -> list[int]:
    return [value for value in range(start, stop, step)]


@asset.case("prim::Uninitialized", inputs=lambda: [[4, 9, -2, 7, -5]])
def early_return(values: list[int]) -> int:
    for value in values:
        if value < 0:
            return value
    return 0


@asset.case("aten::ne.int", "aten::remainder.int", inputs=lambda: [27])
def while_loop(value: int) -> int:
    steps = 0
    while value != 1:
        steps += 1
        if value % 2 == 0:
            value = value // 2
            continue
        value = 3 * value + 1
    return steps


@asset.case("prim::Print", inputs=lambda: [7], reference=lambda value: value)
def printing(value: int) -> int:
    print("assetgen: printing", value)
    return value


@torch.jit.interface
class Stage(nn.Module):
    def forward(self, x: Tensor) -> Tensor:  # type: ignore[empty-body]
        pass


class Scale(nn.Module):
    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, x: Tensor) -> Tensor:
        return x * self.factor


@asset.case("prim::ModuleContainerIndex.list", name="module_list_index", inputs=lambda: [distinct(5), 1])
class ChosenStage(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList([Scale(2.0), Scale(-3.0), Scale(5.0)])

    def forward(self, x: Tensor, index: int) -> Tensor:
        stage: Stage = self.stages[index]  # type: ignore[assignment]
        return stage.forward(x)


@asset.case("prim::RaiseException", inputs=lambda: [7], raises="7 is odd")
def raises_with_a_message(number: int) -> int:
    if number % 2 == 1:
        raise ValueError("{} is odd".format(number))
    return number // 2
