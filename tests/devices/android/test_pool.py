"""A pool of two real adbd devices."""

import assetgen
from assetgen.runs.results import Outcome


def test_every_case_is_counted_once_although_a_device_is_killed(make_phone, faulty, monkeypatch):
    monkeypatch.setattr("assetgen.devices.android.device.RECOVERY_TIMEOUT", 1)
    phones = [make_phone(), make_phone()]
    for phone in phones:
        phone.plug_in()
    survivor, victim = phones
    files = [faulty(name=f"models/{number}.ptl") for number in range(12)]
    reported = []

    def kill_at_its_first_result(result, total):
        reported.append((result.asset, result.case))
        if result.device == victim.id:
            victim.unplug()

    report = assetgen.run(files, pool=[survivor.id, victim.id], on_result=kill_at_its_first_result)

    assert len(reported) == len(set(reported)) == len(report.results) == 72
    assert {result.outcome for result in report.results} == {Outcome.PASSED}
    assert {result.device for result in report.results} == {survivor.id, victim.id}
    assert {result.pool for result in report.results} == {"pool:android-1.13.1+full/x86_64"}
    assert (list(report.lost_devices), report.ok) == ([victim.id], True)
