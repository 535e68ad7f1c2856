"""The layers and functions of `torch.nn`."""
