"""Models and inputs for looking at layers."""

from collections import OrderedDict

import numpy as np
import torch
from torch import nn


def with_input(*shape):
    """Saves it as `x.npy`. The weights that are made after it are seeded too."""
    torch.manual_seed(0)
    x = torch.randn(shape)
    np.save("x.npy", x.numpy())
    return x


def with_statistics(model):
    """Gives its batch norms the statistics that training would, which are not the defaults."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.3)
            layer.running_var.uniform_(0.5, 1.5)
            layer.bias.data.normal_(0, 0.3)
    return model.eval()


def convolution_and_norm():
    return with_statistics(nn.Sequential(nn.Conv2d(3, 4, 3, bias=False), nn.BatchNorm2d(4)))


class Tangle(nn.Module):
    """Has a loop, writes through a view, lists of tensors, and results of several kinds."""

    def forward(self, x):
        total = x.clone()
        for turn in range(3):
            total[:, turn].mul_(2)
            total = torch.add(total.tanh(), x, alpha=0.5)
        first, second, third = total.split(2, 1)
        largest, place = torch.cat([third, first, second], 1).max(1)
        picked = total[:, place].clamp(min=float("-inf"), max=0.5)
        return largest.double().sum([0]), (picked > 0).to(torch.int32), torch.mul(x, x, out=total)


class Head(nn.Module):
    def forward(self, x):
        return torch.log(x - 10)


def ends_in_nans():
    return nn.Sequential(
        OrderedDict(body=nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(True)), head=Head())
    ).eval()
