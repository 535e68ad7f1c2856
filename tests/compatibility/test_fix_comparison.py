import numpy as np
import pytest
import torch

from assetgen.compatibility.messages import Compare, Compared, Failed, NotCompared
from assetgen.compatibility.worker.comparison import compare


class Scorer(torch.nn.Module):
    def __init__(self, scores, gain=1.0):
        super().__init__()
        self.scores, self.gain = torch.tensor(scores), gain

    def forward(self, x):
        return self.scores * x

    @torch.jit.export
    def embed(self, x):
        return x * self.gain

    @torch.jit.export
    def label(self, index: int):
        return index


def compared(before, after):
    files = [torch.jit.script(each)._save_to_buffer_for_lite_interpreter() for each in (before, after)]
    return compare(Compare(*files, (np.ones(1, np.float32),)))


@pytest.mark.parametrize("masked", [[-1e9], [-1e9] * 50, [-1e4 - i for i in range(50)], [-np.inf] * 50])
def test_masked_logits_hide_no_change(masked):
    assert isinstance(compared(Scorer([*masked, 2.0, 1.0]), Scorer([*masked, 2.0, 1.01])), Failed)
    assert isinstance(compared(Scorer([*masked, 2.0, 1.0]), Scorer([*masked, 2.0, 1.00001])), Compared)


def test_outputs_that_are_all_nan_do_not_agree():
    assert compared(Scorer([np.nan]), Scorer([np.nan])) == NotCompared(
        "an output is all NaN, before and after"
    )


def test_the_other_methods_are_compared_or_named():
    same = compared(Scorer([1.0]), Scorer([1.0]))

    assert (same.methods, [each.partition(":")[0] for each in same.not_compared]) == (
        ("forward", "embed"),
        ["label"],
    )
    assert "embed changed" in compared(Scorer([1.0]), Scorer([1.0], gain=2.0)).reason
