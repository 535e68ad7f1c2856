"""Operators that compute each element on its own."""

import torch
from torch import Tensor

from assetgen.cases import Asset
from assetgen.ops_modules.inputs import complex_normal, distinct, divisors, mask, non_finite, uniform

asset = Asset("pointwise_ops")

SHAPE = (5, 7)  # enough for a kernel's widest vector loop, and for its scalar tail

asset.table(
    {
        "aten::abs": lambda x: torch.abs(x),
        "aten::neg": lambda x: torch.neg(x),
        "aten::sign": lambda x: torch.sign(x),
        "aten::sgn": lambda x: torch.sgn(x),
        "aten::signbit": lambda x: torch.signbit(x),
        "aten::ceil": lambda x: torch.ceil(x),
        "aten::floor": lambda x: torch.floor(x),
        "aten::round": lambda x: torch.round(x),
        "aten::trunc": lambda x: torch.trunc(x),
        "aten::frac": lambda x: torch.frac(x),
        "aten::square": lambda x: torch.square(x),
        "aten::reciprocal": lambda x: torch.reciprocal(x),
        "aten::exp": lambda x: torch.exp(x),
        "aten::exp2": lambda x: torch.exp2(x),
        "aten::expm1": lambda x: torch.expm1(x),
        "aten::sin": lambda x: torch.sin(x),
        "aten::cos": lambda x: torch.cos(x),
        "aten::tan": lambda x: torch.tan(x),
        "aten::atan": lambda x: torch.atan(x),
        "aten::sinh": lambda x: torch.sinh(x),
        "aten::cosh": lambda x: torch.cosh(x),
        "aten::asinh": lambda x: torch.asinh(x),
        "aten::sinc": lambda x: torch.sinc(x),
        "aten::erf": lambda x: torch.erf(x),
        "aten::erfc": lambda x: torch.erfc(x),
        "aten::i0": lambda x: torch.i0(x),
        "aten::deg2rad": lambda x: torch.deg2rad(x),
        "aten::rad2deg": lambda x: torch.rad2deg(x),
        "aten::frexp.Tensor": lambda x: torch.frexp(x),
        "aten::sigmoid": lambda x: torch.sigmoid(x),
        "aten::tanh": lambda x: torch.tanh(x),
        "aten::abs_": lambda x: x.abs_(),
        "aten::neg_": lambda x: x.neg_(),
        "aten::sign_": lambda x: x.sign_(),
        "aten::ceil_": lambda x: x.ceil_(),
        "aten::floor_": lambda x: x.floor_(),
        "aten::round_": lambda x: x.round_(),
        "aten::trunc_": lambda x: x.trunc_(),
        "aten::reciprocal_": lambda x: x.reciprocal_(),
        "aten::exp_": lambda x: x.exp_(),
        "aten::sin_": lambda x: x.sin_(),
        "aten::cos_": lambda x: x.cos_(),
        "aten::special_erfcx": lambda x: torch.special.erfcx(x),
        "aten::special_i0e": lambda x: torch.special.i0e(x),
        "aten::special_i1": lambda x: torch.special.i1(x),
        "aten::special_ndtr": lambda x: torch.special.ndtr(x),
        "aten::special_log_ndtr": lambda x: torch.special.log_ndtr(x),
        "aten::round.decimals": lambda x: torch.round(x, decimals=1),
        "aten::add.Scalar": lambda x: x + 1.5,
        "aten::add_.Scalar": lambda x: x.add_(1.5, alpha=2),
        "aten::sub.Scalar": lambda x: x - 1.5,
        "aten::sub_.Scalar": lambda x: x.sub_(2),
        "aten::rsub.Scalar": lambda x: torch.rsub(x, 1.5),
        "aten::mul.Scalar": lambda x: x * -2.5,
        "aten::mul_.Scalar": lambda x: x.mul_(3),
        "aten::div.Scalar": lambda x: x / 255,
        "aten::div_.Scalar": lambda x: x.div_(-0.3),
        "aten::div.Scalar_mode": lambda x: torch.div(x, 0.75, rounding_mode="trunc"),
        "aten::floor_divide.Scalar": lambda x: x // 0.75,
        "aten::remainder.Scalar": lambda x: x % 0.75,
        "aten::fmod.Scalar": lambda x: torch.fmod(x, 0.75),
        "aten::pow.Tensor_Scalar": lambda x: x**3,
        "aten::pow_.Scalar": lambda x: x.pow_(2),
        "aten::pow.Scalar": lambda x: torch.pow(1.5, x),
        "aten::clamp": lambda x: torch.clamp(x, -1.0, 2.0),
        "aten::clamp_": lambda x: x.clamp_(max=0.5),
        "aten::clamp_min": lambda x: torch.clamp_min(x, -1.0),
        "aten::clamp_min_": lambda x: x.clamp_min_(0),
        "aten::clamp_max": lambda x: torch.clamp_max(x, 1.0),
    },
    inputs=lambda: [distinct(*SHAPE)],
)

asset.table(
    {
        "aten::sqrt": lambda x: torch.sqrt(x),
        "aten::rsqrt": lambda x: torch.rsqrt(x),
        "aten::log": lambda x: torch.log(x),
        "aten::log2": lambda x: torch.log2(x),
        "aten::log10": lambda x: torch.log10(x),
        "aten::log1p": lambda x: torch.log1p(x),
        "aten::acosh": lambda x: torch.acosh(x),
        "aten::lgamma": lambda x: torch.lgamma(x),
        "aten::digamma": lambda x: torch.digamma(x),
        "aten::sqrt_": lambda x: x.sqrt_(),
        "aten::rsqrt_": lambda x: x.rsqrt_(),
        "aten::log_": lambda x: x.log_(),
        "aten::special_entr": lambda x: torch.special.entr(x),
        "aten::polygamma": lambda x: torch.polygamma(2, x),
        "aten::mvlgamma": lambda x: torch.mvlgamma(x, 2),
    },
    inputs=lambda: [uniform(1.1, 9.0, *SHAPE)],
)

asset.table(
    {
        "aten::asin": lambda x: torch.asin(x),
        "aten::acos": lambda x: torch.acos(x),
        "aten::atanh": lambda x: torch.atanh(x),
        "aten::erfinv": lambda x: torch.erfinv(x),
    },
    inputs=lambda: [uniform(-0.9, 0.9, *SHAPE)],
)

asset.table(
    {
        "aten::logit": lambda x: torch.logit(x, eps=0.2),
        "aten::special_ndtri": lambda x: torch.special.ndtri(x),
    },
    inputs=lambda: [uniform(0.05, 0.95, *SHAPE)],
)

asset.table(
    {
        "aten::nan_to_num": lambda x: torch.nan_to_num(x),
        "aten::nan_to_num_": lambda x: x.nan_to_num_(0.5, 100.0, -100.0),
    },
    inputs=lambda: [non_finite()],
)

# The second operand is broadcast, and never divides the first exactly.
asset.table(
    {
        "aten::add.Tensor": lambda x, y: torch.add(x, y, alpha=0.5),
        "aten::sub.Tensor": lambda x, y: x - y,
        "aten::mul.Tensor": lambda x, y: x * y,
        "aten::div.Tensor": lambda x, y: x / y,
        "aten::div.Tensor_mode": lambda x, y: torch.div(x, y, rounding_mode="floor"),
        "aten::floor_divide": lambda x, y: torch.floor_divide(x, y),
        "aten::remainder.Tensor": lambda x, y: torch.remainder(x, y),
        "aten::fmod.Tensor": lambda x, y: torch.fmod(x, y),
        "aten::atan2": lambda x, y: torch.atan2(x, y),
        "aten::hypot": lambda x, y: torch.hypot(x, y),
        "aten::copysign.Tensor": lambda x, y: torch.copysign(x, y),
        "aten::logaddexp": lambda x, y: torch.logaddexp(x, y),
        "aten::logaddexp2": lambda x, y: torch.logaddexp2(x, y),
        "aten::add_.Tensor": lambda x, y: x.add_(y),
        "aten::sub_.Tensor": lambda x, y: x.sub_(y),
        "aten::mul_.Tensor": lambda x, y: x.mul_(y),
        "aten::div_.Tensor": lambda x, y: x.div_(y),
        "aten::remainder_.Tensor": lambda x, y: x.remainder_(y),
        "aten::lerp.Scalar": lambda x, y: torch.lerp(x, y, 0.3),
        "aten::clamp.Tensor": lambda x, y: torch.clamp(x, y, y + 1),
    },
    inputs=lambda: [distinct(*SHAPE), divisors(SHAPE[1]) / 4],
)

asset.table(
    {
        "aten::pow.Tensor_Tensor": lambda x, y: torch.pow(x, y),
        "aten::float_power.Tensor_Tensor": lambda x, y: torch.float_power(x, y),
        "aten::xlogy.Tensor": lambda x, y: torch.xlogy(x, y),
        "aten::igamma": lambda x, y: torch.igamma(x, y),
        "aten::igammac": lambda x, y: torch.igammac(x, y),
    },
    inputs=lambda: [uniform(0.5, 3.0, *SHAPE), uniform(0.5, 3.0, *SHAPE)],
)

asset.table(
    {
        "aten::addcmul": lambda x, y, z: torch.addcmul(x, y, z, value=0.5),
        "aten::addcmul_": lambda x, y, z: x.addcmul_(y, z),
        "aten::addcdiv": lambda x, y, z: torch.addcdiv(x, y, z, value=-2),
        "aten::lerp.Tensor": lambda x, y, z: torch.lerp(x, y, z),
        "aten::add.out": lambda x, y, out: torch.add(x, y, out=out),
        "aten::sub.out": lambda x, y, out: torch.sub(x, y, out=out),
        "aten::mul.out": lambda x, y, out: torch.mul(x, y, out=out),
        "aten::div.out": lambda x, y, out: torch.div(x, y, out=out),
    },
    inputs=lambda: [distinct(*SHAPE), distinct(*SHAPE), distinct(*SHAPE)],
)

asset.table(
    {
        "aten::exp.out": lambda x, out: torch.exp(x, out=out),
        "aten::clamp.out": lambda x, out: torch.clamp(x, -1, 1, out=out),
    },
    inputs=lambda: [distinct(*SHAPE), torch.zeros(SHAPE)],
)

asset.table(
    {
        "aten::add.Tensor": lambda x, y: x + y,
        "aten::mul.Tensor": lambda x, y: x * y,
        "aten::div.Tensor": lambda x, y: x / y,
        "aten::div.Tensor_mode": lambda x, y: torch.div(x, y, rounding_mode="trunc"),
        "aten::floor_divide": lambda x, y: torch.floor_divide(x, y),
        "aten::remainder.Tensor": lambda x, y: torch.remainder(x, y),
        "aten::fmod.Tensor": lambda x, y: torch.fmod(x, y),
        "aten::gcd": lambda x, y: torch.gcd(x, y),
        "aten::lcm": lambda x, y: torch.lcm(x, y),
        "aten::bitwise_and.Tensor": lambda x, y: torch.bitwise_and(x, y),
        "aten::bitwise_or.Tensor": lambda x, y: torch.bitwise_or(x, y),
        "aten::bitwise_xor.Tensor": lambda x, y: torch.bitwise_xor(x, y),
    },
    suffix="int",
    inputs=lambda: [torch.randint(-50, 50, SHAPE), divisors(*SHAPE)],
)

asset.table(
    {
        "aten::bitwise_not": lambda x: torch.bitwise_not(x),
        "aten::abs": lambda x: torch.abs(x),
        "aten::pow.Tensor_Scalar": lambda x: x**2,
        "aten::clamp": lambda x: x.clamp(-10, 20),
        "aten::__and__.Scalar": lambda x: x & 12,
        "aten::__or__.Scalar": lambda x: x | 12,
        "aten::__xor__.Scalar": lambda x: x ^ 12,
    },
    suffix="int32",
    inputs=lambda: [torch.randint(-50, 50, SHAPE, dtype=torch.int32)],
)

asset.table(
    {
        "aten::__lshift__.Tensor": lambda x, y: x << y,
        "aten::__rshift__.Tensor": lambda x, y: x >> y,
        "aten::bitwise_left_shift.Tensor": lambda x, y: torch.bitwise_left_shift(x, y),
        "aten::bitwise_right_shift.Tensor": lambda x, y: torch.bitwise_right_shift(x, y),
        "aten::ldexp.Tensor": lambda x, y: torch.ldexp(x, y),
    },
    inputs=lambda: [torch.randint(0, 1000, SHAPE), torch.randint(0, 8, SHAPE)],
)

asset.table(
    {
        "aten::logical_and": lambda x, y: torch.logical_and(x, y),
        "aten::logical_or": lambda x, y: torch.logical_or(x, y),
        "aten::logical_xor": lambda x, y: torch.logical_xor(x, y),
        "aten::logical_and_": lambda x, y: x.logical_and_(y),
        "aten::logical_or_": lambda x, y: x.logical_or_(y),
        "aten::__and__.Tensor": lambda x, y: x & y,
        "aten::__or__.Tensor": lambda x, y: x | y,
        "aten::__xor__.Tensor": lambda x, y: x ^ y,
    },
    inputs=lambda: [mask(*SHAPE), mask(*SHAPE)],
)

asset.table(
    {
        "aten::logical_not": lambda x: torch.logical_not(x),
        "aten::bitwise_not": lambda x: ~x,
    },
    suffix="bool",
    inputs=lambda: [mask(*SHAPE)],
)

asset.table(
    {
        "aten::real": lambda x: torch.real(x),
        "aten::imag": lambda x: torch.imag(x),
        "aten::conj_physical": lambda x: torch.conj_physical(x),
        "aten::angle": lambda x: torch.angle(x),
        "aten::abs": lambda x: torch.abs(x),
        "aten::exp": lambda x: torch.exp(x),
        "aten::mul.Tensor": lambda x: x * x[0],
    },
    suffix="complex",
    inputs=lambda: [complex_normal(*SHAPE)],
)

# A phone can run these only where they have nothing to do. `conjugation_ops` has the rest.
asset.table(
    {
        "aten::conj": lambda x, z: torch.conj(x),
        "aten::resolve_conj": lambda x, z: z.resolve_conj(),
        "aten::resolve_neg": lambda x, z: z.resolve_neg(),
    },
    suffix="unchanged",
    inputs=lambda: [distinct(*SHAPE), complex_normal(*SHAPE)],
)


@asset.case("aten::add.Tensor", inputs=lambda: [torch.randint(100, 256, SHAPE, dtype=torch.uint8)])
def uint8_wraps_round(pixels: Tensor) -> Tensor:
    return pixels + pixels


@asset.case("aten::mul.Tensor", inputs=lambda: [distinct(*SHAPE), divisors(*SHAPE), mask(*SHAPE)])
def type_promotion(floats: Tensor, ints: Tensor, bools: Tensor) -> list[Tensor]:
    return [floats * ints, ints * bools, floats.double() * floats]


@asset.case("aten::sub.Tensor", inputs=lambda: [distinct(6, 8), distinct(4, 6)])
def strided_operands(x: Tensor, y: Tensor) -> Tensor:
    return x[:, ::2] - y.t()


# Older models have this alias, which the compiler now renames to `div`. It leaves a parsed graph alone.
_true_divide = torch._C._create_function_from_graph(
    "true_divide",
    torch._C.parse_ir(
        """
        graph(%x : Tensor, %y : Tensor):
          %quotient : Tensor = aten::true_divide(%x, %y)
          return (%quotient)
        """
    ),
)
asset.table(
    {"aten::true_divide.Tensor": lambda x, y: _true_divide(x, y)},
    inputs=lambda: [torch.randint(-50, 50, SHAPE), divisors(*SHAPE)],
    reference=torch.true_divide,
    rename={"aten::div.Tensor": "aten::true_divide.Tensor"},  # a backport compiles it again
)
