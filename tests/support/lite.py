"""What the Android set must do on a lite build of 1.13.1, however that is reached."""

from assetgen.runs.results import RAN_ALONE
from support.commands import assetgen


def assert_the_android_set_passes_on_1_13(device_id, workspace):
    finished = assetgen("run", workspace / "assets/android", "--device", device_id, "--json")

    results = finished.json["results"]
    passed = [result for result in results if result["outcome"] == "passed"]
    on_vulkan = [result["asset"] for result in passed if result["backend"] == "vulkan"]
    others = {
        (r["outcome"], r["message"] if r["outcome"] != "expected failure" else r["case"]) for r in results
    }
    assert others == {
        ("passed", ""),
        ("passed", RAN_ALONE),
        ("unsupported", "needs 2.0"),
        ("unsupported", "needs 2.1"),
        ("expected failure", "linear_on_several_rows"),
    }
    assert finished.status == 0
    assert len(passed) >= 1300
    assert len(on_vulkan) >= 55
    assert "mobilenet_v2_vulkan" in on_vulkan
    return results
