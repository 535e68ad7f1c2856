import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from assetgen.asset.expected import Expected, Outputs

CLOSE = {"rtol": 1e-3, "atol": 1e-3}
UNIFORM = {"low": 0, "high": 1, "mean": 0.5, "mean_slack": 0.05, "std": 0.29, "std_slack": 0.03}


def compare(wanted, found, rule=CLOSE):
    return Expected([], [np.asarray(wanted)], [rule]).compare(Outputs([], [np.asarray(found)]))


@given(arrays(np.float32, array_shapes(min_dims=0, min_side=0)))
def test_any_tensor_matches_itself(values):
    comparison = compare(values, values.copy())

    assert (comparison.mismatch, comparison.worst_error) == (None, 0)


@given(arrays(np.float64, array_shapes(), elements=st.floats(-1e6, 1e6)), st.data())
def test_one_value_beyond_the_tolerance_is_found_and_located(values, data):
    place = [data.draw(st.integers(0, size - 1)) for size in values.shape]
    found = values.copy()
    found[tuple(place)] += 0.01 * (1 + abs(values[tuple(place)]))

    assert f"1 of {values.size} values differ; the worst at {place}" in compare(values, found).mismatch


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (1.0, math.nan),
        (math.nan, 1.0),
        (math.inf, -math.inf),
        (math.inf, 1e300),
        (2**60, 2**60 + 1),
        ([1.0], 1.0),
    ],
)
def test_what_a_naive_comparison_would_let_through(wanted, found):
    assert compare(wanted, found).mismatch


@pytest.mark.parametrize(
    ("sample", "complaint"),
    [
        (np.linspace(0, 1.1, 99), "values span"),
        (np.append(np.linspace(0, 1, 99), math.nan), "values span"),
        (np.linspace(0.2, 1, 99), "the mean"),
        (np.full(99, 0.5), "the std"),
    ],
)
def test_a_distribution_is_held_to_its_range_and_moments(sample, complaint):
    assert compare(np.zeros(99), np.linspace(0, 1, 99), UNIFORM).mismatch is None
    assert complaint in compare(np.zeros_like(sample), sample, UNIFORM).mismatch


def test_uninitialised_values_are_never_compared():
    assert compare([0.0], [math.nan], {}).mismatch is None


def test_facts_must_match_in_number_too():
    assert Expected(["1"], [], []).compare(Outputs(["1", "2"], [])).mismatch == "expected nothing more, got 2"
