"""What apps rely on and a case's own check does not see: layouts, signatures and packed weights."""

import pytest
import torch

from assetgen.ptl.model import Model
from support.models import load_lite


def read(built_catalogue, name):
    return (built_catalogue / "assets/android" / f"{name}.ptl").read_bytes()


@pytest.fixture(scope="module")
def api(built_catalogue):
    return load_lite(read(built_catalogue, "android_api_module"))


@pytest.mark.parametrize(
    ("method", "arguments", "result"),
    [
        ("forward", [torch.ones(1, dtype=torch.int8)], None),
        ("eqBool", [True], True),
        ("eqInt", [-(2**63)], -(2**63)),
        ("eqFloat", [1.7976931348623157e308], 1.7976931348623157e308),
        ("eqStr", ["проверка"], "проверка"),
        ("eqDictStrKeyIntValue", [{"a": 1}], {"a": 1}),
        ("eqDictIntKeyIntValue", [{2: 1}], {2: 1}),
        ("eqDictFloatKeyIntValue", [{0.5: 1}], {0.5: 1}),
        ("listIntSumReturnTuple", [[0, 1, 2]], ([0, 1, 2], 3)),
        ("listBoolConjunction", [[True, False]], False),
        ("listBoolDisjunction", [[True, False]], True),
        ("tupleIntSumReturnTuple", [(1, 2, 3)], ((1, 2, 3), 6)),
        ("optionalIntIsNone", [None], True),
        ("intEq0None", [0], None),
        ("intEq0None", [1], 1),
        ("str3Concat", ["ab"], "ababab"),
    ],
)
def test_the_android_api_module_answers_as_upstreams_tests_expect(api, method, arguments, result):
    assert api.run_method(method, *arguments) == result


def test_its_views(api):
    first, second = api.run_method("testAliasWithOffset")
    strided = api.run_method("testNonContiguous")

    assert (first.item(), second.item(), second.storage_offset()) == (100, 200, 1)
    assert (strided.tolist(), strided.is_contiguous()) == ([100, 300], False)
    assert api.run_method("newEmptyShapeWithItem", torch.tensor(43)).equal(torch.tensor(43))
    assert not api.find_method("test_undefined_method_throws_exception")


@pytest.mark.parametrize(
    ("suffix", "convolution", "layout", "space"),
    [("", "conv2d", torch.channels_last, [2, 2]), ("3d", "conv3d", torch.channels_last_3d, [2, 2, 2])],
)
def test_its_memory_formats(api, suffix, convolution, layout, space):
    x = torch.arange(3 * 2 ** len(space)).reshape(1, 3, *space)
    scales, ones = torch.tensor([2, 1, -1]), [1] * len(space)
    weight = scales.diag().reshape(3, 3, *ones)

    last = api.run_method(f"contiguousChannelsLast{suffix}", x)

    assert last.is_contiguous(memory_format=layout)
    assert api.run_method("contiguous", last).is_contiguous()
    for wants_last, wanted_layout in ((True, layout), (False, torch.contiguous_format)):
        result = api.run_method(convolution, x, weight, wants_last)
        assert result.equal(x * scales.reshape(3, *ones))
        assert result.is_contiguous(memory_format=wanted_layout)


@pytest.mark.parametrize("name", ["mobilenet_v2", "resnet18"])
def test_a_vision_model_answers_its_image_with_logits_that_can_be_wrong(built_catalogue, name):
    module = load_lite(read(built_catalogue, name))
    [(image,)] = module.run_method("get_all_bundled_inputs")

    logits = module.forward(image)

    assert (image.shape, logits.shape) == ((1, 3, 224, 224), (1, 1000))
    assert (logits - module.forward(torch.zeros_like(image))).std() > 0.1


def test_the_vulkan_model_moves_its_own_tensors_and_packs_at_load(built_catalogue):
    model = Model(read(built_catalogue, "mobilenet_v2_vulkan"))

    at_load = {
        entry for method in model.methods if method.name == "__setstate__" for entry in method.operator_table
    }
    at_run = model.method("run_model").operators

    assert {(entry.name, entry.argument_count) for entry in at_load if "prepack" in entry.name} == {
        ("vulkan_prepack::create_conv2d_context", 8),
        ("vulkan_prepack::create_linear_context", 2),
    }
    assert {"aten::to.prim_Device", "aten::cpu", "vulkan_prepack::run_conv2d_context"} <= at_run
    assert not {"aten::conv2d", "aten::batch_norm", "aten::hardtanh_", "aten::dropout"} & at_run
