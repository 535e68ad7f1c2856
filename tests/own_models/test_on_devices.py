import pytest

from support.commands import assetgen
from support.own_models import (
    assert_arguments_of_every_type_arrive,
    assert_the_app_models_pass_until_a_weight_changes,
)


def test_arguments_of_every_type_arrive_on_the_host():
    assert_arguments_of_every_type_arrive("host")


def test_arguments_of_every_type_arrive_on_the_lite_build(mobile):
    assert_arguments_of_every_type_arrive("mobile")


@pytest.mark.slow
def test_the_app_models_on_the_host(real_files):
    assert_the_app_models_pass_until_a_weight_changes("host", real_files)


def test_the_app_models_on_the_lite_build(mobile, real_files):
    assert_the_app_models_pass_until_a_weight_changes("mobile", real_files)


@pytest.mark.usefixtures("net")
def test_devices_are_compared_where_nothing_is_expected(mobile):
    finished = assetgen(
        "run", "net.ptl", "--input", "x.npy", "--device", "host", "--device", "mobile", "--json"
    )

    assert [(each["outcome"], each["message"]) for each in finished.json["results"]] == [
        ("ran", ""),
        ("ran", "It agrees with host."),
    ]
