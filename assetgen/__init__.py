"""Generate, run and measure self-checking PyTorch Mobile test assets."""

__version__ = "0.1.0"
