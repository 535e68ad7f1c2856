"""Models that move their own tensors to the GPU. Android only."""
