"""What every device must do. A device's test file subclasses `DeviceContract` and supplies `device`."""

import numpy as np
import pytest
import torch
from torch import Tensor
from torch.utils.bundled_inputs import augment_model_with_bundled_inputs

from assetgen.devices.protocol import Call, DictOf, ListOf, Load, TensorFile
from assetgen.operations.run import run_files
from assetgen.runs.results import Outcome
from support.models import save, script_alone, with_first_expected_value, with_last_input, with_operator

AWKWARD_NAME = 'it\'s a "naïve" $(touch pwned) 100%.ptl'


class Picky(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor):
        if not torch.equal(x, torch.arange(6.0).view(2, 3)) or y.dtype != torch.int64 or int(y) != 7:
            raise ValueError("the arguments were changed on their way")
        return {"sum": [x + y]}


class EveryType(torch.nn.Module):
    def forward(
        self,
        scalars: tuple[bool, int, float, str],
        nothing: Tensor | None,
        lists: tuple[list[bool], list[int], list[float], list[Tensor], list[list[str]]],
        dicts: tuple[dict[str, list[int]], dict[int, float]],
    ):
        return scalars, nothing, lists, dicts


class DeviceContract:
    hang_timeout = 3.0

    def test_every_kind_of_value_passes(self, device, samples):
        run = run_files([samples / "kinds.ptl"], [device])

        assert {(r.case, r.message) for r in run.results if r.outcome is not Outcome.PASSED} == set()
        assert {result.device for result in run.results} == {device.id}
        assert all(result.runtime and result.seconds > 0 for result in run.results)

    def test_each_fault_costs_only_its_own_case(self, device, samples, tmp_path):
        data = (samples / "faults.ptl").read_bytes()
        data = with_first_expected_value(data, "wrong", np.float32(100))
        data = with_last_input(data, "raises", 99)
        data = with_last_input(data, "crashes", 1 << 44)
        data = with_last_input(data, "hangs", 0)
        (tmp_path / "faulty.ptl").write_bytes(data)

        run = run_files(
            [tmp_path / "faulty.ptl", samples / "faults.ptl"], [device], timeout=self.hang_timeout
        )

        faulty = {result.case: result for result in run.results if result.asset == "faulty"}
        assert {case: result.outcome for case, result in faulty.items()} == {
            "first": Outcome.PASSED,
            "wrong": Outcome.WRONG_VALUE,
            "raises": Outcome.ERROR,
            "crashes": Outcome.CRASHED,
            "hangs": Outcome.TIMED_OUT,
            "last": Outcome.PASSED,
        }
        assert faulty["wrong"].worst_error == pytest.approx(100, abs=1)
        assert "out of range" in faulty["raises"].message
        assert [r.outcome for r in run.results if r.asset == "faults"] == [Outcome.PASSED] * 6
        assert run.exit_status == 1

    def test_missing_operators_fail_only_the_cases_that_use_them(self, device, samples, tmp_path):
        data = with_operator((samples / "faults.ptl").read_bytes(), "first", "aten::sin", "aten::not_yet")
        (tmp_path / "future.ptl").write_bytes(with_operator(data, "wrong", "aten::cos", "aten::nor_this"))

        first, wrong, *others = run_files([tmp_path / "future.ptl"], [device]).results

        assert (first.outcome, wrong.outcome) == (Outcome.ERROR, Outcome.ERROR)
        assert "aten::not_yet" in first.message
        assert "aten::nor_this" in wrong.message
        assert [result.outcome for result in others] == [Outcome.PASSED] * 4

    def test_other_models_get_bundled_or_given_inputs(self, device, tmp_path):
        x, y = np.arange(6, dtype=np.float32).reshape(2, 3), np.array(7)
        np.save(tmp_path / "x.npy", np.asfortranarray(x.astype(">f4")))
        np.save(tmp_path / "y.npy", y)
        bundled = script_alone(Picky())
        augment_model_with_bundled_inputs(bundled, [(torch.from_numpy(x), torch.from_numpy(y))])
        files = [save(bundled, tmp_path / "bundled.ptl"), save(Picky(), tmp_path / "plain.ptl")]
        files[1] = files[1].rename(tmp_path / AWKWARD_NAME)

        run = run_files(files, [device], input_files=[tmp_path / "x.npy", tmp_path / "y.npy"])

        assert [(result.outcome, result.message) for result in run.results] == [(Outcome.RAN, "")] * 2

    def test_arguments_of_every_type_arrive_unchanged(self, device, tmp_path):
        np.int64([7]).tofile(tmp_path / "seven")
        scalars = (True, -(2**63), float("-inf"), "a b\n%é😀")
        lists = (
            ListOf("bool", (False,)),
            ListOf("int", (1, 2)),
            ListOf("float", (5e-324,)),
            ListOf("Tensor", (TensorFile("int64", (1,), tmp_path / "seven"),)),
            ListOf("List[str]", (ListOf("str", ("",)),)),
        )
        dicts = (
            DictOf("str", "List[int]", (("k", ListOf("int", (3,))),)),
            DictOf("int", "float", ((4, 0.1),)),
        )
        call = Call("forward", arguments=(scalars, None, lists, dicts))

        with device.launch([Load(save(EveryType(), tmp_path / "m.ptl"), "qnnpack", (), (call,))]) as runner:
            *_, reply = (runner.next_reply(120) for _ in range(3))

        assert reply.value == [
            list(scalars),
            None,
            [[False], [1, 2], [5e-324], [[7]], [[""]]],
            [{"dict": [["k", [3]]]}, {"dict": [[4, 0.1]]}],
        ]
