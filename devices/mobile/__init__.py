"""The `mobile` device: a lite build of PyTorch, as phones have it, running on this machine."""
